/* What changed between two profiles. A diff never changes, so threads may share one. */
#ifndef SAMPLEPROF_DIFF_H
#define SAMPLEPROF_DIFF_H

#include "context.h"
#include "tree.h"

typedef struct sprof_diff sprof_diff;

enum {
  SPROF_CHANGE_APPEARED = 0,
  SPROF_CHANGE_VANISHED = 1,
  SPROF_CHANGE_HEATED = 2,
  SPROF_CHANGE_COOLED = 3,
  SPROF_CHANGE_OTHER = 4 /* the data differs, but the share is the same or within the threshold */
};

/* A function or context whose data differs. Arrays are indexed by SPROF_OLD and SPROF_NEW. Only the
 * library makes changes; later versions may add fields at the end. */
typedef struct sprof_change {
  uint64_t total[2];
  double share[2];      /* of the sum of all totals, from 0 to 1 */
  uint32_t function[2]; /* its index in each of sprof_diff_profile(), or SPROF_NONE */
  uint32_t kind;
  uint64_t inlined_samples; /* of one that vanished: in its inlined copies in the new profile */
} sprof_change;

/* One of the two profiles as a whole. Later versions may add fields at the end. */
typedef struct sprof_diff_side {
  const sprof_summary *summary;
  uint64_t samples; /* the sum of all totals */
  uint32_t flags;
  uint32_t own_symbol_count; /* the names in its symbol list that the other's lacks */
} sprof_diff_side;

/* Compares every count, checksum and attribute. A name matches its GUID. If only one profile has
 * contexts, both are flattened first. The diff keeps the profiles alive. `host` may be NULL. */
SPROF_API sprof_error *sprof_diff_new(const sprof_profile *old_profile,
                                      const sprof_profile *new_profile, const sprof_host *host,
                                      sprof_diff **out);

enum {
  /* Compare each count as a share of its profile's samples, to within a sample of the smaller
   * profile. The summaries and the symbol lists then make no difference. */
  SPROF_DIFF_SHARES = 1 << 0
};

typedef struct sprof_diff_options {
  size_t size; /* sizeof(sprof_diff_options) */
  const sprof_host *host;
  /* From 0 to 1. Above 0 it implies SPROF_DIFF_SHARES, and a function or a record in it differs
   * only if its share moved by more than this. */
  double threshold;
  uint64_t flags;
} sprof_diff_options;

/* As sprof_diff_new(), but as leniently as the options say. */
SPROF_API sprof_error *sprof_diff_compare(const sprof_profile *old_profile,
                                          const sprof_profile *new_profile,
                                          const sprof_diff_options *options, sprof_diff **out);
SPROF_API void sprof_diff_free(sprof_diff *diff);

/* Whether a function, a flag, the symbol list, or the hot or cold threshold differs. */
SPROF_API bool sprof_diff_differs(const sprof_diff *diff);

/* The profile that was compared: the one given, unless it was flattened. */
SPROF_API const sprof_profile *sprof_diff_profile(const sprof_diff *diff, uint32_t side);
/* Describes the profile as it was given. */
SPROF_API const sprof_diff_side *sprof_diff_side_of(const sprof_diff *diff, uint32_t side);

/* Changes are numbered by how far the share moved, furthest first. */
SPROF_API size_t sprof_diff_count(const sprof_diff *diff);
SPROF_API const sprof_change *sprof_diff_change(const sprof_diff *diff, size_t index);

/* Sets marks[i], for each change i, to whether the query finds its function. It is an error if the
 * query finds no function of either profile, changed or not. */
SPROF_API sprof_error *sprof_diff_query(const sprof_diff *diff, const sprof_query *query,
                                        bool *marks);

/* The frames of a change's context, as in sprof_profile_context_frame(). A name is spelled if
 * either side spells it. */
SPROF_API uint32_t sprof_diff_context_length(const sprof_diff *diff, size_t index);
SPROF_API sprof_context_frame sprof_diff_context_frame(const sprof_diff *diff, size_t index,
                                                       uint32_t position);

/* The inside of a change: the function, each node of it that differs, and the nodes that lead to
 * one. The caller frees the tree before the diff. */
SPROF_API sprof_error *sprof_diff_function(const sprof_diff *diff, size_t index, sprof_tree **out);

#endif
