/* Finding a module's functions in LLVM's own layout: one pass over each table, and none over the
 * bodies. */
#include "format/context.h"
#include "reader/module/name_filter.h"

#include <stdlib.h>

typedef struct job {
  sprof_finds *finds;
  uint64_t *names; /* the module's */
  uint64_t *keys;  /* of its functions; the same set unless there are contexts */
  SPROF_ARRAY(uint32_t) context_keys;
} job;

static sprof_error *scan_contexts(job *self) {
  sprof_finds *finds = self->finds;
  sprof_cursor in;
  SPROF_TRY(sprof_roles_open(finds->reader, finds->roles->contexts, &in));
  finds->bounds.keys = finds->roles->contexts ? sprof_cursor_count(&in, 4) : 0;
  self->keys = sprof_bits_new(finds->bounds.keys);
  bool fits = sprof_pool_adopt(&finds->scratch, self->keys);
  sprof_buffer context = {0};
  for (uint32_t key = 0; key < finds->bounds.keys && fits && !in.error; key++) {
    context.size = 0;
    sprof_read_context(&in, finds->bounds.names, &context);
    sprof_span frames = sprof_buffer_span(&context);
    bool wanted = false;
    for (uint32_t i = 0; i < sprof_context_length(frames); i++)
      wanted |= sprof_bits_have(self->names, sprof_context_name(frames, i));
    if (!wanted)
      continue;
    sprof_bits_add(self->keys, key);
    fits = SPROF_PUSH(self->context_keys, key) &&
           sprof_string_set_append(&finds->contexts, frames) != SPROF_NONE;
  }
  sprof_buffer_free(&context);
  if (!fits)
    sprof_cursor_fail_with(&in, sprof_no_memory());
  return sprof_cursor_finish(&in);
}

static sprof_error *scan_offsets(job *self, int half) {
  sprof_finds *finds = self->finds;
  sprof_cursor bodies;
  sprof_offsets table;
  SPROF_TRY(sprof_roles_open(finds->reader, finds->roles->bodies[half], &bodies));
  SPROF_TRY(sprof_roles_open_offsets(finds->reader, finds->roles, half, finds->bounds.keys,
                                     sprof_cursor_left(&bodies), &table));
  finds->reader->function_count += table.left;
  uint32_t key;
  uint64_t offset;
  while (sprof_offsets_next_of(&table, self->keys, &key, &offset)) {
    bodies.at = bodies.start + offset;
    if (!SPROF_PUSH(finds->functions, (sprof_candidate){.body = bodies, .key = key, .flat = half}))
      return sprof_no_memory();
  }
  return sprof_cursor_finish(&table.in);
}

static int compare_candidates(const void *left, const void *right) {
  const sprof_candidate *a = left;
  const sprof_candidate *b = right;
  if (a->key != b->key)
    return a->key < b->key ? -1 : 1;
  if (a->flat != b->flat)
    return a->flat - b->flat;
  return (a->body.at > b->body.at) - (a->body.at < b->body.at);
}

/* Sorts by key, drops an entry that the offset table repeats, and gives each its context. */
static void order_candidates(job *self) {
  sprof_candidate *all = self->finds->functions.items;
  size_t count = self->finds->functions.count;
  if (count)
    qsort(all, count, sizeof *all, compare_candidates);
  size_t kept = 0;
  uint32_t context = 0;
  for (size_t i = 0; i < count; i++) {
    while (context < self->context_keys.count && self->context_keys.items[context] < all[i].key)
      context++;
    all[i].context = context;
    if (!kept || compare_candidates(&all[kept - 1], &all[i]))
      all[kept++] = all[i];
  }
  self->finds->functions.count = kept;
}

static sprof_error *scan_metadata(job *self) {
  sprof_finds *finds = self->finds;
  sprof_candidate *all = finds->functions.items;
  sprof_cursor in;
  SPROF_TRY(sprof_roles_open(finds->reader, finds->roles->metadata, &in));
  while (sprof_cursor_left(&in)) {
    sprof_entry record;
    sprof_roles_next_metadata(finds->roles, &in, finds->bounds.names, finds->bounds.keys, &record);
    if (in.error || !sprof_bits_have(self->keys, record.key))
      continue;
    size_t low = 0;
    for (size_t high = finds->functions.count; low < high;) {
      size_t middle = low + (high - low) / 2;
      if (all[middle].key < record.key)
        low = middle + 1;
      else
        high = middle;
    }
    if (low < finds->functions.count && all[low].key == record.key)
      all[low].metadata =
          sprof_cursor_within(&in, (sprof_span){record.metadata, record.metadata_size});
  }
  return sprof_cursor_error(&in);
}

static sprof_error *scan_functions(job *self) {
  sprof_finds *finds = self->finds;
  self->keys = self->names = sprof_bits_new(finds->bounds.names);
  if (!sprof_pool_adopt(&finds->scratch, self->names))
    return sprof_no_memory();
  for (size_t i = 0; i < finds->module_names.count; i++)
    sprof_bits_add(self->names, finds->module_names.items[i].id);
  finds->bounds.keys = finds->bounds.names;
  if (finds->roles->flags & SPROF_PROFILE_CONTEXT)
    SPROF_TRY(scan_contexts(self));
  finds->reader->function_count = 0;
  for (int half = 0; half < SPROF_HALVES; half++)
    if (finds->roles->offsets[half])
      SPROF_TRY(scan_offsets(self, half));
  order_candidates(self);
  return scan_metadata(self);
}

/* Digits sort before letters, so a table of GUIDs in decimal shows it at once. */
static sprof_error *starts_with_number(sprof_finds *finds, bool *out) {
  sprof_cursor in;
  SPROF_TRY(sprof_section_open(finds->reader, finds->roles->names, &in));
  sprof_cursor_uleb(&in);
  *out = !(finds->roles->flags & SPROF_PROFILE_MD5) && sprof_cursor_left(&in) && *in.at >= '0' &&
         *in.at <= '9';
  return sprof_cursor_error(&in);
}

sprof_error *sprof_find_by_tables(sprof_finds *finds, const sprof_selection *selection) {
  /* A whole load turns such names back into GUIDs. The compiler does not. */
  bool decimal;
  SPROF_TRY(starts_with_number(finds, &decimal));
  if (decimal && !(selection->flags & SPROF_SELECT_FOR_COMPILER))
    return NULL;
  SPROF_TRY(sprof_scan_names(finds, selection->symbols));
  job self = {.finds = finds};
  sprof_error *error = scan_functions(&self);
  free(self.context_keys.items);
  return error;
}
