/* Who calls whom in a profile, by name id. An inlinee and a context's frame are calls too. */
#ifndef SPROF_SLICE_CALL_GRAPH_H
#define SPROF_SLICE_CALL_GRAPH_H

#include "base/array.h"

#include <sampleprof/profile.h>

typedef struct sprof_call_edge {
  uint32_t caller;
  uint32_t callee;
  uint32_t owner; /* the function whose profile has it */
} sprof_call_edge;

typedef struct sprof_call_node {
  uint64_t frame_count; /* in bodies and in contexts */
  uint32_t rank;        /* how many names LLVM's search leaves before this one */
  uint32_t component;   /* names share it if each leads to the other */
  bool is_on_cycle;     /* with another name */
  bool has_body;        /* at the top level or inlined */
  bool inlines;         /* it has an inlinee, or lies in a context */
  bool is_goal;
  bool leads_to_goal;
} sprof_call_node;

/* The neighbours of name n are names[starts[n]] up to names[starts[n + 1]], once for each call. */
typedef struct sprof_neighbours {
  size_t *starts;
  uint32_t *names;
} sprof_neighbours;

typedef struct sprof_call_graph {
  const sprof_profile *profile; /* borrowed; NULL until the graph is complete */
  bool has_flat;                /* some function has the !Flat mark */
  SPROF_ARRAY(sprof_call_edge) calls;
  sprof_call_node *nodes;
  sprof_neighbours callers;
  sprof_neighbours callees; /* ascending */
  uint32_t *stack;          /* has room for every name */
  sprof_pool pool;
} sprof_call_graph;

/* Fills a zeroed graph, which a failure leaves zeroed. */
sprof_error *sprof_call_graph_build(sprof_call_graph *graph, const sprof_profile *profile);
void sprof_call_graph_free(sprof_call_graph *graph);

/* Makes a name a goal. Sets `leads_to_goal` on it and on every name from which calls reach it. */
void sprof_call_graph_add_goal(sprof_call_graph *graph, uint32_t name);

static inline size_t sprof_neighbour_count(const sprof_neighbours *table, uint32_t name) {
  return table->starts[name + 1] - table->starts[name];
}

#endif
