/* Decimal numbers. */
#include "base/bytes.h"

/* DIGITS_N lists the entries that start with its N digits. */
#define DIGITS_4(a, b, c, d) 0x0##d##0##c##0##b##0##a
#define DIGITS_3(...)                                                                              \
  DIGITS_4(__VA_ARGS__, 0), DIGITS_4(__VA_ARGS__, 1), DIGITS_4(__VA_ARGS__, 2),                    \
      DIGITS_4(__VA_ARGS__, 3), DIGITS_4(__VA_ARGS__, 4), DIGITS_4(__VA_ARGS__, 5),                \
      DIGITS_4(__VA_ARGS__, 6), DIGITS_4(__VA_ARGS__, 7), DIGITS_4(__VA_ARGS__, 8),                \
      DIGITS_4(__VA_ARGS__, 9)
#define DIGITS_2(...)                                                                              \
  DIGITS_3(__VA_ARGS__, 0), DIGITS_3(__VA_ARGS__, 1), DIGITS_3(__VA_ARGS__, 2),                    \
      DIGITS_3(__VA_ARGS__, 3), DIGITS_3(__VA_ARGS__, 4), DIGITS_3(__VA_ARGS__, 5),                \
      DIGITS_3(__VA_ARGS__, 6), DIGITS_3(__VA_ARGS__, 7), DIGITS_3(__VA_ARGS__, 8),                \
      DIGITS_3(__VA_ARGS__, 9)
#define DIGITS_1(a)                                                                                \
  DIGITS_2(a, 0), DIGITS_2(a, 1), DIGITS_2(a, 2), DIGITS_2(a, 3), DIGITS_2(a, 4), DIGITS_2(a, 5),  \
      DIGITS_2(a, 6), DIGITS_2(a, 7), DIGITS_2(a, 8), DIGITS_2(a, 9)

const uint32_t sprof_four_digits[] = {DIGITS_1(0), DIGITS_1(1), DIGITS_1(2), DIGITS_1(3),
                                      DIGITS_1(4), DIGITS_1(5), DIGITS_1(6), DIGITS_1(7),
                                      DIGITS_1(8), DIGITS_1(9)};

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
