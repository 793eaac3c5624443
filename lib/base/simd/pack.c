/* Two ways to pack: one number or eight at a time. */
#include "base/simd/pack.h"

#include "base/simd/cpu.h"
#include "base/uleb.h"

static uint8_t *pack_each(const uint64_t *numbers, size_t count, uint8_t *at) {
  for (size_t i = 0; i < count; i++)
    at = sprof_write_any_uleb(at, numbers[i]);
  return at;
}

#ifdef __x86_64__
#include <immintrin.h>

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
  if (level == SPROF_CPU_AVX512)
    return pack_avx512(numbers, count, at);
#endif
  (void)level;
  return pack_each(numbers, count, at);
}
