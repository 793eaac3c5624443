/* A stable sort of 64-bit keys, linear in the worst case. */
#ifndef SPROF_BASE_SORT_H
#define SPROF_BASE_SORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct sprof_pair {
  uint64_t key;
  uint64_t value;
} sprof_pair;

/* Sorts by key, ascending. `spare` has room for `count` pairs. */
void sprof_sort_pairs_with(sprof_pair *pairs, sprof_pair *spare, size_t count);
/* The same, with room of its own. False without memory. */
bool sprof_sort_pairs(sprof_pair *pairs, size_t count);

/* Bands in which skewed numbers spread evenly, in ascending order: one for each number below
 * SPROF_EXACT_BANDS, and above those 32 for each power of two. */
enum {
  SPROF_BAND_BITS = 5,
  SPROF_EXACT_BANDS = 2 << SPROF_BAND_BITS,
  SPROF_BANDS = (65 - SPROF_BAND_BITS) << SPROF_BAND_BITS
};

static inline size_t sprof_band_of(uint64_t number) {
  unsigned shift =
      63U - SPROF_BAND_BITS - (unsigned)__builtin_clzll(number | 1U << SPROF_BAND_BITS);
  return ((size_t)shift << SPROF_BAND_BITS) + (size_t)(number >> shift);
}

#endif
