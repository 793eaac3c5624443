/* Files with an item on each line. */
#include "base/io/input.h"
#include "base/strings.h"

#include <sampleprof/io.h>
#include <stdlib.h>

struct sprof_list {
  sprof_string_set items;
  SPROF_ARRAY(uint64_t) lines;
};

static bool is_blank(uint8_t byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

static sprof_error *add_line(sprof_list *list, sprof_span text, uint64_t line, bool comments) {
  text = sprof_skip_bom(text);
  for (; text.size && is_blank(text.data[0]); text.size--)
    text.data++;
  while (text.size && is_blank(text.data[text.size - 1]))
    text.size--;
  if (!text.size || (comments && text.data[0] == '#'))
    return NULL;
  if (memchr(text.data, 0, text.size))
    return sprof_fail(SPROF_ERROR_MALFORMED, "found a NUL byte; the list must be UTF-8 text");
  if (memchr(text.data, '\r', text.size))
    return sprof_fail(SPROF_ERROR_MALFORMED, "lines end in a bare carriage return; use LF or CRLF");
  if (sprof_string_set_append(&list->items, text) == SPROF_NONE || !SPROF_PUSH(list->lines, line))
    return sprof_no_memory();
  return NULL;
}

static sprof_error *add_lines(sprof_list *list, sprof_span text, bool comments) {
  uint64_t line = 1;
  for (size_t at = 0; at < text.size; line++) {
    const uint8_t *start = text.data + at;
    const uint8_t *newline = memchr(start, '\n', text.size - at);
    size_t size = newline ? (size_t)(newline - start) : text.size - at;
    SPROF_TRY(sprof_error_at_line(add_line(list, (sprof_span){start, size}, line, comments), line));
    at += size + 1;
  }
  return NULL;
}

sprof_error *sprof_list_read(const char *path, bool comments, sprof_list **out) {
  *out = calloc(1, sizeof **out);
  if (!*out)
    return sprof_no_memory();
  sprof_content input;
  sprof_error *error = sprof_input_open(path, false, &input);
  if (!error)
    error = sprof_input_decompress(&input, SPROF_DEFAULT_MAX_INFLATED);
  if (!error)
    error = add_lines(*out, input.bytes, comments);
  sprof_input_close(&input);
  if (error) {
    sprof_list_free(*out);
    *out = NULL;
  }
  return sprof_error_in_file(error, sprof_input_label(path));
}

void sprof_list_free(sprof_list *list) {
  if (!list)
    return;
  sprof_string_set_free(&list->items);
  free(list->lines.items);
  free(list);
}

size_t sprof_list_count(const sprof_list *list) { return list->lines.count; }

const char *sprof_list_item(const sprof_list *list, size_t index) {
  if (index >= list->lines.count)
    return NULL;
  return (const char *)list->items.bytes.data + list->items.offsets.items[index];
}

uint64_t sprof_list_line(const sprof_list *list, size_t index) {
  return index < list->lines.count ? list->lines.items[index] : 0;
}
