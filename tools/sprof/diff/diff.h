/* The two forms of sprof diff's output. */
#ifndef SPROF_TOOLS_DIFF_H
#define SPROF_TOOLS_DIFF_H

#include "changes.h"

typedef struct listing {
  const sprof_diff *diff;
  const char *paths[2];
  const bool *selected; /* by change, with --function; those are shown in full */
  uint64_t limit;       /* of the changes shown */
  uint64_t wholes[2];   /* the samples of the profiles that were compared */
  bool differs;
  bool by_shares;
  bool demangled;
  bool coloured;
} listing;

static inline bool is_listed(const listing *list, size_t index) {
  return !list->selected || list->selected[index];
}

/* Whether the diff is of flattened profiles, because only one of them had contexts. */
static inline bool is_flattened(const sprof_diff *diff) {
  uint32_t given =
      sprof_diff_side_of(diff, SPROF_OLD)->flags | sprof_diff_side_of(diff, SPROF_NEW)->flags;
  return given & ~compared_flags(diff) & SPROF_PROFILE_CONTEXT;
}

sprof_error *print_diff_text(const listing *list);
sprof_error *print_diff_json(const listing *list);

#endif
