/* Binary search in any table that is sorted by address. */
#ifndef SPROF_DEBUGINFO_SEARCH_H
#define SPROF_DEBUGINFO_SEARCH_H

#include "base/bytes.h"

#include <stddef.h>

/* How many of the items have a `field`, which is a uint64_t, of at most `key`. */
#define SPROF_COUNT_UP_TO(items, count, field, key)                                                \
  sprof_count_up_to(items, count, sizeof *(items), offsetof(__typeof__(*(items)), field), key)

SPROF_INLINE size_t sprof_count_up_to(const void *items, size_t count, size_t item_size,
                                      size_t offset, uint64_t key) {
  size_t low = 0;
  while (count) {
    size_t half = count / 2;
    uint64_t middle;
    memcpy(&middle, (const char *)items + ((low + half) * item_size) + offset, sizeof middle);
    low += middle <= key ? count - half : 0;
    count = half;
  }
  return low;
}

#endif
