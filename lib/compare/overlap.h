/* The inside of an overlap. Side 0 is the base profile and side 1 the test profile. */
#ifndef SPROF_COMPARE_OVERLAP_H
#define SPROF_COMPARE_OVERLAP_H

#include "base/sort.h"
#include "compare/align_profiles.h"

#include <sampleprof/overlap.h>

typedef struct sprof_overlap_row {
  sprof_overlap_score score;
  uint64_t max_test_count;
} sprof_overlap_row;

struct sprof_overlap {
  sprof_overlap_options options;
  sprof_profile *profiles[2];
  sprof_alignment alignment;
  uint64_t thresholds[2];
  sprof_overlap_row *rows; /* by function of the test profile */
  sprof_overlap_totals totals;
  SPROF_ARRAY(sprof_pair) listed; /* the values are rows, most base samples first */
};

/* Fills `listed`, once the rows are complete. */
sprof_error *sprof_overlap_choose_listed(sprof_overlap *overlap);

/* 0 if `whole` is. */
static inline double sprof_overlap_ratio(uint64_t part, uint64_t whole) {
  return whole ? (double)part / (double)whole : 0;
}

#endif
