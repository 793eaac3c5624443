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

/* Gives each pair the key of its string at the run's depth. The strings of a short run are fetched
 * whole, since they stay in cache until they are told apart. */
static void take_keys(const sprof_strings *table, sprof_pair *first, tie run) {
  enum { AHEAD = 16, STAYS_IN_CACHE = 1024 };
  for (uint32_t i = 0; i < run.count; i++) {
    if (run.count - i > 2 * AHEAD) {
      sprof_prefetch(&table->starts[first[i + 2 * AHEAD].value]);
      sprof_prefetch(table->bytes + table->starts[first[i + AHEAD].value] + run.depth);
    }
    sprof_span text = sprof_strings_at(table, (uint32_t)first[i].value);
    if (run.count <= STAYS_IN_CACHE)
      sprof_prefetch(text.data + sprof_min(run.depth + 64, text.size));
    first[i].key = key_at(text, run.depth);
  }
}

/* Passes the whole words that all strings of the run have in common next. */
static size_t skip_common(const sprof_strings *table, const sprof_pair *first, tie run) {
  sprof_span model = sprof_strings_at(table, (uint32_t)first->value);
  size_t end = model.size;
  for (uint32_t i = 1; i < run.count && end > run.depth; i++) {
    sprof_span text = sprof_strings_at(table, (uint32_t)first[i].value);
    size_t limit = (size_t)sprof_min(end, text.size);
    for (end = run.depth; limit - end >= sizeof(uint64_t) &&
                          sprof_load64(text.data + end) == sprof_load64(model.data + end);)
      end += sizeof(uint64_t);
  }
  return end;
}

/* Sorts the ids in the values of `pairs`. */
static bool sort_ids(const sprof_strings *table, sprof_pair *pairs, sprof_pair *spare,
                     bool *repeats) {
  SPROF_ARRAY(tie) ties = {0};
  bool fits = !table->count || SPROF_PUSH(ties, (tie){0, table->count, 0});
  while (fits && ties.count) {
    tie run = ties.items[--ties.count];
    sprof_pair *first = pairs + run.start;
    run.depth = skip_common(table, first, run);
    take_keys(table, first, run);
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
