/* Timer samples tell where time went, and a compiler asks how often code ran. This estimates the
 * second from the first, as the ranges and branches that a branch recording would have had. */
#ifndef SPROF_GENERATE_TIMER_TIMER_H
#define SPROF_GENERATE_TIMER_TIMER_H

#include "generate/count/counters.h"

/* The ranges arrive sorted, each of one sampled instruction, and there are no branches. Both leave
 * sorted. The binary's functions are loaded. */
sprof_error *sprof_timer_estimate(const sprof_binary *binary, sprof_counters *counters);

#endif
