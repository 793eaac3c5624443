/* Counting samples, and unwinding their stacks through their branches. */
#include "generate/count/tally.h"

#include <stdlib.h>

/* Offsets that are none: an address outside the code, and the branch after the newest. */
#define OUTSIDE UINT32_MAX
#define NO_NEWER (UINT32_MAX - 1)

/* Callers that are no stack: the sample has none, or its branches have contradicted it. */
#define NO_STACK (SPROF_NONE - 1)
/* In place of a step's callers: both its ends are outside, and it is as if it were not there. */
#define SKIPPED (SPROF_NONE - 2)

/* perf's marks between the kernel's and the user's part of a stack start here. */
#define FIRST_MARK ((uint64_t)-4095)

sprof_tally *sprof_tally_start(const sprof_binary *binary, uint32_t index, bool ignore_stacks) {
  sprof_tally *tally = malloc(sizeof *tally);
  if (!tally)
    return NULL;
  *tally = (sprof_tally){.binary = binary, .index = index, .ignore_stacks = ignore_stacks};
  if (sprof_trie_init(&tally->stacks) && sprof_table_grow(&tally->steps))
    return tally;
  sprof_tally_release(tally);
  return NULL;
}

void sprof_tally_release(sprof_tally *tally) {
  if (!tally)
    return;
  sprof_table_free(&tally->steps);
  sprof_table_free(&tally->addresses);
  sprof_trie_free(&tally->stacks);
  free(tally->frames.items);
  free(tally);
}

const sprof_mapping *sprof_layout_find(sprof_layout layout, uint64_t address) {
  if (!layout.count)
    return NULL;
  const sprof_mapping *found = layout.mappings;
  for (size_t left = layout.count; left > 1; left -= left / 2)
    found += found[left / 2].start <= address ? left / 2 : 0;
  return address - found->start < found->size ? found : NULL;
}

SPROF_INLINE uint32_t offset_in(sprof_mapping mapping, uint64_t address) {
  uint64_t distance = address - mapping.start;
  return distance < mapping.size ? mapping.offset + (uint32_t)distance : OUTSIDE;
}

static uint32_t offset_of(const sprof_tally *tally, sprof_layout layout, uint64_t address) {
  const sprof_mapping *mapping = sprof_layout_find(layout, address);
  return mapping && mapping->binary == tally->index ? offset_in(*mapping, address) : OUTSIDE;
}

/* The address of the instruction at an offset, or SPROF_NO_ADDRESS. */
static uint64_t instruction_at(const sprof_code *code, uint32_t offset) {
  return offset < code->size && sprof_code_length(code, code->start + offset) ? code->start + offset
                                                                              : SPROF_NO_ADDRESS;
}

/* A frame pointer is not yet set up in a function's first two instructions, and already restored in
 * its last two, so a stack taken there lacks the caller. */
static bool has_no_frame(const sprof_binary *binary, uint64_t address) {
  const sprof_code *code = &binary->code;
  if (sprof_code_kind(code, address) == SPROF_RETURN ||
      sprof_code_kind(code, sprof_code_next(code, address)) == SPROF_RETURN)
    return true;
  const sprof_function_range *range = sprof_binary_range_at(binary, address);
  if (range && range->start == address)
    return true;
  uint64_t previous = sprof_code_previous(code, address);
  range = sprof_binary_range_at(binary, previous);
  return range && range->start == previous;
}

/* Finds the callers of the sample's leaf. Each is the address of a call, or SPROF_NO_ADDRESS for a
 * run of frames outside the binary. */
static sprof_fate read_stack(sprof_tally *tally, sprof_layout layout, const sprof_sample *sample,
                             uint32_t *callers) {
  const sprof_code *code = &tally->binary->code;
  sprof_path *frames = &tally->frames;
  frames->count = 0;
  if (!SPROF_RESERVE(*frames, sample->depth))
    return SPROF_FATE_NO_MEMORY;
  for (size_t i = 0; i < sample->depth; i++) {
    uint64_t address = sprof_load64(sample->stack + (8 * i));
    if (address >= FIRST_MARK)
      continue;
    address = instruction_at(code, offset_of(tally, layout, address));
    if (address == SPROF_NO_ADDRESS) {
      if (frames->count && frames->items[frames->count - 1].site == SPROF_NO_ADDRESS)
        continue;
    } else if (!frames->count) {
      if (has_no_frame(tally->binary, address))
        return SPROF_FATE_UNRELIABLE;
      if (tally->ignore_stacks)
        break;
    } else if ((address = sprof_code_call_before(code, address)) == SPROF_NO_ADDRESS) {
      break;
    }
    frames->items[frames->count++] = (sprof_edge){address, 0};
  }
  if (!frames->count || tally->ignore_stacks)
    return SPROF_FATE_USED;
  if (frames->count > 1 && frames->items[frames->count - 1].site == SPROF_NO_ADDRESS)
    frames->count--;
  sprof_path_reverse(frames, 0);
  *callers = sprof_trie_add(&tally->stacks, frames->items, frames->count - 1);
  return tally->stacks.failed ? SPROF_FATE_NO_MEMORY : SPROF_FATE_USED;
}

/* A step, with the addresses of its instructions or SPROF_NO_ADDRESS. */
typedef struct step {
  uint64_t source;
  uint64_t target;
  uint64_t end; /* of the range from `target` */
  uint32_t callers;
  bool has_range;
} step;

static step step_of(const sprof_code *code, const sprof_slot *slot) {
  step out = {instruction_at(code, (uint32_t)(slot->a >> 32)),
              instruction_at(code, (uint32_t)slot->a), instruction_at(code, (uint32_t)slot->b),
              (uint32_t)(slot->b >> 32), false};
  out.has_range = (uint32_t)slot->b != NO_NEWER &&
                  (out.target != SPROF_NO_ADDRESS || out.end != SPROF_NO_ADDRESS);
  return out;
}

/* The callers of a step's source. Going back in time, a call leaves a frame and a return enters
 * one. */
static uint32_t unwind(sprof_tally *tally, step one) {
  const sprof_code *code = &tally->binary->code;
  if (one.source == SPROF_NO_ADDRESS && one.target == SPROF_NO_ADDRESS)
    return SKIPPED;
  if (one.callers == NO_STACK ||
      (one.has_range && !sprof_code_runs_through(code, one.target, one.end)))
    return NO_STACK;
  uint64_t call =
      one.target == SPROF_NO_ADDRESS ? one.target : sprof_code_call_before(code, one.target);
  sprof_instruction_kind kind = sprof_code_kind(code, one.source);
  if (one.source == SPROF_NO_ADDRESS)
    kind = call == SPROF_NO_ADDRESS ? SPROF_CALL : SPROF_RETURN;
  if (kind == SPROF_RETURN)
    return sprof_trie_child(&tally->stacks, one.callers, (sprof_edge){call, 0});
  sprof_trie_node top = tally->stacks.nodes.items[one.callers];
  bool made_frame = kind == SPROF_CALL && one.callers != SPROF_ROOT && top.edge.site == one.source;
  return made_frame ? top.parent : one.callers;
}

__attribute__((noinline)) static sprof_slot *add_step(sprof_tally *tally, uint64_t a, uint64_t b) {
  sprof_slot *slot = sprof_table_add(&tally->steps, a, b);
  if (slot)
    slot->id = unwind(tally, step_of(&tally->binary->code, slot));
  return tally->stacks.failed ? NULL : slot;
}

/* The loop that nearly all the time goes to. Its last two arguments are constants, so that without
 * a stack no lookup waits for the one before. The one mapping starts with the code. */
SPROF_INLINE sprof_fate count_steps(sprof_tally *tally, sprof_layout layout,
                                    const sprof_sample *sample, uint32_t callers, bool unwinds,
                                    bool has_one_mapping) {
  enum { READ_AHEAD = 3072 };
  const sprof_mapping only = {layout.mappings->start, layout.mappings->size, 0, 0};
  const uint64_t weight = sample->weight;
  sprof_table steps = tally->steps; /* a copy stays in registers */
  const uint8_t *at = sample->branches, *end = at + (sample->branch_count * SPROF_BRANCH_SIZE);
  uint32_t newer = NO_NEWER;
  for (; at < end; at += SPROF_BRANCH_SIZE) {
    /* The processor's own prefetching stops at each page. */
    sprof_prefetch(
        (const void *)((uintptr_t)at + READ_AHEAD)); /* NOLINT(performance-no-int-to-ptr) */
    uint64_t from = sprof_load64(at), to = sprof_load64(at + 8);
    uint32_t source = has_one_mapping ? offset_in(only, from) : offset_of(tally, layout, from);
    uint32_t target = has_one_mapping ? offset_in(only, to) : offset_of(tally, layout, to);
    uint64_t a = sprof_pack(source, target), b = sprof_pack(unwinds ? callers : NO_STACK, newer);
    sprof_slot *slot = sprof_table_probe(&steps, a, b);
    if (SPROF_UNLIKELY(!slot->used)) {
      if (!(slot = add_step(tally, a, b)))
        return SPROF_FATE_NO_MEMORY;
      steps = tally->steps;
    }
    if (SPROF_UNLIKELY(slot->id == SKIPPED)) {
      __asm__ volatile(""); /* a conditional move would make `newer` wait for the lookup */
      continue;
    }
    slot->count += weight;
    callers = slot->id;
    newer = source;
  }
  return newer == NO_NEWER ? SPROF_FATE_ELSEWHERE : SPROF_FATE_USED;
}

static sprof_fate count_address(sprof_tally *tally, uint32_t offset, uint64_t weight) {
  if (offset == OUTSIDE)
    return SPROF_FATE_ELSEWHERE;
  sprof_slot *slot = sprof_table_get(&tally->addresses, offset, 0);
  if (!slot)
    return SPROF_FATE_NO_MEMORY;
  slot->count += weight;
  return SPROF_FATE_USED;
}

sprof_fate sprof_tally_sample(sprof_tally *tally, sprof_layout layout, const sprof_sample *sample) {
  if (!sample->branch_count)
    return count_address(tally, offset_of(tally, layout, sample->address), sample->weight);
  uint32_t callers = NO_STACK;
  sprof_fate fate = sample->depth ? read_stack(tally, layout, sample, &callers) : SPROF_FATE_USED;
  if (fate != SPROF_FATE_USED)
    return fate;
  if (layout.count > 1 || layout.mappings->offset)
    fate = count_steps(tally, layout, sample, callers, true, false);
  else if (callers == NO_STACK)
    fate = count_steps(tally, layout, sample, callers, false, true);
  else
    fate = count_steps(tally, layout, sample, callers, true, true);
  if (fate == SPROF_FATE_USED)
    *(callers == NO_STACK ? &tally->without_stack : &tally->with_stack) += sample->weight;
  return fate;
}

/* The context of each stack: its callers after the last that is outside the binary. */
static uint32_t *contexts_of(const sprof_trie *stacks, sprof_trie *contexts) {
  uint32_t *ids = sprof_allocate_zeroed(stacks->nodes.count, sizeof *ids);
  for (size_t i = 1; ids && i < stacks->nodes.count; i++) {
    sprof_trie_node node = stacks->nodes.items[i];
    if (node.edge.site != SPROF_NO_ADDRESS)
      ids[i] = sprof_trie_child(contexts, ids[node.parent], node.edge);
  }
  return ids;
}

static bool append(sprof_counter_list *list, uint64_t from, uint64_t to, uint64_t count,
                   uint32_t context) {
  return SPROF_PUSH(*list, (sprof_counter){from, to, count, context, false});
}

bool sprof_tally_fold(const sprof_tally *tally, sprof_counters *counters, uint64_t *invalid) {
  const sprof_code *code = &tally->binary->code;
  uint32_t *contexts = contexts_of(&tally->stacks, &counters->contexts);
  bool ok = contexts && !counters->contexts.failed;
  for (sprof_slot *slot = NULL; ok && (slot = sprof_table_next(&tally->steps, slot));) {
    step one = step_of(code, slot);
    if (slot->id == SKIPPED)
      continue;
    if (one.has_range && sprof_code_runs_through(code, one.target, one.end))
      ok = append(&counters->ranges, one.target, one.end, slot->count,
                  one.callers == NO_STACK ? SPROF_ROOT : contexts[one.callers]);
    else if (one.has_range)
      *invalid += slot->count;
    bool enters = one.source == SPROF_NO_ADDRESS;
    if (ok && one.target != SPROF_NO_ADDRESS)
      ok = append(&counters->branches, enters ? SPROF_EXTERNAL : one.source, one.target,
                  slot->count, enters || slot->id == NO_STACK ? SPROF_ROOT : contexts[slot->id]);
  }
  free(contexts);
  return ok;
}

bool sprof_tally_fold_addresses(const sprof_tally *tally, sprof_counters *counters,
                                uint64_t *invalid) {
  for (sprof_slot *slot = NULL; (slot = sprof_table_next(&tally->addresses, slot));) {
    uint64_t address = instruction_at(&tally->binary->code, (uint32_t)slot->a);
    if (address == SPROF_NO_ADDRESS)
      *invalid += slot->count;
    else if (!append(&counters->ranges, address, address, slot->count, SPROF_ROOT))
      return false;
  }
  return true;
}
