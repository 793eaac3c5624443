/* One pass checks the bodies and takes the tally that writing them again would need. */
#include "reader/extbinary/bodies.h"

#include "base/parallel.h"
#include "model/combine/combine.h"
#include "model/combine/each_function.h"
#include "model/function/codec.h"
#include "model/profile/count_tally.h"
#include "model/summary.h"

#include <stdlib.h>

sprof_error *sprof_walk_bodies(sprof_cursor *in, const sprof_profile *profile, uint32_t encoding,
                               sprof_entries *entries) {
  sprof_function function = {0};
  while (sprof_cursor_left(in)) {
    const uint8_t *body = in->at;
    sprof_decode_body(in, false, sprof_profile_bounds(profile), encoding, &function);
    if (in->at - body > INT32_MAX)
      sprof_cursor_fail_with(
          in, sprof_fail(SPROF_ERROR_LIMIT, "one function takes more than the limit of 2 GiB"));
    sprof_entry entry = {.body = body,
                         .body_size = (uint32_t)(in->at - body),
                         .key = function.key,
                         .leaf = function.key,
                         .flags = encoding};
    if (!in->error && (entries->count >= INT32_MAX || !SPROF_PUSH(*entries, entry)))
      sprof_cursor_fail_with(in, sprof_no_memory());
  }
  sprof_function_destroy(&function);
  return sprof_cursor_error(in);
}

typedef struct worker {
  sprof_function function;
  bool disorder;
  bool disagreement;
  SPROF_OWN_CACHE_LINES;
} worker;

typedef struct job {
  sprof_profile *profile;
  const sprof_cursor *metadata;
  sprof_batches batches;
  sprof_tally *tally; /* NULL for contexts, whose summary needs them merged */
  worker *workers;
  bool tables_ascend;
} job;

static sprof_error *check_entry(const job *self, sprof_entry *entry, uint32_t number) {
  worker *mine = &self->workers[number];
  sprof_function *function = &mine->function;
  sprof_cursor in = sprof_cursor_of((sprof_span){entry->body, entry->body_size}, NULL, 0);
  bool regular =
      sprof_decode_body(&in, true, sprof_profile_bounds(self->profile), entry->flags, function);
  if (in.error && sprof_error_code(in.error) == SPROF_ERROR_NO_MEMORY)
    return in.error;
  if (in.error || sprof_cursor_left(&in) || function->key != entry->key) {
    sprof_error_free(in.error);
    mine->disagreement = true;
    return NULL;
  }
  mine->disorder |= !regular || function->disordered;
  size_t frames = function->frames.count;
  entry->total = function->frames.items[0].total;
  entry->head = function->head;
  entry->flags |= frames > 1 ? SPROF_ENTRY_HAS_INLINEES : 0;
  if (entry->metadata) {
    in = sprof_cursor_within(self->metadata, (sprof_span){entry->metadata, entry->metadata_size});
    sprof_decode_metadata(&in, self->profile->names.count, entry->flags, function);
    SPROF_TRY(in.error);
    mine->disorder |= function->frames.count != frames;
  }
  return self->tally ? sprof_tally_add(self->tally, number, function) : NULL;
}

/* The first task looks at the tables while the others go on with the bodies. */
static sprof_error *check_batch(void *context, size_t item, uint32_t number) {
  job *self = context;
  if (item == 0) {
    self->tables_ascend = sprof_strings_ascend(&self->profile->names) &&
                          sprof_strings_ascend(&self->profile->contexts) &&
                          sprof_strings_ascend(&self->profile->symbols);
    return NULL;
  }
  enum { AHEAD = 4 };
  sprof_entry *entries = self->profile->entries;
  uint32_t end = self->batches.items[item];
  for (uint32_t i = self->batches.items[item - 1]; i < end && !self->workers[number].disagreement;
       i++) {
    if (end - i > AHEAD)
      sprof_entry_prefetch(&entries[i + AHEAD]);
    SPROF_TRY(check_entry(self, &entries[i], number));
  }
  return NULL;
}

sprof_error *sprof_check_bodies(const sprof_reader *reader, sprof_profile *profile,
                                const sprof_cursor *metadata, bool *agree) {
  job self = {.profile = profile, .metadata = metadata};
  bool fits =
      sprof_batches_plan(profile->entries, profile->entry_count, SPROF_BATCH_SIZE, &self.batches);
  uint32_t threads = self.batches.count > 2 ? sprof_host_threads(&reader->host) : 1;
  self.workers = sprof_allocate_zeroed(threads, sizeof *self.workers);
  sprof_error *error =
      fits && self.workers ? sprof_tally_begin(profile, threads, &self.tally) : sprof_no_memory();
  if (!error)
    error = sprof_parallel_for(threads, self.batches.count, check_batch, &self);
  *agree = true;
  bool disorder = !self.tables_ascend;
  for (uint32_t i = 0; self.workers && i < threads; i++) {
    *agree &= !self.workers[i].disagreement;
    disorder |= self.workers[i].disorder;
    sprof_function_destroy(&self.workers[i].function);
  }
  profile->loose |= *agree && disorder;
  if (!error && *agree && !profile->loose && self.tally)
    error = sprof_tally_keep(self.tally, profile);
  sprof_tally_free(self.tally);
  free(self.workers);
  free(self.batches.items);
  return error;
}

/* For an ascending table. */
static bool has_leading_digit(const sprof_strings *names) {
  return sprof_strings_lower_bound(names, (sprof_span){(const uint8_t *)"0", 1}) !=
         sprof_strings_lower_bound(names, (sprof_span){(const uint8_t *)":", 1});
}

sprof_error *sprof_settle_file(const sprof_reader *reader, sprof_profile *profile,
                               sprof_profile **out) {
  bool restored = false;
  bool ascends = !profile->loose && !profile->unchecked;
  sprof_error *error = ascends && !has_leading_digit(&profile->names)
                           ? NULL
                           : sprof_names_restore_guids(&profile->names, &profile->pool, &restored);
  profile->loose |= restored || profile->unchecked;
  if (error || profile->unchecked)
    return sprof_profile_deliver(profile, error, out);
  return sprof_settle_part(reader, profile, out);
}

sprof_error *sprof_settle_part(const sprof_reader *reader, sprof_profile *profile,
                               sprof_profile **out) {
  /* The extra reference keeps the summary alive if a new profile takes this one's place. */
  sprof_error *error =
      sprof_profile_settle(sprof_profile_retain(profile), (sprof_rules){0}, &reader->host, out);
  if (!error && *out != profile) {
    (*out)->flags = profile->flags | ((*out)->flags & SPROF_PROFILE_MD5);
    if (profile->stored_summary)
      error = sprof_profile_store_summary(*out, profile->stored_summary);
  }
  sprof_profile_release(profile);
  return sprof_profile_deliver(*out, error, out);
}
