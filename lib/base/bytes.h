/* Integers as bytes, and arithmetic on counts. */
#ifndef SPROF_BASE_BYTES_H
#define SPROF_BASE_BYTES_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SPROF_INLINE static inline __attribute__((always_inline))
#define SPROF_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SPROF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

__extension__ typedef unsigned __int128 sprof_u128;

typedef struct sprof_span {
  const uint8_t *data;
  size_t size;
} sprof_span;

enum { SPROF_ULEB_MAX = 10, SPROF_DECIMAL_MAX = 20 };

static inline uint32_t sprof_load32(const void *at) {
  uint32_t value;
  memcpy(&value, at, sizeof value);
  return le32toh(value);
}

static inline uint64_t sprof_load64(const void *at) {
  uint64_t value;
  memcpy(&value, at, sizeof value);
  return le64toh(value);
}

static inline void sprof_store32(void *at, uint32_t value) {
  value = htole32(value);
  memcpy(at, &value, sizeof value);
}

static inline void sprof_store64(void *at, uint64_t value) {
  value = htole64(value);
  memcpy(at, &value, sizeof value);
}

/* The two writers need room for SPROF_ULEB_MAX or SPROF_DECIMAL_MAX bytes, all of which they may
 * touch, and return the end of the number. */
static inline uint8_t *sprof_write_uleb(uint8_t *at, uint64_t value) {
  for (; value >= 0x80; value >>= 7)
    *at++ = (uint8_t)(value | 0x80);
  *at++ = (uint8_t)value;
  return at;
}

uint8_t *sprof_write_decimal(uint8_t *at, uint64_t value);

/* Whether the text is all digits, at least one, and fits 64 bits. */
bool sprof_parse_decimal(const char *text, size_t size, uint64_t *value);

/* Stops at UINT64_MAX, and then sets `*overflowed`. */
static inline uint64_t sprof_add(uint64_t a, uint64_t b, bool *overflowed) {
  uint64_t sum;
  if (SPROF_LIKELY(!__builtin_add_overflow(a, b, &sum)))
    return sum;
  *overflowed = true;
  return UINT64_MAX;
}

static inline uint64_t sprof_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t sprof_max(uint64_t a, uint64_t b) { return a > b ? a : b; }

#endif
