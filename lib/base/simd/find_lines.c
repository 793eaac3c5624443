/* Lines are short and vary in length, so a search for each end would mispredict once a line. The
 * vector scan turns 64 bytes into a mask and stores four ends whether or not they exist. */
#include "base/simd/find_lines.h"

#include "base/simd/cpu.h"

#include <assert.h>

/* The first loop vectorizes. */
static void scan_plain(sprof_span bytes, size_t start, sprof_lines *out) {
  const uint8_t *end = bytes.data + bytes.size;
  uint8_t special = 0;
  for (const uint8_t *at = bytes.data + start; at != end; at++)
    special |= (uint8_t)((*at == '#') | ((*at < ' ') & (*at != '\n')));
  out->plain &= !special;
  for (const uint8_t *at = bytes.data + start; (at = memchr(at, '\n', (size_t)(end - at))); at++)
    out->ends[out->count++] = (uint16_t)(at - bytes.data);
}

#ifdef __x86_64__
#include <immintrin.h>

enum { STEP = 64, AHEAD = SPROF_LINES_SIZE };

/* The mask of the newlines among 32 bytes. `least` keeps the lowest of the others, with 0 for '#'.
 */
SPROF_WITH_AVX2 static inline uint64_t newlines_at(const uint8_t *at, __m256i *least) {
  __m256i bytes = _mm256_loadu_si256((const __m256i *)at);
  __m256i newlines = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\n'));
  *least =
      _mm256_min_epu8(*least, _mm256_andnot_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('#')),
                                                  _mm256_or_si256(bytes, newlines)));
  return (uint32_t)_mm256_movemask_epi8(newlines);
}

/* Returns how many bytes it took. */
SPROF_WITH_AVX2 static size_t scan_avx2(sprof_span bytes, sprof_lines *out) {
  const __m256i space = _mm256_set1_epi8(' ');
  __m256i least = space;
  uint16_t *next = out->ends;
  size_t at = 0;
  for (; bytes.size - at >= STEP; at += STEP) {
    sprof_prefetch(bytes.data + at + AHEAD);
    uint64_t mask = newlines_at(bytes.data + at, &least) | newlines_at(bytes.data + at + 32, &least)
                                                               << 32;
    uint16_t *end = next + __builtin_popcountll(mask);
    do {
      for (int i = 0; i < SPROF_LINES_SLACK; i++, mask = _blsr_u64(mask)) {
        *next++ = (uint16_t)(at + _tzcnt_u64(mask));
        __asm__("" ::
                    : "memory"); /* gathering the four into a vector costs more than storing each */
      }
    } while (mask);
    next = end;
  }
  out->count = (size_t)(next - out->ends);
  out->plain = _mm256_movemask_epi8(_mm256_cmpeq_epi8(least, space)) == -1;
  return at;
}
#endif

void sprof_find_lines(unsigned level, sprof_span bytes, sprof_lines *out) {
  static_assert(SPROF_LINES_SIZE <= UINT16_MAX + 1, "an end has 16 bits");
  assert(bytes.size <= SPROF_LINES_SIZE);
  size_t start = 0;
  out->count = 0;
  out->plain = true;
#ifdef __x86_64__
  if (level != SPROF_CPU_PLAIN)
    start = scan_avx2(bytes, out);
#endif
  (void)level;
  scan_plain(bytes, start, out);
}
