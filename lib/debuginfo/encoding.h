/* The numbers and strings of DWARF and of pseudo probes that a cursor does not know. */
#ifndef SPROF_DEBUGINFO_ENCODING_H
#define SPROF_DEBUGINFO_ENCODING_H

#include "base/cursor.h"

/* A little-endian number of at most eight bytes. */
SPROF_INLINE uint64_t sprof_read_fixed(sprof_cursor *in, size_t size) {
  uint64_t value = 0;
  if (SPROF_UNLIKELY(size > sprof_cursor_left(in))) {
    sprof_cursor_bytes(in, size);
    return 0;
  }
  memcpy(&value, in->at, size);
  in->at += size;
  return le64toh(value);
}

SPROF_INLINE uint8_t sprof_read_byte(sprof_cursor *in) { return (uint8_t)sprof_read_fixed(in, 1); }

/* An SLEB128, modulo 2^64. */
SPROF_INLINE uint64_t sprof_read_signed(sprof_cursor *in) {
  uint64_t value = 0;
  unsigned shift = 0;
  uint8_t byte;
  do {
    byte = sprof_read_byte(in);
    if (shift < 64) {
      value |= (uint64_t)(byte & 0x7f) << shift;
      shift += 7;
    }
  } while (byte & 0x80);
  return byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

static inline const char *sprof_read_string(sprof_cursor *in) {
  size_t size = strnlen((const char *)in->at, sprof_cursor_left(in)) + 1;
  const uint8_t *text = sprof_cursor_bytes(in, size);
  return text ? (const char *)text : "";
}

#endif
