/* Fitting a flow to the samples.
 *
 * Alone, a block's samples say little: short blocks have few, and one slow instruction has many.
 * But a block runs as often as its arcs in, and as its arcs out. Each step below makes one of these
 * sums agree with its block, and moves the block the less, the more instructions speak for it.
 * Between rounds of such steps, the blocks are drawn back towards their samples. */
#include "generate/timer/flow.h"

#include <math.h>

enum { ROUNDS = 8, SWEEPS = 4 };
/* The arcs on one side of a block say as much as the samples of this many instructions. */
#define WEIGHT_OF_ARCS 4.0
/* What a block is given to start with, so that none is ruled out for want of luck. */
#define DOUBT 0.5
/* Keeps sums above 0, so that they can be divided by. */
#define TRACE 1e-12

/* Entering a block takes about the time of one more instruction. */
static double cost_of(const sprof_block *block) {
  return block->instructions ? block->instructions + 1.0 : 0;
}

static void agree(sprof_arc *arcs, sprof_block *block, bool inward) {
  uint32_t first = inward ? block->in : block->out;
  if (first == SPROF_NONE)
    return;
  double sum = 0;
  for (uint32_t i = first; i != SPROF_NONE; i = inward ? arcs[i].next_in : arcs[i].next_out)
    sum += arcs[i].runs;
  block->runs *= pow(sum / block->runs, WEIGHT_OF_ARCS / (cost_of(block) + WEIGHT_OF_ARCS));
  double factor = block->runs / sum;
  for (uint32_t i = first; i != SPROF_NONE; i = inward ? arcs[i].next_in : arcs[i].next_out)
    arcs[i].runs = (arcs[i].runs * factor) + TRACE;
}

/* How often an arc can run, for all that the samples of one of its ends say. */
static double bound_of(const sprof_flow *flow, uint32_t end) {
  bool has_code = end != SPROF_NONE && flow->blocks.items[end].instructions;
  return has_code ? flow->blocks.items[end].runs : INFINITY;
}

static void guess(sprof_flow *flow) {
  for (size_t i = 0; i < flow->blocks.count; i++) {
    sprof_block *block = &flow->blocks.items[i];
    block->runs = (block->samples + DOUBT) / (block->instructions + 1.0);
  }
  for (size_t i = 0; i < flow->arcs.count; i++) {
    sprof_arc *arc = &flow->arcs.items[i];
    double bound = fmin(bound_of(flow, arc->from), bound_of(flow, arc->to));
    arc->runs = isinf(bound) ? DOUBT / (WEIGHT_OF_ARCS + 1) : bound;
  }
}

void sprof_flow_balance(sprof_flow *flow) {
  sprof_block *blocks = flow->blocks.items;
  size_t count = flow->blocks.count;
  guess(flow);
  for (int round = 0; round < ROUNDS; round++) {
    for (size_t i = 0; round && i + 1 < count; i++)
      blocks[i].runs = ((blocks[i].samples / cost_of(&blocks[i])) + blocks[i].runs) / 2;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
      bool forward = sweep % 2 == 0;
      for (size_t i = 0; i < count; i++) {
        sprof_block *block = &blocks[forward ? i : count - 1 - i];
        agree(flow->arcs.items, block, forward);
        agree(flow->arcs.items, block, !forward);
      }
    }
  }
}
