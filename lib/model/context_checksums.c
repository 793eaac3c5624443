/* Finding the functions whose contexts have two checksums, without decoding the others. */
#include "model/context_checksums.h"

#include "model/combine/groups.h"
#include "model/function/add_functions.h"
#include "model/function/codec.h"

#include <inttypes.h>
#include <stdlib.h>

/* The leaves whose contexts differ in that checksum, or have inlinees that might. */
static uint64_t *find_suspects(const sprof_profile *profile) {
  enum { AHEAD = 16 };
  uint64_t *checksums = sprof_allocate_zeroed(profile->names.count, sizeof *checksums);
  uint64_t *suspects = checksums ? sprof_bits_new(profile->names.count) : NULL;
  for (uint32_t i = 0; suspects && i < profile->entry_count; i++) {
    const sprof_entry *entry = &profile->entries[i];
    const sprof_entry *soon = &profile->entries[sprof_min(i + AHEAD, profile->entry_count - 1)];
    sprof_prefetch(soon->metadata);
    sprof_prefetch(&checksums[soon->leaf]);
    uint64_t checksum = sprof_decode_root_metadata(entry).checksum;
    uint64_t *first = &checksums[entry->leaf];
    *first = *first ? *first : checksum;
    if ((checksum && checksum != *first) || entry->flags & SPROF_ENTRY_HAS_INLINEES)
      sprof_bits_add(suspects, entry->leaf);
  }
  free(checksums);
  return suspects;
}

static bool group_suspects(const sprof_profile *profile, sprof_groups *groups) {
  uint64_t *suspects = find_suspects(profile);
  SPROF_ARRAY(sprof_group_member) members = {0};
  bool fits = suspects;
  for (uint32_t i = 0; fits && i < profile->entry_count; i++) {
    const sprof_entry *entry = &profile->entries[i];
    if (sprof_bits_have(suspects, entry->leaf))
      fits = SPROF_PUSH(members, (sprof_group_member){.entry = entry, .group = entry->leaf});
  }
  fits = fits && sprof_groups_plan(members.items, members.count, profile->names.count, groups);
  free(members.items);
  free(suspects);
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
  sprof_error *error = group_suspects(profile, &groups) ? NULL : sprof_no_memory();
  for (uint32_t group = 0; !error && group < groups.count; group++)
    error = check_group(profile, &groups, group, &sum, host);
  sprof_sum_free(&sum);
  sprof_groups_free(&groups);
  return error;
}
