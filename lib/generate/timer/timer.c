/* Each sampled function's flow becomes a range for each block and a branch for each direct call. */
#include "generate/timer/timer.h"

#include "debuginfo/search.h"
#include "generate/timer/flow.h"

#include <stdlib.h>

/* The count of a block with one sample on each instruction. A branch sample covers about as many
 * instructions, so the two kinds of profile have the same density when they are as reliable. */
#define SCALE 64.0
/* The fewest instructions among which one can be told to stand out. */
enum { LONG_BLOCK = 6 };

typedef struct estimator {
  const sprof_binary *binary;
  sprof_counter_list samples;
  sprof_counters *out;
  sprof_flow flow;
  sprof_table called; /* by address: how often the direct calls of it ran */
  sprof_counter_list entries;
} estimator;

static uint64_t count_of(double runs) {
  double count = (runs * SCALE) + 0.5;
  return count < 0x1p64 ? (uint64_t)count : UINT64_MAX;
}

/* An instruction that waits, for memory or a division, draws samples without running more often.
 * So the one with the most gets no more than the next, give or take chance. */
static void weigh_block(const sprof_counter_list *samples, sprof_block *block) {
  double most = 0, next = 0;
  for (size_t i = SPROF_COUNT_UP_TO(samples->items, samples->count, from, block->last);
       i-- && samples->items[i].from >= block->first;) {
    double count = (double)samples->items[i].count;
    block->samples += count;
    if (count > next)
      next = count > most ? most : count;
    most = count > most ? count : most;
  }
  double allowed = (2 * next) + 3;
  if (block->instructions >= LONG_BLOCK && most > allowed)
    block->samples -= most - allowed;
}

static bool add_call(estimator *self, uint64_t address, uint64_t count) {
  uint64_t target = sprof_code_target(&self->binary->code, address);
  if (!count || sprof_binary_callee(self->binary, target) == SPROF_NONE)
    return true;
  sprof_slot *sum = sprof_table_get(&self->called, target, 0);
  if (sum)
    sprof_count_up(&sum->count, count);
  return sum && SPROF_PUSH(self->out->branches,
                           (sprof_counter){.from = address, .to = target, .count = count});
}

static bool add_block(estimator *self, const sprof_block *block) {
  const sprof_code *code = &self->binary->code;
  uint64_t count = sprof_max(count_of(block->runs), block->samples > 0);
  bool fits = SPROF_PUSH(self->out->ranges,
                         (sprof_counter){.from = block->first, .to = block->last, .count = count});
  for (uint64_t at = block->first; fits && at <= block->last; at = sprof_code_next(code, at))
    if (sprof_code_kind(code, at) == SPROF_CALL)
      fits = add_call(self, at, count);
  return fits;
}

static bool add_function(estimator *self, const sprof_pair *ranges, size_t count) {
  sprof_flow *flow = &self->flow;
  if (!sprof_flow_find(flow, self->binary, ranges, count))
    return false;
  sprof_block *blocks = flow->blocks.items;
  for (size_t i = 0; i + 1 < flow->blocks.count; i++)
    weigh_block(&self->samples, &blocks[i]);
  sprof_flow_balance(flow);
  bool fits = true;
  for (size_t i = 0; fits && i + 1 < flow->blocks.count; i++)
    fits = add_block(self, &blocks[i]);
  for (size_t i = 0; fits && i < flow->arcs.count; i++) {
    sprof_arc arc = flow->arcs.items[i];
    if (arc.from == SPROF_NONE)
      fits = SPROF_PUSH(self->entries, (sprof_counter){.from = SPROF_EXTERNAL,
                                                       .to = blocks[arc.to].first,
                                                       .count = sprof_max(count_of(arc.runs), 1)});
    else if (arc.to == SPROF_NONE && blocks[arc.from].instructions)
      fits = add_call(self, blocks[arc.from].last, count_of(arc.runs));
  }
  return fits;
}

/* A function that was entered more often than it was called directly has other callers. */
static bool add_other_calls(estimator *self) {
  for (size_t i = 0; i < self->entries.count; i++) {
    sprof_counter entry = self->entries.items[i];
    const sprof_slot *direct = sprof_table_find(&self->called, entry.to, 0);
    entry.count -= direct ? sprof_min(direct->count, entry.count) : 0;
    if (entry.count && !SPROF_PUSH(self->out->branches, entry))
      return false;
  }
  return true;
}

static bool add_functions(estimator *self, uint64_t *sampled, sprof_pair *ranges) {
  const sprof_binary *binary = self->binary;
  for (size_t i = 0; i < self->samples.count; i++) {
    uint64_t address = self->samples.items[i].from;
    sprof_binary_mark_functions(binary, address, address, sampled);
  }
  size_t count = 0;
  for (size_t i = 0; i < binary->ranges.count; i++)
    if (sprof_bits_have(sampled, binary->ranges.items[i].function))
      ranges[count++] = (sprof_pair){binary->ranges.items[i].function, i};
  bool fits = sprof_sort_pairs(ranges, count);
  for (size_t first = 0, end = 0; fits && first < count; first = end) {
    while (end < count && ranges[end].key == ranges[first].key)
      end++;
    fits = add_function(self, ranges + first, end - first);
  }
  return fits;
}

sprof_error *sprof_timer_estimate(const sprof_binary *binary, sprof_counters *counters) {
  estimator self = {.binary = binary, .samples = counters->ranges, .out = counters};
  counters->ranges = (sprof_counter_list){0};
  uint64_t *sampled = sprof_bits_new(binary->functions.count);
  sprof_pair *ranges = sprof_allocate(binary->ranges.count, sizeof *ranges);
  bool fits = sampled && ranges && add_functions(&self, sampled, ranges) &&
              add_other_calls(&self) && sprof_counters_sort(&counters->ranges) &&
              sprof_counters_sort(&counters->branches);
  free(sampled);
  free(ranges);
  free(self.samples.items);
  free(self.entries.items);
  sprof_flow_free(&self.flow);
  sprof_table_free(&self.called);
  return fits ? NULL : sprof_no_memory();
}
