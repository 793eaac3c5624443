/* Made-up profiles, for testing the profile-driven paths of a compiler without collecting one. */
#ifndef SAMPLEPROF_SYNTH_H
#define SAMPLEPROF_SYNTH_H

#include "module.h"
#include "profile.h"

typedef struct sprof_synth_options {
  size_t size; /* sizeof(sprof_synth_options) */
  const sprof_host *host;
  uint64_t seed;
  /* The result holds all of this profile unchanged, and new data only for the functions that it
   * lacks. It must agree with the modules on being probe-based. */
  const sprof_profile *base;
} sprof_synth_options;

/* Gives each function that the modules define a count on each of its sites, its checksums, and up
 * to three of the candidates of each indirect call as targets. What a function gets depends only on
 * the seed and on its own description. The host is warned of definitions that get nothing because
 * they have no site; if no definition has one, that is an error. */
SPROF_API sprof_error *sprof_synthesize(const sprof_module *modules, size_t count,
                                        const sprof_synth_options *options, sprof_profile **out);

#endif
