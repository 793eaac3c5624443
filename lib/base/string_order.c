/* Strings are sorted seven bytes at a time, and those that tie are sorted by the next seven. */
#include "base/string_order.h"

#include "base/sort.h"

#include <stdlib.h>

/* A key's lowest byte says how many of the seven the string has, or MORE if it goes on, so a prefix
 * sorts first even where the next bytes are NULs. */
enum { KEY_BYTES = 7, MORE = 8 };

static uint64_t key_at(sprof_span text, size_t depth) {
  size_t left = text.size - depth;
  if (left > KEY_BYTES)
    return (__builtin_bswap64(sprof_load64(text.data + depth)) & ~UINT64_C(0xff)) | MORE;
  uint64_t key = left;
  for (size_t i = 0; i < left; i++)
    key |= (uint64_t)text.data[depth + i] << (56 - 8 * i);
  return key;
}

/* Ids that agree in their first `depth` bytes. */
typedef struct tie {
  uint32_t start;
  uint32_t count;
  size_t depth;
} tie;

/* Sorts the ids in the values of `pairs`. */
static bool sort_ids(const sprof_strings *table, sprof_pair *pairs, sprof_pair *spare,
                     bool *repeats) {
  SPROF_ARRAY(tie) ties = {0};
  bool fits = SPROF_PUSH(ties, (tie){0, table->count, 0});
  while (fits && ties.count) {
    tie run = ties.items[--ties.count];
    sprof_pair *first = pairs + run.start;
    for (uint32_t i = 0; i < run.count; i++) {
      first[i].key = table->starts[first[i].value];
      sprof_prefetch(table->bytes + first[i].key + run.depth);
    }
    for (uint32_t i = 0; i < run.count; i++)
      first[i].key = key_at(sprof_strings_at(table, (uint32_t)first[i].value), run.depth);
    sprof_sort_pairs_with(first, spare, run.count);
    for (uint32_t i = 0, end; fits && i < run.count; i = end) {
      for (end = i + 1; end < run.count && first[end].key == first[i].key;)
        end++;
      if (end - i > 1 && (first[i].key & 0xff) == MORE)
        fits = SPROF_PUSH(ties, (tie){run.start + i, end - i, run.depth + KEY_BYTES});
      else
        *repeats |= end - i > 1;
    }
  }
  free(ties.items);
  return fits;
}

uint32_t *sprof_strings_order(const sprof_strings *table, bool *repeats) {
  sprof_pair *pairs = sprof_allocate(table->count, 2 * sizeof *pairs);
  for (uint32_t i = 0; pairs && i < table->count; i++)
    pairs[i].value = i;
  uint32_t *order = pairs && sort_ids(table, pairs, pairs + table->count, repeats)
                        ? sprof_allocate(table->count, sizeof *order)
                        : NULL;
  for (uint32_t i = 0; order && i < table->count; i++)
    order[i] = (uint32_t)pairs[i].value;
  free(pairs);
  return order;
}
