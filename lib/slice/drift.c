/* Each count gets a key from its place: the context, the inlined frames, the line and the target.
 * The two slices have different name tables, so keys are hashes of GUIDs. */
#include "slice/drift.h"

#include "base/random.h"
#include "base/sort.h"
#include "canon/symbols.h"
#include "format/context.h"
#include "model/profile/profile.h"

#include <math.h>
#include <stdlib.h>

/* The module's counts in one slice, by key. */
typedef struct counts {
  SPROF_ARRAY(sprof_pair) pairs;
  double total; /* of the whole profile */
} counts;

typedef struct walk {
  const sprof_profile *slice;
  const sprof_symbols *symbols;
  uint64_t *guids;
  SPROF_ARRAY(uint64_t) frame_keys;
  counts *out;
} walk;

static uint64_t key_of(uint64_t outer, sprof_location place, uint64_t what) {
  return sprof_random_at(sprof_random_at(outer, (uint64_t)place.line << 32 | place.discriminator),
                         what);
}

static bool is_own(const walk *self, uint32_t name) {
  uint32_t index = sprof_symbols_find(self->symbols, sprof_profile_name(self->slice, name),
                                      self->slice->keeps_uniq);
  return index != SPROF_NONE;
}

/* False for a function, or a context, that has none of the module's definitions. */
static bool find_root_key(const walk *self, uint32_t key, uint64_t *out) {
  *out = 0;
  if (!sprof_profile_has_contexts(self->slice))
    return is_own(self, key);
  sprof_span context = sprof_strings_at(&self->slice->contexts, key);
  bool has_own = false;
  for (uint32_t i = 0; i < sprof_context_length(context); i++) {
    has_own |= is_own(self, sprof_context_name(context, i));
    *out =
        key_of(*out, sprof_context_site(context, i), self->guids[sprof_context_name(context, i)]);
  }
  return has_own;
}

/* A new checksum moves every count under it, since the compiler would drop the old ones. */
static bool add_function(walk *self, const sprof_function *function, uint64_t root) {
  if (!SPROF_RESERVE_EMPTY(self->frame_keys, function->frames.count) ||
      !SPROF_RESERVE(self->out->pairs, function->lines.count + function->targets.count))
    return false;
  uint64_t *keys = self->frame_keys.items;
  for (size_t i = 0; i < function->frames.count; i++) {
    const sprof_frame *frame = &function->frames.items[i];
    keys[i] = key_of(i ? keys[frame->parent] : root, frame->site,
                     self->guids[frame->name] + frame->checksum);
  }
  sprof_pair *pairs = self->out->pairs.items;
  for (size_t i = 0; i < function->lines.count; i++) {
    const sprof_line *line = &function->lines.items[i];
    const sprof_target *targets = sprof_function_targets(function, line);
    uint64_t frame = keys[line->frame];
    pairs[self->out->pairs.count++] = (sprof_pair){key_of(frame, line->location, 0), line->count};
    for (uint32_t k = 0; k < line->target_count; k++)
      pairs[self->out->pairs.count++] = (sprof_pair){
          key_of(frame, line->location, self->guids[targets[k].name]), targets[k].count};
  }
  return true;
}

static sprof_error *add_functions(walk *self, sprof_function *function) {
  sprof_names_guids(&self->slice->names, 1, self->guids);
  for (uint32_t i = 0; i < self->slice->entry_count; i++) {
    uint64_t root;
    if (!find_root_key(self, self->slice->entries[i].key, &root))
      continue;
    SPROF_TRY(sprof_profile_decode(self->slice, i, function));
    if (!add_function(self, function, root))
      return sprof_no_memory();
  }
  return sprof_sort_pairs(self->out->pairs.items, self->out->pairs.count) ? NULL
                                                                          : sprof_no_memory();
}

static sprof_error *collect(const sprof_profile *slice, const sprof_symbols *symbols, counts *out) {
  const sprof_summary *summary;
  SPROF_TRY(sprof_profile_summary(slice, &summary));
  out->total = (double)summary->total;
  sprof_function *function;
  SPROF_TRY(sprof_function_new(&function));
  walk self = {slice, symbols, sprof_allocate(slice->names.count, sizeof *self.guids), .out = out};
  sprof_error *error = self.guids ? add_functions(&self, function) : sprof_no_memory();
  sprof_function_free(function);
  free(self.guids);
  free(self.frame_keys.items);
  return error;
}

/* The counts that are gained or else lost, whichever are more, over the larger sum. So growth by a
 * quarter is 20%, as is the way back, and a fifth of the counts moving to other lines. */
static double distance(const counts *old, const counts *fresh, double fresh_total) {
  double scale = old->total > 0 && fresh_total > 0 ? fresh_total / old->total : 1;
  const sprof_pair *a = old->pairs.items, *b = fresh->pairs.items;
  double old_sum = 0, fresh_sum = 0, shared = 0;
  for (size_t i = 0; i < fresh->pairs.count; i++)
    fresh_sum += (double)b[i].value;
  for (size_t i = 0, j = 0; i < old->pairs.count; i++) {
    old_sum += scale * (double)a[i].value;
    while (j < fresh->pairs.count && b[j].key < a[i].key)
      j++;
    if (j < fresh->pairs.count && b[j].key == a[i].key)
      shared += fmin(scale * (double)a[i].value, (double)b[j].value);
  }
  double larger = fmax(old_sum, fresh_sum);
  return larger > 0 ? 1 - shared / larger : 0;
}

sprof_error *sprof_slice_drift(const sprof_profile *old, const sprof_profile *fresh,
                               const sprof_summary *pinned, const sprof_module *module,
                               double *out) {
  enum {
    KIND = SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE | SPROF_PROFILE_FS | SPROF_PROFILE_PARTIAL |
           SPROF_PROFILE_PREINLINED
  };
  *out = INFINITY;
  if ((old->flags ^ fresh->flags) & KIND || old->has_symbol_list != fresh->has_symbol_list)
    return NULL;
  sprof_symbols *symbols;
  sprof_error *error = sprof_symbols_new(&symbols);
  for (uint32_t i = 0; !error && i < module->function_count; i++) {
    const sprof_module_function *function = &module->functions[i];
    if (!(function->flags & SPROF_SYMBOL_DECLARATION))
      error = sprof_symbols_add(
          symbols, &(sprof_symbol){.name = function->name, .policy = function->policy});
  }
  counts before = {0}, after = {0};
  if (!error && !(error = collect(old, symbols, &before)) &&
      !(error = collect(fresh, symbols, &after)))
    *out = distance(&before, &after, after.total);
  /* The old slice may have been stored under the pinned summary too, which hides its true size. */
  if (!error && pinned)
    *out = fmin(*out, distance(&before, &after, (double)pinned->total));
  free(before.pairs.items);
  free(after.pairs.items);
  sprof_symbols_free(symbols);
  return error;
}
