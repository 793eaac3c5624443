/* How alike two profiles are, by the measures of `llvm-profdata overlap`. Only line counts matter,
 * and a name and its GUID are one. */
#ifndef SAMPLEPROF_OVERLAP_H
#define SAMPLEPROF_OVERLAP_H

#include "io.h"
#include "tree.h"

/* Only the library makes the next three structs. Later versions may add fields at the end of the
 * last two. */

/* How many things both profiles have, and how many only one has. */
typedef struct sprof_overlap_tally {
  uint64_t shared;
  uint64_t base_only;
  uint64_t test_only;
} sprof_overlap_tally;

/* The samples of one function, or of the whole program. */
typedef struct sprof_overlap_score {
  double similarity; /* from 0 to 1 */
  uint64_t base_samples;
  uint64_t test_samples;
  uint64_t shared_samples; /* the sum of the lesser count at each place */
  uint64_t union_samples;  /* the sum of the greater */
  uint64_t base_only_samples;
  uint64_t test_only_samples;
} sprof_overlap_score;

typedef struct sprof_overlap_totals {
  sprof_overlap_tally functions;
  sprof_overlap_tally hot_functions;
  sprof_overlap_tally hot_blocks;
  sprof_overlap_score score;
} sprof_overlap_totals;

enum {
  SPROF_OVERLAP_HOT_COUNT = 1 << 0, /* `hot_count` replaces both profiles' hot thresholds */
  SPROF_OVERLAP_MIN_COUNT = 1 << 1, /* `min_count` applies */
  /* A summary that a file does not store counts each context as a function. */
  SPROF_OVERLAP_BY_CONTEXT = 1 << 2
};

typedef struct sprof_overlap_options {
  size_t size; /* sizeof(sprof_overlap_options) */
  const sprof_host *host;
  const char *base_label; /* for errors and the report; "base" and "test" by default */
  const char *test_label;
  uint32_t flags;
  uint32_t hot_cutoff; /* in millionths; 0 means SPROF_CUTOFF_HOT */
  uint64_t hot_count;
  /* The report lists a function of the test profile if it has a count of at least `min_count`, or
   * if both have it and it is less similar than `max_similarity` or its name contains `name`.
   * If none contains it, `name` is taken as the text of a sprof_query, with the last two fields. */
  uint64_t min_count;
  double max_similarity;
  const char *name;
  bool (*is_alias)(void *context, const sprof_name *stored, const sprof_name *typed);
  void *alias_context;
} sprof_overlap_options;

typedef struct sprof_overlap sprof_overlap;

/* Compares profiles that agree on being context-sensitive and on being probe-based. The result
 * keeps both alive, and borrows the options' strings. */
SPROF_API sprof_error *sprof_overlap_new(const sprof_profile *base, const sprof_profile *test,
                                         const sprof_overlap_options *options, sprof_overlap **out);
SPROF_API void sprof_overlap_free(sprof_overlap *overlap);

SPROF_API const sprof_overlap_totals *sprof_overlap_total(const sprof_overlap *overlap);
/* The score of the test profile's function number `index`, or NULL if there is none. */
SPROF_API const sprof_overlap_score *sprof_overlap_function(const sprof_overlap *overlap,
                                                            uint32_t index);

/* The function in row `position` of the report's list: its index in the base profile, for
 * SPROF_OLD, or in the test profile. SPROF_NONE if the base lacks it, and past the last row. */
SPROF_API uint32_t sprof_overlap_listed(const sprof_overlap *overlap, size_t position,
                                        uint32_t side);

/* Appends llvm-profdata's report to `output`. */
SPROF_API sprof_error *sprof_overlap_write(const sprof_overlap *overlap, sprof_output *output);

#endif
