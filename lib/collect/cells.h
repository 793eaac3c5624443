/* Counters that threads raise without sharing a cache line.
 *
 * Each count is the sum of one cell in every lane. A thread keeps to one lane, and a lane's cells
 * lie together, so that none needs padding:
 *
 *   block:  | lane 0: a b b b c ... | lane 1: a b b b c ... | ...
 *
 * A thread raises the cells of its own lane with plain stores. Threads that come after those lanes
 * are taken share the last one, the common lane, and use locked instructions. */
#ifndef SPROF_COLLECT_CELLS_H
#define SPROF_COLLECT_CELLS_H

#include "base/bytes.h"

#include <assert.h>
#include <sampleprof/collect.h>
#include <stdatomic.h>

typedef _Atomic(uint64_t) sprof_cell;

/* Lanes are not a power of two apart, which would put a count's cells in one cache set. */
enum { SPROF_CACHE_LINE = 64, SPROF_LANE_CELLS = 528 };

static_assert(SPROF_LANE_CELLS * sizeof(sprof_cell) % SPROF_CACHE_LINE == 0,
              "no cache line holds cells of two lanes");

enum { SPROF_DEFAULT_SLOTS = 8 };

/* What the handles of one collector share. */
typedef struct sprof_recording {
  uint32_t mode;
  uint32_t slots;
  uint32_t steady_slots;
  uint32_t interval; /* 0 if tables are never cleared */
  uint32_t own_lanes;
  uint32_t lanes; /* one more, if there are threads */
  _Atomic(uintptr_t)
      owners[SPROF_COLLECT_MAX_THREADS]; /* of the own lanes, filled from the first */
} sprof_recording;

struct sprof_counter {
  sprof_recording *recording;
  sprof_cell *cell; /* in lane 0 */
};

SPROF_INLINE uint64_t sprof_cell_get(const sprof_cell *cell) {
  return atomic_load_explicit(cell, memory_order_acquire);
}

SPROF_INLINE void sprof_cell_set(sprof_cell *cell, uint64_t value) {
  atomic_store_explicit(cell, value, memory_order_release);
}

/* `alone` promises that no other thread writes the cell, which spares the locked instruction. */
SPROF_INLINE void sprof_cell_add(sprof_cell *cell, uint64_t count, bool alone) {
  if (alone)
    sprof_cell_set(cell, sprof_cell_get(cell) + count);
  else
    atomic_fetch_add_explicit(cell, count, memory_order_acq_rel);
}

static inline uint64_t sprof_cell_sum(const sprof_recording *recording, const sprof_cell *cell) {
  uint64_t sum = 0;
  for (size_t lane = 0; lane < recording->lanes; lane++)
    sum += sprof_cell_get(cell + lane * SPROF_LANE_CELLS);
  return sum;
}

/* A lane is given by how far its cells are from those of lane 0. */
SPROF_INLINE size_t sprof_common_lane(const sprof_recording *recording) {
  return (size_t)recording->own_lanes * SPROF_LANE_CELLS;
}

/* The thread pointer tells live threads apart with no thread-local variable, whose first use might
 * allocate. An unlocked collector's one lane belongs to its latest user. */
SPROF_INLINE size_t sprof_lane_of_caller(sprof_recording *recording) {
  uintptr_t self = (uintptr_t)__builtin_thread_pointer();
  if (recording->mode == SPROF_COLLECT_UNLOCKED) {
    atomic_store_explicit(&recording->owners[0], self, memory_order_relaxed);
    return 0;
  }
  size_t lane = 0;
  for (; lane < recording->own_lanes; lane++) {
    uintptr_t owner = atomic_load_explicit(&recording->owners[lane], memory_order_relaxed);
    if (SPROF_LIKELY(owner == self) ||
        (!owner && atomic_compare_exchange_strong(&recording->owners[lane], &owner, self)))
      break;
  }
  return lane * SPROF_LANE_CELLS;
}

#endif
