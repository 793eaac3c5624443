/* Radix sort from the most significant bit in which the keys differ. */
#include "base/sort.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

enum { FEW = 24, DIGIT_BITS = 8 };

static void insertion_sort(sprof_pair *pairs, size_t count) {
  for (size_t i = 1; i < count; i++) {
    sprof_pair pair = pairs[i];
    size_t at = i;
    for (; at && pairs[at - 1].key > pair.key; at--)
      pairs[at] = pairs[at - 1];
    pairs[at] = pair;
  }
}

/* Each level of recursion consumes at least six bits of the key. */
void sprof_sort_pairs_with(sprof_pair *pairs, sprof_pair *spare, size_t count) {
  if (count <= FEW) {
    insertion_sort(pairs, count);
    return;
  }
  uint64_t differing = 0;
  bool sorted = true;
  for (size_t i = 1; i < count; i++) {
    differing |= pairs[i].key ^ pairs[i - 1].key;
    sorted &= pairs[i].key >= pairs[i - 1].key;
  }
  if (sorted)
    return;

  int bits = count < 128 ? DIGIT_BITS - 2 : DIGIT_BITS;
  int width = 64 - __builtin_clzll(differing);
  int shift = width > bits ? width - bits : 0;
  size_t mask = ((size_t)1 << bits) - 1;
  size_t ends[1 << DIGIT_BITS];
  memset(ends, 0, (mask + 1) * sizeof *ends);
  for (size_t i = 0; i < count; i++)
    ends[pairs[i].key >> shift & mask]++;
  for (size_t digit = 0, start = 0; digit <= mask; digit++) {
    size_t size = ends[digit];
    ends[digit] = start;
    start += size;
  }
  for (size_t i = 0; i < count; i++)
    spare[ends[pairs[i].key >> shift & mask]++] = pairs[i];
  memcpy(pairs, spare, count * sizeof *pairs);

  for (size_t digit = 0, start = 0; shift && digit <= mask; start = ends[digit++])
    if (ends[digit] - start > 1)
      sprof_sort_pairs_with(pairs + start, spare, ends[digit] - start);
}

bool sprof_sort_pairs(sprof_pair *pairs, size_t count) {
  if (count <= FEW) {
    insertion_sort(pairs, count);
    return true;
  }
  sprof_pair *spare = sprof_allocate(count, sizeof *spare);
  if (!spare)
    return false;
  sprof_sort_pairs_with(pairs, spare, count);
  free(spare);
  return true;
}
