/* Making any bytes safe to display. */
#include "base/escape.h"

#include <sampleprof/io.h>
#include <stdio.h>

size_t sprof_printable_length(const uint8_t *text, size_t size) {
  uint8_t lead = text[0];
  if (lead < 0x80)
    return lead >= ' ' && lead != 0x7f;
  size_t length = lead >= 0xf0 ? 4 : 2 + (size_t)(lead >= 0xe0);
  if (lead < 0xc0 || lead > 0xf4 || length > size)
    return 0;
  uint32_t point = lead & (0x7fU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80)
      return 0;
    point = point << 6 | (text[i] & 0x3fU);
  }
  /* Below these lie overlong forms and, for two bytes, the C1 controls. */
  static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
  bool surrogate = point >= 0xd800 && point <= 0xdfff;
  return point >= least[length] && point <= 0x10ffff && !surrogate ? length : 0;
}

size_t sprof_escape(const char *text, size_t size, char *out, size_t capacity) {
  size_t used = 0;
  /* Most names are plain ASCII throughout. */
  while (used < size && used + 1 < capacity && text[used] >= ' ' && text[used] < 0x7f) {
    out[used] = text[used];
    used++;
  }
  for (size_t i = used; i < size;) {
    char escaped[sizeof "\\xff"];
    const char *piece = text + i;
    size_t length = sprof_printable_length((const uint8_t *)piece, size - i);
    i += length ? length : 1;
    if (!length) {
      length = (size_t)snprintf(escaped, sizeof escaped, "\\x%02x", (uint8_t)*piece);
      piece = escaped;
    }
    for (size_t k = 0; k < length; k++, used++)
      if (used + 1 < capacity)
        out[used] = piece[k];
  }
  if (capacity)
    out[used < capacity ? used : capacity - 1] = 0;
  return used;
}
