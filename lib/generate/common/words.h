/* Taking a line of text apart. Each `take` moves past what it finds, or is false and stays. */
#ifndef SPROF_GENERATE_COMMON_WORDS_H
#define SPROF_GENERATE_COMMON_WORDS_H

#include "base/bytes.h"

typedef struct sprof_words {
  const uint8_t *at;
  const uint8_t *end;
} sprof_words;

static inline sprof_words sprof_words_of(sprof_span text) {
  return (sprof_words){text.data, text.size ? text.data + text.size : text.data};
}

static inline size_t sprof_words_left(sprof_words in) { return (size_t)(in.end - in.at); }

static inline bool sprof_is_blank(uint8_t byte) {
  return byte == ' ' || byte == '\t' || byte == '\r';
}

static inline void sprof_skip_blanks(sprof_words *in) {
  while (in->at < in->end && sprof_is_blank(*in->at))
    in->at++;
}

/* The next line, without its end and the blanks before that. */
static inline sprof_words sprof_take_line(sprof_words *text) {
  const uint8_t *end = memchr(text->at, '\n', sprof_words_left(*text));
  sprof_words line = {text->at, end ? end : text->end};
  text->at = end ? end + 1 : text->end;
  while (line.at < line.end && sprof_is_blank(line.end[-1]))
    line.end--;
  return line;
}

SPROF_INLINE bool sprof_take_text(sprof_words *in, const char *text) {
  size_t size = strlen(text);
  if (sprof_words_left(*in) < size || memcmp(in->at, text, size) != 0)
    return false;
  in->at += size;
  return true;
}

/* One more than the value of each hex digit, and 0 for other bytes. */
extern const uint8_t sprof_hex_digits[256];

/* Up to 16 digits, with or without 0x. */
SPROF_INLINE bool sprof_take_hex(sprof_words *in, uint64_t *out) {
  sprof_words rest = *in;
  sprof_take_text(&rest, "0x");
  const uint8_t *first = rest.at;
  uint64_t value = 0;
  for (unsigned digit; rest.at < rest.end && (digit = sprof_hex_digits[*rest.at]); rest.at++)
    value = (value << 4) + digit - 1;
  if (rest.at == first || rest.at - first > 16)
    return false;
  *in = rest;
  *out = value;
  return true;
}

bool sprof_take_decimal(sprof_words *in, uint64_t *out);

#endif
