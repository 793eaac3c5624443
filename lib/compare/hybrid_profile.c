/* A profile with some functions from one side of a diff, and the rest from the other. */
#include "compare/hybrid_profile.h"

#include "model/combine/combine.h"
#include "model/summary.h"

#include <stdlib.h>

enum {
  KIND_FLAGS = SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE,
  MOVABLE_FLAGS = SPROF_PROFILE_PARTIAL | SPROF_PROFILE_PREINLINED | SPROF_PROFILE_FS
};

sprof_error *sprof_hybrid_check_kinds(const sprof_diff *diff) {
  uint32_t good = sprof_diff_side_of(diff, SPROF_OLD)->flags;
  uint32_t bad = sprof_diff_side_of(diff, SPROF_NEW)->flags;
  bool has_empty_side = !sprof_profile_function_count(sprof_diff_profile(diff, SPROF_OLD)) ||
                        !sprof_profile_function_count(sprof_diff_profile(diff, SPROF_NEW));
  if (!((good ^ bad) & KIND_FLAGS) || has_empty_side)
    return NULL;
  return sprof_fail(SPROF_ERROR_INCOMPATIBLE, "cannot mix a %s profile with a %s one",
                    sprof_profile_kind(good), sprof_profile_kind(bad));
}

static bool same_summary(const sprof_summary *a, const sprof_summary *b) {
  return a->total == b->total && a->max_count == b->max_count && a->max_head == b->max_head &&
         a->count_count == b->count_count && a->function_count == b->function_count &&
         a->cutoff_count == b->cutoff_count &&
         (!a->cutoff_count ||
          memcmp(a->cutoffs, b->cutoffs, a->cutoff_count * sizeof *a->cutoffs) == 0);
}

uint32_t sprof_hybrid_differing_parts(const sprof_diff *diff) {
  const sprof_diff_side *good = sprof_diff_side_of(diff, SPROF_OLD);
  const sprof_diff_side *bad = sprof_diff_side_of(diff, SPROF_NEW);
  return (good->own_symbol_count || bad->own_symbol_count ? SPROF_MIX_SYMBOLS : 0U) |
         ((good->flags ^ bad->flags) & MOVABLE_FLAGS ? SPROF_MIX_FLAGS : 0U) |
         (same_summary(good->summary, bad->summary) ? 0U : SPROF_MIX_SUMMARY);
}

static uint32_t side_of_part(const sprof_mix *mix, uint32_t part) {
  return mix->parts & part ? SPROF_NEW : SPROF_OLD;
}

/* What one side gives to the mix. */
static sprof_error *take_side(const sprof_diff *diff, const sprof_mix *mix, uint32_t side,
                              sprof_profile **out) {
  const sprof_profile *profile = sprof_diff_profile(diff, side);
  bool *keep = sprof_allocate(profile->entry_count, sizeof *keep);
  if (!keep)
    return sprof_no_memory();
  memset(keep, side == SPROF_OLD, profile->entry_count);
  for (size_t i = 0; i < mix->change_count; i++) {
    uint32_t index = sprof_diff_change(diff, mix->changes[i])->function[side];
    if (index != SPROF_NONE)
      keep[index] = side == SPROF_NEW;
  }
  sprof_error *error = sprof_profile_subset(profile, keep, out);
  free(keep);
  if (!error && side != side_of_part(mix, SPROF_MIX_SYMBOLS)) {
    (*out)->symbols.count = 0;
    (*out)->has_symbol_list = false;
  }
  return error;
}

static sprof_error *set_flags_and_summary(const sprof_diff *diff, const sprof_mix *mix,
                                          sprof_profile *profile) {
  profile->flags &= ~(uint32_t)MOVABLE_FLAGS;
  profile->flags |=
      sprof_diff_side_of(diff, side_of_part(mix, SPROF_MIX_FLAGS))->flags & MOVABLE_FLAGS;
  /* Older compilers cannot read vtable counts, so a side that gives no function gives no flag. */
  if (!mix->change_count || mix->change_count == sprof_diff_count(diff)) {
    uint32_t side = mix->change_count ? SPROF_NEW : SPROF_OLD;
    profile->flags &= sprof_diff_side_of(diff, side)->flags | ~(uint32_t)SPROF_PROFILE_VTABLES;
  }
  return sprof_profile_store_summary(
      profile, sprof_diff_side_of(diff, side_of_part(mix, SPROF_MIX_SUMMARY))->summary);
}

sprof_error *sprof_diff_mix(const sprof_diff *diff, const sprof_mix *mix, const sprof_host *host,
                            sprof_profile **out) {
  *out = NULL;
  SPROF_TRY(sprof_hybrid_check_kinds(diff));
  for (size_t i = 0; i < mix->change_count; i++)
    if (mix->changes[i] >= sprof_diff_count(diff))
      return sprof_fail(SPROF_ERROR_ARGUMENT, "the diff has no change number %u", mix->changes[i]);

  sprof_profile *good = NULL;
  sprof_profile *bad = NULL;
  sprof_error *error = take_side(diff, mix, SPROF_OLD, &good);
  if (!error)
    error = take_side(diff, mix, SPROF_NEW, &bad);
  if (!error)
    error = sprof_combine((sprof_part[]){{.profile = good}, {.profile = bad}}, 2, (sprof_rules){0},
                          host, out);
  sprof_profile_release(good);
  sprof_profile_release(bad);
  if (!error)
    error = set_flags_and_summary(diff, mix, *out);
  if (error) {
    sprof_profile_release(*out);
    *out = NULL;
  }
  return error;
}
