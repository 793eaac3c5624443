/* The pre-inliner decides, with the whole program in view, which calls the compiler should inline.
 * Those contexts stay, and the others are merged into their function's own profile. */
#ifndef SPROF_GENERATE_PREINLINE_PREINLINE_H
#define SPROF_GENERATE_PREINLINE_PREINLINE_H

#include "generate/binary/binary.h"
#include "generate/common/settings.h"

#include <sampleprof/profile.h>

/* `profiled` is a set of the binary's functions, whose places are loaded, and their probes if it
 * uses any. */
sprof_error *sprof_preinline(const sprof_profile *contexts, const sprof_binary *binary,
                             const uint64_t *profiled, const sprof_settings *settings,
                             const sprof_host *host, sprof_profile **out);

#endif
