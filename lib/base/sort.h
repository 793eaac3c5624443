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

#endif
