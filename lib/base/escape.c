/* Making any bytes safe to display. */
#include "base/escape.h"

#include "base/bytes.h"

#include <assert.h>
#include <sampleprof/io.h>
#include <stdio.h>

size_t sprof_utf8_length(const uint8_t *text, size_t size, bool *valid) {
  assert(size);
  uint8_t lead = text[0];
  *valid = lead < 0x80;
  if (lead < 0xc2 || lead > 0xf4)
    return 1;
  size_t length = 2U + (lead >= 0xe0) + (lead >= 0xf0);
  uint8_t low = 0x80;
  uint8_t high = 0xbf;
  if (lead == 0xe0 || lead == 0xf0) /* no overlong forms */
    low = lead == 0xe0 ? 0xa0 : 0x90;
  if (lead == 0xed || lead == 0xf4) /* no surrogates, and nothing past U+10FFFF */
    high = lead == 0xed ? 0x9f : 0x8f;
  for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf)
    if (i == size || text[i] < low || text[i] > high)
      return i;
  *valid = true;
  return length;
}

size_t sprof_printable_length(const uint8_t *text, size_t size) {
  if (text[0] < 0x80)
    return text[0] >= ' ' && text[0] != 0x7f;
  bool valid;
  size_t length = sprof_utf8_length(text, size, &valid);
  return valid && !(text[0] == 0xc2 && text[1] < 0xa0) ? length : 0; /* the C1 controls */
}

/* Stores what fits of a piece and a NUL after it, as snprintf does. Returns the new length. */
static size_t append(char *out, size_t capacity, size_t used, const char *piece, size_t size) {
  if (used < capacity) {
    size_t stored = (size_t)sprof_min(size, capacity - used - 1);
    memcpy(out + used, piece, stored);
    out[used + stored] = 0;
  }
  return used + size;
}

size_t sprof_escape(const char *text, size_t size, char *out, size_t capacity) {
  /* Most names are plain ASCII throughout. */
  size_t plain = 0;
  while (plain < size && text[plain] >= ' ' && text[plain] < 0x7f)
    plain++;
  size_t used = append(out, capacity, 0, size ? text : "", plain);
  for (size_t i = plain; i < size;) {
    char escaped[sizeof "\\xff"];
    const char *piece = text + i;
    size_t length = sprof_printable_length((const uint8_t *)piece, size - i);
    i += length ? length : 1;
    if (!length) {
      length = (size_t)snprintf(escaped, sizeof escaped, "\\x%02x", (uint8_t)*piece);
      piece = escaped;
    }
    used = append(out, capacity, used, piece, length);
  }
  return used;
}

size_t sprof_repair_utf8(const char *text, size_t size, char *out, size_t capacity) {
  static const char replacement[] = "\xef\xbf\xbd";
  size_t used = append(out, capacity, 0, "", 0);
  for (size_t i = 0, length; i < size; i += length) {
    bool valid;
    length = sprof_utf8_length((const uint8_t *)text + i, size - i, &valid);
    used = valid ? append(out, capacity, used, text + i, length)
                 : append(out, capacity, used, replacement, strlen(replacement));
  }
  return used;
}
