/* Numbers, locations, counted names and comments. */
#include "format/text_fields.h"

#include "format/text_slips.h"

bool sprof_take_location(sprof_span *text, sprof_location *location) {
  sprof_span rest = *text;
  uint64_t line;
  uint64_t discriminator = 0;
  if (!sprof_take_number(&rest, &line) ||
      (sprof_take_word(&rest, ".") && !sprof_take_number(&rest, &discriminator)) ||
      (line | discriminator) > UINT32_MAX)
    return false;
  *location = (sprof_location){(uint32_t)line, (uint32_t)discriminator};
  *text = rest;
  return true;
}

bool sprof_take_counted_name(sprof_span *text, sprof_span *name, uint64_t *count) {
  if (!text->size || *text->data == ':')
    return false;
  const uint8_t *end = text->data + text->size;
  bool has_colon = false;
  for (const uint8_t *colon = text->data; (colon = memchr(colon, ':', (size_t)(end - colon)));
       has_colon = true) {
    sprof_span rest = sprof_between(++colon, end);
    if (sprof_take_number(&rest, count) && (!rest.size || sprof_is_blank(*rest.data))) {
      *name = sprof_between(text->data, colon - 1);
      if (has_colon && sprof_hides_a_count(*name))
        return false;
      *text = rest;
      return true;
    }
  }
  return false;
}

/* Names may hold '#' too. It starts a comment only after a number and a blank, and not in a word
 * like "#f:10", which is a call to an Arm64EC symbol. */
sprof_span sprof_drop_comment(sprof_span line) {
  const uint8_t *end = line.data + line.size;
  for (const uint8_t *hash = line.data; (hash = memchr(hash, '#', (size_t)(end - hash))); hash++) {
    const uint8_t *before = hash;
    while (before != line.data && sprof_is_blank(before[-1]))
      before--;
    sprof_span kept = sprof_between(line.data, before);
    if (before == hash || !kept.size || !(sprof_is_digit(before[-1]) || *line.data == '!'))
      continue;
    sprof_span word = {hash, 0};
    while (word.data + word.size != end && !sprof_is_blank(word.data[word.size]))
      word.size++;
    uint64_t count;
    if (!sprof_drop_count(&word, &count))
      return kept;
  }
  return line;
}
