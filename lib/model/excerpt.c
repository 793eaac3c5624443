/* Excerpts, and finding the contexts that have a name. */
#include "model/excerpt.h"

#include "format/context.h"
#include "model/function/codec.h"
#include "model/profile/store.h"

#include <stdlib.h>

bool sprof_excerpt_note(sprof_excerpt *self, const sprof_function *function, sprof_span context) {
  bool fits = true;
  for (uint32_t i = 0; i < sprof_context_length(context); i++)
    fits &= sprof_id_set_add(&self->used, sprof_context_name(context, i));
  for (size_t i = context.size > 0; i < function->frames.count; i++)
    fits &= sprof_id_set_add(&self->used, function->frames.items[i].name);
  for (size_t i = 0; i < function->targets.count; i++)
    fits &= sprof_id_set_add(&self->used, function->targets.items[i].name);
  for (size_t i = 0; i < function->vtables.count; i++)
    fits &= sprof_id_set_add(&self->used, function->vtables.items[i].name);
  return fits;
}

sprof_error *sprof_excerpt_move(sprof_excerpt *self, sprof_function *function, sprof_span context,
                                sprof_pool *pool, sprof_entry *out) {
  if (context.size)
    function->frames.items[0].name = sprof_context_leaf(context);
  for (size_t i = 0; i < function->frames.count; i++)
    function->frames.items[i].name = sprof_excerpt_id(self, function->frames.items[i].name);
  for (size_t i = 0; i < function->targets.count; i++)
    function->targets.items[i].name = sprof_excerpt_id(self, function->targets.items[i].name);
  for (size_t i = 0; i < function->vtables.count; i++)
    function->vtables.items[i].name = sprof_excerpt_id(self, function->vtables.items[i].name);
  self->context.size = 0;
  for (uint32_t i = 0; i < sprof_context_length(context); i++)
    sprof_context_put(&self->context, sprof_excerpt_id(self, sprof_context_name(context, i)),
                      sprof_context_site(context, i));
  function->key = context.size
                      ? sprof_string_set_append(&self->contexts, sprof_buffer_span(&self->context))
                      : function->frames.items[0].name;
  if (function->key == SPROF_NONE || self->context.failed)
    return sprof_no_memory();
  SPROF_TRY(sprof_function_tidy(function, (sprof_rules){0}, NULL));
  return sprof_entry_encode(function, pool, out);
}

void sprof_excerpt_free(sprof_excerpt *self) {
  sprof_id_set_free(&self->used);
  sprof_string_set_free(&self->contexts);
  sprof_buffer_free(&self->context);
}

/* The contexts that have name i are at uses[uses[i]] up to uses[uses[i + 1]]. */
static uint32_t *list_uses(const sprof_profile *profile) {
  const sprof_strings *contexts = &profile->contexts;
  uint64_t size = (uint64_t)profile->names.count + 1;
  for (uint32_t key = 0; key < contexts->count; key++)
    size += sprof_context_length(sprof_strings_at(contexts, key));
  uint32_t *uses = size <= UINT32_MAX ? sprof_allocate_zeroed((size_t)size, sizeof *uses) : NULL;
  if (!uses)
    return NULL;
  uses[0] = profile->names.count + 1;
  for (uint32_t key = 0; key < contexts->count; key++) {
    sprof_span context = sprof_strings_at(contexts, key);
    for (uint32_t i = 0; i < sprof_context_length(context); i++)
      uses[sprof_context_name(context, i)]++;
  }
  for (uint32_t id = 0; id < profile->names.count; id++)
    uses[id + 1] += uses[id];
  for (uint32_t key = 0; key < contexts->count; key++) {
    sprof_span context = sprof_strings_at(contexts, key);
    for (uint32_t i = 0; i < sprof_context_length(context); i++)
      uses[--uses[sprof_context_name(context, i)]] = key;
  }
  return uses;
}

/* NULL without memory. */
static const uint32_t *uses_of(const sprof_profile *profile) {
  _Atomic(uint32_t *) *shared = &((sprof_profile *)profile)->context_uses;
  uint32_t *earlier = atomic_load(shared);
  uint32_t *made = earlier ? NULL : list_uses(profile);
  if (made && atomic_compare_exchange_strong(shared, &earlier, made))
    return made;
  free(made);
  return earlier;
}

typedef struct job {
  const sprof_profile *whole;
  sprof_profile *part;
  sprof_excerpt excerpt;
  sprof_id_set keys;
  sprof_function function;
} job;

static bool note_key(job *self, uint32_t key) {
  return self->whole->entry_of_key[key] == SPROF_NONE || sprof_id_set_add(&self->keys, key);
}

static bool note_name(job *self, uint32_t name) {
  if (!sprof_id_set_add(&self->excerpt.used, name))
    return false;
  if (!sprof_profile_has_contexts(self->whole))
    return note_key(self, name);
  const uint32_t *uses = uses_of(self->whole);
  bool fits = uses;
  for (uint32_t i = fits ? uses[name] : 0; fits && i < uses[name + 1]; i++)
    fits = note_key(self, uses[i]);
  return fits;
}

/* The set's ids in order, in the part's pool, or NULL without memory. */
static uint32_t *number(const job *self, sprof_id_set *set) {
  uint32_t *ids = sprof_pool_allocate(&self->part->pool, set->count, sizeof *ids);
  if (ids)
    sprof_id_set_number(set, ids);
  return ids;
}

static sprof_error *decode(job *self, uint32_t key, sprof_span *context) {
  const sprof_profile *whole = self->whole;
  *context =
      sprof_profile_has_contexts(whole) ? sprof_strings_at(&whole->contexts, key) : (sprof_span){0};
  return sprof_decode_entry(whole, &whole->entries[whole->entry_of_key[key]], &self->function);
}

static bool copy_names(job *self) {
  sprof_profile *part = self->part;
  uint32_t count = self->excerpt.used.count;
  const uint32_t *ids = number(self, &self->excerpt.used);
  part->timestamp_count = self->whole->timestamp_count ? count : 0;
  part->timestamps = sprof_pool_allocate(&part->pool, part->timestamp_count, sizeof(uint64_t));
  bool fits = ids && part->timestamps;
  for (uint32_t i = 0; fits && i < part->timestamp_count; i++)
    part->timestamps[i] = sprof_profile_timestamp(self->whole, ids[i]);
  sprof_string_set names = {0};
  for (uint32_t i = 0; fits && i < count; i++)
    fits = sprof_string_set_append(&names, sprof_strings_at(&self->whole->names, ids[i])) == i;
  return sprof_string_set_settle(&names, &part->pool, &part->names) && fits;
}

static sprof_error *copy_functions(job *self) {
  sprof_profile *part = self->part;
  const uint32_t *keys = number(self, &self->keys);
  part->entry_count = self->keys.count;
  part->entries = sprof_pool_allocate(&part->pool, part->entry_count, sizeof *part->entries);
  if (!keys || !part->entries)
    return sprof_no_memory();
  sprof_span context;
  for (uint32_t i = 0; i < part->entry_count; i++) {
    SPROF_TRY(decode(self, keys[i], &context));
    if (!sprof_excerpt_note(&self->excerpt, &self->function, context))
      return sprof_no_memory();
  }
  if (!copy_names(self))
    return sprof_no_memory();
  for (uint32_t i = 0; i < part->entry_count; i++) {
    SPROF_TRY(decode(self, keys[i], &context));
    SPROF_TRY(sprof_excerpt_move(&self->excerpt, &self->function, context, &part->pool,
                                 &part->entries[i]));
  }
  if (!sprof_string_set_settle(&self->excerpt.contexts, &part->pool, &part->contexts))
    return sprof_no_memory();
  return sprof_profile_seal(part, 1);
}

sprof_error *sprof_profile_excerpt(const sprof_profile *profile, uint32_t *names, uint32_t count,
                                   sprof_profile **out) {
  job self = {.whole = profile, .part = sprof_profile_new(0)};
  bool fits = self.part && sprof_id_set_init(&self.excerpt.used, profile->names.count) &&
              sprof_id_set_init(&self.keys, sprof_profile_keys(profile)->count);
  for (uint32_t i = 0; fits && i < count; i++)
    fits = names[i] == SPROF_NONE || note_name(&self, names[i]);
  if (fits) {
    sprof_profile_view(profile, self.part);
    self.part->symbols = (sprof_strings){0};
    self.part->stored_summary = NULL;
  }
  sprof_error *error = fits ? copy_functions(&self) : sprof_no_memory();
  for (uint32_t i = 0; !error && i < count; i++)
    if (names[i] != SPROF_NONE)
      names[i] = sprof_excerpt_id(&self.excerpt, names[i]);
  sprof_excerpt_free(&self.excerpt);
  sprof_id_set_free(&self.keys);
  sprof_function_destroy(&self.function);
  return sprof_profile_deliver(self.part, error, out);
}
