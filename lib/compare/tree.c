/* The tree of a whole profile, grown hottest first for as long as the caller has room.
 *
 * All functions and contexts are laid out at once, from the directory alone. One is decoded only
 * when its turn comes, so the cold ones that are folded cost next to nothing. */
#include "compare/align_records.h"

#include <math.h>
#include <sampleprof/builder.h>
#include <stdlib.h>

/* A function can be searched for, so it is worth as much as a line of this many times its size. */
static const float function_bonus = 8;
enum { KIND_COUNT = SPROF_NODE_TARGET + 1 };

/* Candidate 0 is above all the others, so 0 also ends a list. */
typedef struct candidate {
  sprof_node node;
  float priority; /* never below that of a child that is already laid out */
  uint32_t parent;
  uint32_t first_child;
  uint32_t next_sibling;
  uint32_t size; /* what it adds to `folded`: 1, or the number of contexts from here down */
  uint32_t waiting[KIND_COUNT]; /* children that are not admitted, by kind */
  bool admitted;
} candidate;

typedef struct turn {
  float priority;
  uint32_t candidate;
} turn;

typedef struct grower {
  const sprof_alignment *alignment;
  double wholes[2];
  bool favours_peaks;
  SPROF_ARRAY(candidate) candidates;
  SPROF_ARRAY(turn) heap;
  sprof_record_alignment records;
} grower;

static bool goes_before(turn a, turn b) {
  return a.priority > b.priority || (a.priority == b.priority && a.candidate < b.candidate);
}

static bool offer_children(grower *state, uint32_t parent) {
  const candidate *all = state->candidates.items;
  for (uint32_t child = all[parent].first_child; child; child = all[child].next_sibling) {
    turn added = {all[child].priority, child};
    if (!SPROF_RESERVE(state->heap, 1U))
      return false;
    turn *heap = state->heap.items;
    size_t at = state->heap.count++;
    for (; at && goes_before(added, heap[(at - 1) / 2]); at = (at - 1) / 2)
      heap[at] = heap[(at - 1) / 2];
    heap[at] = added;
  }
  return true;
}

static uint32_t take_turn(grower *state) {
  turn *heap = state->heap.items;
  uint32_t first = heap[0].candidate;
  size_t count = --state->heap.count;
  size_t at = 0;
  for (size_t child = 1; child < count; at = child, child = (2 * child) + 1) {
    child += child + 1 < count && goes_before(heap[child + 1], heap[child]);
    if (!goes_before(heap[child], heap[count]))
      break;
    heap[at] = heap[child];
  }
  heap[at] = heap[count];
  return first;
}

static float larger_share(const grower *state, const sprof_node *node) {
  return (float)fmax(sprof_share(node->count[SPROF_OLD], state->wholes[SPROF_OLD]),
                     sprof_share(node->count[SPROF_NEW], state->wholes[SPROF_NEW]));
}

static void add_counts(sprof_node *sum, const sprof_node *node) {
  bool overflowed = false;
  for (uint32_t side = 0; side < 2; side++) {
    sum->count[side] = sprof_add(sum->count[side], node->count[side], &overflowed);
    sum->present[side] |= node->present[side];
  }
}

/* Children are linked last first, and after their own children. */
static void link_to_parent(candidate *all, uint32_t index) {
  candidate *parent = &all[all[index].parent];
  all[index].next_sibling = parent->first_child;
  parent->first_child = index;
  parent->priority = fmaxf(parent->priority, all[index].priority);
  parent->waiting[all[index].node.kind]++;
}

/* Adds a function's context. Edge i of `edges` leads to candidate i + 1. */
static bool add_context(grower *state, sprof_string_set *edges, uint32_t side, uint32_t index) {
  const sprof_profile *profile = state->alignment->profiles[side];
  uint32_t length = sprof_profile_context_length(profile, index);
  uint32_t at = 0;
  sprof_location site = {0};
  for (uint32_t depth = 0; depth < length; depth++) {
    sprof_node node = sprof_node_of(SPROF_NODE_FUNCTION, depth, 0);
    node.location = site;
    node.name = sprof_alignment_frame(state->alignment, side, index, depth, &site);
    const uint32_t edge[] = {at, node.name, node.location.line, node.location.discriminator};
    uint32_t id = sprof_string_set_intern(edges, (sprof_span){(const uint8_t *)edge, sizeof edge});
    if (id == SPROF_NONE || (id + 1 == state->candidates.count &&
                             !SPROF_PUSH(state->candidates, (candidate){node, .parent = at})))
      return false;
    at = id + 1;
  }
  candidate *leaf = &state->candidates.items[at];
  leaf->node.function[side] = index;
  leaf->node.count[side] = profile->entries[index].total;
  leaf->node.present[side] = true;
  leaf->size = 1;
  return true;
}

static bool lay_out_functions(grower *state) {
  sprof_string_set edges = {0};
  bool ok = SPROF_PUSH(state->candidates, (candidate){.admitted = true});
  for (uint32_t side = 2; side-- > 0;)
    for (uint32_t i = 0; ok && i < state->alignment->profiles[side]->entry_count; i++)
      ok = add_context(state, &edges, side, i);
  sprof_string_set_free(&edges);
  if (!ok)
    return false;

  candidate *all = state->candidates.items;
  for (uint32_t i = (uint32_t)state->candidates.count - 1; i > 0; i--) {
    all[i].priority = function_bonus * larger_share(state, &all[i].node);
    add_counts(&all[all[i].parent].node, &all[i].node);
    all[all[i].parent].size += all[i].size;
    link_to_parent(all, i);
  }
  return true;
}

/* Drops, in place, the nodes that are not counts or have no samples in or below them, and returns
 * where the rest start. The function itself goes too. */
static size_t keep_sampled(sprof_nodes *nodes) {
  size_t kept = nodes->count;
  uint32_t depth = 0; /* of the node last kept, which only a less deep one leads to */
  for (size_t i = nodes->count - 1; i > 0; i--) {
    sprof_node node = nodes->items[i];
    bool has_samples = node.count[SPROF_OLD] || node.count[SPROF_NEW];
    if (node.depth < depth || (node.kind < KIND_COUNT && has_samples)) {
      nodes->items[--kept] = node;
      depth = node.depth;
    }
  }
  return kept;
}

static sprof_error *lay_out_body(grower *state, uint32_t function) {
  sprof_node head = state->candidates.items[function].node;
  if (head.kind != SPROF_NODE_FUNCTION ||
      (head.function[SPROF_OLD] == SPROF_NONE && head.function[SPROF_NEW] == SPROF_NONE))
    return NULL;
  SPROF_TRY(sprof_record_alignment_fill(&state->records, state->alignment, head.function));
  sprof_nodes *nodes = &state->records.nodes;
  if (state->candidates.count + nodes->count >= UINT32_MAX)
    return sprof_fail(SPROF_ERROR_LIMIT, "the profile has too many records for one tree");
  if (!SPROF_RESERVE(state->candidates, nodes->count))
    return sprof_no_memory();

  candidate *all = state->candidates.items;
  all[function].node.peak = nodes->items[0].peak;
  uint32_t first = (uint32_t)state->candidates.count;
  uint32_t parent = function;
  bool seeks_peak = state->favours_peaks && all[function].node.peak;
  for (size_t i = keep_sampled(nodes); i < nodes->count; i++) {
    sprof_node node = nodes->items[i];
    node.depth += head.depth;
    while (all[parent].node.depth >= node.depth)
      parent = all[parent].parent;
    all[state->candidates.count] =
        (candidate){node, larger_share(state, &node), .parent = parent, .size = 1};
    parent = (uint32_t)state->candidates.count++;
    if (seeks_peak && node.kind == SPROF_NODE_LINE &&
        node.count[SPROF_NEW] == all[function].node.peak) {
      all[parent].priority = fmaxf(all[parent].priority, all[function].priority);
      seeks_peak = false;
    }
  }
  for (uint32_t i = (uint32_t)state->candidates.count; i-- > first;)
    link_to_parent(all, i);
  return NULL;
}

static size_t folds_under(const candidate *parent) {
  size_t count = 0;
  for (uint32_t kind = 0; kind < KIND_COUNT; kind++)
    count += parent->waiting[kind] != 0;
  return count;
}

static sprof_error *grow(grower *state, const sprof_tree_options *options) {
  if (!lay_out_functions(state) || !offer_children(state, 0))
    return sprof_no_memory();
  size_t fold_count = folds_under(state->candidates.items);
  while (state->heap.count) {
    uint32_t index = take_turn(state);
    SPROF_TRY(lay_out_body(state, index));
    candidate *next = &state->candidates.items[index];
    fold_count += folds_under(next);
    fold_count -= --state->candidates.items[next->parent].waiting[next->node.kind] == 0;
    sprof_name name = {0};
    if (next->node.name != SPROF_NONE)
      name = sprof_alignment_name(state->alignment, next->node.name);
    if (options->admit && !options->admit(options->admit_context, &next->node, name, fold_count))
      break;
    next->admitted = true;
    if (!offer_children(state, index))
      return sprof_no_memory();
  }
  return NULL;
}

/* Adds one node for each kind of child that was left out. */
static bool add_folded(const candidate *all, uint32_t parent, sprof_nodes *out) {
  sprof_node sums[KIND_COUNT];
  for (uint32_t kind = 0; kind < SPROF_COUNT_OF(sums); kind++)
    sums[kind] = sprof_node_of(kind, parent ? all[parent].node.depth + 1 : 0, SPROF_NONE);
  for (uint32_t child = all[parent].first_child; child; child = all[child].next_sibling) {
    if (all[child].admitted)
      continue;
    add_counts(&sums[all[child].node.kind], &all[child].node);
    sums[all[child].node.kind].folded += all[child].size;
  }
  for (uint32_t kind = 0; kind < SPROF_COUNT_OF(sums); kind++)
    if (sums[kind].folded && !SPROF_PUSH(*out, sums[kind]))
      return false;
  return true;
}

/* Contexts can be too deep to recurse. */
static bool list_in_preorder(const candidate *all, sprof_nodes *out) {
  uint32_t parent = 0;
  for (uint32_t next = all[0].first_child; next || parent;) {
    if (!next) {
      if (!add_folded(all, parent, out))
        return false;
      next = all[parent].next_sibling;
      parent = all[parent].parent;
    } else if (all[next].admitted) {
      if (!SPROF_PUSH(*out, all[next].node))
        return false;
      parent = next;
      next = all[next].first_child;
    } else {
      next = all[next].next_sibling;
    }
  }
  return add_folded(all, 0, out);
}

static sprof_error *align_with_base(sprof_alignment *alignment, const sprof_profile *profile,
                                    const sprof_tree_options *options) {
  if (options->base)
    return sprof_sides_align(alignment, options->base, profile, options->host);
  sprof_builder *builder = NULL;
  sprof_profile *empty = NULL;
  SPROF_TRY(sprof_builder_new(0, &builder));
  sprof_error *error = sprof_builder_finish(builder, NULL, &empty);
  sprof_builder_free(builder);
  if (!error)
    error = sprof_sides_align(alignment, empty, profile, options->host);
  sprof_profile_release(empty);
  return error;
}

static sprof_error *fill_tree(sprof_tree *tree, const sprof_profile *profile,
                              const sprof_tree_options *options) {
  tree->alignment = &tree->own_alignment;
  SPROF_TRY(align_with_base(&tree->own_alignment, profile, options));
  grower state = {.alignment = tree->alignment,
                  .favours_peaks = options->flags & SPROF_TREE_PEAK_LINES};
  for (uint32_t side = 0; side < 2; side++)
    state.wholes[side] = (double)sprof_sum_of_totals(tree->alignment->profiles[side]);
  sprof_error *error = grow(&state, options);
  if (!error && !list_in_preorder(state.candidates.items, &tree->nodes))
    error = sprof_no_memory();
  free(state.candidates.items);
  free(state.heap.items);
  sprof_record_alignment_free(&state.records);
  return error;
}

sprof_error *sprof_tree_new(const sprof_profile *profile, const sprof_tree_options *options,
                            sprof_tree **out) {
  *out = NULL;
  sprof_tree_options settings;
  SPROF_TRY(sprof_options_copy(&settings, sizeof settings, options));
  SPROF_TRY(sprof_check_flags(settings.flags, SPROF_TREE_PEAK_LINES, "tree"));
  sprof_tree *tree = calloc(1, sizeof *tree);
  if (!tree)
    return sprof_no_memory();
  sprof_error *error = fill_tree(tree, profile, &settings);
  if (error)
    sprof_tree_free(tree);
  else
    *out = tree;
  return error;
}

void sprof_tree_free(sprof_tree *tree) {
  if (!tree)
    return;
  sprof_sides_free(&tree->own_alignment);
  free(tree->nodes.items);
  free(tree);
}

size_t sprof_tree_count(const sprof_tree *tree) { return tree->nodes.count; }

const sprof_node *sprof_tree_node(const sprof_tree *tree, size_t index) {
  return index < tree->nodes.count ? &tree->nodes.items[index] : NULL;
}

sprof_name sprof_tree_name(const sprof_tree *tree, uint32_t id) {
  return id < tree->alignment->name_count ? sprof_alignment_name(tree->alignment, id)
                                          : (sprof_name){0};
}

const sprof_profile *sprof_tree_profile(const sprof_tree *tree, uint32_t side) {
  return side <= SPROF_NEW ? tree->alignment->profiles[side] : NULL;
}
