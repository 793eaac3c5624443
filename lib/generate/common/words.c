/* Digits. */
#include "generate/common/words.h"

const uint8_t sprof_hex_digits[256] = {
    ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
    ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16};

bool sprof_take_decimal(sprof_words *in, uint64_t *out) {
  const uint8_t *end = in->at;
  while (end < in->end && *end >= '0' && *end <= '9')
    end++;
  if (!sprof_parse_decimal((const char *)in->at, (size_t)(end - in->at), out))
    return false;
  in->at = end;
  return true;
}
