/* What one pass over a profile's functions finds: the counts for a summary, and the names in use.
 */
#ifndef SPROF_MODEL_PROFILE_COUNT_TALLY_H
#define SPROF_MODEL_PROFILE_COUNT_TALLY_H

#include "model/profile/profile.h"

typedef struct sprof_tally sprof_tally;

/* For `threads` workers. NULL without memory. */
sprof_tally *sprof_tally_new(uint32_t threads, uint32_t name_count);
void sprof_tally_free(sprof_tally *tally);

/* For a profile being made, whose functions all pass by anyway. `*out` is NULL for one with
 * contexts, whose summary needs them merged. _keep() leaves the findings in the profile, which then
 * needs no other pass to be written. */
sprof_error *sprof_tally_begin(const sprof_profile *profile, uint32_t threads, sprof_tally **out);
sprof_error *sprof_tally_keep(sprof_tally *tally, sprof_profile *profile);

/* Both of the next two. */
sprof_error *sprof_tally_add(sprof_tally *tally, uint32_t worker, const sprof_function *function);
sprof_error *sprof_tally_count(sprof_tally *tally, uint32_t worker, const sprof_function *function);
/* Leaves out frame 0, whose name sprof_tally_used_names() takes from the keys. */
void sprof_tally_note_names(sprof_tally *tally, uint32_t worker, const sprof_function *function);

/* The summary of the functions counted, for the caller to free. */
sprof_error *sprof_tally_summary(sprof_tally *tally, sprof_summary **out);
/* The set of names noted and of those in the profile's keys, which the tally owns. `*all` says
 * whether the profile has no other name and no context without a function. */
uint64_t *sprof_tally_used_names(sprof_tally *tally, const sprof_profile *profile, bool *all);

#endif
