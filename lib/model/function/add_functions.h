/* Adding up any number of canonical functions, in time linear in their size. */
#ifndef SPROF_MODEL_FUNCTION_ADD_FUNCTIONS_H
#define SPROF_MODEL_FUNCTION_ADD_FUNCTIONS_H

#include "model/function/function.h"

/* A zeroed sum with its rules set is ready. It can be used again after each _finish(). */
typedef struct sprof_sum {
  sprof_rules rules;
  bool eager; /* finds each conflict in the _add() of the term that has it, at some cost in time */
  sprof_conflict conflict; /* the caller clears it */
  sprof_function total;
  sprof_function term;
  size_t terms;
  bool deferred; /* `total` is a draft */
} sprof_sum;

/* The buffer to fill with the next term. */
static inline sprof_function *sprof_sum_next(sprof_sum *sum) {
  return sum->terms ? &sum->term : &sum->total;
}

sprof_error *sprof_sum_add(sprof_sum *sum);
/* Leaves the result in `total`. */
sprof_error *sprof_sum_finish(sprof_sum *sum);
void sprof_sum_free(sprof_sum *sum);

#endif
