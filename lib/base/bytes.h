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

/* The empty asm is a side effect. Without one, GCC deletes a function that only prefetches. */
SPROF_INLINE void sprof_prefetch(const void *address) {
  __builtin_prefetch(address);
  __asm__ volatile("");
}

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

enum { SPROF_EIGHT_DIGITS = 100000000 };
#define SPROF_ZERO_DIGITS UINT64_C(0x3030303030303030)

/* The four digits of each value, one to a byte, the most significant in the lowest. */
extern const uint32_t sprof_four_digits[10000] __attribute__((visibility("hidden")));

/* The same eight of a value below 10^8. */
static inline uint64_t sprof_spread_digits(uint32_t value) {
  return sprof_four_digits[value / 10000] | (uint64_t)sprof_four_digits[value % 10000] << 32;
}

uint8_t *sprof_write_long_decimal(uint8_t *at, uint64_t value);

static inline uint8_t *sprof_write_decimal(uint8_t *at, uint64_t value) {
  if (SPROF_UNLIKELY(value >= SPROF_EIGHT_DIGITS))
    return sprof_write_long_decimal(at, value);
  uint64_t digits = sprof_spread_digits((uint32_t)value);
  unsigned skipped = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
  sprof_store64(at, (digits | SPROF_ZERO_DIGITS) >> 8 * skipped);
  return at + 8 - skipped;
}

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
