/* Decimal numbers. */
#include "base/bytes.h"

enum { EIGHT_DIGITS = 100000000 };

/* The eight digits of a value below 10^8, one to a byte, the most significant in the lowest. Each
 * step splits every lane in two with one multiplication. */
static uint64_t spread_digits(uint32_t value) {
  uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
  uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
  uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
  return tens | (twos - 10 * tens) << 8;
}

uint8_t *sprof_write_decimal(uint8_t *at, uint64_t value) {
  const uint64_t zeros = UINT64_C(0x3030303030303030);
  if (SPROF_UNLIKELY(value >= EIGHT_DIGITS)) {
    at = sprof_write_decimal(at, value / EIGHT_DIGITS);
    sprof_store64(at, spread_digits((uint32_t)(value % EIGHT_DIGITS)) | zeros);
    return at + 8;
  }
  uint64_t digits = spread_digits((uint32_t)value);
  unsigned skipped = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
  sprof_store64(at, (digits | zeros) >> 8 * skipped);
  return at + 8 - skipped;
}

bool sprof_parse_decimal(const char *text, size_t size, uint64_t *value) {
  uint64_t result = 0;
  for (size_t i = 0; i < size; i++) {
    unsigned digit = (unsigned)(text[i] - '0');
    if (digit > 9 || __builtin_mul_overflow(result, 10U, &result) ||
        __builtin_add_overflow(result, digit, &result))
      return false;
  }
  *value = result;
  return size > 0;
}
