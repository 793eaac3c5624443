/* How often each address ran, given ranges that overlap. */
#ifndef SPROF_GENERATE_PROFILE_COVERAGE_H
#define SPROF_GENERATE_PROFILE_COVERAGE_H

#include "base/sort.h"
#include "generate/count/counters.h"

/* The addresses from `start` up to, and without, `end`. */
typedef struct sprof_stretch {
  uint64_t start;
  uint64_t end;
  uint64_t count;
} sprof_stretch;

/* A zeroed one is empty, and it can be used again. */
typedef struct sprof_coverage {
  SPROF_ARRAY(sprof_stretch) stretches; /* ascending and apart */
  SPROF_ARRAY(sprof_pair) ends;
} sprof_coverage;

/* Finds the stretches of a context's ranges. Those of count 0 are kept. False without memory. */
bool sprof_coverage_find(sprof_coverage *coverage, sprof_counter_run ranges);
void sprof_coverage_free(sprof_coverage *coverage);

#endif
