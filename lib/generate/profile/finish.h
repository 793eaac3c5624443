/* The last steps of a profile: pre-inlining, cold functions and contexts, nesting and symbols. */
#ifndef SPROF_GENERATE_PROFILE_FINISH_H
#define SPROF_GENERATE_PROFILE_FINISH_H

#include "generate/binary/binary.h"
#include "generate/common/settings.h"

#include <sampleprof/profile.h>

/* `profiled` is a set of the binary's functions, whose places and probes are loaded. */
sprof_error *sprof_finish(const sprof_profile *profile, const sprof_binary *binary,
                          const uint64_t *profiled, const sprof_settings *settings,
                          const sprof_host *host, sprof_profile **out);

#endif
