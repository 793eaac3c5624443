/* Three ways to unpack: a byte, eight bytes or eight numbers at a time. In each, `count` is never
 * more than the bytes consumed, so a store at `count` is within the room for a number per byte. The
 * vector forms leave whatever is odd to the plain one. */
#include "base/simd/unpack.h"

#include "base/simd/bit_places.h"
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

/* The numbers that start within a stride end within its window, which is twice as long. */
enum { STRIDE = 8, BLOCK = 32 };

/* Squeezes the top bits out of every four bytes. The weights are 1 and 2^7, then 1 and 2^14. No sum
 * passes 28 bits, so none saturates. */
SPROF_WITH_AVX2 static inline __m256i join_sevens(__m256i bytes) {
  __m256i sevens = _mm256_and_si256(bytes, _mm256_set1_epi8(0x7f));
  return _mm256_madd_epi16(_mm256_maddubs_epi16(_mm256_set1_epi16((short)0x8001), sevens),
                           _mm256_set1_epi32(0x40000001));
}

/* The four numbers that start in `window` at the `places` that `which` picks. One that is too long
 * for a word sets the top bit of its word in `too_long`. */
SPROF_WITH_AVX2 static inline __m256i gather_four(__m256i window, __m256i places, __m256i which,
                                                  __m256i *too_long) {
  const __m256i low_bits = _mm256_set1_epi8(0x7f);
  __m256i words =
      _mm256_shuffle_epi8(window, _mm256_add_epi8(_mm256_shuffle_epi8(places, which),
                                                  _mm256_set1_epi64x(INT64_C(0x0706050403020100))));
  /* The carry runs up to the first stop, and so clears just the number's own bits. */
  words = _mm256_andnot_si256(
      _mm256_sub_epi64(_mm256_or_si256(words, low_bits), _mm256_set1_epi64x(-1)), words);
  *too_long = _mm256_or_si256(*too_long, words);
  __m256i halves = join_sevens(words);
  return _mm256_or_si256(_mm256_blend_epi32(halves, _mm256_setzero_si256(), 0xaa),
                         _mm256_slli_epi64(_mm256_srli_epi64(halves, 32), 28));
}

typedef struct strider {
  uint64_t *next;
  unsigned follows_stop; /* whether a number starts at the next stride's first byte */
  __m256i padded;
  __m256i too_long;
} strider;

/* Stores the numbers that start in the stride at `at`. */
SPROF_WITH_AVX2 SPROF_INLINE void take_stride(strider *self, const uint8_t *at) {
  const int64_t ones = INT64_C(0x0101010101010101);
  __m256i window = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)at));
  unsigned stops = ~(unsigned)_mm256_movemask_epi8(window);
  unsigned starts = (stops << 1 | self->follows_stop) & 0xff;
  self->follows_stop = stops >> (STRIDE - 1) & 1;
  /* A zero after a byte that goes on is padding. */
  self->padded = _mm256_or_si256(self->padded,
                                 _mm256_and_si256(_mm256_cmpeq_epi8(window, _mm256_setzero_si256()),
                                                  _mm256_slli_si256(window, 1)));
  __m256i places = _mm256_set1_epi64x((int64_t)sprof_bit_places[starts]);
  for (int64_t i = 0; i < STRIDE; i += 4)
    _mm256_storeu_si256(
        (__m256i *)(self->next + i),
        gather_four(window, places,
                    _mm256_set_epi64x((i + 3) * ones, (i + 2) * ones, (i + 1) * ones, i * ones),
                    &self->too_long));
  self->next += __builtin_popcount(starts);
}

/* Four strides at half the cost, if no number has more than four bytes or is padded. */
SPROF_WITH_AVX2 SPROF_INLINE bool take_short_block(strider *self, const uint8_t *at) {
  const int ones = 0x01010101;
  const __m256i zero = _mm256_setzero_si256();
  const __m256i low_bits = _mm256_set1_epi8(0x7f);
  const __m256i which =
      _mm256_setr_epi32(0, ones, 4 * ones, 5 * ones, 2 * ones, 3 * ones, 6 * ones, 7 * ones);
  __m256i shifted[4];
  for (int i = 0; i < 4; i++)
    shifted[i] = _mm256_loadu_si256((const __m256i *)(at + i));
  __m256i next_is_odd =
      _mm256_or_si256(_mm256_cmpeq_epi8(shifted[1], zero),
                      _mm256_and_si256(shifted[1], _mm256_and_si256(shifted[2], shifted[3])));
  if (_mm256_movemask_epi8(_mm256_and_si256(shifted[0], next_is_odd)))
    return false;
  uint32_t stops = ~(uint32_t)_mm256_movemask_epi8(shifted[0]);
  uint32_t starts = stops << 1 | self->follows_stop;
  self->follows_stop = stops >> (BLOCK - 1);
  for (int i = 0; i < BLOCK; i += STRIDE, starts >>= STRIDE) {
    __m256i places = _mm256_set1_epi64x((int64_t)sprof_bit_places[starts & 0xff]);
    __m256i words = _mm256_shuffle_epi8(
        _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(at + i))),
        _mm256_add_epi8(_mm256_shuffle_epi8(places, which), _mm256_set1_epi32(0x03020100)));
    words = join_sevens(_mm256_andnot_si256(
        _mm256_sub_epi32(_mm256_or_si256(words, low_bits), _mm256_set1_epi32(-1)), words));
    _mm256_storeu_si256((__m256i *)self->next, _mm256_unpacklo_epi32(words, zero));
    _mm256_storeu_si256((__m256i *)self->next + 1, _mm256_unpackhi_epi32(words, zero));
    self->next += __builtin_popcount(starts & 0xff);
  }
  return true;
}

/* Reads a stride past the block. */
SPROF_WITH_AVX2 SPROF_INLINE void take_block(strider *self, const uint8_t *at) {
  if (!take_short_block(self, at))
    for (size_t i = 0; i < BLOCK; i += STRIDE)
      take_stride(self, at + i);
}

/* The last blocks are taken from a copy, so no load passes the end. The zeros that fill it up come
 * out as numbers, and are dropped. */
SPROF_WITH_AVX2 static size_t unpack_avx2(const uint8_t *start, const uint8_t *end,
                                          uint64_t *numbers) {
  static_assert(SPROF_UNPACK_SLACK >= BLOCK + STRIDE, "there is room for the zeros, and junk");
  const uint8_t *whole = end;
  while (whole != start && whole[-1] >= 0x80)
    whole--;
  size_t size = (size_t)(whole - start);
  size_t copied = size < STRIDE ? 0 : (size - STRIDE) / BLOCK * BLOCK;
  uint8_t last[2 * BLOCK + STRIDE] = {0};
  if (size)
    memcpy(last, start + copied, size - copied);
  strider self = {.next = numbers, .follows_stop = 1};
  size_t done = 0;
  for (; done < size; done += BLOCK)
    take_block(&self, done < copied ? start + done : last + (done - copied));
  self.next -= done - size;
  if (_mm256_movemask_epi8(self.padded) || _mm256_movemask_pd(_mm256_castsi256_pd(self.too_long)))
    return unpack_bytes(start, end, numbers, 0);
  return unpack_bytes(whole, end, numbers, (size_t)(self.next - numbers));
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
  enum { AHEAD = 768 };
  size_t count = 0;
  while (at != end) {
    sprof_prefetch(at + sprof_min((size_t)(end - at), AHEAD));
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
