/* Finding the functions whose contexts have two checksums, without decoding the others. */
#include "model/context_checksums.h"

#include "base/parallel.h"
#include "model/combine/groups.h"
#include "model/function/add_functions.h"
#include "model/function/codec.h"

#include <inttypes.h>
#include <stdlib.h>

/* Stands for checksums that need a closer look. A real one of this value only gets that look. */
#define SUSPECT UINT64_MAX

typedef struct survey {
  const sprof_profile *profile;
  _Atomic(uint64_t) *checksums; /* by leaf: 0, the one that all its contexts have, or SUSPECT */
} survey;

/* A leaf is suspect if its contexts differ in that checksum, or have inlinees that might. */
static sprof_error *find_suspects(void *context, size_t first, size_t end) {
  enum { AHEAD = 16 };
  const survey *self = context;
  const sprof_entry *entries = self->profile->entries;
  for (size_t i = first; i < end; i++) {
    const sprof_entry *soon = &entries[sprof_min(i + AHEAD, end - 1)];
    sprof_prefetch(soon->metadata);
    sprof_prefetch((const void *)&self->checksums[soon->leaf]);
    uint64_t checksum = entries[i].flags & SPROF_ENTRY_HAS_INLINEES
                            ? SUSPECT
                            : sprof_decode_root_metadata(&entries[i]).checksum;
    _Atomic(uint64_t) *shared = &self->checksums[entries[i].leaf];
    uint64_t seen = atomic_load(shared);
    if (checksum && (seen || !atomic_compare_exchange_strong(shared, &seen, checksum)) &&
        seen != checksum)
      atomic_store(shared, SUSPECT);
  }
  return NULL;
}

static bool group_suspects(const sprof_profile *profile, uint32_t threads, sprof_groups *groups) {
  enum { GRAIN = 1 << 14 };
  survey self = {profile, sprof_allocate_zeroed(profile->names.count, sizeof *self.checksums)};
  if (!self.checksums)
    return false;
  (void)sprof_parallel_ranges(threads, profile->entry_count, GRAIN, find_suspects, &self);
  SPROF_ARRAY(sprof_group_member) members = {0};
  bool any = false;
  for (uint32_t leaf = 0; leaf < profile->names.count && !any; leaf++)
    any = self.checksums[leaf] == SUSPECT;
  bool fits = true;
  for (uint32_t i = 0; any && fits && i < profile->entry_count; i++) {
    const sprof_entry *entry = &profile->entries[i];
    if (self.checksums[entry->leaf] == SUSPECT)
      fits = SPROF_PUSH(members, (sprof_group_member){.entry = entry, .group = entry->leaf});
  }
  fits = fits && sprof_groups_plan(members.items, members.count, profile->names.count, groups);
  free(members.items);
  free((void *)self.checksums);
  return fits;
}

/* Adds up one function's contexts as the summary does. */
static sprof_error *check_group(const sprof_profile *profile, const sprof_groups *groups,
                                uint32_t group, sprof_sum *sum, const sprof_host *host) {
  sum->conflict = (sprof_conflict){0};
  for (uint32_t m = groups->starts[group]; m < groups->starts[group + 1]; m++) {
    SPROF_TRY(sprof_decode_entry(profile, groups->members[m].entry, sprof_sum_next(sum)));
    SPROF_TRY(sprof_sum_add(sum));
  }
  SPROF_TRY(sprof_sum_finish(sum));
  const sprof_conflict *conflict = &sum->conflict;
  if (!conflict->count)
    return NULL;
  return sprof_warn(
      host, sprof_fail(SPROF_ERROR_CONFLICT,
                       "%s has two CFG checksums in its contexts, %" PRIu64 " and %" PRIu64
                       ": they come from different builds, and the summary leaves out %" PRIu64
                       " samples",
                       sprof_label_of(sprof_names_at(&profile->names, conflict->name)).text,
                       conflict->kept_checksum, conflict->dropped_checksum, conflict->samples));
}

sprof_error *sprof_warn_of_context_checksums(const sprof_profile *profile, const sprof_host *host) {
  if (!sprof_profile_has_contexts(profile) || !(profile->flags & SPROF_PROFILE_PROBE))
    return NULL;
  sprof_groups groups = {0};
  sprof_sum sum = {.rules = {.check_checksums = true}};
  sprof_error *error =
      group_suspects(profile, sprof_host_threads(host), &groups) ? NULL : sprof_no_memory();
  for (uint32_t group = 0; !error && group < groups.count; group++)
    error = check_group(profile, &groups, group, &sum, host);
  sprof_sum_free(&sum);
  sprof_groups_free(&groups);
  return error;
}
