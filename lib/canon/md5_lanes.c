/* Each lane works through one name, a block at a time, and takes the next name when it is done. */
#include "canon/md5_lanes.h"

#include "base/simd/cpu.h"
#include "canon/names.h"

enum { LANES = 16, BLOCK = 64, WORDS = 16, LENGTH_AT = 56 };

typedef uint32_t vector __attribute__((vector_size(4 * LANES)));

typedef struct lanes {
  vector state[4];
  vector words[WORDS];
} lanes;

/* floor(2^32 * |sin(i + 1)|) */
static const uint32_t sines[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391};

SPROF_INLINE void compress(lanes *all) {
  static const unsigned turns[4][4] = {
      {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
  static const unsigned strides[4] = {1, 5, 3, 7};
  static const unsigned firsts[4] = {0, 1, 5, 0};
  vector a = all->state[0];
  vector b = all->state[1];
  vector c = all->state[2];
  vector d = all->state[3];
#pragma GCC unroll 64
  for (unsigned i = 0; i < 64; i++) {
    unsigned round = i / 16;
    vector sum = a + sines[i] + all->words[(firsts[round] + strides[round] * i) % WORDS];
    if (round == 0)
      sum += d ^ (b & (c ^ d));
    else if (round == 1)
      sum += c ^ (d & (b ^ c));
    else if (round == 2)
      sum += b ^ c ^ d;
    else
      sum += c ^ (b | ~d);
    unsigned turn = turns[round][i % 4];
    a = d;
    d = c;
    c = b;
    b += sum << turn | sum >> (32 - turn);
  }
  all->state[0] += a;
  all->state[1] += b;
  all->state[2] += c;
  all->state[3] += d;
}

static void compress_baseline(lanes *all) { compress(all); }

#ifdef __x86_64__
SPROF_WITH_AVX2 static void compress_avx2(lanes *all) { compress(all); }
SPROF_WITH_AVX512 static void compress_avx512(lanes *all) { compress(all); }

static void (*const variants[])(lanes *) = {compress_baseline, compress_avx2, compress_avx512};
#else
static void (*const variants[])(lanes *) = {compress_baseline};
#endif

typedef struct message {
  sprof_span text;
  size_t done; /* bytes of the padded text */
  uint32_t id; /* SPROF_NONE in an idle lane */
} message;

static bool is_finished(const message *self) { return self->done > self->text.size + 8; }

/* Puts the message's next block, padded if it is one of the last, into its lane. */
static void load_block(lanes *all, unsigned lane, message *self) {
  uint8_t padded[BLOCK] = {0};
  const uint8_t *block = padded;
  size_t start = self->done;
  self->done += BLOCK;
  if (self->done <= self->text.size) {
    block = self->text.data + start;
  } else if (start <= self->text.size) {
    memcpy(padded, self->text.data + start, self->text.size - start);
    padded[self->text.size - start] = 0x80;
  }
  if (is_finished(self))
    sprof_store64(padded + LENGTH_AT, 8 * (uint64_t)self->text.size);
  for (size_t word = 0; word < WORDS; word++)
    all->words[word][lane] = sprof_load32(block + 4 * word);
}

void sprof_md5_guids(unsigned level, const sprof_strings *names, uint32_t first, uint32_t end,
                     uint64_t *guids) {
  static const uint32_t initial[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
  lanes all = {0};
  message messages[LANES];
  for (unsigned lane = 0; lane < LANES; lane++)
    messages[lane] = (message){.id = SPROF_NONE};

  for (;;) {
    bool busy = false;
    for (unsigned lane = 0; lane < LANES; lane++) {
      message *self = &messages[lane];
      if (self->id != SPROF_NONE && is_finished(self)) {
        guids[self->id] = all.state[0][lane] | (uint64_t)all.state[1][lane] << 32;
        self->id = SPROF_NONE;
      }
      for (; self->id == SPROF_NONE && first < end; first++) {
        sprof_span text = sprof_strings_at(names, first);
        if (sprof_span_is_guid(text)) {
          guids[first] = sprof_name_from_span(text).guid;
          continue;
        }
        *self = (message){text, 0, first};
        for (unsigned i = 0; i < 4; i++)
          all.state[i][lane] = initial[i];
      }
      if (self->id != SPROF_NONE) {
        load_block(&all, lane, self);
        busy = true;
      }
    }
    if (!busy)
      return;
    variants[level](&all);
  }
}
