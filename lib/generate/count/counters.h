/* How often each range of a binary's code ran and each branch was taken, in each context. This is
 * what a recording comes to before any symbol is looked up. */
#ifndef SPROF_GENERATE_COUNT_COUNTERS_H
#define SPROF_GENERATE_COUNT_COUNTERS_H

#include "generate/binary/binary.h"
#include "generate/common/trie.h"

/* The source of a branch from outside the binary. */
enum { SPROF_EXTERNAL = 1 };

/* The first and last instruction of a range, or the source and target of a branch. */
typedef struct sprof_counter {
  uint64_t from;
  uint64_t to;
  uint64_t count;
  uint32_t context; /* SPROF_ROOT in a flat profile */
  bool inlined;     /* the leaf of a context of lines was inlined there */
} sprof_counter;

typedef SPROF_ARRAY(sprof_counter) sprof_counter_list;

typedef struct sprof_counters {
  /* With probes, an edge's site is the address of a call. With lines, an edge is a function and its
   * place in the caller, down to the function that holds the code. */
  sprof_trie contexts;
  sprof_counter_list ranges;
  sprof_counter_list branches;
  bool has_contexts;
} sprof_counters;

void sprof_counters_free(sprof_counters *counters);

/* Orders a list by context, `from` and `to`, and adds up repeats. False without memory. */
bool sprof_counters_sort(sprof_counter_list *list);

/* The counters of one context, which are next to each other in a sorted list. */
typedef struct sprof_counter_run {
  const sprof_counter *items;
  size_t count;
} sprof_counter_run;

/* Takes those of `context` from position `*at` on; there may be none. */
sprof_counter_run sprof_counters_take(const sprof_counter_list *list, size_t *at, uint32_t context);

/* Adds to a set the functions that LLVM calls profiled: those that hold the start of a range, an
 * end of a branch or, if the contexts are of `addresses`, one of those. */
void sprof_counters_mark_profiled(const sprof_counters *counters, const sprof_binary *binary,
                                  bool addresses, uint64_t *functions);

/* Sums stop at UINT64_MAX. */
static inline void sprof_count_up(uint64_t *sum, uint64_t more) {
  *sum = more > UINT64_MAX - *sum ? UINT64_MAX : *sum + more;
}

#endif
