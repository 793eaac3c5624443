/* Tarjan's components of the call graph, each in the order of its heaviest spanning tree. */
#include "generate/preinline/order.h"

#include "generate/count/counters.h"

#include <stdlib.h>

typedef struct call {
  uint64_t weight;
  uint32_t caller;
  uint32_t callee;
  bool kept; /* in the spanning tree */
} call;

typedef struct vertex {
  size_t first_call;  /* they end where the next vertex's begin */
  size_t next_call;   /* to be searched */
  uint32_t number;    /* in the search, from 1 */
  uint32_t lowest;    /* that it leads back to */
  uint32_t from;      /* the vertex that the search came from */
  uint32_t component; /* SPROF_NONE until that is complete */
  uint32_t set;       /* towards the representative of its part of the spanning tree */
  uint32_t callers;   /* in that tree, which have not had their turn */
  bool queued;
} vertex;

typedef struct graph {
  SPROF_ARRAY(call) calls; /* by caller and callee */
  vertex *vertices;        /* by name, and one more */
  uint32_t *stack;
  uint32_t stacked;
  uint32_t numbered;
  sprof_pair *pairs; /* room to sort the calls */
  uint32_t *order;   /* filled from its end */
  uint32_t unordered;
} graph;

static void list_calls(graph *self, const sprof_context_tree *tree, uint64_t cold) {
  size_t count = 0;
  for (uint32_t i = 1; i < tree->nodes.count; i++) {
    const sprof_context_node *node = &tree->nodes.items[i];
    if (node->parent != SPROF_ROOT)
      self->pairs[count++] =
          (sprof_pair){sprof_pack(tree->nodes.items[node->parent].name, node->name),
                       sprof_context_weight(tree, i)};
  }
  sprof_sort_pairs_with(self->pairs, self->pairs + count, count);
  for (size_t i = 0; i < count;) {
    uint64_t key = self->pairs[i].key;
    call sum = {.caller = (uint32_t)(key >> 32), .callee = (uint32_t)key};
    for (; i < count && self->pairs[i].key == key; i++)
      sprof_count_up(&sum.weight, self->pairs[i].value);
    if (!cold || sum.weight > cold)
      self->calls.items[self->calls.count++] = sum;
  }
  size_t at = 0;
  for (uint32_t name = 0; name <= self->unordered; name++) {
    self->vertices[name] =
        (vertex){.first_call = at, .next_call = at, .component = SPROF_NONE, .set = name};
    while (at < self->calls.count && self->calls.items[at].caller == name)
      at++;
  }
}

static uint32_t set_of(vertex *vertices, uint32_t name) {
  while (vertices[name].set != name)
    name = vertices[name].set = vertices[vertices[name].set].set;
  return name;
}

/* Leaves the calls within the component in `pairs`, heaviest first, and returns their count. */
static size_t span_component(graph *self, const uint32_t *members, uint32_t size) {
  vertex *vertices = self->vertices;
  size_t count = 0;
  for (uint32_t i = size; i--;)
    for (size_t at = vertices[members[i]].first_call; at < vertices[members[i] + 1].first_call;
         at++)
      if (vertices[self->calls.items[at].callee].component == members[0])
        self->pairs[count++] = (sprof_pair){~self->calls.items[at].weight, at};
  sprof_sort_pairs_with(self->pairs, self->pairs + count, count);
  for (size_t i = 0; i < count; i++) {
    call *one = &self->calls.items[self->pairs[i].value];
    uint32_t a = set_of(vertices, one->caller), b = set_of(vertices, one->callee);
    one->kept = a != b;
    vertices[a].set = b;
    vertices[one->callee].callers += one->kept;
  }
  return count;
}

static void order_component(graph *self, const uint32_t *members, uint32_t size) {
  vertex *vertices = self->vertices;
  uint32_t *queue = self->order + (self->unordered -= size), queued = 0;
  for (uint32_t i = 0; i < size; i++)
    vertices[members[i]].component = members[0];
  *queue = *members;
  size_t count = span_component(self, members, size);
  for (size_t i = 0; i < count; i++) {
    uint32_t caller = self->calls.items[self->pairs[i].value].caller;
    if (!vertices[caller].callers && !vertices[caller].queued) {
      vertices[caller].queued = true;
      queue[queued++] = caller;
    }
  }
  for (uint32_t i = 0; i < queued; i++) {
    for (size_t at = vertices[queue[i]].first_call; at < vertices[queue[i] + 1].first_call; at++) {
      const call *one = &self->calls.items[at];
      if (one->kept && !--vertices[one->callee].callers)
        queue[queued++] = one->callee;
    }
  }
}

static uint32_t enter(graph *self, uint32_t name, uint32_t from) {
  vertex *entered = &self->vertices[name];
  entered->number = entered->lowest = ++self->numbered;
  entered->from = from;
  return self->stack[self->stacked++] = name;
}

static void search(graph *self, uint32_t start) {
  for (uint32_t name = enter(self, start, SPROF_NONE); name != SPROF_NONE;) {
    vertex *own = &self->vertices[name];
    if (own->next_call < own[1].first_call) {
      /* A call that leads to a new vertex is looked at again on the way back. */
      uint32_t callee = self->calls.items[own->next_call].callee;
      const vertex *next = &self->vertices[callee];
      if (!next->number) {
        name = enter(self, callee, name);
        continue;
      }
      if (next->component == SPROF_NONE && next->lowest < own->lowest)
        own->lowest = next->lowest;
      own->next_call++;
      continue;
    }
    if (own->lowest == own->number) {
      uint32_t end = self->stacked;
      while (self->stack[--self->stacked] != name) {
      }
      order_component(self, self->stack + self->stacked, end - self->stacked);
    }
    name = own->from;
  }
}

uint32_t *sprof_top_down_order(const sprof_context_tree *tree, uint64_t cold) {
  uint32_t count = sprof_profile_name_count(tree->profile);
  graph self = {.vertices = sprof_allocate((size_t)count + 1, sizeof *self.vertices),
                .stack = sprof_allocate(count, sizeof *self.stack),
                .pairs = sprof_allocate(2 * tree->nodes.count, sizeof *self.pairs),
                .unordered = count};
  if (self.vertices && self.stack && self.pairs &&
      SPROF_RESERVE_EMPTY(self.calls, tree->nodes.count) &&
      (self.order = sprof_allocate(count, sizeof *self.order))) {
    list_calls(&self, tree, cold);
    for (uint32_t name = 0; name < count; name++)
      if (!self.vertices[name].number)
        search(&self, name);
  }
  free(self.calls.items);
  free(self.vertices);
  free(self.stack);
  free(self.pairs);
  return self.order;
}
