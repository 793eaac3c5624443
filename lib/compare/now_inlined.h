/* Telling the functions that the compiler has inlined from those that are gone. */
#ifndef SPROF_COMPARE_NOW_INLINED_H
#define SPROF_COMPARE_NOW_INLINED_H

#include "compare/align_profiles.h"

#include <sampleprof/diff.h>

/* Sets `inlined_samples` in each change that vanished. */
sprof_error *sprof_find_now_inlined(const sprof_alignment *alignment, const sprof_host *host,
                                    sprof_change *changes, size_t count);

#endif
