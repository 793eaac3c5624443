/* What one thread has counted of one binary's samples.
 *
 * A step is a branch, the range that ran after it, and the callers of that range. Programs repeat
 * themselves, so steps are counted as they come, and only a new one is checked and unwound:
 *
 *   (source, target, source of the next branch, callers)  ->  count, callers before the branch */
#ifndef SPROF_GENERATE_COUNT_TALLY_H
#define SPROF_GENERATE_COUNT_TALLY_H

#include "generate/count/counters.h"
#include "generate/recording/sink.h"

/* Addresses are kept as 32-bit offsets into the binary's code, below this. */
#define SPROF_MAX_CODE_SIZE (UINT32_MAX - 16)

typedef struct sprof_tally {
  const sprof_binary *binary;
  uint32_t index; /* the binary's, in mappings */
  bool ignore_stacks;
  sprof_table steps;
  sprof_table addresses; /* of the samples without branches */
  sprof_trie stacks;
  sprof_path frames;
  uint64_t with_stack; /* samples */
  uint64_t without_stack;
  SPROF_OWN_CACHE_LINES;
} sprof_tally;

/* NULL without memory. The binary's functions must be loaded before a sample with a stack comes. */
sprof_tally *sprof_tally_start(const sprof_binary *binary, uint32_t index, bool ignore_stacks);
void sprof_tally_release(sprof_tally *tally);

/* What became of a sample. Of several binaries' answers, the greatest holds. */
typedef enum sprof_fate {
  SPROF_FATE_ELSEWHERE,
  SPROF_FATE_UNRELIABLE,
  SPROF_FATE_USED,
  SPROF_FATE_NO_MEMORY
} sprof_fate;

sprof_fate sprof_tally_sample(sprof_tally *tally, sprof_layout layout, const sprof_sample *sample);

/* The mapping that holds an address, or NULL. */
const sprof_mapping *sprof_layout_find(sprof_layout layout, uint64_t address);

/* Appends the steps to counters whose contexts are the addresses of the callers, and adds to
 * `*invalid` the ranges that cannot have run. False without memory. */
bool sprof_tally_fold(const sprof_tally *tally, sprof_counters *counters, uint64_t *invalid);
/* Appends each sampled address as a range of one instruction. */
bool sprof_tally_fold_addresses(const sprof_tally *tally, sprof_counters *counters,
                                uint64_t *invalid);

#endif
