/* A profile's call graph, and the order and the cycles that LLVM finds in it. */
#include "slice/call_graph.h"

#include "format/context.h"
#include "model/profile/profile.h"

#include <stdlib.h>

static void add_call(sprof_call_graph *self, sprof_call_edge call) {
  self->calls.items[self->calls.count++] = call;
}

static bool add_context(sprof_call_graph *self, sprof_span context) {
  uint32_t length = sprof_context_length(context), leaf = sprof_context_leaf(context);
  if (!SPROF_RESERVE(self->calls, length))
    return false;
  for (uint32_t i = 0; i < length; i++) {
    uint32_t name = sprof_context_name(context, i);
    self->nodes[name].frame_count++;
    self->nodes[name].inlines = true;
    if (i)
      add_call(self, (sprof_call_edge){sprof_context_name(context, i - 1), name, leaf});
  }
  return true;
}

static bool add_body(sprof_call_graph *self, const sprof_function *function) {
  if (!SPROF_RESERVE(self->calls, function->frames.count + function->targets.count))
    return false;
  const sprof_frame *frames = function->frames.items;
  for (size_t i = 0; i < function->frames.count; i++) {
    self->nodes[frames[i].name].frame_count++;
    self->nodes[frames[i].name].has_body = true;
    if (i) {
      self->nodes[frames[frames[i].parent].name].inlines = true;
      add_call(self,
               (sprof_call_edge){frames[frames[i].parent].name, frames[i].name, frames->name});
    }
  }
  for (size_t i = 0; i < function->lines.count; i++) {
    const sprof_line *line = &function->lines.items[i];
    for (uint32_t k = 0; k < line->target_count; k++)
      add_call(self,
               (sprof_call_edge){frames[line->frame].name,
                                 sprof_function_targets(function, line)[k].name, frames->name});
  }
  return true;
}

static sprof_error *add_functions(sprof_call_graph *self, const sprof_profile *profile,
                                  sprof_function *function) {
  for (uint32_t i = 0; i < profile->entry_count; i++) {
    self->has_flat |= (profile->entries[i].flags & SPROF_ENTRY_FLAT) != 0;
    SPROF_TRY(sprof_profile_decode(profile, i, function));
    if (!add_body(self, function) ||
        (sprof_profile_has_contexts(profile) &&
         !add_context(self, sprof_strings_at(&profile->contexts, function->key))))
      return sprof_no_memory();
  }
  return NULL;
}

static bool allocate_table(sprof_call_graph *self, uint32_t count, sprof_neighbours *table) {
  table->starts = sprof_allocate_zeroed((size_t)count + 1, sizeof *table->starts);
  return sprof_pool_adopt(&self->pool, table->starts) &&
         (table->names = sprof_pool_allocate(&self->pool, self->calls.count, sizeof(uint32_t)));
}

/* Two counting sorts, each of which fills its rows from the end. */
static void index_calls(sprof_call_graph *self, uint32_t count) {
  sprof_neighbours up = self->callers, down = self->callees;
  const sprof_call_edge *calls = self->calls.items;
  for (size_t i = 0; i < self->calls.count; i++) {
    up.starts[calls[i].callee]++;
    down.starts[calls[i].caller]++;
  }
  for (uint32_t name = 0; name < count; name++) {
    up.starts[name + 1] += up.starts[name];
    down.starts[name + 1] += down.starts[name];
  }
  for (size_t i = 0; i < self->calls.count; i++)
    up.names[--up.starts[calls[i].callee]] = calls[i].caller;
  for (uint32_t callee = count; callee--;)
    for (size_t at = up.starts[callee]; at < up.starts[callee + 1]; at++)
      down.names[--down.starts[up.names[at]]] = callee;
}

/* LLVM searches depth first, and takes roots and callees by name. Stores the names in `order` as
 * the search leaves them. next[n] is 0 for a name not yet seen, and then one past its next call. */
static void rank_names(sprof_call_graph *self, uint32_t count, size_t *next, uint32_t *order) {
  const sprof_neighbours *down = &self->callees;
  uint32_t depth = 0, rank = 0;
  for (uint32_t root = 0; root < count; root++) {
    for (uint32_t name = root;; name = down->names[next[self->stack[depth - 1]]++ - 1]) {
      if (!next[name]) {
        next[name] = down->starts[name] + 1;
        self->stack[depth++] = name;
      }
      while (depth && next[self->stack[depth - 1]] > down->starts[self->stack[depth - 1] + 1]) {
        order[rank] = self->stack[--depth];
        self->nodes[order[rank]].rank = rank;
        rank++;
      }
      if (!depth)
        break;
    }
  }
}

/* Kosaraju's second search: against the calls, from the name that was left last. */
static void find_components(sprof_call_graph *self, uint32_t count, const uint32_t *order) {
  const sprof_neighbours *up = &self->callers;
  sprof_call_node *nodes = self->nodes;
  for (uint32_t label = count; label; label--) {
    uint32_t root = order[label - 1], size = 0;
    if (nodes[root].component)
      continue;
    nodes[self->stack[size++] = root].component = label;
    for (uint32_t i = 0; i < size; i++) {
      for (size_t at = up->starts[self->stack[i]]; at < up->starts[self->stack[i] + 1]; at++)
        if (!nodes[up->names[at]].component)
          nodes[self->stack[size++] = up->names[at]].component = label;
      nodes[self->stack[i]].is_on_cycle = size > 1;
    }
  }
}

static bool analyse(sprof_call_graph *self, uint32_t count) {
  size_t *next = sprof_allocate_zeroed(count, sizeof *next);
  uint32_t *order = sprof_allocate_zeroed(count, sizeof *order);
  self->stack = sprof_pool_allocate(&self->pool, count, sizeof *self->stack);
  bool fits = next && order && self->stack && allocate_table(self, count, &self->callers) &&
              allocate_table(self, count, &self->callees);
  if (fits) {
    index_calls(self, count);
    rank_names(self, count, next, order);
    find_components(self, count, order);
  }
  free(next);
  free(order);
  return fits;
}

sprof_error *sprof_call_graph_build(sprof_call_graph *graph, const sprof_profile *profile) {
  sprof_function *function;
  SPROF_TRY(sprof_function_new(&function));
  graph->nodes = sprof_allocate_zeroed(profile->names.count, sizeof *graph->nodes);
  sprof_error *error = sprof_pool_adopt(&graph->pool, graph->nodes)
                           ? add_functions(graph, profile, function)
                           : sprof_no_memory();
  sprof_function_free(function);
  if (!error && !analyse(graph, profile->names.count))
    error = sprof_no_memory();
  if (error)
    sprof_call_graph_free(graph);
  else
    graph->profile = profile;
  return error;
}

void sprof_call_graph_free(sprof_call_graph *graph) {
  free(graph->calls.items);
  sprof_pool_free(&graph->pool);
  *graph = (sprof_call_graph){0};
}

void sprof_call_graph_add_goal(sprof_call_graph *graph, uint32_t name) {
  const sprof_neighbours *up = &graph->callers;
  uint32_t size = 0;
  graph->nodes[name].is_goal = true;
  if (!graph->nodes[name].leads_to_goal)
    graph->nodes[graph->stack[size++] = name].leads_to_goal = true;
  while (size) {
    uint32_t callee = graph->stack[--size];
    for (size_t at = up->starts[callee]; at < up->starts[callee + 1]; at++)
      if (!graph->nodes[up->names[at]].leads_to_goal)
        graph->nodes[graph->stack[size++] = up->names[at]].leads_to_goal = true;
  }
}
