/* Ways of writing text that sampleprof reads as they were meant, and LLVM refuses or misreads. */
#include "inspect/check.h"

#include <inttypes.h>

static bool starts_with_mark(sprof_span line) {
  return line.size >= 3 && memcmp(line.data, "\xef\xbb\xbf", 3) == 0;
}

static bool has_tab(sprof_span line) { return memchr(line.data, '\t', line.size); }

static size_t indent_of(sprof_span line) {
  size_t indent = 0;
  while (indent < line.size && line.data[indent] == ' ')
    indent++;
  return indent;
}

static bool ends_in_blank(sprof_span line) {
  static const char vtables[] = ": vtables ";
  return line.data[line.size - 1] == ' ' && line.data[indent_of(line)] != '!' &&
         !memmem(line.data, line.size, vtables, sizeof vtables - 1);
}

static bool lacks_space(sprof_span line) {
  const uint8_t *colon = memchr(line.data, ':', line.size);
  return line.data[0] == ' ' && line.data[indent_of(line)] != '!' && colon &&
         colon + 1 != line.data + line.size && colon[1] != ' ' && colon[1] != '\t';
}

static bool ends_in_comment(sprof_span line) { return memmem(line.data, line.size, " # ", 3); }

static const struct {
  bool (*applies)(sprof_span line);
  const char *consequence;
} habits[] = {
    {starts_with_mark, "LLVM takes the byte-order mark for a part of the first line"},
    {has_tab, "LLVM does not take a tab for a blank"},
    {ends_in_blank, "LLVM refuses a line that ends in a blank"},
    {lacks_space, "LLVM skips the character after a location's colon, which should be a space"},
    {ends_in_comment, "LLVM knows no comment at the end of a line"},
};

void sprof_check_text(sprof_check *check, sprof_span text) {
  uint64_t counts[SPROF_COUNT_OF(habits)] = {0};
  uint64_t first_lines[SPROF_COUNT_OF(habits)] = {0};
  for (uint64_t number = 1, start = 0; start < text.size; number++) {
    sprof_span line = {text.data + start, text.size - start};
    const uint8_t *end = memchr(line.data, '\n', line.size);
    line.size = end ? (size_t)(end - line.data) : line.size;
    start += line.size + 1;
    line.size -= line.size && line.data[line.size - 1] == '\r';
    size_t indent = indent_of(line);
    if (indent == line.size || line.data[indent] == '#')
      continue;
    for (size_t i = 0; i < SPROF_COUNT_OF(habits); i++)
      if (habits[i].applies(line) && !counts[i]++)
        first_lines[i] = number;
  }
  for (size_t i = 0; i < SPROF_COUNT_OF(habits); i++) {
    if (!counts[i])
      continue;
    sprof_error *warning = sprof_fail(
        SPROF_ERROR_LOSS, "%s (%" PRIu64 " such line%s); rewrite the file with sprof convert",
        habits[i].consequence, counts[i], counts[i] == 1 ? "" : "s");
    sprof_check_found(check, SPROF_FINDING_WARNING, sprof_error_at_line(warning, first_lines[i]));
  }
}
