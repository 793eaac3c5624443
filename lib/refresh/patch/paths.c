/* The paths in a diff's headers. */
#include "refresh/patch/patch.h"

#include <strings.h>

bool sprof_is_source_path(const char *path, size_t size) {
  static const char *const endings[] = {".c",   ".cc",  ".cpp", ".cxx", ".c++", ".h",    ".hh",
                                        ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tcc",  ".m",
                                        ".mm",  ".cu",  ".rs",  ".f90", ".zig", ".swift"};
  for (size_t i = 0; i < SPROF_COUNT_OF(endings); i++) {
    size_t length = strlen(endings[i]);
    if (size > length && strncasecmp(path + size - length, endings[i], length) == 0)
      return true;
  }
  return false;
}

static bool is_octal(uint8_t letter) { return letter >= '0' && letter <= '7'; }

/* Both git and diff quote an unusual path as C does. False if the quote is not closed. */
static bool unquote(sprof_span field, char *out) {
  static const char letters[] = "abtnvfr", controls[] = "\a\b\t\n\v\f\r";
  for (size_t at = 1; at < field.size;) {
    uint8_t byte = field.data[at++];
    if (byte == '"') {
      *out = '\0';
      return true;
    }
    if (byte == '\\' && at < field.size && is_octal(field.data[at])) {
      byte = 0;
      for (size_t end = sprof_min(at + 3, field.size); at < end && is_octal(field.data[at]); at++)
        byte = (uint8_t)(byte << 3 | (field.data[at] - '0'));
    } else if (byte == '\\' && at < field.size) {
      byte = field.data[at++];
      const char *named = memchr(letters, byte, sizeof letters - 1);
      byte = named ? (uint8_t)controls[named - letters] : byte;
    }
    *out++ = (char)byte;
  }
  return false;
}

/* Drops "." and empty components, and each ".." with the one before it, if there is one. */
static void tidy(char *path) {
  char *start = path + (*path == '/'), *end = start;
  for (const char *at = start; *at; at += *at == '/') {
    size_t size = strcspn(at, "/");
    if (size == 2 && memcmp(at, "..", 2) == 0) {
      char *slash = memrchr(start, '/', (size_t)(end - start));
      end = slash ? slash : start;
    } else if (size > 1 || (size && *at != '.')) {
      if (end != start)
        *end++ = '/';
      end = (char *)memmove(end, at, size) + size;
    }
    at += size;
  }
  *end = '\0';
}

sprof_error *sprof_patch_path(sprof_span field, sprof_pool *pool, const char **out) {
  char *path = (char *)sprof_pool_reserve(pool, field.size + 1);
  if (!path)
    return sprof_no_memory();
  if (field.size && field.data[0] == '"') {
    if (!unquote(field, path))
      return sprof_fail(SPROF_ERROR_MALFORMED, "the path's quote is not closed");
  } else {
    const uint8_t *tab = memchr(field.data, '\t', field.size); /* before a time */
    size_t size = tab ? (size_t)(tab - field.data) : field.size;
    while (!tab && size && field.data[size - 1] == ' ')
      size--;
    memcpy(path, field.data, size);
    path[size] = '\0';
  }
  sprof_pool_commit(pool, field.size + 1);
  tidy(path);
  *out = strcmp(path, "/dev/null") == 0 ? NULL : path;
  return *path ? NULL : sprof_fail(SPROF_ERROR_MALFORMED, "a path is missing");
}
