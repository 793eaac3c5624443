/* A small profile in as little memory as it can take. */
#ifndef SPROF_SET_COMPACT_PROFILE_H
#define SPROF_SET_COMPACT_PROFILE_H

#include <sampleprof/profile.h>

/* A copy in one block, or NULL without memory. `profile` comes from a builder, without symbols. */
sprof_profile *sprof_profile_compact(const sprof_profile *profile);

#endif
