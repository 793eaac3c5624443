/* Contexts of one function that come from different builds of it. */
#ifndef SPROF_MODEL_CONTEXT_CHECKSUMS_H
#define SPROF_MODEL_CONTEXT_CHECKSUMS_H

#include "model/profile/profile.h"

/* Warns the host of each function whose contexts disagree on a CFG checksum. The profile keeps them
 * all, but its summary adds up the contexts of each function, and so leaves some out. */
sprof_error *sprof_warn_of_context_checksums(const sprof_profile *profile, const sprof_host *host);

#endif
