/* Counts and text in a report's JSON. */
#include "values.h"

#include <string.h>

/* Rust's generics make names of many kilobytes, which nobody reads to the end. */
enum { MAX_SHOWN_SIZE = 2048 };

static bool fits_double(uint64_t count) { return count < UINT64_C(1) << 53; }

void add_count(json *out, const char *key, uint64_t count) {
  if (fits_double(count))
    json_count(out, key, count);
  else
    json_name(out, key, (sprof_name){.guid = count});
}

void add_count_if(json *out, bool present, uint64_t count) {
  if (present)
    add_count(out, NULL, count);
  else
    json_text(out, NULL, NULL);
}

void add_offset(json *out, int64_t offset) {
  if (offset < 0)
    json_number(out, NULL, (double)offset);
  else
    json_count(out, NULL, (uint64_t)offset);
}

uint64_t count_size(uint64_t count) {
  uint64_t size = fits_double(count) ? 2 : 4;
  for (; count >= 10; count /= 10)
    size++;
  return size;
}

uint64_t text_size(sprof_name text) {
  if (!text.text)
    return count_size(UINT64_MAX);
  uint64_t size = strlen("\"\",");
  for (size_t i = 0; i < text.size; i++) {
    unsigned char byte = (unsigned char)text.text[i];
    if (byte < ' ' || byte == '<' || byte >= 0x7F)
      size += strlen("\\u0000");
    else
      size += byte == '"' || byte == '\\' ? 2 : 1;
  }
  return size;
}

sprof_name shorten(sprof_name text) {
  static char cut[MAX_SHOWN_SIZE + sizeof "…"];
  if (!text.text || text.size <= MAX_SHOWN_SIZE)
    return text;
  size_t size = MAX_SHOWN_SIZE;
  while (size > MAX_SHOWN_SIZE - 3 && (text.text[size] & 0xC0) == 0x80)
    size--;
  stpcpy(mempcpy(cut, text.text, size), "…");
  return (sprof_name){cut, size + strlen("…"), 0};
}
