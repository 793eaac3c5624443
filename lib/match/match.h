/* The inside of a match: what the program makes of each name in the profile. */
#ifndef SPROF_MATCH_MATCH_H
#define SPROF_MATCH_MATCH_H

#include "base/strings.h"
#include "model/function/function.h"

#include <sampleprof/match.h>

/* In rising order, so that the best verdict of any module stands. */
enum { SPROF_NAME_ABSENT, SPROF_NAME_NEAR, SPROF_NAME_AMBIGUOUS, SPROF_NAME_DEFINED };

typedef struct sprof_name_verdict {
  sprof_name near;  /* the function that has the name, or nearly */
  sprof_name rival; /* the other one, if it is ambiguous */
  uint32_t module;
  uint8_t verdict;
  bool is_declared;
} sprof_name_verdict;

static inline void sprof_count_up(uint64_t *sum, uint64_t more) {
  *sum += sprof_min(more, UINT64_MAX - *sum);
}

/* What is left of a frame's total without its inlinees. */
static inline uint64_t sprof_own_samples(const sprof_function *function, uint32_t index) {
  const sprof_frame *frames = function->frames.items;
  uint64_t own = frames[index].total;
  for (uint32_t i = index + 1; i < frames[index].end; i = frames[i].end)
    own -= sprof_min(own, frames[i].total);
  return own;
}

/* So much of a frame's own samples is on lines that have `part` of `all` its counts. */
static inline uint64_t sprof_share(uint64_t own, uint64_t part, uint64_t all) {
  return part ? (uint64_t)((sprof_u128)own * part / all) : 0;
}

/* From those of a frame and of the frames that it is inlined in. */
static inline void sprof_take_from_totals(sprof_function *function, uint32_t index,
                                          uint64_t samples) {
  sprof_frame *frames = function->frames.items;
  for (; samples && index != SPROF_NONE; index = frames[index].parent)
    frames[index].total -= sprof_min(samples, frames[index].total);
}

/* The id of a program's name in the profile, under a policy, or SPROF_NONE. */
uint32_t sprof_match_id(const sprof_profile *profile, sprof_name name, uint32_t policy);

/* Fills `verdicts`, which are zeroed and one for each name of the profile. */
sprof_error *sprof_match_names(const sprof_profile *profile, const sprof_module *modules,
                               size_t count, sprof_name_verdict *verdicts);

/* As sprof_put_name(), escaped for display. */
void sprof_match_put_name(sprof_buffer *out, sprof_name name);

/* Says why a name that is not defined missed, and what would mend it. */
void sprof_match_explain(sprof_buffer *out, const sprof_profile *profile, uint32_t id,
                         const sprof_name_verdict *verdict);

#endif
