/* Cutting a function into blocks, and joining them. */
#include "generate/timer/flow.h"

#include "debuginfo/search.h"

#include <stdlib.h>

static bool list_targets(sprof_flow *flow, const sprof_code *code, sprof_extent extent) {
  for (uint64_t at = sprof_code_from(code, extent.start); at < extent.end;
       at = sprof_code_next(code, at)) {
    sprof_instruction_kind kind = sprof_code_kind(code, at);
    if ((kind == SPROF_JUMP || kind == SPROF_CONDITIONAL_JUMP) &&
        !SPROF_PUSH(flow->targets, (sprof_pair){sprof_code_target(code, at), 0}))
      return false;
  }
  return true;
}

static bool is_target(const sprof_flow *flow, uint64_t address) {
  size_t after = SPROF_COUNT_UP_TO(flow->targets.items, flow->targets.count, key, address);
  return after && flow->targets.items[after - 1].key == address;
}

static bool add_block(sprof_flow *flow, uint64_t first, bool falls_in) {
  return SPROF_PUSH(
      flow->blocks,
      (sprof_block){.first = first, .falls_in = falls_in, .in = SPROF_NONE, .out = SPROF_NONE});
}

/* Padding that nothing runs into is in no block: it has the line of the code before it. */
static bool cut_blocks(sprof_flow *flow, const sprof_code *code, sprof_extent extent) {
  bool open = false, runs_on = false;
  for (uint64_t at = sprof_code_from(code, extent.start); at < extent.end;
       at = sprof_code_next(code, at)) {
    bool jumped_to = at == extent.start || is_target(flow, at);
    if (!runs_on && !jumped_to && sprof_code_is_padding(code, at))
      continue;
    if ((!open || jumped_to) && !add_block(flow, at, runs_on))
      return false;
    sprof_block *block = &flow->blocks.items[flow->blocks.count - 1];
    block->last = at;
    block->instructions++;
    sprof_instruction_kind kind = sprof_code_kind(code, at);
    open = kind == SPROF_PLAIN || kind == SPROF_CALL;
    runs_on = open || kind == SPROF_CONDITIONAL_JUMP;
  }
  return true;
}

static bool add_arc(sprof_flow *flow, uint32_t from, uint32_t to) {
  sprof_block *blocks = flow->blocks.items;
  uint32_t index = (uint32_t)flow->arcs.count;
  sprof_arc arc = {.from = from, .to = to};
  if (from != SPROF_NONE) {
    arc.next_out = blocks[from].out;
    blocks[from].out = index;
  }
  if (to != SPROF_NONE) {
    arc.next_in = blocks[to].in;
    blocks[to].in = index;
  }
  return SPROF_PUSH(flow->arcs, arc);
}

static uint32_t block_at(const sprof_flow *flow, uint64_t address) {
  size_t after = SPROF_COUNT_UP_TO(flow->blocks.items, flow->blocks.count - 1, first, address);
  return after && flow->blocks.items[after - 1].first == address ? (uint32_t)after - 1 : SPROF_NONE;
}

/* Jump tables are not read. An indirect jump may lead to any block that nothing falls into. */
static bool join_blocks(sprof_flow *flow, const sprof_binary *binary) {
  const sprof_block *blocks = flow->blocks.items;
  uint32_t hub = (uint32_t)flow->blocks.count - 1;
  bool fits = true;
  for (uint32_t i = 0; fits && i < hub; i++) {
    sprof_instruction_kind kind = sprof_code_kind(&binary->code, blocks[i].last);
    if (kind == SPROF_JUMP || kind == SPROF_CONDITIONAL_JUMP)
      fits = add_arc(flow, i, block_at(flow, sprof_code_target(&binary->code, blocks[i].last)));
    else if (kind == SPROF_INDIRECT_JUMP)
      fits = add_arc(flow, i, hub);
    fits = fits && (!blocks[i + 1].falls_in || add_arc(flow, i, i + 1));
  }
  bool has_tables = blocks[hub].in != SPROF_NONE;
  for (uint32_t i = 0; fits && i < hub; i++) {
    if (!i || sprof_binary_callee(binary, blocks[i].first) != SPROF_NONE)
      fits = add_arc(flow, SPROF_NONE, i);
    else if (has_tables && !blocks[i].falls_in)
      fits = add_arc(flow, hub, i);
  }
  /* Or it is a tail call. */
  return fits && (!has_tables || add_arc(flow, hub, SPROF_NONE));
}

static sprof_extent extent_of(const sprof_binary *binary, size_t index) {
  const sprof_function_range *range = &binary->ranges.items[index];
  bool is_last = index + 1 == binary->ranges.count;
  return (sprof_extent){range->start, is_last ? range->end : sprof_min(range->end, range[1].start)};
}

bool sprof_flow_find(sprof_flow *flow, const sprof_binary *binary, const sprof_pair *ranges,
                     size_t count) {
  flow->blocks.count = flow->arcs.count = flow->targets.count = 0;
  bool fits = true;
  for (size_t i = 0; fits && i < count; i++)
    fits = list_targets(flow, &binary->code, extent_of(binary, ranges[i].value));
  fits = fits && sprof_sort_pairs(flow->targets.items, flow->targets.count);
  for (size_t i = 0; fits && i < count; i++)
    fits = cut_blocks(flow, &binary->code, extent_of(binary, ranges[i].value));
  return fits && add_block(flow, SPROF_NO_ADDRESS, false) && join_blocks(flow, binary);
}

void sprof_flow_free(sprof_flow *flow) {
  free(flow->blocks.items);
  free(flow->arcs.items);
  free(flow->targets.items);
}
