/* Three ways to unpack: a byte, a number or eight numbers at a time. In each, `count` is never more
 * than the bytes consumed, so a store at `count` is within the room for a number per byte. The
 * vector forms start each step at the start of a number, and leave whatever is odd to the plain
 * one. */
#include "base/simd/unpack.h"

#include "base/simd/cpu.h"

#include <assert.h>

#define STOP_BITS UINT64_C(0x8080808080808080)

/* Has no branch that depends on the length of a number: each byte stores the number so far, and
 * only a last byte moves on to the next slot. */
static size_t unpack_bytes(const uint8_t *at, const uint8_t *end, uint64_t *numbers, size_t count) {
  uint64_t number = 0;
  unsigned shift = 0;
  bool padded = false;
  for (; at != end; at++) {
    /* A tenth byte holds one bit and must be the last, so the shift never passes 63. */
    if (SPROF_UNLIKELY(shift == 63 && *at > 1))
      return SIZE_MAX;
    padded |= (*at == 0) & (shift != 0);
    numbers[count] = number |= (uint64_t)(*at & 0x7f) << shift;
    uint64_t goes_on = 0 - (uint64_t)(*at >> 7);
    count += goes_on + 1;
    number &= goes_on;
    shift = (shift + 7) & (unsigned)goes_on;
  }
  return padded ? SIZE_MAX : count;
}

#ifdef __x86_64__
#include <immintrin.h>

enum { STEP = 64 };

/* Whether eight bytes in a row go on, which makes a number too long for one word. */
static inline bool has_long_number(uint64_t goes_on) {
  goes_on &= goes_on >> 1;
  goes_on &= goes_on >> 2;
  return goes_on & goes_on >> 4;
}

SPROF_WITH_AVX2 static uint64_t high_bits(__m256i low, __m256i high) {
  return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

SPROF_WITH_AVX2 static size_t unpack_avx2(const uint8_t *at, const uint8_t *end,
                                          uint64_t *numbers) {
  size_t count = 0;
  /* A number may start at the step's last byte, and a whole word is loaded from there. */
  while (end - at >= STEP + 8) {
    __m256i low = _mm256_loadu_si256((const __m256i *)at);
    __m256i high = _mm256_loadu_si256((const __m256i *)at + 1);
    __m256i zero = _mm256_setzero_si256();
    uint64_t goes_on = high_bits(low, high);
    /* A zero after a byte that goes on is padding. */
    if (has_long_number(goes_on) ||
        goes_on << 1 & high_bits(_mm256_cmpeq_epi8(low, zero), _mm256_cmpeq_epi8(high, zero)))
      break;
    unsigned start = 0;
    for (uint64_t stops = ~goes_on; stops; stops = _blsr_u64(stops)) {
      unsigned next = (unsigned)_tzcnt_u64(stops) + 1;
      numbers[count++] =
          _pext_u64(_bzhi_u64(sprof_load64(at + start), 8 * (next - start)), ~STOP_BITS);
      start = next;
    }
    /* With no long number there is a stop. What follows the last one is read again. */
    assert(start);
    at += start;
  }
  return unpack_bytes(at, end, numbers, count);
}

/* Gathers the bytes of eight numbers into a word each, and squeezes out their stop bits. The
 * permutes stay within registers, so a lane past the last number holds junk and reads no memory. */
SPROF_WITH_AVX512 static inline __m512i gather_eight(__m512i bytes, __m512i starts, __m512i ends,
                                                     __m512i which) {
  __m512i places = _mm512_add_epi8(_mm512_permutexvar_epi8(which, starts),
                                   _mm512_set1_epi64(INT64_C(0x0706050403020100)));
  __mmask64 own = _mm512_cmple_epu8_mask(places, _mm512_permutexvar_epi8(which, ends));
  __m512i sevens = _mm512_maskz_permutexvar_epi8(own, places, bytes);
  /* The weights are 1 and 2^7, then 1 and 2^14. No sum passes 28 bits, so none saturates. */
  __m512i fourteens = _mm512_maddubs_epi16(_mm512_set1_epi16((short)0x8001), sevens);
  __m512i halves = _mm512_madd_epi16(fourteens, _mm512_set1_epi32(0x40000001));
  __m512i low = _mm512_set1_epi64(0x0fffffff);
  return _mm512_or_si512(_mm512_and_si512(low, halves),
                         _mm512_andnot_si512(low, _mm512_srli_epi64(halves, 4)));
}

SPROF_WITH_AVX512 static size_t unpack_avx512(const uint8_t *at, const uint8_t *end,
                                              uint64_t *numbers) {
  const int64_t ones = INT64_C(0x0101010101010101);
  const __m512i words =
      _mm512_set_epi64(7 * ones, 6 * ones, 5 * ones, 4 * ones, 3 * ones, 2 * ones, ones, 0);
  const __m512i places =
      _mm512_add_epi8(_mm512_slli_epi64(words, 3), _mm512_set1_epi64(INT64_C(0x0706050403020100)));
  size_t count = 0;
  while (at != end) {
    uint64_t present = _bzhi_u64(UINT64_MAX, (unsigned)sprof_min((size_t)(end - at), STEP));
    /* A masked load touches nothing past `end`, but does not wake the prefetcher. */
    __m512i bytes =
        end - at >= STEP ? _mm512_loadu_si512(at) : _mm512_maskz_loadu_epi8(present, at);
    uint64_t goes_on = _mm512_movepi8_mask(bytes);
    uint64_t stops = ~goes_on & present;
    if (!stops || has_long_number(goes_on) ||
        goes_on << 1 & present & _mm512_testn_epi8_mask(bytes, bytes))
      return unpack_bytes(at, end, numbers, count);
    __m512i starts = _mm512_mask_compress_epi8(places, stops << 1 | 1, places);
    __m512i ends = _mm512_mask_compress_epi8(places, stops, places);
    bytes = _mm512_and_si512(bytes, _mm512_set1_epi8(0x7f));
    size_t found = (size_t)__builtin_popcountll(stops);
    __m512i which = words;
    static_assert(SPROF_UNPACK_SLACK >= 7, "the last store may hold one number and seven of junk");
    for (size_t i = 0; i < found; i += 8, which = _mm512_add_epi8(which, _mm512_set1_epi8(8)))
      _mm512_storeu_si512(numbers + count + i, gather_eight(bytes, starts, ends, which));
    count += found;
    at += STEP - __builtin_clzll(stops); /* past the last stop, which is among the bytes present */
  }
  return count;
}
#endif

size_t sprof_unpack(unsigned level, sprof_span bytes, uint64_t *numbers) {
  assert(level <= sprof_cpu_level());
  const uint8_t *end = bytes.data + bytes.size;
#ifdef __x86_64__
  if (level != SPROF_CPU_PLAIN)
    return (level == SPROF_CPU_AVX2 ? unpack_avx2 : unpack_avx512)(bytes.data, end, numbers);
#endif
  (void)level;
  return unpack_bytes(bytes.data, end, numbers, 0);
}

size_t sprof_packed_size(sprof_span bytes, size_t count) {
  size_t size = 0;
  /* More than eight numbers are more than eight bytes, so the word is within them. The product adds
   * up its stops in the top byte. */
  for (; count > 8; size += 8)
    count -=
        (size_t)((((~sprof_load64(bytes.data + size) & STOP_BITS) >> 7) * (STOP_BITS >> 7)) >> 56);
  for (; count; size++)
    count -= bytes.data[size] < 0x80;
  assert(size <= bytes.size);
  return size;
}
