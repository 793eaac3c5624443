/* Computing LLVM's summary from the counts. */
#ifndef SPROF_MODEL_SUMMARY_H
#define SPROF_MODEL_SUMMARY_H

#include "model/profile/count_tally.h"
#include "model/profile/stored_summary.h"

/* The summary of the profile's own counts, whatever its file stored. The profile owns it. */
sprof_error *sprof_profile_fresh_summary(const sprof_profile *profile, const sprof_host *host,
                                         const sprof_summary **out);

/* As above, but the caller says whether contexts with one leaf are merged first, as they are by
 * default, and frees the result. */
sprof_error *sprof_summary_compute(const sprof_profile *profile, bool contextless,
                                   const sprof_host *host, sprof_summary **out);

/* The tally of a whole profile. With `contextless`, contexts with one leaf count as one function.
 * The caller frees `*out`, after a failure too. */
sprof_error *sprof_tally_take(const sprof_profile *profile, bool contextless,
                              const sprof_host *host, sprof_tally **out);

#endif
