/* What the bisection needs to know about the mixes of a diff. */
#ifndef SPROF_COMPARE_HYBRID_PROFILE_H
#define SPROF_COMPARE_HYBRID_PROFILE_H

#include <sampleprof/bisect.h>

/* Fails unless the two profiles agree on contexts and probes. */
sprof_error *sprof_hybrid_check_kinds(const sprof_diff *diff);
/* The SPROF_MIX_* that make a difference. */
uint32_t sprof_hybrid_differing_parts(const sprof_diff *diff);

#endif
