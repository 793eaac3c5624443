/* How far a module's profile has moved between two slices. */
#ifndef SPROF_SLICE_DRIFT_H
#define SPROF_SLICE_DRIFT_H

#include <sampleprof/module.h>
#include <sampleprof/profile.h>

/* The change in the counts of the functions that `module` defines, as a fraction of those counts,
 * once both whole profiles are of one size. It is infinite if the compiler would read the two in
 * different ways. `pinned` is the summary that `fresh` will be stored under, or NULL for its own.
 */
sprof_error *sprof_slice_drift(const sprof_profile *old, const sprof_profile *fresh,
                               const sprof_summary *pinned, const sprof_module *module,
                               double *out);

#endif
