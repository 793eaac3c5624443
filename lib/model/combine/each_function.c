/* Decoding every function of a profile, in batches shared among threads. */
#include "model/combine/each_function.h"

#include "base/io/parallel_write.h"
#include "model/combine/combine.h"
#include "model/function/codec.h"

#include <stdlib.h>

bool sprof_batches_plan(const sprof_entry *entries, uint32_t count, size_t size,
                        sprof_batches *out) {
  *out = (sprof_batches){0};
  size_t filled = size;
  for (uint32_t i = 0; i < count; i++) {
    if (filled >= size) {
      if (!SPROF_PUSH(*out, i))
        return false;
      filled = 0;
    }
    filled += entries[i].body_size;
  }
  return SPROF_PUSH(*out, count);
}

typedef struct worker {
  sprof_function function;
  sprof_store store;
  SPROF_OWN_CACHE_LINES;
} worker;

typedef struct walk {
  const sprof_profile *profile;
  uint32_t threads;
  sprof_batches batches;
  size_t batch_count;
  worker *workers;
  sprof_visit_fn visit;
  sprof_print_fn print;
  sprof_edit_fn edit;
  void *context;
  sprof_store *results; /* the entries that each batch made; the bytes stay with the workers */
} walk;

static sprof_error *start(walk *self, const sprof_profile *profile, const sprof_host *host) {
  self->profile = profile;
  self->threads = sprof_host_threads(host);
  self->workers = sprof_allocate_zeroed(self->threads, sizeof *self->workers);
  if (!self->workers ||
      !sprof_batches_plan(profile->entries, profile->entry_count, SPROF_BATCH_SIZE, &self->batches))
    return sprof_no_memory();
  self->batch_count = self->batches.count - 1;
  return NULL;
}

static sprof_error *stop(walk *self, sprof_error *error) {
  for (uint32_t i = 0; self->workers && i < self->threads; i++) {
    sprof_function_destroy(&self->workers[i].function);
    sprof_store_free(&self->workers[i].store);
  }
  for (size_t i = 0; self->results && i < self->batch_count; i++)
    sprof_store_free(&self->results[i]);
  free(self->results);
  free(self->workers);
  free(self->batches.items);
  return error;
}

static sprof_error *run_batch(void *context, size_t batch, uint32_t number, sprof_buffer *out) {
  enum { AHEAD = 8 };
  const walk *self = context;
  worker *mine = &self->workers[number];
  const sprof_entry *entries = self->profile->entries;
  for (uint32_t i = self->batches.items[batch], end = self->batches.items[batch + 1]; i < end;
       i++) {
    if (end - i > AHEAD)
      sprof_entry_prefetch(&entries[i + AHEAD]);
    SPROF_TRY(sprof_decode_entry(self->profile, &entries[i], &mine->function));
    if (self->visit)
      SPROF_TRY(self->visit(self->context, i, &mine->function, number));
    else if (self->print)
      SPROF_TRY(self->print(self->context, i, &mine->function, out));
    else
      SPROF_TRY(self->edit(self->context, i, &mine->function, number, &mine->store));
  }
  if (self->results) {
    self->results[batch].entries = mine->store.entries;
    mine->store = (sprof_store){.pool = mine->store.pool};
  }
  return NULL;
}

static sprof_error *run_task(void *context, size_t batch, uint32_t number) {
  return run_batch(context, batch, number, NULL);
}

sprof_error *sprof_profile_each(const sprof_profile *profile, const sprof_host *host,
                                sprof_visit_fn visit, void *context) {
  walk self = {.visit = visit, .context = context};
  sprof_error *error = start(&self, profile, host);
  if (!error)
    error = sprof_parallel_for(self.threads, self.batch_count, run_task, &self);
  return stop(&self, error);
}

sprof_error *sprof_profile_print(const sprof_profile *profile, const sprof_host *host,
                                 sprof_print_fn print, void *context, sprof_output *output) {
  walk self = {.print = print, .context = context};
  sprof_error *error = start(&self, profile, host);
  if (!error)
    error = sprof_parallel_write(self.threads, self.batch_count, run_batch, &self, output);
  return stop(&self, error);
}

static sprof_error *gather_results(const walk *self, sprof_profile *result) {
  size_t count = 0;
  for (size_t i = 0; i < self->batch_count; i++)
    count += self->results[i].entries.count;
  result->entry_count = 0;
  result->entries = sprof_pool_allocate(&result->pool, count, sizeof *result->entries);
  if (!result->entries || count > INT32_MAX)
    return sprof_no_memory();
  for (size_t i = 0; i < self->batch_count; i++)
    for (size_t k = 0; k < self->results[i].entries.count; k++)
      result->entries[result->entry_count++] = self->results[i].entries.items[k];
  for (uint32_t i = 0; i < self->threads; i++)
    if (!sprof_pool_absorb(&result->pool, &self->workers[i].store.pool))
      return sprof_no_memory();
  return NULL;
}

sprof_error *sprof_profile_rewrite(const sprof_profile *profile, const sprof_rewrite *rewrite,
                                   const sprof_host *host, sprof_profile **out) {
  walk self = {.edit = rewrite->edit, .context = rewrite->context};
  sprof_error *error = start(&self, profile, host);
  sprof_profile *result = sprof_profile_derive(profile);
  self.results = sprof_allocate_zeroed(self.batch_count, sizeof *self.results);
  if (!error && (!result || !self.results))
    error = sprof_no_memory();
  if (!error)
    error = sprof_parallel_for(self.threads, self.batch_count, run_task, &self);
  if (!error)
    error = gather_results(&self, result);
  if (stop(&self, error))
    return sprof_profile_deliver(result, error, out);

  result->flags = rewrite->flags;
  result->stored_summary = NULL;
  result->is_slice = false;
  if (!sprof_profile_has_contexts(result)) {
    result->contexts = (sprof_strings){0};
  } else if (rewrite->contexts) {
    result->contexts = *rewrite->contexts;
    result->loose = true;
  }
  return sprof_profile_settle(result, rewrite->rules, host, out);
}
