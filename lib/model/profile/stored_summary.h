/* A summary in one block of memory, and the one that a profile stores. */
#ifndef SPROF_MODEL_PROFILE_STORED_SUMMARY_H
#define SPROF_MODEL_PROFILE_STORED_SUMMARY_H

#include "model/profile/profile.h"

/* A zeroed summary with room for its cutoffs in the same malloc'd block, or NULL. */
sprof_summary *sprof_summary_new(size_t cutoff_count, sprof_cutoff **cutoffs);
sprof_summary *sprof_summary_copy(const sprof_summary *summary);
/* Makes a copy of `summary` the stored one of a profile that nobody else has seen yet. */
sprof_error *sprof_profile_store_summary(sprof_profile *profile, const sprof_summary *summary);

#endif
