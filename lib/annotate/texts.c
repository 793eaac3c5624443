/* Finding source files, and checking them against the binary. */
#include "annotate/texts.h"

#include <errno.h>
#include <limits.h>
#include <md5.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static sprof_error *check_root(const char *root) {
  SPROF_TRY(sprof_check_path(root));
  struct stat status;
  if (stat(root, &status) == 0) {
    if (S_ISDIR(status.st_mode))
      return NULL;
    errno = ENOTDIR;
  }
  return sprof_fail_errno(root, "search for sources");
}

sprof_error *sprof_texts_start(sprof_texts *texts, const sprof_sources *sources,
                               const sprof_annotate_options *options) {
  *texts = (sprof_texts){.sources = sources, .options = options};
  texts->items = sprof_allocate_zeroed(sources->file_count, sizeof *texts->items);
  texts->earlier = sprof_allocate_zeroed(sources->function_count, sizeof *texts->earlier);
  if (!texts->items || !texts->earlier)
    return sprof_no_memory();
  for (size_t i = 0; i < options->root_count; i++)
    SPROF_TRY(check_root(options->roots ? options->roots[i] : NULL));
  for (uint32_t i = 0; i < sources->function_count; i++) {
    const sprof_source_function *function = &sources->functions[i];
    if (function->file < sources->file_count) {
      texts->earlier[i] = texts->items[function->file].last_function;
      texts->items[function->file].last_function = i + 1;
    }
    for (size_t at = 0; at < function->line_count; at++) {
      const sprof_source_line *line = &function->lines[at];
      if (line->file < sources->file_count && line->line > texts->items[line->file].last_code_line)
        texts->items[line->file].last_code_line = line->line;
    }
  }
  return NULL;
}

static void drop_text(sprof_text *text) {
  sprof_input_close(&text->content);
  text->lines.count = 0;
}

void sprof_texts_free(sprof_texts *texts) {
  for (uint32_t i = 0; texts->items && i < texts->sources->file_count; i++) {
    drop_text(&texts->items[i]);
    free(texts->items[i].lines.items);
    free((char *)texts->items[i].file.found);
  }
  free(texts->items);
  free(texts->earlier);
}

/* As for a compiler, a line ends in LF, CRLF or CR. */
static bool split_lines(sprof_text *text) {
  sprof_span all = sprof_skip_bom(text->content.bytes);
  for (size_t start = 0, end = 0; start < all.size; start = ++end) {
    while (end < all.size && all.data[end] != '\n' && all.data[end] != '\r')
      end++;
    if (!SPROF_PUSH(text->lines, (sprof_span){all.data + start, end - start}))
      return false;
    end += end + 1 < all.size && memcmp(all.data + end, "\r\n", 2) == 0;
  }
  return true;
}

static bool hash_to(const uint8_t *md5, const sprof_span *pieces, size_t count, const char *end) {
  MD5_CTX context;
  uint8_t digest[MD5_DIGEST_LENGTH];
  MD5Init(&context);
  for (size_t i = 0; i < count; i++) {
    MD5Update(&context, pieces[i].data, pieces[i].size);
    MD5Update(&context, (const uint8_t *)end, strlen(end));
  }
  MD5Final(digest, &context);
  return memcmp(digest, md5, sizeof digest) == 0;
}

size_t sprof_indent_of(sprof_span line) {
  size_t at = 0;
  while (at < line.size && (line.data[at] == ' ' || line.data[at] == '\t'))
    at++;
  return at;
}

static bool is_blank_or_comment(sprof_span line) {
  size_t at = sprof_indent_of(line);
  return at == line.size || (line.size - at >= 2 && memcmp(line.data + at, "//", 2) == 0);
}

/* Whether the file's functions have code where the text has none. A generator's #line may be a
 * little off, so a rare miss is let pass. */
static bool misplaces_code(const sprof_texts *texts, const sprof_text *text) {
  enum { LINES_PER_MISS = 50 };
  if (text->last_code_line > text->lines.count)
    return true;
  size_t count = 0, misses = 0;
  for (uint32_t next = text->last_function; next; next = texts->earlier[next - 1]) {
    const sprof_source_function *function = &texts->sources->functions[next - 1];
    for (size_t at = 0; at < function->line_count; at++) {
      const sprof_source_line *line = &function->lines[at];
      if (line->file != function->file || !line->line || (at && line->line == line[-1].line))
        continue;
      count++;
      misses += is_blank_or_comment(text->lines.items[line->line - 1]);
    }
  }
  return misses > count / LINES_PER_MISS;
}

/* A checkout may have other line ends than the build had. */
static uint32_t state_of(const sprof_texts *texts, const sprof_text *text, const uint8_t *md5,
                         bool is_newer) {
  if (md5)
    return hash_to(md5, &text->content.bytes, 1, "") ||
                   hash_to(md5, text->lines.items, text->lines.count, "\n") ||
                   hash_to(md5, text->lines.items, text->lines.count, "\r\n")
               ? SPROF_TEXT_SAME
               : SPROF_TEXT_CHANGED;
  if (misplaces_code(texts, text))
    return SPROF_TEXT_CHANGED;
  return is_newer ? SPROF_TEXT_NEWER : SPROF_TEXT_UNCHECKED;
}

/* Whether the path of another file of the binary ends in the same folders and name. */
static bool is_shared(const sprof_sources *sources, uint32_t file, const char *tail) {
  size_t size = strlen(tail);
  for (uint32_t i = 0; i < sources->file_count; i++) {
    const char *path = sources->files[i].path;
    size_t length = strlen(path);
    if (length >= size && strcmp(path + length - size, tail) == 0 &&
        (length == size || path[length - size - 1] == '/') &&
        strcmp(path, sources->files[file].path) != 0)
      return true;
  }
  return false;
}

/* Whether `tail` is the whole path, or the path from where the compiler ran. */
static bool is_as_compiled(const sprof_source_file *file, const char *tail) {
  size_t size = (size_t)(tail - file->path);
  return size <= 1 ||
         (strlen(file->directory) == size - 1 && !memcmp(file->directory, file->path, size - 1));
}

static bool has_text(const sprof_text *text) { return text->file.state < SPROF_TEXT_CHANGED; }

/* Tries the file at `path`, which has the `tail` of the binary's. False without memory. */
static bool try_path(sprof_texts *texts, uint32_t file, const char *path, const char *tail) {
  sprof_text *text = &texts->items[file];
  const sprof_source_file *source = &texts->sources->files[file];
  struct stat status;
  if (stat(path, &status) || !S_ISREG(status.st_mode))
    return true;
  sprof_error *error = sprof_input_open(strcmp(path, "-") ? path : "./-", true, &text->content);
  if (error) {
    bool has_memory = sprof_error_code(error) != SPROF_ERROR_NO_MEMORY;
    sprof_error_free(error);
    return has_memory;
  }
  if (!split_lines(text))
    return false;
  int64_t built = texts->options->build_time;
  uint32_t state = state_of(texts, text, source->md5, built && status.st_mtime > built);
  /* Only a checksum can tell which of several namesakes this is. */
  bool is_it = state == SPROF_TEXT_SAME || is_as_compiled(source, tail) ||
               !is_shared(texts->sources, file, tail);
  if (is_it && state < text->file.state) {
    free((char *)text->file.found);
    text->file.found = strdup(path);
    text->file.state = state;
    if (!text->file.found)
      return false;
  }
  if (!has_text(text))
    drop_text(text);
  return true;
}

static bool try_root(sprof_texts *texts, uint32_t file, const char *root) {
  const char *slash = root[strlen(root) - 1] == '/' ? "" : "/";
  const char *tail = texts->sources->files[file].path;
  for (; tail && !has_text(&texts->items[file]); tail = strchr(tail, '/')) {
    tail += strspn(tail, "/");
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s%s", root, slash, tail) < PATH_MAX &&
        !try_path(texts, file, path, tail))
      return false;
  }
  return true;
}

const sprof_text *sprof_texts_get(sprof_texts *texts, uint32_t file) {
  sprof_text *text = &texts->items[file];
  if (text->file.path)
    return text;
  const char *path = texts->sources->files[file].path;
  text->file = (sprof_listing_file){.path = path, .state = SPROF_TEXT_MISSING};
  for (size_t i = 0; i < texts->options->root_count && !has_text(text); i++)
    if (!try_root(texts, file, texts->options->roots[i]))
      return NULL;
  return has_text(text) || try_path(texts, file, path, path) ? text : NULL;
}

sprof_error *sprof_texts_judge(const sprof_texts *texts) {
  static const char *const faults[] = {
      [SPROF_TEXT_NEWER] = "is newer than the binary, and may have changed",
      [SPROF_TEXT_CHANGED] = "has changed since the binary was built, so its text is left out",
      [SPROF_TEXT_MISSING] = "is missing; name the folder that has it with --source-root"};
  for (uint32_t state = SPROF_TEXT_NEWER; state < SPROF_COUNT_OF(faults); state++) {
    const sprof_listing_file *first = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < texts->sources->file_count; i++)
      if (texts->items[i].file.state == state && !count++)
        first = &texts->items[i].file;
    if (!first)
      continue;
    sprof_error *warning = count == 1
                               ? sprof_fail(SPROF_ERROR_LOSS, "the source %s", faults[state])
                               : sprof_fail(SPROF_ERROR_LOSS, "the source, like %u other%s, %s",
                                            count - 1, count == 2 ? "" : "s", faults[state]);
    SPROF_TRY(sprof_warn(texts->options->host,
                         sprof_error_in_file(warning, first->found ? first->found : first->path)));
  }
  return NULL;
}
