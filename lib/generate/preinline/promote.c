/* Merging a subtree of contexts into the top level, in LLVM's order.
 *
 * In a recursive function the subtree lies within the one that it is merged into. LLVM takes it out
 * only afterwards, so what has by then been merged into it is lost. We do the same. */
#include "debuginfo/search.h"
#include "generate/count/counters.h"
#include "generate/preinline/context_tree.h"

#include <stdlib.h>

static bool merge_counts(sprof_body *to, const sprof_body *from) {
  sprof_body_count *all = sprof_allocate(to->count_count + from->count_count, sizeof *all);
  if (!all)
    return false;
  const sprof_body_count *a = to->counts, *a_end = a + to->count_count;
  sprof_body_count *out = all;
  for (const sprof_body_count *b = from->counts; b != from->counts + from->count_count; b++) {
    while (a != a_end && (a->site < b->site || (a->site == b->site && a->what < b->what)))
      *out++ = *a++;
    *out = *b;
    if (a != a_end && a->site == b->site && a->what == b->what)
      sprof_count_up(&out->count, a++->count);
    out++;
  }
  while (a != a_end)
    *out++ = *a++;
  free(to->counts);
  to->counts = all;
  to->count_count = (size_t)(out - all);
  sprof_count_up(&to->total, from->total);
  sprof_count_up(&to->head, from->head);
  return true;
}

static bool merge_bodies(sprof_context_tree *tree, uint32_t from_node, uint32_t to_node) {
  uint32_t source = tree->nodes.items[from_node].body, *target = &tree->nodes.items[to_node].body;
  if (source == SPROF_NONE)
    return true;
  sprof_body *from = &tree->bodies[source];
  if (*target == SPROF_NONE) {
    *target = source;
    from->node = to_node;
    return true;
  }
  sprof_body *to = &tree->bodies[*target];
  from->merged = true;
  to->attributes |= from->attributes & SPROF_ATTRIBUTE_SHOULD_INLINE;
  if (!to->checksum)
    to->checksum = from->checksum;
  return to->checksum != from->checksum || merge_counts(to, from);
}

/* The copy takes over the body, and has as yet the children of the original. */
static bool copy_node(sprof_context_tree *tree, uint32_t original, uint32_t parent) {
  sprof_context_node copy = tree->nodes.items[original];
  const sprof_pair *children = copy.children.items;
  if (tree->nodes.count >= SPROF_NONE || !SPROF_RESERVE(tree->nodes, 1U) ||
      !(copy.children.items = sprof_allocate(copy.children.count, sizeof *children)))
    return false;
  copy.children.capacity = copy.children.count;
  for (size_t i = 0; i < copy.children.count; i++)
    copy.children.items[i] = children[i];
  copy.parent = parent;
  if (copy.body != SPROF_NONE)
    tree->bodies[copy.body].node = (uint32_t)tree->nodes.count;
  tree->nodes.items[tree->nodes.count++] = copy;
  return true;
}

/* The original stays for now, and so what is merged into it still reaches the copy's bodies. */
static bool attach_copy(sprof_context_tree *tree, uint32_t parent, uint32_t original) {
  uint32_t first = (uint32_t)tree->nodes.count;
  if (!copy_node(tree, original, parent))
    return false;
  for (uint32_t node = first; node < tree->nodes.count; node++) {
    sprof_pair *children = tree->nodes.items[node].children.items;
    for (size_t i = 0; i < tree->nodes.items[node].children.count; i++) {
      if (!copy_node(tree, (uint32_t)children[i].value, node))
        return false;
      children[i].value = tree->nodes.count - 1;
    }
  }
  return sprof_context_attach(tree, parent, first);
}

/* A node whose children are being merged. They may gain siblings meanwhile. */
typedef struct merging {
  uint32_t from;
  uint32_t to;
  bool begun;
  uint64_t done; /* the key of the latest child */
} merging;

typedef struct promotion {
  sprof_context_tree *tree;
  bool recursive;
  SPROF_ARRAY(merging) stack;
} promotion;

static bool move_under(promotion *self, uint32_t parent, uint32_t from) {
  sprof_context_tree *tree = self->tree;
  const sprof_context_node *node = &tree->nodes.items[from];
  uint32_t to = sprof_context_find(tree, parent, node->site, node->name);
  if (to == SPROF_NONE)
    return (self->recursive ? attach_copy : sprof_context_attach)(tree, parent, from);
  return merge_bodies(tree, from, to) && SPROF_PUSH(self->stack, (merging){from, to, false, 0});
}

static bool move_next_child(promotion *self) {
  merging *top = &self->stack.items[self->stack.count - 1];
  sprof_context_node *from = &self->tree->nodes.items[top->from];
  size_t at = top->begun
                  ? SPROF_COUNT_UP_TO(from->children.items, from->children.count, key, top->done)
                  : 0;
  if (at == from->children.count) {
    from->children.count = 0;
    self->stack.count--;
    return true;
  }
  top->begun = true;
  top->done = from->children.items[at].key;
  return move_under(self, top->to, (uint32_t)from->children.items[at].value);
}

static void detach(sprof_context_node *parent, uint64_t key, uint32_t node) {
  sprof_pair *children = parent->children.items;
  size_t after = SPROF_COUNT_UP_TO(children, parent->children.count, key, key);
  if (after && children[after - 1].value == node)
    memmove(children + after - 1, children + after,
            (parent->children.count-- - after) * sizeof *children);
}

bool sprof_context_promote(sprof_context_tree *tree, uint32_t node) {
  sprof_context_node was = tree->nodes.items[node];
  uint32_t top = node;
  while (tree->nodes.items[top].parent != SPROF_ROOT)
    top = tree->nodes.items[top].parent;
  promotion self = {.tree = tree, .recursive = top == tree->tops[was.name]};
  bool fits = move_under(&self, SPROF_ROOT, node);
  while (fits && self.stack.count)
    fits = move_next_child(&self);
  free(self.stack.items);
  detach(&tree->nodes.items[was.parent], sprof_child_key(tree->guids[was.name], was.site), node);
  return fits;
}
