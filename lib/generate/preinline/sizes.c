/* Adding up the instructions of each inline stack. */
#include "generate/preinline/sizes.h"

#include <stdlib.h>

typedef struct measurer {
  sprof_sizes *sizes;
  const sprof_binary *binary;
  uint64_t *guids; /* by name, or 0 until one is needed */
  bool failed;
} measurer;

/* The root once memory has run out. */
static uint32_t child_of(measurer *self, uint32_t parent, uint32_t name, sprof_location site) {
  sprof_sizes *sizes = self->sizes;
  if (!self->guids[name])
    self->guids[name] = sprof_name_guid(sprof_binary_name(self->binary, name));
  uint64_t key = sprof_child_key(self->guids[name], site);
  sprof_slot *slot = sprof_table_get(&sizes->children, key, parent);
  if (slot && slot->id != SPROF_NONE)
    return slot->id;
  if (!slot || sizes->nodes.count >= SPROF_NONE ||
      !SPROF_PUSH(sizes->nodes, (sprof_size_node){0})) {
    self->failed = true;
    return SPROF_ROOT;
  }
  slot->id = (uint32_t)sizes->nodes.count - 1;
  sprof_size_node *owner = &sizes->nodes.items[parent];
  if (owner->first_child == SPROF_ROOT || key < owner->first_key) {
    owner->first_key = key;
    owner->first_child = slot->id;
  }
  return slot->id;
}

static void add_size(measurer *self, uint32_t node, uint32_t size) {
  self->sizes->nodes.items[node].size += size;
  self->sizes->nodes.items[node].has_size = true;
}

static void add_scope(measurer *self, uint32_t index, uint32_t size) {
  uint32_t node = SPROF_ROOT;
  for (sprof_location site = {0}; index != SPROF_NONE;) {
    const sprof_scope *scope = &self->binary->places.scopes.items[index];
    node = child_of(self, node, scope->name, site);
    site = scope->site;
    if (self->binary->uses_probes)
      site = (sprof_location){sprof_discriminator_probe(site.discriminator), 0};
    index = scope->parent;
  }
  add_size(self, node, size);
}

static void measure_extent(const sprof_binary *binary, sprof_extent extent, uint32_t *by_scope) {
  const sprof_place *place = sprof_place_at(&binary->places, extent.start);
  for (uint64_t at = sprof_code_from(&binary->code, extent.start); at < extent.end;
       at = sprof_code_next(&binary->code, at)) {
    place = sprof_place_advance(place, at);
    if (place->scope != SPROF_NONE)
      by_scope[place->scope] += sprof_code_length(&binary->code, at);
  }
}

/* An inlinee that has probes but no instructions was optimized away, and costs nothing. Only the
 * last top-level record of each function counts. A function's index is the id of its name. */
static bool add_vanished(measurer *self, const uint64_t *functions) {
  const sprof_binary *binary = self->binary;
  const sprof_probe_record *records = binary->probes.records.items;
  uint32_t *last = sprof_allocate(binary->functions.count, sizeof *last);
  if (!last)
    return false;
  for (uint32_t i = 0; i < binary->probes.records.count; i++)
    if (records[i].top == i && records[i].name < binary->functions.count)
      last[records[i].name] = i;
  for (uint32_t i = 0; i < binary->probes.records.count; i++) {
    uint32_t function = records[records[i].top].name, node = SPROF_ROOT;
    if (!records[i].probe_count || function >= binary->functions.count ||
        !sprof_bits_have(functions, function) || last[function] != records[i].top)
      continue;
    for (uint32_t at = i, site = 0; at != SPROF_NONE;
         site = records[at].site, at = records[at].parent)
      node = child_of(self, node, records[at].name, (sprof_location){site, 0});
    add_size(self, node, 0);
  }
  free(last);
  return true;
}

bool sprof_sizes_measure(sprof_sizes *sizes, const sprof_binary *binary,
                         const uint64_t *functions) {
  measurer self = {sizes, binary,
                   sprof_allocate_zeroed(binary->names.offsets.count, sizeof *self.guids), false};
  uint32_t *by_scope = sprof_allocate_zeroed(binary->places.scopes.count, sizeof *by_scope);
  bool fits = self.guids && by_scope && SPROF_PUSH(sizes->nodes, (sprof_size_node){0});
  for (size_t i = 0; fits && i < binary->functions.count; i++) {
    const sprof_binary_function *function = &binary->functions.items[i];
    for (uint32_t j = 0; sprof_bits_have(functions, i) && j < function->extent_count; j++)
      measure_extent(binary, function->extents[j], by_scope);
  }
  for (uint32_t i = 0; fits && i < binary->places.scopes.count; i++)
    if (by_scope[i])
      add_scope(&self, i, by_scope[i]);
  fits = fits && add_vanished(&self, functions) && !self.failed;
  free(by_scope);
  free(self.guids);
  return fits;
}

void sprof_sizes_free(sprof_sizes *sizes) {
  free(sizes->nodes.items);
  sprof_table_free(&sizes->children);
}

uint32_t sprof_sizes_find(const sprof_sizes *sizes, const sprof_context_tree *tree, uint32_t node) {
  const sprof_size_node *at = sizes->nodes.items, *sized = NULL;
  for (sprof_location site = {0}; node != SPROF_ROOT;) {
    const sprof_context_node *frame = &tree->nodes.items[node];
    const sprof_slot *slot =
        sprof_table_find(&sizes->children, sprof_child_key(tree->guids[frame->name], site),
                         (uint64_t)(at - sizes->nodes.items));
    if (!slot)
      break;
    at = &sizes->nodes.items[slot->id];
    sized = at->has_size ? at : sized;
    site = frame->site;
    node = frame->parent;
  }
  while (!sized && at->first_child != SPROF_ROOT) {
    at = &sizes->nodes.items[at->first_child];
    sized = at->has_size ? at : NULL;
  }
  return sized ? sized->size : 0;
}
