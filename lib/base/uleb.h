/* ULEB128 for hot loops, without the branch on length that mixed sizes would mispredict. */
#ifndef SPROF_BASE_ULEB_H
#define SPROF_BASE_ULEB_H

#include "base/bytes.h"

/* Unlike a cursor, a stream lives in registers and does not say what went wrong: after `failed`,
 * read the same bytes with a cursor. It may also fail on a number padded beyond ten bytes. */
typedef struct sprof_stream {
  const uint8_t *at;
  const uint8_t *end;
  bool failed;
} sprof_stream;

SPROF_INLINE uint64_t sprof_stream_bytewise(sprof_stream *in) {
  uint64_t value = 0;
  for (unsigned shift = 0; in->at != in->end && (shift < 63 || *in->at < 2); shift += 7) {
    uint8_t byte = *in->at++;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return value;
  }
  in->failed = true;
  in->at = in->end;
  return 0;
}

/* For numbers of any size. */
SPROF_INLINE uint64_t sprof_stream_uleb(sprof_stream *in) {
  if (SPROF_LIKELY(in->end - in->at >= 4)) {
    uint32_t word = sprof_load32(in->at);
    uint32_t stops = ~word & 0x80808080U;
    if (SPROF_LIKELY(stops)) {
      in->at += (unsigned)__builtin_ctz(stops) / 8 + 1;
      word &= (stops - 1) ^ stops;
      word = (word & 0x007f007fU) | (word & 0x7f007f00U) >> 1;
      return (word & 0x3fffU) | (word >> 16) << 14;
    }
  }
  return sprof_stream_bytewise(in);
}

/* For checksums, which take up to ten bytes. Each step joins pairs of lanes. */
SPROF_INLINE uint64_t sprof_stream_wide(sprof_stream *in) {
  if (in->end - in->at < 8)
    return sprof_stream_bytewise(in);
  uint64_t word = sprof_load64(in->at);
  uint64_t stops = ~word & UINT64_C(0x8080808080808080);
  in->at += stops ? (unsigned)__builtin_ctzll(stops) / 8 + 1 : 8;
  word &= (stops - 1) ^ stops;
  word = (word & UINT64_C(0x007f007f007f007f)) | (word & UINT64_C(0x7f007f007f007f00)) >> 1;
  word = (word & UINT64_C(0x00003fff00003fff)) | (word & UINT64_C(0x3fff00003fff0000)) >> 2;
  word = (word & 0x0fffffff) | word >> 32 << 28;
  uint64_t top = stops ? 0 : sprof_stream_bytewise(in);
  in->failed |= top > UINT8_MAX;
  return word | top << 56;
}

/* For numbers that are nearly always below 128. */
SPROF_INLINE uint64_t sprof_stream_small(sprof_stream *in) {
  if (SPROF_LIKELY(in->at != in->end && *in->at < 0x80))
    return *in->at++;
  return sprof_stream_bytewise(in);
}

/* As sprof_write_uleb(), which suits numbers that are nearly always below 128. */
SPROF_INLINE uint8_t *sprof_write_any_uleb(uint8_t *at, uint64_t value) {
  if (SPROF_LIKELY(!(value >> 28))) {
    static const uint32_t goes_on[] = {0, 0x80, 0x8080, 0x808080};
    uint32_t word = (uint32_t)value + 3 * ((uint32_t)value & 0x0fffc000U);
    word += word & 0x3f803f80U;
    unsigned last = (31U ^ (unsigned)__builtin_clz(word | 1)) / 8;
    sprof_store32(at, word | goes_on[last]);
    return at + last + 1;
  }
  if (SPROF_UNLIKELY(value >> 56))
    return sprof_write_uleb(at, value);
  uint64_t word = (value & 0x0fffffffU) | (value >> 28) << 32;
  word += 3 * (word & UINT64_C(0x0fffc0000fffc000));
  word += word & UINT64_C(0x3f803f803f803f80);
  unsigned last = (63U - (unsigned)__builtin_clzll(word | 1)) / 8;
  sprof_store64(at, word | UINT64_C(0x0080808080808080) >> (56 - 8 * last));
  return at + last + 1;
}

#endif
