/* Decimal numbers. */
#include "base/bytes.h"

uint8_t *sprof_write_long_decimal(uint8_t *at, uint64_t value) {
  at = sprof_write_decimal(at, value / SPROF_EIGHT_DIGITS);
  sprof_store64(at,
                sprof_spread_digits((uint32_t)(value % SPROF_EIGHT_DIGITS)) | SPROF_ZERO_DIGITS);
  return at + 8;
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
