/* Names vary in length, so a search for each end mispredicts once a name. The vector scans turn 64
 * bytes into a mask and store two positions whether or not they exist. */
#include "base/simd/find_nuls.h"

#include "base/simd/cpu.h"

#include <assert.h>

static size_t scan_plain(sprof_span bytes, size_t start, uint16_t *positions) {
  size_t count = 0;
  const uint8_t *end = bytes.data + bytes.size;
  for (const uint8_t *at = bytes.data + start; (at = memchr(at, 0, (size_t)(end - at))); at++)
    positions[count++] = (uint16_t)(at - bytes.data);
  return count;
}

#ifdef __x86_64__
#include <immintrin.h>

enum { STEP = 64, AHEAD = 4096 };

__attribute__((target("bmi,popcnt"))) SPROF_INLINE uint16_t *
store_positions(uint16_t *out, uint64_t mask, size_t base) {
  uint16_t *end = out + __builtin_popcountll(mask);
  do {
    *out++ = (uint16_t)(base + _tzcnt_u64(mask));
    mask = _blsr_u64(mask);
    *out++ = (uint16_t)(base + _tzcnt_u64(mask));
    mask = _blsr_u64(mask);
  } while (mask);
  return end;
}

SPROF_WITH_AVX2 static size_t scan_avx2(sprof_span bytes, uint16_t *positions) {
  uint16_t *out = positions;
  size_t at = 0;
  for (; bytes.size - at >= STEP; at += STEP) {
    const __m256i *halves = (const __m256i *)(bytes.data + at);
    sprof_prefetch((const uint8_t *)halves + AHEAD);
    __m256i low = _mm256_cmpeq_epi8(_mm256_loadu_si256(halves), _mm256_setzero_si256());
    __m256i high = _mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), _mm256_setzero_si256());
    out = store_positions(
        out, (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32, at);
  }
  return (size_t)(out - positions) + scan_plain(bytes, at, out);
}

SPROF_WITH_AVX512 static size_t scan_avx512(sprof_span bytes, uint16_t *positions) {
  uint16_t *out = positions;
  size_t at = 0;
  for (; bytes.size - at >= STEP; at += STEP) {
    sprof_prefetch(bytes.data + at + AHEAD);
    __m512i all = _mm512_loadu_si512(bytes.data + at);
    out = store_positions(out, _mm512_testn_epi8_mask(all, all), at);
  }
  return (size_t)(out - positions) + scan_plain(bytes, at, out);
}

#endif

size_t sprof_find_nuls(unsigned level, sprof_span bytes, uint16_t *positions) {
  static_assert(SPROF_SCAN_SIZE <= UINT16_MAX + 1, "a position has 16 bits");
  assert(bytes.size <= SPROF_SCAN_SIZE);
#ifdef __x86_64__
  if (level != SPROF_CPU_PLAIN)
    return (level == SPROF_CPU_AVX2 ? scan_avx2 : scan_avx512)(bytes, positions);
#endif
  (void)level;
  return scan_plain(bytes, 0, positions);
}
