/* A profile's summary, and the names that it uses. */
#include "model/summary.h"

#include "base/parallel.h"
#include "model/combine/combine.h"
#include "model/combine/groups.h"
#include "model/function/add_functions.h"
#include "model/function/codec.h"

#include <stdlib.h>

typedef struct worker {
  sprof_sum sum;
  SPROF_OWN_CACHE_LINES;
} worker;

typedef struct survey {
  const sprof_profile *profile;
  sprof_tally *tally;
  sprof_groups groups;
  worker *workers;
} survey;

static sprof_error *visit_function(void *context, uint32_t index, sprof_function *function,
                                   uint32_t number) {
  (void)index;
  return sprof_tally_add(context, number, function);
}

static sprof_error *visit_leaves(void *context, size_t batch, uint32_t number) {
  const survey *self = context;
  const sprof_groups *groups = &self->groups;
  sprof_sum *sum = &self->workers[number].sum;
  sum->rules = (sprof_rules){.first_attributes = true, .check_checksums = true};
  for (uint32_t g = groups->batches.items[batch]; g < groups->batches.items[batch + 1]; g++) {
    for (uint32_t m = groups->starts[g]; m < groups->starts[g + 1]; m++) {
      sprof_groups_prefetch(groups, m);
      SPROF_TRY(sprof_decode_entry(self->profile, groups->members[m].entry, sprof_sum_next(sum)));
      sprof_tally_note_names(self->tally, number, sprof_sum_next(sum));
      SPROF_TRY(sprof_sum_add(sum));
    }
    SPROF_TRY(sprof_sum_finish(sum));
    SPROF_TRY(sprof_tally_count(self->tally, number, &sum->total));
  }
  return NULL;
}

/* Counts each function once, with all its contexts added up. */
static sprof_error *count_by_leaf(const sprof_profile *profile, uint32_t threads,
                                  sprof_tally *tally) {
  survey self = {.profile = profile,
                 .tally = tally,
                 .workers = sprof_allocate_zeroed(threads, sizeof *self.workers)};
  sprof_group_member *members = sprof_allocate(profile->entry_count, sizeof *members);
  for (uint32_t i = 0; members && i < profile->entry_count; i++)
    members[i] =
        (sprof_group_member){.entry = &profile->entries[i], .group = profile->entries[i].leaf};
  bool fits = members && self.workers &&
              sprof_groups_plan(members, profile->entry_count, profile->names.count, &self.groups);
  free(members);
  sprof_error *error =
      fits ? sprof_parallel_for(threads, self.groups.batches.count - 1, visit_leaves, &self)
           : sprof_no_memory();
  for (uint32_t i = 0; self.workers && i < threads; i++)
    sprof_sum_free(&self.workers[i].sum);
  free(self.workers);
  sprof_groups_free(&self.groups);
  return error;
}

sprof_error *sprof_tally_take(const sprof_profile *profile, bool contextless,
                              const sprof_host *host, sprof_tally **out) {
  uint32_t threads = sprof_host_threads(host);
  *out = sprof_tally_new(threads, profile->names.count);
  if (!*out)
    return sprof_no_memory();
  if (contextless && sprof_profile_has_contexts(profile))
    return count_by_leaf(profile, threads, *out);
  return sprof_profile_each(profile, host, visit_function, *out);
}

sprof_error *sprof_summary_compute(const sprof_profile *profile, bool contextless,
                                   const sprof_host *host, sprof_summary **out) {
  *out = NULL;
  sprof_tally *tally;
  sprof_error *error = sprof_tally_take(profile, contextless, host, &tally);
  if (!error)
    error = sprof_tally_summary(tally, out);
  sprof_tally_free(tally);
  return error;
}

sprof_error *sprof_profile_fresh_summary(const sprof_profile *profile, const sprof_host *host,
                                         const sprof_summary **out) {
  sprof_profile *shared = (sprof_profile *)profile;
  sprof_summary *summary = atomic_load_explicit(&shared->computed_summary, memory_order_acquire);
  *out = summary;
  if (summary)
    return NULL;
  sprof_summary *made;
  SPROF_TRY(sprof_summary_compute(profile, true, host, &made));
  if (atomic_compare_exchange_strong(&shared->computed_summary, &summary, made))
    summary = made;
  else
    free(made);
  *out = summary;
  return NULL;
}

sprof_error *sprof_profile_summary(const sprof_profile *profile, const sprof_summary **out) {
  *out = profile->stored_summary;
  return *out ? NULL : sprof_profile_fresh_summary(profile, NULL, out);
}
