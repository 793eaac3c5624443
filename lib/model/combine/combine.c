/* Adding up the functions of several profiles, or of one, by key. */
#include "model/combine/combine.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "model/combine/groups.h"
#include "model/combine/merge_tables.h"
#include "model/function/add_functions.h"
#include "model/function/codec.h"
#include "model/profile/count_tally.h"
#include "model/profile/renumber.h"

#include <inttypes.h>
#include <stdlib.h>

/* An overflow if the conflict's count is 0. */
typedef struct incident {
  uint32_t key;
  const char *label;
  sprof_conflict conflict;
} incident;

typedef SPROF_ARRAY(incident) incidents;

typedef struct worker {
  sprof_sum sum;
  sprof_pool pool;
  incidents incidents;
  SPROF_OWN_CACHE_LINES;
} worker;

typedef struct job {
  const sprof_part *parts;
  size_t count;
  sprof_profile *profile;
  sprof_id_maps *maps;
  sprof_groups groups;
  worker *workers;
  bool marks_hold;
  sprof_tally *tally; /* taken while each function is at hand, where that pays */
} job;

/* Moves what went wrong since the last call from the sum to the log. */
static sprof_error *log_incidents(sprof_sum *sum, uint32_t key, const char *label, incidents *log) {
  if (sum->conflict.count && !SPROF_PUSH(*log, (incident){key, label, sum->conflict}))
    return sprof_no_memory();
  bool repeat = log->count && log->items[log->count - 1].key == key &&
                !log->items[log->count - 1].conflict.count;
  if (sum->total.overflowed && !repeat && !SPROF_PUSH(*log, (incident){.key = key, .label = label}))
    return sprof_no_memory();
  sum->conflict.count = 0;
  sum->conflict.samples = 0;
  sum->total.overflowed = false;
  return NULL;
}

/* Repeats within an unchecked file add up as they do when it is read alone. */
static sprof_error *add_member(const job *self, const sprof_group_member *member, sprof_sum *sum) {
  const sprof_part *part = &self->parts[member->part];
  const sprof_id_maps *maps = &self->maps[member->part];
  bool unchecked = part->profile->unchecked;
  if (unchecked && sum->terms && member[-1].part == member->part)
    return sprof_fail(SPROF_ERROR_MALFORMED, "a function is listed twice");
  sprof_function *term = sprof_sum_next(sum);
  SPROF_TRY(sprof_decode_entry(part->profile, member->entry, term));
  sprof_function_map_names(term, maps->names);
  if (!maps->keeps_order || term->disordered)
    SPROF_TRY(sprof_function_tidy(term, unchecked ? (sprof_rules){0} : sum->rules, &sum->conflict));
  if (part->weight.numerator != part->weight.denominator)
    SPROF_TRY(sprof_function_scale(term, part->weight));
  return sprof_sum_add(sum);
}

static void prefetch_after(const job *self, uint32_t member) {
  const sprof_group_member *soon = sprof_groups_prefetch(&self->groups, member);
  sprof_prefetch(&self->maps[soon->part].names[soon->entry->leaf]);
}

static sprof_error *add_group(const job *self, uint32_t group, uint32_t number) {
  const sprof_groups *groups = &self->groups;
  worker *mine = &self->workers[number];
  sprof_sum *sum = &mine->sum;
  uint32_t key = groups->members[groups->starts[group]].group;
  for (uint32_t m = groups->starts[group]; m < groups->starts[group + 1]; m++) {
    const char *label = self->parts[groups->members[m].part].label;
    prefetch_after(self, m);
    SPROF_TRY(sprof_error_in_file(add_member(self, &groups->members[m], sum), label));
    SPROF_TRY(log_incidents(sum, key, label, &mine->incidents));
  }
  SPROF_TRY(sprof_sum_finish(sum));
  SPROF_TRY(
      log_incidents(sum, key, self->count == 1 ? self->parts->label : NULL, &mine->incidents));
  sum->total.key = key;
  if (self->tally)
    SPROF_TRY(sprof_tally_add(self->tally, number, &sum->total));
  return sprof_entry_encode(&sum->total, &mine->pool, &self->profile->entries[group]);
}

static sprof_error *combine_batch(void *context, size_t batch, uint32_t number) {
  const job *self = context;
  const sprof_groups *groups = &self->groups;
  for (uint32_t g = groups->batches.items[batch]; g < groups->batches.items[batch + 1]; g++) {
    const sprof_group_member *first = &groups->members[groups->starts[g]];
    if (!self->marks_hold || groups->starts[g + 1] - groups->starts[g] > 1 ||
        !(first->entry->flags & SPROF_ENTRY_MARKED)) {
      SPROF_TRY(add_group(self, g, number));
      continue;
    }
    prefetch_after(self, groups->starts[g]);
    SPROF_TRY(sprof_entry_renumber(first->entry, first->group, self->maps->names,
                                   &self->workers[number].pool, &self->profile->entries[g]));
  }
  return NULL;
}

/* The messages start with LLVM's words, which scripts look for. */
static sprof_error *describe(const sprof_profile *profile, const incident *what, uint64_t unit) {
  sprof_label function = sprof_key_label(profile, what->key);
  const sprof_conflict *conflict = &what->conflict;
  if (!conflict->count)
    return sprof_fail(SPROF_ERROR_OVERFLOW, "%s: Counter overflow: a count stopped at %" PRIu64,
                      function.text, UINT64_MAX);
  return sprof_fail(SPROF_ERROR_CONFLICT,
                    "%s: Function hash mismatch: %s has CFG checksum %" PRIu64 " here but %" PRIu64
                    " earlier, so %" PRIu64 " samples are dropped",
                    function.text,
                    sprof_label_of(sprof_names_at(&profile->names, conflict->name)).text,
                    conflict->dropped_checksum, conflict->kept_checksum,
                    conflict->samples / unit + (conflict->samples % unit != 0));
}

/* Warnings come in the order of their keys. Those of one key are from one worker, in its order. */
static sprof_error *warn_of_incidents(const job *self, uint32_t threads, const sprof_host *host) {
  SPROF_ARRAY(sprof_pair) order = {0};
  bool fits = true;
  for (uint64_t number = 0; number < threads; number++) {
    const incidents *log = &self->workers[number].incidents;
    for (size_t i = 0; fits && i < log->count; i++)
      fits = SPROF_PUSH(order, (sprof_pair){log->items[i].key, (i * threads) + number});
  }
  sprof_error *error =
      fits && sprof_sort_pairs(order.items, order.count) ? NULL : sprof_no_memory();
  for (size_t i = 0; !error && i < order.count; i++) {
    uint64_t place = order.items[i].value;
    const incident *what = &self->workers[place % threads].incidents.items[place / threads];
    error = sprof_warn(
        host, sprof_error_in_file(describe(self->profile, what, sprof_max(self->parts->unit, 1)),
                                  what->label));
  }
  free(order.items);
  return error;
}

typedef struct listing {
  const job *job;
  sprof_group_member *members;
} listing;

/* Members are numbered through all the parts. */
static sprof_error *list_members(void *context, size_t first, size_t end) {
  const listing *self = context;
  for (size_t p = 0, start = 0; start < end; p++) {
    const sprof_profile *part = self->job->parts[p].profile;
    const uint32_t *keys = self->job->maps[p].keys;
    for (size_t i = (size_t)sprof_max(first, start); i < sprof_min(end, start + part->entry_count);
         i++) {
      const sprof_entry *entry = &part->entries[i - start];
      self->members[i] = (sprof_group_member){entry, (uint32_t)p, keys[entry->key]};
    }
    start += part->entry_count;
  }
  return NULL;
}

static sprof_error *group_by_key(job *self, uint32_t threads) {
  enum { GRAIN = 1 << 15 };
  size_t total = 0;
  for (size_t p = 0; p < self->count; p++)
    total += self->parts[p].profile->entry_count;
  sprof_group_member *members = sprof_allocate(total, sizeof *members);
  if (members)
    (void)sprof_parallel_ranges(threads, total, GRAIN, list_members, &(listing){self, members});
  bool fits = members && sprof_groups_plan(members, total, sprof_profile_keys(self->profile)->count,
                                           &self->groups);
  free(members);
  return fits ? NULL : sprof_no_memory();
}

static sprof_error *combine_functions(job *self, sprof_rules rules, const sprof_host *host) {
  sprof_profile *profile = self->profile;
  uint32_t threads = sprof_host_threads(host);
  size_t batches = self->groups.batches.count - 1;
  profile->entry_count = self->groups.count;
  profile->entries = sprof_pool_allocate(&profile->pool, profile->entry_count, sizeof(sprof_entry));
  self->workers = sprof_allocate_zeroed(threads, sizeof *self->workers);
  if (!profile->entries || !self->workers) {
    free(self->workers);
    return sprof_no_memory();
  }
  bool eager = self->count > 1 && rules.check_checksums && profile->flags & SPROF_PROFILE_PROBE;
  for (uint32_t i = 0; i < threads; i++)
    self->workers[i].sum = (sprof_sum){.rules = rules, .eager = eager};
  sprof_error *error = sprof_parallel_for(threads, batches, combine_batch, self);
  if (!error)
    error = warn_of_incidents(self, threads, host);
  for (uint32_t i = 0; i < threads; i++) {
    if (!error && !sprof_pool_absorb(&profile->pool, &self->workers[i].pool))
      error = sprof_no_memory();
    sprof_pool_free(&self->workers[i].pool);
    sprof_sum_free(&self->workers[i].sum);
    free(self->workers[i].incidents.items);
  }
  free(self->workers);
  return error;
}

sprof_error *sprof_combine(const sprof_part *parts, size_t count, sprof_rules rules,
                           const sprof_host *host, sprof_profile **out) {
  uint32_t threads = sprof_host_threads(host);
  sprof_pool scratch = {0};
  job self = {.parts = parts,
              .count = count,
              .marks_hold = count == 1 && parts->marks_hold,
              .profile = sprof_profile_new(0),
              .maps = sprof_pool_allocate(&scratch, count, sizeof *self.maps)};
  sprof_error *error = self.profile && self.maps ? NULL : sprof_no_memory();
  if (!error)
    error = sprof_merge_tables(parts, count, threads, self.profile, &scratch, self.maps);
  for (size_t p = 0; p < count; p++)
    if (parts[p].spent)
      sprof_string_set_free(parts[p].spent);
  if (!error)
    error = group_by_key(&self, threads);
  /* For a single batch, a tally that nobody asks for would be most of the work. */
  if (!error && self.groups.batches.count > 2 && !self.marks_hold)
    error = sprof_tally_begin(self.profile, threads, &self.tally);
  if (!error)
    error = combine_functions(&self, rules, host);
  if (!error && self.tally)
    error = sprof_tally_keep(self.tally, self.profile);
  sprof_tally_free(self.tally);
  sprof_groups_free(&self.groups);
  sprof_pool_free(&scratch);
  if (!error)
    error = sprof_profile_seal(self.profile, threads);
  return sprof_profile_deliver(self.profile, error, out);
}

sprof_error *sprof_profile_rename(const sprof_profile *profile, const sprof_strings *names,
                                  sprof_rules rules, const sprof_host *host, sprof_profile **out) {
  sprof_profile view = {0};
  sprof_profile_view(profile, &view);
  view.names = *names;
  return sprof_combine(&(sprof_part){.profile = &view}, 1, rules, host, out);
}

/* Each unused name is renamed to a used neighbour, which keeps the table in order. */
sprof_error *sprof_profile_prune(const sprof_profile *profile, const uint64_t *used,
                                 const sprof_host *host, sprof_profile **out) {
  *out = NULL;
  const sprof_strings *old = &profile->names;
  uint32_t stand_in = 0;
  while (stand_in < old->count && !sprof_bits_have(used, stand_in))
    stand_in++;
  uint32_t count = stand_in < old->count ? old->count : 0;
  uint64_t *offsets = sprof_allocate(count, 2 * sizeof *offsets);
  if (!offsets)
    return sprof_no_memory();
  for (uint32_t id = 0; id < count; id++) {
    stand_in = sprof_bits_have(used, id) ? id : stand_in;
    offsets[id] = old->starts[stand_in];
    offsets[count + id] = old->ends[stand_in];
  }
  sprof_strings names = {old->bytes, offsets, offsets + count, count};
  sprof_error *error = sprof_profile_rename(profile, &names, (sprof_rules){0}, host, out);
  free(offsets);
  return error;
}

sprof_error *sprof_profile_settle(sprof_profile *profile, sprof_rules rules, const sprof_host *host,
                                  sprof_profile **out) {
  uint64_t *seen = sprof_bits_new(sprof_profile_keys(profile)->count);
  if (!seen)
    return sprof_profile_deliver(profile, sprof_no_memory(), out);
  for (uint32_t i = 0; i < profile->entry_count && !profile->loose; i++) {
    const sprof_entry *entry = &profile->entries[i];
    profile->loose = sprof_bits_have(seen, entry->key) || entry->flags & SPROF_ENTRY_OVERFLOWED;
    sprof_bits_add(seen, entry->key);
  }
  free(seen);
  if (!profile->loose)
    return sprof_profile_deliver(profile, sprof_profile_seal(profile, sprof_host_threads(host)),
                                 out);
  sprof_error *error = sprof_combine(&(sprof_part){.profile = profile}, 1, rules, host, out);
  sprof_profile_release(profile);
  return error;
}
