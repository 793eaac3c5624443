/* Each process has a list of layouts, and each change makes a new one. */
#include "generate/recording/processes.h"

#include <stdlib.h>

/* A change copies the layout, so its size is bounded. */
enum { MAX_MAPPINGS = 4096 };

typedef struct version {
  uint64_t since; /* the first also stands for all earlier times */
  sprof_mapping *mappings;
  size_t count;
} version;

typedef struct sprof_process {
  SPROF_ARRAY(version) versions;
} process;

void sprof_processes_free(sprof_processes *processes) {
  for (size_t i = 0; i < processes->all.count; i++) {
    process *one = &processes->all.items[i];
    for (size_t j = 0; j < one->versions.count; j++)
      free(one->versions.items[j].mappings);
    free(one->versions.items);
  }
  free(processes->all.items);
  free(processes->changing.items);
  sprof_table_free(&processes->by_pid);
}

/* The version that holds at a time. */
static size_t version_at(const process *one, uint64_t time) {
  size_t low = 0;
  for (size_t high = one->versions.count; high - low > 1;) {
    size_t middle = (low + high) / 2;
    *(one->versions.items[middle].since <= time ? &low : &high) = middle;
  }
  return low;
}

sprof_era sprof_processes_find(const sprof_processes *processes, uint32_t pid, uint64_t time) {
  const sprof_slot *slot = sprof_table_find(&processes->by_pid, pid, 0);
  if (!slot)
    return (sprof_era){.last = UINT64_MAX};
  const process *one = &processes->all.items[slot->id];
  size_t at = version_at(one, time);
  const version *found = &one->versions.items[at];
  return (sprof_era){{found->mappings, found->count},
                     at ? found->since : 0,
                     at + 1 < one->versions.count ? found[1].since - 1 : UINT64_MAX};
}

static sprof_layout latest(const sprof_processes *processes, uint32_t pid) {
  return sprof_processes_find(processes, pid, UINT64_MAX).layout;
}

/* The index of a process, which starts with nothing mapped; or SPROF_NONE without memory. */
static uint32_t enter(sprof_processes *processes, uint32_t pid) {
  sprof_slot *slot = sprof_table_find(&processes->by_pid, pid, 0);
  if (slot)
    return slot->id;
  process fresh = {0};
  if (!SPROF_RESERVE(processes->all, 1U) || !SPROF_PUSH(fresh.versions, (version){0}) ||
      !(slot = sprof_table_add(&processes->by_pid, pid, 0))) {
    free(fresh.versions.items);
    return SPROF_NONE;
  }
  processes->all.items[processes->all.count] = fresh;
  return slot->id = (uint32_t)processes->all.count++;
}

/* Takes over the mappings of `next`, also on failure. */
static sprof_error *change(sprof_processes *processes, uint32_t pid, version next) {
  uint32_t index = enter(processes, pid);
  process *one = index == SPROF_NONE ? NULL : &processes->all.items[index];
  if (!one || !SPROF_RESERVE(one->versions, 1U) || !SPROF_RESERVE(processes->changing, 1U)) {
    free(next.mappings);
    return sprof_no_memory();
  }
  version *last = &one->versions.items[one->versions.count - 1];
  if (next.since <= last->since) {
    free(last->mappings);
    *last = (version){last->since, next.mappings, next.count};
    return NULL;
  }
  if (one->versions.count == 1)
    processes->changing.items[processes->changing.count++] = index;
  one->versions.items[one->versions.count++] = next;
  return NULL;
}

static uint64_t end_of(sprof_mapping mapping) { return mapping.start + mapping.size; }

/* Appends the part of a mapping from `start` up to `end`, if it has one. */
static void put_part(version *out, sprof_mapping mapping, uint64_t start, uint64_t end) {
  start = sprof_max(start, mapping.start);
  end = sprof_min(end, end_of(mapping));
  if (start < end)
    out->mappings[out->count++] =
        (sprof_mapping){start, (uint32_t)(end - start),
                        mapping.offset + (uint32_t)(start - mapping.start), mapping.binary};
}

static bool overlaps(sprof_layout layout, uint64_t start, uint64_t end) {
  for (size_t i = 0; i < layout.count; i++)
    if (layout.mappings[i].start < end && start < end_of(layout.mappings[i]))
      return true;
  return false;
}

sprof_error *sprof_processes_map(sprof_processes *processes, uint32_t pid, uint64_t time,
                                 uint64_t start, uint64_t size, sprof_mapping code) {
  sprof_layout old = latest(processes, pid);
  uint64_t end = start + sprof_min(size, UINT64_MAX - start);
  if (start == end || (code.binary == SPROF_NONE && !overlaps(old, start, end)))
    return NULL;
  if (old.count >= MAX_MAPPINGS)
    return sprof_fail(SPROF_ERROR_LIMIT, "process %u has more than %d mappings of profiled code",
                      pid, MAX_MAPPINGS);
  version next = {time, sprof_allocate(old.count + 2, sizeof(sprof_mapping)), 0};
  if (!next.mappings)
    return sprof_no_memory();
  for (size_t i = 0; i < old.count; i++)
    put_part(&next, old.mappings[i], 0, start);
  if (code.binary != SPROF_NONE)
    put_part(&next, code, start, end);
  for (size_t i = 0; i < old.count; i++)
    put_part(&next, old.mappings[i], end, UINT64_MAX);
  return change(processes, pid, next);
}

sprof_error *sprof_processes_exec(sprof_processes *processes, uint32_t pid, uint64_t time) {
  return latest(processes, pid).count ? change(processes, pid, (version){.since = time}) : NULL;
}

sprof_error *sprof_processes_fork(sprof_processes *processes, uint32_t pid, uint64_t time,
                                  uint32_t parent) {
  sprof_layout inherited = sprof_processes_find(processes, parent, time).layout;
  if (!inherited.count)
    return sprof_processes_exec(processes, pid, time);
  version next = {time, sprof_allocate(inherited.count, sizeof(sprof_mapping)), inherited.count};
  if (!next.mappings)
    return sprof_no_memory();
  memcpy(next.mappings, inherited.mappings, inherited.count * sizeof(sprof_mapping));
  return change(processes, pid, next);
}

void sprof_processes_forget(sprof_processes *processes, uint64_t time) {
  size_t kept = 0;
  for (size_t i = 0; i < processes->changing.count; i++) {
    process *one = &processes->all.items[processes->changing.items[i]];
    size_t dropped = version_at(one, time);
    for (size_t j = 0; j < dropped; j++)
      free(one->versions.items[j].mappings);
    one->versions.count -= dropped;
    if (dropped)
      memmove(one->versions.items, one->versions.items + dropped,
              one->versions.count * sizeof(version));
    if (one->versions.count > 1)
      processes->changing.items[kept++] = processes->changing.items[i];
  }
  processes->changing.count = kept;
}
