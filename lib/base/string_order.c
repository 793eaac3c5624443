/* Strings are sorted seven bytes at a time, and those that tie are sorted by the next seven. */
#include "base/string_order.h"

#include "base/parallel.h"
#include "base/sort.h"

#include <stdlib.h>

/* A key's lowest byte says how many of the seven the string has, or MORE if it goes on, so a prefix
 * sorts first even where the next bytes are NULs. */
enum { KEY_BYTES = 7, MORE = 8 };

static uint64_t key_at(sprof_span text, size_t depth) {
  size_t left = text.size - depth;
  if (left > KEY_BYTES)
    return (__builtin_bswap64(sprof_load64(text.data + depth)) & ~UINT64_C(0xff)) | MORE;
  uint64_t key = left;
  for (size_t i = 0; i < left; i++)
    key |= (uint64_t)text.data[depth + i] << (56 - 8 * i);
  return key;
}

/* Ids that agree in their first `depth` bytes. */
typedef struct tie {
  uint32_t start;
  uint32_t count;
  size_t depth;
} tie;

/* Gives each pair the key of its string at the run's depth. The strings of a short run are fetched
 * whole, since they stay in cache until they are told apart. */
static void take_keys(const sprof_strings *table, sprof_pair *first, tie run) {
  enum { AHEAD = 16, STAYS_IN_CACHE = 1024 };
  for (uint32_t i = 0; i < run.count; i++) {
    if (run.count - i > 2 * AHEAD) {
      sprof_prefetch(&table->starts[first[i + 2 * AHEAD].value]);
      sprof_prefetch(table->bytes + table->starts[first[i + AHEAD].value] + run.depth);
    }
    sprof_span text = sprof_strings_at(table, (uint32_t)first[i].value);
    if (run.count <= STAYS_IN_CACHE)
      sprof_prefetch(text.data + sprof_min(run.depth + 64, text.size));
    first[i].key = key_at(text, run.depth);
  }
}

/* Passes the whole words that all strings of the run have in common next. */
static size_t skip_common(const sprof_strings *table, const sprof_pair *first, tie run) {
  sprof_span model = sprof_strings_at(table, (uint32_t)first->value);
  size_t end = model.size;
  for (uint32_t i = 1; i < run.count && end > run.depth; i++) {
    sprof_span text = sprof_strings_at(table, (uint32_t)first[i].value);
    size_t limit = (size_t)sprof_min(end, text.size);
    for (end = run.depth; limit - end >= sizeof(uint64_t) &&
                          sprof_load64(text.data + end) == sprof_load64(model.data + end);)
      end += sizeof(uint64_t);
  }
  return end;
}

typedef SPROF_ARRAY(tie) ties;

typedef struct worker {
  ties pending;
  bool repeats;
  SPROF_OWN_CACHE_LINES;
} worker;

typedef struct job {
  const sprof_strings *table;
  sprof_pair *pairs; /* their values are the ids */
  sprof_pair *spare;
  ties round;
  uint32_t long_run; /* a tie of more strings than this is left to the next round */
  worker *workers;
} job;

/* Sorts a run by its next key, and adds the ties that are left to those pending. */
static bool split(const job *self, tie run, worker *mine) {
  sprof_pair *first = self->pairs + run.start;
  run.depth = skip_common(self->table, first, run);
  take_keys(self->table, first, run);
  sprof_sort_pairs_with(first, self->spare + run.start, run.count);
  for (uint32_t i = 0, end; i < run.count; i = end) {
    for (end = i + 1; end < run.count && first[end].key == first[i].key;)
      end++;
    if (end - i == 1 || (first[i].key & 0xff) != MORE)
      mine->repeats |= end - i > 1;
    else if (!SPROF_PUSH(mine->pending, (tie){run.start + i, end - i, run.depth + KEY_BYTES}))
      return false;
  }
  return true;
}

/* A long run is only split, so that its ties can be shared out. */
static sprof_error *sort_run(void *context, size_t item, uint32_t number) {
  const job *self = context;
  worker *mine = &self->workers[number];
  size_t others = mine->pending.count;
  tie run = self->round.items[item];
  bool fits = split(self, run, mine);
  while (fits && run.count <= self->long_run && mine->pending.count > others)
    fits = split(self, mine->pending.items[--mine->pending.count], mine);
  return fits ? NULL : sprof_no_memory();
}

/* Strings that part only a few at a time would start threads for each few, so the rounds are
 * limited. */
static sprof_error *sort_ids(job *self, uint32_t threads) {
  enum { MOST_ROUNDS = 8, RUNS_PER_THREAD = 8 };
  uint32_t count = self->table->count;
  if (count && !SPROF_PUSH(self->round, (tie){0, count, 0}))
    return sprof_no_memory();
  for (int round = 1; self->round.count; round++) {
    self->long_run = threads > 1 && round < MOST_ROUNDS ? count / threads / RUNS_PER_THREAD : count;
    SPROF_TRY(sprof_parallel_for(threads, self->round.count, sort_run, self));
    self->round.count = 0;
    for (worker *one = self->workers; one < self->workers + threads; one++) {
      for (size_t i = 0; i < one->pending.count; i++)
        if (!SPROF_PUSH(self->round, one->pending.items[i]))
          return sprof_no_memory();
      one->pending.count = 0;
    }
  }
  return NULL;
}

uint32_t *sprof_strings_order(const sprof_strings *table, uint32_t threads, bool *repeats) {
  job self = {.table = table,
              .pairs = sprof_allocate(table->count, 2 * sizeof *self.pairs),
              .workers = sprof_allocate_zeroed(threads, sizeof *self.workers)};
  uint32_t *order = NULL;
  if (self.pairs && self.workers) {
    self.spare = self.pairs + table->count;
    for (uint32_t i = 0; i < table->count; i++)
      self.pairs[i].value = i;
    sprof_error *error = sort_ids(&self, threads);
    order = error ? NULL : sprof_allocate(table->count, sizeof *order);
    sprof_error_free(error);
    for (uint32_t i = 0; i < threads; i++) {
      *repeats |= self.workers[i].repeats;
      free(self.workers[i].pending.items);
    }
  }
  for (uint32_t i = 0; order && i < table->count; i++)
    order[i] = (uint32_t)self.pairs[i].value;
  free(self.round.items);
  free(self.workers);
  free(self.pairs);
  return order;
}
