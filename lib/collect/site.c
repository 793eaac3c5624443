/* A call site's table of targets, after the top-N-value tables of Calder, Feller and Eustace.
 *
 * Where only insertions lock, a call to a known target races with the clearing of its slot, and
 * must not be credited to the slot's next target.
 * - In a thread's own lane each count carries its target, and stands only while the slot has it.
 * - In the common lane counts never go down, and stand above a base. A call reads the count, checks
 *   the slot's target, then swaps in the higher count. A clearing empties the slot, then nudges the
 *   count up by one. Either the swap came first, and went to the old target, or it fails.
 *
 * Which target comes next cannot be predicted, and a wrong guess costs the processor more than all
 * else here. So the usual path does not branch on it: a call without a slot takes the same steps as
 * any other, to a count that nobody reads. */
#include "collect/site.h"

#include <sched.h>

/* A site's cells in one lane. The first three are hints, which threads in the common lane may spoil
 * for each other. */
enum {
  CELL_LAST,     /* the last-value cache: the slot of the lane's latest target */
  CELL_MISSES,   /* a bit for each of the last 32 calls, set if that cache was wrong */
  CELL_CHECK_AT, /* the lane's total at which to see whether a clearing is due */
  CELL_TOTAL,
  CELL_SKIPPED,
  CELL_TALLIES /* one for each slot, and one more */
};
enum { TALLY_COUNT, TALLY_TARGET, TALLY_BASE = TALLY_TARGET /* in the common lane */, TALLY_SIZE };

enum { SPINS_BEFORE_YIELD = 64 };

struct sprof_site {
  sprof_recording *recording;
  sprof_cell *cells; /* in lane 0 */
  uint32_t slots;
  uint32_t quick_lanes; /* the own lanes, if sprof_site_add() may take its short way; or 0 */
  atomic_bool locked;
  atomic_uint free_slots;
  /* The rest changes only under the lock. */
  sprof_cell version;    /* odd during a clearing */
  sprof_cell cleared_at; /* the total at the last clearing */
  sprof_cell targets[];  /* of the slots, and then the count that each had at the last clearing */
};

static sprof_cell *mark_of(sprof_site *site, uint32_t slot) {
  return &site->targets[site->slots + slot];
}

SPROF_INLINE sprof_cell *tally_of(sprof_cell *lane, uint32_t slot) {
  return lane + CELL_TALLIES + (size_t)slot * TALLY_SIZE;
}

size_t sprof_site_size(const sprof_recording *recording) {
  return sizeof(sprof_site) + sizeof(sprof_cell) * 2 * recording->slots;
}

size_t sprof_site_cell_count(const sprof_recording *recording) {
  return CELL_TALLIES + ((size_t)recording->slots + 1) * TALLY_SIZE;
}

static bool locks_every_call(const sprof_recording *recording) {
  return recording->mode == SPROF_COLLECT_SKIP_UPDATES ||
         recording->mode == SPROF_COLLECT_WAIT_UPDATES;
}

sprof_site *sprof_site_init(void *memory, sprof_recording *recording, sprof_cell *cells) {
  sprof_site *site = memset(memory, 0, sprof_site_size(recording));
  site->recording = recording;
  site->cells = cells;
  site->slots = recording->slots;
  if (recording->slots == SPROF_DEFAULT_SLOTS && !locks_every_call(recording))
    site->quick_lanes = recording->own_lanes;
  atomic_init(&site->free_slots, recording->slots);
  for (uint32_t slot = 0; slot < recording->slots; slot++)
    atomic_init(&site->targets[slot], SPROF_NO_TARGET);
  return site;
}

static void back_off(uint32_t attempt) {
  if (attempt >= SPINS_BEFORE_YIELD)
    sched_yield();
}

static bool try_lock(sprof_site *site) {
  return !atomic_load_explicit(&site->locked, memory_order_relaxed) &&
         !atomic_exchange_explicit(&site->locked, true, memory_order_acquire);
}

/* False if the call is to be skipped. */
static bool lock(sprof_site *site) {
  uint32_t mode = site->recording->mode;
  for (uint32_t attempt = 0; mode != SPROF_COLLECT_UNLOCKED && !try_lock(site); attempt++) {
    if (mode == SPROF_COLLECT_SKIP_INSERTIONS || mode == SPROF_COLLECT_SKIP_UPDATES)
      return false;
    back_off(attempt);
  }
  return true;
}

static void unlock(sprof_site *site) {
  atomic_store_explicit(&site->locked, false, memory_order_release);
}

/* The first slot that holds `target`, or `slots`, which is the site's number of them. */
SPROF_INLINE uint32_t find_slot(const sprof_site *site, uint32_t slots, uint64_t target) {
  uint32_t found = slots;
#pragma GCC unroll 8
  for (uint32_t slot = slots; slot-- > 0;) {
    found = sprof_cell_get(&site->targets[slot]) == target ? slot : found;
    /* Knowing each value that this may take, GCC would branch on it. */
    __asm__("" : "+r"(found));
  }
  return found;
}

/* The last-value cache spares the search, but is a branch, so it is asked only while it has lately
 * missed once at most. */
SPROF_INLINE uint32_t find_slot_cached(const sprof_site *site, uint32_t slots, sprof_cell *lane,
                                       uint64_t target) {
  uint32_t misses = (uint32_t)sprof_cell_get(&lane[CELL_MISSES]);
  uint32_t last = (uint32_t)sprof_cell_get(&lane[CELL_LAST]);
  if (!(misses & (misses - 1)) && last < slots && sprof_cell_get(&site->targets[last]) == target) {
    sprof_cell_set(&lane[CELL_MISSES], misses << 1);
    return last;
  }
  uint32_t slot = find_slot(site, slots, target);
  sprof_cell_set(&lane[CELL_MISSES], (misses << 1) + (slot != last));
  sprof_cell_set(&lane[CELL_LAST], slot);
  return slot;
}

static uint64_t slot_count(const sprof_site *site, uint32_t slot, uint64_t target) {
  const sprof_cell *tally = tally_of(site->cells, slot);
  uint64_t count = 0;
  for (uint32_t lane = 0; lane < site->recording->own_lanes; lane++, tally += SPROF_LANE_CELLS)
    if (sprof_cell_get(&tally[TALLY_TARGET]) == target)
      count += sprof_cell_get(&tally[TALLY_COUNT]);
  if (site->recording->lanes > site->recording->own_lanes)
    count += sprof_cell_get(&tally[TALLY_COUNT]) - sprof_cell_get(&tally[TALLY_BASE]);
  return count;
}

static uint64_t site_total(const sprof_site *site) {
  return sprof_cell_sum(site->recording, &site->cells[CELL_TOTAL]);
}

static uint64_t calls_since_clearing(const sprof_site *site) {
  uint64_t cleared_at = sprof_cell_get(&site->cleared_at);
  return site_total(site) - cleared_at;
}

/* Reading the other lanes takes their cache lines away, so a lane does not look again until it has
 * made its share of the calls that remain. */
static bool clearing_is_due(const sprof_site *site, sprof_cell *lane) {
  const sprof_recording *recording = site->recording;
  if (!recording->interval) {
    sprof_cell_set(&lane[CELL_CHECK_AT], UINT64_MAX);
    return false;
  }
  uint64_t calls = calls_since_clearing(site);
  if (calls >= recording->interval)
    return true;
  uint32_t owners = 1;
  while (owners < recording->own_lanes && atomic_load(&recording->owners[owners]))
    owners++;
  sprof_cell_set(&lane[CELL_CHECK_AT],
                 sprof_cell_get(&lane[CELL_TOTAL]) + (recording->interval - calls) / owners);
  return false;
}

static void empty_slot(sprof_site *site, uint32_t slot) {
  const sprof_recording *recording = site->recording;
  sprof_cell_set(&site->targets[slot], SPROF_NO_TARGET);
  sprof_cell_set(mark_of(site, slot), 0);
  if (recording->lanes > recording->own_lanes) {
    sprof_cell *tally = tally_of(site->cells + sprof_common_lane(recording), slot);
    sprof_cell_set(&tally[TALLY_BASE], atomic_fetch_add(&tally[TALLY_COUNT], 1) + 1);
  }
  atomic_fetch_add(&site->free_slots, 1);
}

typedef struct standing {
  uint64_t count;
  uint64_t gain; /* in this interval */
  uint32_t slot;
} standing;

/* Ranks the slots of a full table, hottest first, and starts their next interval. */
static void rank_slots(sprof_site *site, standing *ranks) {
  for (uint32_t slot = 0; slot < site->slots; slot++) {
    sprof_cell *mark = mark_of(site, slot);
    uint64_t count = slot_count(site, slot, sprof_cell_get(&site->targets[slot]));
    uint32_t at = slot;
    for (; at > 0 && ranks[at - 1].count < count; at--)
      ranks[at] = ranks[at - 1];
    ranks[at] = (standing){count, count - sprof_min(count, sprof_cell_get(mark)), slot};
    sprof_cell_set(mark, count);
  }
}

/* Clears the slots below the steady part. A target that is gaining on a steady one is spared, or it
 * could never gather more than one interval's calls and overtake it. If that spares them all, the
 * slowest still goes when a target outside the table may be hotter. */
static void clear_table(sprof_site *site) {
  const sprof_recording *recording = site->recording;
  standing ranks[SPROF_COLLECT_MAX_SLOTS] = {0};
  rank_slots(site, ranks);
  uint64_t outside = calls_since_clearing(site);
  uint64_t steady_gain = UINT64_MAX;
  const standing *slowest = &ranks[recording->steady_slots];

  sprof_cell_add(&site->version, 1, true);
  for (uint32_t i = 0; i < recording->slots; i++) {
    outside -= sprof_min(outside, ranks[i].gain);
    if (i < recording->steady_slots)
      steady_gain = sprof_min(steady_gain, ranks[i].gain);
    else if (ranks[i].gain <= steady_gain)
      empty_slot(site, ranks[i].slot);
    else if (ranks[i].gain <= slowest->gain)
      slowest = &ranks[i];
  }
  if (!atomic_load(&site->free_slots) && slowest->gain < outside)
    empty_slot(site, slowest->slot);
  sprof_cell_set(&site->cleared_at, site_total(site));
  sprof_cell_add(&site->version, 1, true);
}

/* Gives `target` a slot if there is room, or can be. The caller holds the lock. */
static uint32_t insert(sprof_site *site, sprof_cell *lane, bool owned, uint64_t target) {
  uint32_t slot = find_slot(site, site->slots, target);
  if (slot < site->slots)
    return slot;
  if (!atomic_load(&site->free_slots) && clearing_is_due(site, lane))
    clear_table(site);
  slot = find_slot(site, site->slots, SPROF_NO_TARGET);
  if (slot < site->slots) {
    if (owned)
      sprof_cell_set(&tally_of(lane, slot)[TALLY_COUNT], 0);
    sprof_cell_set(&site->targets[slot], target);
    atomic_fetch_sub(&site->free_slots, 1);
  }
  return slot;
}

/* Stores the target's slot as the table stands, and returns whether the table should change. */
SPROF_INLINE bool needs_insertion(const sprof_site *site, sprof_cell *lane, uint64_t target,
                                  uint32_t *slot) {
  /* Read before the search, or another thread could put this target in the last slot unseen. */
  bool has_room = atomic_load(&site->free_slots);
  *slot = find_slot_cached(site, site->slots, lane, target);
  if (has_room)
    return *slot == site->slots;
  return sprof_cell_get(&lane[CELL_TOTAL]) >= sprof_cell_get(&lane[CELL_CHECK_AT]) &&
         *slot == site->slots && clearing_is_due(site, lane);
}

/* False if the slot was cleared meanwhile. The top of the file explains both ways. */
SPROF_INLINE bool credit(const sprof_site *site, sprof_cell *lane, bool owned, uint32_t slot,
                         uint64_t target, uint32_t count) {
  sprof_cell *tally = tally_of(lane, slot);
  uint64_t seen = sprof_cell_get(&tally[TALLY_COUNT]);
  if (SPROF_LIKELY(owned)) {
    seen &= -(uint64_t)(sprof_cell_get(&tally[TALLY_TARGET]) == target);
    sprof_cell_set(&tally[TALLY_COUNT], seen + count);
    sprof_cell_set(&tally[TALLY_TARGET], target);
    return true;
  }
  while (slot < site->slots && sprof_cell_get(&site->targets[slot]) == target)
    if (atomic_compare_exchange_weak(&tally[TALLY_COUNT], &seen, seen + count))
      return true;
  return slot == site->slots;
}

__attribute__((noinline)) static void add_with_lock(sprof_site *site, sprof_cell *lane, bool owned,
                                                    uint64_t target, uint32_t count) {
  if (!lock(site)) {
    sprof_cell_add(&lane[CELL_SKIPPED], count, owned);
    return;
  }
  uint32_t slot = 0;
  if (needs_insertion(site, lane, target, &slot))
    slot = insert(site, lane, owned, target);
  credit(site, lane, owned, slot, target, count);
  unlock(site);
}

/* Any call, in any mode. */
__attribute__((noinline)) static void add_plainly(sprof_site *site, uint64_t target,
                                                  uint32_t count) {
  size_t offset = sprof_lane_of_caller(site->recording);
  bool owned = offset != sprof_common_lane(site->recording);
  sprof_cell *lane = site->cells + offset;
  sprof_cell_add(&lane[CELL_TOTAL], count, owned);
  if (SPROF_UNLIKELY(!count || target == SPROF_NO_TARGET))
    return;
  uint32_t slot = 0;
  if (locks_every_call(site->recording) || needs_insertion(site, lane, target, &slot) ||
      !credit(site, lane, owned, slot, target, count))
    add_with_lock(site, lane, owned, target, count);
}

/* The usual call: the default number of slots, a lane that the thread has already, and no change to
 * the table. The time goes by the number of instructions, so this keeps to registers, and leaves
 * all else to add_plainly(). */
void sprof_site_add(sprof_site *site, uint64_t target, uint32_t count) {
  const _Atomic(uintptr_t) *owner = site->recording->owners;
  uintptr_t self = (uintptr_t)__builtin_thread_pointer();
  sprof_cell *lane = site->cells;
  uint32_t left = site->quick_lanes;
  for (; left; left--, owner++, lane += SPROF_LANE_CELLS)
    if (SPROF_LIKELY(atomic_load_explicit(owner, memory_order_relaxed) == self))
      break;
  if (SPROF_LIKELY(left && count && target != SPROF_NO_TARGET)) {
    uint64_t total = sprof_cell_get(&lane[CELL_TOTAL]) + count;
    bool may_change =
        atomic_load(&site->free_slots) || total >= sprof_cell_get(&lane[CELL_CHECK_AT]);
    uint32_t slot = find_slot_cached(site, SPROF_DEFAULT_SLOTS, lane, target);
    if (SPROF_LIKELY(slot < SPROF_DEFAULT_SLOTS + (uint32_t)!may_change)) {
      sprof_cell_add(&lane[CELL_TOTAL], count, true);
      credit(site, lane, true, slot, target, count);
      return;
    }
  }
  add_plainly(site, target, count);
}

static bool is_hotter(sprof_site_target a, sprof_site_target b) {
  return a.count != b.count ? a.count > b.count : a.target < b.target;
}

/* The result is sound unless a clearing overlapped. */
static size_t read_table(const sprof_site *site, sprof_site_target *targets,
                         sprof_site_totals *totals) {
  size_t found = 0;
  uint64_t placed = 0;
  for (uint32_t slot = 0; slot < site->slots; slot++) {
    sprof_site_target entry = {sprof_cell_get(&site->targets[slot]), 0};
    entry.count = entry.target == SPROF_NO_TARGET ? 0 : slot_count(site, slot, entry.target);
    if (!entry.count)
      continue;
    size_t at = found++;
    for (; at > 0 && is_hotter(entry, targets[at - 1]); at--)
      targets[at] = targets[at - 1];
    targets[at] = entry;
    placed += entry.count;
  }
  /* The total is read last, so that it covers its parts. It can still lack a call from a signal
   * handler, which the interrupted thread overwrote. */
  totals->skipped = sprof_cell_sum(site->recording, &site->cells[CELL_SKIPPED]);
  totals->total = sprof_max(site_total(site), totals->skipped + placed);
  totals->unplaced = totals->total - totals->skipped - placed;
  return found;
}

size_t sprof_site_read(const sprof_site *site, sprof_site_target *targets, size_t capacity,
                       sprof_site_totals *totals) {
  sprof_site_target table[SPROF_COLLECT_MAX_SLOTS];
  sprof_site_totals sums;
  size_t found = 0;
  for (uint32_t attempt = 0;; attempt++) {
    uint64_t version = sprof_cell_get(&site->version);
    found = read_table(site, table, &sums);
    if (version % 2 == 0 && version == sprof_cell_get(&site->version))
      break;
    back_off(attempt);
  }
  found = sprof_min(found, capacity);
  for (size_t i = 0; i < found; i++)
    targets[i] = table[i];
  if (totals)
    *totals = sums;
  return found;
}

sprof_site_target sprof_site_hottest(const sprof_site *site) {
  sprof_site_target hottest = {SPROF_NO_TARGET, 0};
  sprof_site_read(site, &hottest, 1, NULL);
  return hottest;
}
