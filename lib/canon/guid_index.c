/* GUIDs in order, behind a table of where each run of leading bits starts. That is one probe for
 * real GUIDs, and a binary search for forged ones that crowd together. */
#include "canon/guid_index.h"

#include "base/sort.h"
#include "canon/names.h"

#include <stdlib.h>

struct sprof_guid_index {
  unsigned shift;
  uint32_t *starts;
  sprof_pair pairs[];
};

sprof_guid_index *sprof_guid_index_of(const uint64_t *guids, uint32_t count) {
  unsigned bits = 32U - (unsigned)__builtin_clz(count / 4 + 1);
  size_t runs = (size_t)1 << bits;
  sprof_guid_index *index = sprof_allocate(
      sizeof *index + count * sizeof *index->pairs + (runs + 1) * sizeof *index->starts, 1);
  for (uint32_t id = 0; index && id < count; id++)
    index->pairs[id] = (sprof_pair){guids[id], id};
  if (!index || !sprof_sort_pairs(index->pairs, count)) {
    free(index);
    return NULL;
  }
  index->shift = 64 - bits;
  index->starts = (uint32_t *)(index->pairs + count);
  uint32_t at = 0;
  for (size_t run = 0; run <= runs; run++) {
    while (at < count && index->pairs[at].key >> index->shift < run)
      at++;
    index->starts[run] = at;
  }
  return index;
}

sprof_guid_index *sprof_guid_index_new(const sprof_strings *names, uint32_t threads) {
  uint64_t *guids = sprof_allocate(names->count, sizeof *guids);
  if (!guids)
    return NULL;
  sprof_names_guids(names, threads, guids);
  sprof_guid_index *index = sprof_guid_index_of(guids, names->count);
  free(guids);
  return index;
}

uint32_t sprof_guid_index_find(const sprof_guid_index *index, uint64_t guid) {
  uint32_t low = index->starts[guid >> index->shift];
  for (uint32_t high = index->starts[(guid >> index->shift) + 1]; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (index->pairs[middle].key <= guid)
      low = middle + 1;
    else
      high = middle;
  }
  return low && index->pairs[low - 1].key == guid ? (uint32_t)index->pairs[low - 1].value
                                                  : SPROF_NONE;
}

uint32_t sprof_guid_lookup(_Atomic(sprof_guid_index *) *shared, const sprof_strings *names,
                           uint64_t guid) {
  sprof_guid_index *index = atomic_load_explicit(shared, memory_order_acquire);
  if (!index) {
    sprof_guid_index *made = sprof_guid_index_new(names, 1);
    if (made && atomic_compare_exchange_strong(shared, &index, made))
      index = made;
    else
      free(made);
  }
  if (index)
    return sprof_guid_index_find(index, guid);
  uint32_t id = names->count;
  while (id && sprof_name_guid(sprof_names_at(names, id - 1)) != guid)
    id--;
  return id - 1;
}
