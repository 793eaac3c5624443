/* Packing one number at a time, or eight with either set of vector instructions. */
#include "base/simd/pack.h"

#include "base/simd/bit_places.h"
#include "base/simd/cpu.h"
#include "base/uleb.h"

static uint8_t *pack_each(const uint64_t *numbers, size_t count, uint8_t *at) {
  for (size_t i = 0; i < count; i++)
    at = sprof_write_any_uleb(at, numbers[i]);
  return at;
}

#ifdef __x86_64__
#include <immintrin.h>

/* Stores those of the sixteen bytes whose bits are set in `kept`. */
SPROF_WITH_AVX2 static inline uint8_t *store_kept(uint8_t *at, __m128i bytes, unsigned kept) {
  for (int half = 0; half < 2; half++, kept >>= 8, bytes = _mm_srli_si128(bytes, 8)) {
    __m128i places = _mm_loadl_epi64((const __m128i *)&sprof_bit_places[kept & 0xff]);
    _mm_storel_epi64((__m128i *)at, _mm_shuffle_epi8(bytes, places));
    at += __builtin_popcount(kept & 0xff);
  }
  return at;
}

/* Packs eight numbers at a time, up to the first eight with one of more than 28 bits, and returns
 * how many it took. It spreads each over four bytes, and keeps those up to the last that is not 0.
 */
SPROF_WITH_AVX2 __attribute__((noinline)) static size_t pack_short(const uint64_t *first,
                                                                   size_t count, uint8_t **end) {
  const uint64_t *numbers = first;
  uint8_t *at = *end;
  for (; count >= 8; count -= 8, numbers += 8) {
    __m256i low = _mm256_loadu_si256((const __m256i *)numbers);
    __m256i high = _mm256_loadu_si256((const __m256i *)numbers + 1);
    if (!_mm256_testz_si256(_mm256_or_si256(low, high), _mm256_set1_epi64x(-(INT64_C(1) << 28))))
      break;
    __m256i words = _mm256_permutevar8x32_epi32(_mm256_or_si256(low, _mm256_slli_epi64(high, 32)),
                                                _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
    /* Adding its upper bits to a number moves them up by one, which opens a gap. */
    __m256i goes_on = _mm256_setzero_si256();
    for (int gap = 7; gap < 28; gap += 8) {
      __m256i upper = _mm256_and_si256(words, _mm256_set1_epi32(-(1 << gap)));
      words = _mm256_add_epi32(words, upper);
      goes_on = _mm256_or_si256(goes_on, _mm256_min_epu32(upper, _mm256_set1_epi32(1 << gap)));
    }
    words = _mm256_or_si256(words, goes_on);
    unsigned kept = (unsigned)_mm256_movemask_epi8(words) << 1 | 0x11111111U;
    at = store_kept(at, _mm256_castsi256_si128(words), kept);
    at = store_kept(at, _mm256_extracti128_si256(words, 1), kept >> 16);
  }
  *end = at;
  return (size_t)(numbers - first);
}

SPROF_WITH_AVX2 static uint8_t *pack_avx2(const uint64_t *numbers, size_t count, uint8_t *at) {
  for (size_t done = 0, rest; done < count; done += rest) {
    done += count - done >= 8 ? pack_short(numbers + done, count - done, &at) : 0;
    rest = (size_t)sprof_min(count - done, 8);
    at = pack_each(numbers + done, rest, at);
  }
  return at;
}

/* Spreads each number over the bytes of its word, and keeps those up to the last that is not 0. */
SPROF_WITH_AVX512 static uint8_t *pack_avx512(const uint64_t *numbers, size_t count, uint8_t *at) {
  const uint64_t firsts = UINT64_C(0x0101010101010101);
  for (size_t done = 0; done < count; done += 8) {
    unsigned taken = (unsigned)sprof_min(count - done, 8);
    __m512i words = _mm512_maskz_loadu_epi64((__mmask8)_bzhi_u32(0xff, taken), numbers + done);
    if (SPROF_UNLIKELY(_mm512_cmpge_epu64_mask(words, _mm512_set1_epi64(INT64_C(1) << 56)))) {
      at = pack_each(numbers + done, taken, at);
      continue;
    }
    __m512i sevens = _mm512_and_si512(
        _mm512_multishift_epi64_epi8(_mm512_set1_epi64(INT64_C(0x312a231c150e0700)), words),
        _mm512_set1_epi8(0x7f));
    __m512i later = _mm512_srli_epi64(sevens, 8);
    for (unsigned shift = 8; shift < 64; shift *= 2)
      later = _mm512_or_si512(later, _mm512_srli_epi64(later, shift));
    uint64_t goes_on = _mm512_test_epi8_mask(later, later);
    uint64_t kept = _bzhi_u64(goes_on << 1 | firsts, 8 * taken);
    __m512i bytes = _mm512_mask_add_epi8(sevens, goes_on, sevens, _mm512_set1_epi8(INT8_MIN));
    _mm512_storeu_si512(at, _mm512_mask_compress_epi8(bytes, kept, bytes));
    at += __builtin_popcountll(kept);
  }
  return at;
}
#endif

uint8_t *sprof_pack(unsigned level, const uint64_t *numbers, size_t count, uint8_t *at) {
#ifdef __x86_64__
  if (level != SPROF_CPU_PLAIN)
    return (level == SPROF_CPU_AVX2 ? pack_avx2 : pack_avx512)(numbers, count, at);
#endif
  (void)level;
  return pack_each(numbers, count, at);
}
