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

/* While one function is printed, the next one's names are on their way to the cache, and so are the
 * offsets of those of the one after. */
enum { PRINT_STAGES = 3 };

typedef struct worker {
  sprof_function functions[PRINT_STAGES]; /* only printing uses more than the first */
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
    for (size_t k = 0; k < PRINT_STAGES; k++)
      sprof_function_destroy(&self->workers[i].functions[k]);
    sprof_store_free(&self->workers[i].store);
  }
  for (size_t i = 0; self->results && i < self->batch_count; i++)
    sprof_store_free(&self->results[i]);
  free(self->results);
  free(self->workers);
  free(self->batches.items);
  return error;
}

static sprof_error *decode(const walk *self, uint32_t index, sprof_function *function) {
  enum { AHEAD = 8 };
  const sprof_entry *entries = self->profile->entries;
  if (self->profile->entry_count - index > AHEAD)
    sprof_entry_prefetch(&entries[index + AHEAD]);
  return sprof_decode_entry(self->profile, &entries[index], function);
}

static sprof_error *run_batch(void *context, size_t batch, uint32_t number) {
  const walk *self = context;
  worker *mine = &self->workers[number];
  for (uint32_t i = self->batches.items[batch]; i < self->batches.items[batch + 1]; i++) {
    SPROF_TRY(decode(self, i, mine->functions));
    SPROF_TRY(self->visit ? self->visit(self->context, i, mine->functions, number)
                          : self->edit(self->context, i, mine->functions, number, &mine->store));
  }
  if (self->results) {
    self->results[batch].entries = mine->store.entries;
    mine->store = (sprof_store){.pool = mine->store.pool};
  }
  return NULL;
}

static void prefetch_offsets(const sprof_strings *names, const sprof_function *function) {
  for (size_t i = 0; i < function->frames.count; i++)
    sprof_prefetch(&names->starts[function->frames.items[i].name]);
  for (size_t i = 0; i < function->targets.count; i++)
    sprof_prefetch(&names->starts[function->targets.items[i].name]);
}

static void prefetch_names(const sprof_strings *names, const sprof_function *function) {
  for (size_t i = 0; i < function->frames.count; i++)
    sprof_strings_prefetch(names, function->frames.items[i].name);
  for (size_t i = 0; i < function->targets.count; i++)
    sprof_strings_prefetch(names, function->targets.items[i].name);
}

static sprof_error *print_batch(void *context, size_t batch, uint32_t number, sprof_buffer *out) {
  const walk *self = context;
  sprof_function *stages = self->workers[number].functions;
  uint32_t first = self->batches.items[batch];
  uint32_t count = self->batches.items[batch + 1] - first;
  for (uint32_t i = 0; i < count + 2; i++) {
    if (i < count) {
      SPROF_TRY(decode(self, first + i, &stages[i % PRINT_STAGES]));
      prefetch_offsets(&self->profile->names, &stages[i % PRINT_STAGES]);
    }
    if (i >= 1 && i <= count)
      prefetch_names(&self->profile->names, &stages[(i - 1) % PRINT_STAGES]);
    if (i >= 2)
      SPROF_TRY(self->print(self->context, first + i - 2, &stages[(i - 2) % PRINT_STAGES], out));
  }
  return NULL;
}

sprof_error *sprof_profile_each(const sprof_profile *profile, const sprof_host *host,
                                sprof_visit_fn visit, void *context) {
  walk self = {.visit = visit, .context = context};
  sprof_error *error = start(&self, profile, host);
  if (!error)
    error = sprof_parallel_for(self.threads, self.batch_count, run_batch, &self);
  return stop(&self, error);
}

sprof_error *sprof_profile_print(const sprof_profile *profile, const sprof_host *host,
                                 sprof_print_fn print, void *context, sprof_output *output) {
  walk self = {.print = print, .context = context};
  sprof_error *error = start(&self, profile, host);
  if (!error)
    error = sprof_parallel_write(self.threads, self.batch_count, print_batch, &self, output);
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
    error = sprof_parallel_for(self.threads, self.batch_count, run_batch, &self);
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
