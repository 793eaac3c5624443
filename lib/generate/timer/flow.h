/* One function's basic blocks and the arcs between them, with how often each is thought to run. */
#ifndef SPROF_GENERATE_TIMER_FLOW_H
#define SPROF_GENERATE_TIMER_FLOW_H

#include "generate/binary/binary.h"

typedef struct sprof_block {
  uint64_t first; /* instruction */
  uint64_t last;
  uint32_t instructions;
  bool falls_in; /* the block before it may run on into it */
  double samples;
  double runs; /* in samples for each instruction */
  /* The first of its arcs, or SPROF_NONE. */
  uint32_t in;
  uint32_t out;
} sprof_block;

typedef struct sprof_arc {
  double runs;
  uint32_t from; /* a block, or SPROF_NONE for outside the function */
  uint32_t to;
  uint32_t next_in; /* of `to` */
  uint32_t next_out;
} sprof_arc;

/* A zeroed one is ready, and serves one function after another. */
typedef struct sprof_flow {
  /* Ascending, but for one more at the end, of no instructions, that indirect jumps go through. */
  SPROF_ARRAY(sprof_block) blocks;
  SPROF_ARRAY(sprof_arc) arcs;
  SPROF_ARRAY(sprof_pair) targets;
} sprof_flow;

/* `ranges` are those that one function owns, ascending, each as the value of a pair. A call ends no
 * block. False without memory. */
bool sprof_flow_find(sprof_flow *flow, const sprof_binary *binary, const sprof_pair *ranges,
                     size_t count);
void sprof_flow_free(sprof_flow *flow);

/* Sets the runs of blocks and arcs to those that best explain the samples, given that whatever
 * enters a block also leaves it. */
void sprof_flow_balance(sprof_flow *flow);

#endif
