/* Computing LLVM's summary from the counts. */
#ifndef SPROF_MODEL_SUMMARY_H
#define SPROF_MODEL_SUMMARY_H

#include "model/profile/profile.h"

/* The summary of the profile's own counts, whatever its file stored. The profile owns it. */
sprof_error *sprof_profile_fresh_summary(const sprof_profile *profile, const sprof_host *host,
                                         const sprof_summary **out);

/* As above, but the caller says whether contexts with one leaf are merged first, as they are by
 * default, and frees the result. */
sprof_error *sprof_summary_compute(const sprof_profile *profile, bool contextless,
                                   const sprof_host *host, sprof_summary **out);

/* A zeroed summary with room for its cutoffs in the same malloc'd block, or NULL. */
sprof_summary *sprof_summary_new(size_t cutoff_count, sprof_cutoff **cutoffs);
sprof_summary *sprof_summary_copy(const sprof_summary *summary);
/* Makes a copy of `summary` the stored one of a profile that nobody else has seen yet. */
sprof_error *sprof_profile_store_summary(sprof_profile *profile, const sprof_summary *summary);

#endif
