/* From a profile to a tree of contexts, and back. */
#include "generate/preinline/context_tree.h"

#include "debuginfo/search.h"

#include <sampleprof/builder.h>
#include <stdlib.h>

uint32_t sprof_context_find(const sprof_context_tree *tree, uint32_t parent, sprof_location site,
                            uint32_t name) {
  if (parent == SPROF_ROOT)
    return tree->tops[name];
  const sprof_pair *children = tree->nodes.items[parent].children.items;
  uint64_t wanted = sprof_child_key(tree->guids[name], site);
  size_t after = SPROF_COUNT_UP_TO(children, tree->nodes.items[parent].children.count, key, wanted);
  return after && children[after - 1].key == wanted ? (uint32_t)children[after - 1].value
                                                    : SPROF_NONE;
}

bool sprof_context_attach(sprof_context_tree *tree, uint32_t parent, uint32_t node) {
  sprof_context_node *child = &tree->nodes.items[node], *owner = &tree->nodes.items[parent];
  child->parent = parent;
  if (parent == SPROF_ROOT) {
    child->site = (sprof_location){0};
    tree->tops[child->name] = node;
    return true;
  }
  if (!SPROF_RESERVE(owner->children, 1U))
    return false;
  sprof_pair entry = {sprof_child_key(tree->guids[child->name], child->site), node};
  sprof_pair *children = owner->children.items;
  size_t at = SPROF_COUNT_UP_TO(children, owner->children.count, key, entry.key);
  memmove(children + at + 1, children + at, (owner->children.count++ - at) * sizeof entry);
  children[at] = entry;
  return true;
}

uint64_t sprof_context_weight(const sprof_context_tree *tree, uint32_t node) {
  const sprof_context_node *child = &tree->nodes.items[node];
  uint32_t parent_body = tree->nodes.items[child->parent].body;
  if (child->body == SPROF_NONE || parent_body == SPROF_NONE)
    return 0;
  const sprof_body *own = &tree->bodies[child->body], *caller = &tree->bodies[parent_body];
  uint64_t weight = own->head;
  size_t first_line = 0;
  while (first_line < own->count_count && own->counts[first_line].what)
    first_line++;
  if (!weight && first_line < own->count_count)
    weight = own->counts[first_line].count;
  weight = sprof_max(weight, own->total != 0);

  uint64_t site = sprof_site_of(child->site);
  for (size_t i = SPROF_COUNT_UP_TO(caller->counts, caller->count_count, site, site);
       i-- && caller->counts[i].site == site;)
    if (caller->counts[i].what == sprof_pack(SPROF_BODY_TARGET, child->name))
      return sprof_max(weight, caller->counts[i].count);
  return weight;
}

static int compare_counts(const void *left, const void *right) {
  const sprof_body_count *a = left, *b = right;
  if (a->site != b->site)
    return a->site < b->site ? -1 : 1;
  return (a->what > b->what) - (a->what < b->what);
}

static sprof_error *read_body(sprof_body *body, const sprof_function *function) {
  const sprof_frame *frame = sprof_function_frame(function, 0);
  const sprof_line *lines = sprof_function_lines(function, 0);
  const sprof_vtable *vtables = sprof_function_vtables(function, 0);
  if (frame->inlinee_count)
    return sprof_fail(SPROF_ERROR_UNSUPPORTED, "cannot pre-inline contexts that have inlinees");
  size_t count = (size_t)frame->line_count + frame->vtable_count;
  for (uint32_t i = 0; i < frame->line_count; i++)
    count += lines[i].target_count;
  sprof_body_count *out = body->counts = sprof_allocate(count, sizeof *out);
  if (!out)
    return sprof_no_memory();
  bool sorted = !frame->vtable_count;
  for (uint32_t i = 0; i < frame->line_count; i++) {
    const sprof_target *targets = sprof_function_targets(function, &lines[i]);
    uint64_t site = sprof_site_of(lines[i].location);
    *out++ = (sprof_body_count){site, 0, lines[i].count};
    for (uint32_t j = 0; j < lines[i].target_count; j++)
      *out++ = (sprof_body_count){site, sprof_pack(SPROF_BODY_TARGET, targets[j].name),
                                  targets[j].count};
    sorted &= lines[i].target_count < 2;
  }
  for (uint32_t i = 0; i < frame->vtable_count; i++)
    *out++ = (sprof_body_count){sprof_site_of(vtables[i].location),
                                sprof_pack(SPROF_BODY_VTABLE, vtables[i].name), vtables[i].count};
  if (!sorted)
    qsort(body->counts, count, sizeof *out, compare_counts);
  body->count_count = count;
  body->total = frame->total;
  body->checksum = frame->checksum;
  body->attributes = frame->attributes;
  return NULL;
}

/* A profile hands out each name at one address, which is quicker to look up than the text. */
static uint32_t id_of(const sprof_profile *profile, sprof_table *known, sprof_name name) {
  sprof_slot *slot =
      sprof_table_get(known, (uintptr_t)name.text, name.text ? name.size : name.guid);
  if (slot && slot->id == SPROF_NONE)
    slot->id = sprof_profile_find_name(profile, name);
  return slot ? slot->id : SPROF_NONE;
}

static bool place_body(sprof_context_tree *tree, sprof_table *known, uint32_t index) {
  uint32_t node = SPROF_ROOT, length = sprof_profile_context_length(tree->profile, index);
  sprof_location site = {0};
  for (uint32_t i = 0; i < length; i++) {
    sprof_context_frame frame = sprof_profile_context_frame(tree->profile, index, i);
    uint32_t parent = node, name = id_of(tree->profile, known, frame.name);
    if (name == SPROF_NONE)
      return false;
    if ((node = sprof_context_find(tree, parent, site, name)) == SPROF_NONE) {
      node = (uint32_t)tree->nodes.count;
      sprof_context_node made = {.site = site, .name = name, .body = SPROF_NONE};
      if (node == SPROF_NONE || !SPROF_PUSH(tree->nodes, made) ||
          !sprof_context_attach(tree, parent, node))
        return false;
    }
    site = frame.site;
  }
  tree->nodes.items[node].body = index;
  tree->bodies[index].node = node;
  tree->bodies[index].head = sprof_profile_function_head(tree->profile, index);
  return true;
}

/* All nodes but the root, breadth first, each after its key. NULL without memory. */
static sprof_pair *list_nodes(const sprof_context_tree *tree, size_t *count) {
  sprof_pair *order = sprof_allocate(tree->nodes.count, sizeof *order);
  *count = 0;
  for (uint32_t name = 0; order && name < sprof_profile_name_count(tree->profile); name++)
    if (tree->tops[name] != SPROF_NONE)
      order[(*count)++] = (sprof_pair){tree->guids[name], tree->tops[name]};
  if (!order || !sprof_sort_pairs(order, *count)) {
    free(order);
    return NULL;
  }
  for (size_t i = 0; i < *count; i++) {
    const sprof_context_node *node = &tree->nodes.items[order[i].value];
    for (size_t j = 0; j < node->children.count; j++)
      order[(*count)++] = node->children.items[j];
  }
  return order;
}

static sprof_error *link_bodies(sprof_context_tree *tree) {
  size_t count;
  sprof_pair *order = list_nodes(tree, &count);
  if (!order)
    return sprof_no_memory();
  while (count--) {
    const sprof_context_node *node = &tree->nodes.items[order[count].value];
    if (node->body != SPROF_NONE) {
      tree->bodies[node->body].next = tree->first_bodies[node->name];
      tree->first_bodies[node->name] = node->body;
    }
  }
  free(order);
  return NULL;
}

sprof_error *sprof_context_tree_read(sprof_context_tree *tree, const sprof_profile *profile) {
  uint32_t names = sprof_profile_name_count(profile), count = sprof_profile_function_count(profile);
  *tree = (sprof_context_tree){.profile = profile,
                               .bodies = sprof_allocate_zeroed(count, sizeof *tree->bodies),
                               .guids = sprof_allocate(names, sizeof *tree->guids),
                               .tops = sprof_allocate(names, sizeof *tree->tops),
                               .first_bodies = sprof_allocate(names, sizeof *tree->first_bodies)};
  if (!tree->bodies || !tree->guids || !tree->tops || !tree->first_bodies ||
      !SPROF_PUSH(tree->nodes, (sprof_context_node){.parent = SPROF_NONE, .body = SPROF_NONE}))
    return sprof_no_memory();
  for (uint32_t id = 0; id < names; id++) {
    tree->guids[id] = sprof_name_guid(sprof_profile_name(profile, id));
    tree->tops[id] = tree->first_bodies[id] = SPROF_NONE;
  }
  sprof_table known = {0};
  sprof_function *function;
  sprof_error *error = sprof_function_new(&function);
  for (uint32_t i = 0; !error && i < count; i++) {
    error = place_body(tree, &known, i) ? sprof_profile_decode(profile, i, function)
                                        : sprof_no_memory();
    if (!error)
      error = read_body(&tree->bodies[i], function);
  }
  sprof_function_free(function);
  sprof_table_free(&known);
  return error ? error : link_bodies(tree);
}

void sprof_context_tree_free(sprof_context_tree *tree) {
  for (size_t i = 0; i < tree->nodes.count; i++)
    free(tree->nodes.items[i].children.items);
  for (uint32_t i = 0; tree->bodies && i < sprof_profile_function_count(tree->profile); i++)
    free(tree->bodies[i].counts);
  free(tree->nodes.items);
  free(tree->bodies);
  free(tree->guids);
  free(tree->tops);
  free(tree->first_bodies);
}

/* The frames are filled in backwards, up to `end`. */
static void write_context(const sprof_context_tree *tree, const sprof_context_node *node,
                          sprof_context_frame *end, sprof_builder *builder) {
  const sprof_body *body = &tree->bodies[node->body];
  sprof_context_frame *frames = end;
  for (sprof_location site = {0}; node->parent != SPROF_NONE;
       site = node->site, node = &tree->nodes.items[node->parent])
    *--frames = (sprof_context_frame){sprof_profile_name(tree->profile, node->name), site};
  sprof_builder_begin_context(builder, frames, (size_t)(end - frames), body->total, body->head);
  if (body->checksum)
    sprof_builder_set_checksum(builder, body->checksum);
  sprof_builder_set_attributes(builder, body->attributes);
  for (size_t i = 0; i < body->count_count; i++) {
    sprof_body_count one = body->counts[i];
    if (one.what)
      (one.what >> 32 == SPROF_BODY_TARGET ? sprof_builder_add_target : sprof_builder_add_vtable)(
          builder, sprof_site_location(one.site),
          sprof_profile_name(tree->profile, (uint32_t)one.what), one.count);
    else
      sprof_builder_add_line(builder, sprof_site_location(one.site), one.count);
  }
  sprof_builder_end(builder);
}

sprof_error *sprof_context_tree_write(const sprof_context_tree *tree, const sprof_host *host,
                                      sprof_profile **out) {
  size_t count;
  sprof_pair *order = list_nodes(tree, &count);
  /* Promoting makes no context longer. */
  sprof_context_frame *frames = sprof_allocate(SPROF_MAX_CONTEXT_LENGTH, sizeof *frames);
  sprof_builder *builder = NULL;
  uint32_t flags = sprof_profile_flags(tree->profile) | SPROF_PROFILE_PREINLINED;
  sprof_error *error = order && frames ? sprof_builder_new(flags, &builder) : sprof_no_memory();
  for (size_t i = 0; !error && i < count; i++) {
    const sprof_context_node *node = &tree->nodes.items[order[i].value];
    if (node->body != SPROF_NONE && (node->parent == SPROF_ROOT || tree->bodies[node->body].chosen))
      write_context(tree, node, frames + SPROF_MAX_CONTEXT_LENGTH, builder);
  }
  if (!error)
    error = sprof_builder_finish(builder, host, out);
  sprof_builder_free(builder);
  free(frames);
  free(order);
  return error;
}
