/* The fields that lines of the text format are made of. */
#ifndef SPROF_FORMAT_TEXT_FIELDS_H
#define SPROF_FORMAT_TEXT_FIELDS_H

#include "canon/names.h"

static inline bool sprof_is_blank(uint8_t byte) { return byte == ' ' || byte == '\t'; }
static inline bool sprof_is_digit(uint8_t byte) { return (uint8_t)(byte - '0') <= 9; }

static inline sprof_span sprof_between(const uint8_t *start, const uint8_t *end) {
  return (sprof_span){start, (size_t)(end - start)};
}

static inline void sprof_skip(sprof_span *text, size_t size) {
  text->data = size ? text->data + size : text->data;
  text->size -= size;
}

static inline void sprof_skip_blanks(sprof_span *text) {
  while (text->size && sprof_is_blank(*text->data))
    sprof_skip(text, 1);
}

/* Each `take` removes what it names from the front of the text, or is false and removes nothing. */
static inline bool sprof_take_word(sprof_span *text, const char *word) {
  size_t size = strlen(word);
  bool found = text->size >= size && memcmp(text->data, word, size) == 0;
  sprof_skip(text, found ? size : 0);
  return found;
}

static inline bool sprof_take_number(sprof_span *text, uint64_t *value) {
  enum { SAFE_DIGITS = 19 };
  size_t size = 0;
  uint64_t number = 0;
  for (; size < text->size && sprof_is_digit(text->data[size]); size++)
    number = 10 * number + (uint64_t)(text->data[size] - '0');
  if (!size ||
      (size > SAFE_DIGITS && !sprof_parse_decimal((const char *)text->data, size, &number)))
    return false;
  *value = number;
  sprof_skip(text, size);
  return true;
}

/* LINE or LINE.DISCRIMINATOR. */
bool sprof_take_location(sprof_span *text, sprof_location *location);
/* NAME:COUNT, where the name runs to the first colon that a whole number and then a blank or the
 * end follow. */
bool sprof_take_counted_name(sprof_span *text, sprof_span *name, uint64_t *count);

/* Removes a colon and a number from the back of the text. */
static inline bool sprof_drop_count(sprof_span *text, uint64_t *count) {
  size_t size = text->size;
  while (size && sprof_is_digit(text->data[size - 1]))
    size--;
  sprof_span digits = {text->data + size, text->size - size};
  while (size && sprof_is_blank(text->data[size - 1]))
    size--;
  if (!size || text->data[size - 1] != ':' || !sprof_take_number(&digits, count))
    return false;
  text->size = size - 1;
  return true;
}

/* The line without a comment at its end, and without the blanks before that. */
sprof_span sprof_drop_comment(sprof_span line);

static inline bool sprof_is_bracketed(sprof_span name) {
  return name.size >= 2 && name.data[0] == '[' && name.data[name.size - 1] == ']';
}

static inline sprof_span sprof_unbracket(sprof_span name) {
  return (sprof_span){name.data + 1, name.size - 2};
}

typedef SPROF_ARRAY(sprof_span) sprof_spans;

/* Appends a name that is not too long, and stores its place. */
static inline sprof_error *sprof_spans_add_name(sprof_spans *names, sprof_span name,
                                                uint32_t *place) {
  if (name.size > SPROF_MAX_NAME_SIZE)
    return sprof_name_check(sprof_name_from_span(name));
  *place = (uint32_t)names->count;
  return names->count < INT32_MAX && SPROF_PUSH(*names, name) ? NULL : sprof_no_memory();
}

#endif
