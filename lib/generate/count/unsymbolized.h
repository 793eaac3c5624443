/* Counters as text, which llvm-profgen calls an unsymbolized profile:
 *
 *   [main:1 @ foo]      a context, if there are any; with probes, [0x842 @ 0x7d4]
 *     1                 the number of ranges
 *     190-1a5:4643
 *     1                 the number of branches
 *     1a5->210:4643 */
#ifndef SPROF_GENERATE_COUNT_UNSYMBOLIZED_H
#define SPROF_GENERATE_COUNT_UNSYMBOLIZED_H

#include "generate/common/settings.h"
#include "generate/count/counters.h"

#include <sampleprof/io.h>

bool sprof_is_unsymbolized(sprof_span start);

/* Appends to the counters, and interns the names of contexts in the binary. */
sprof_error *sprof_unsymbolized_read(sprof_span text, sprof_binary *binary,
                                     const sprof_settings *settings, sprof_counters *counters);
/* The counters are sorted. */
sprof_error *sprof_unsymbolized_write(const sprof_counters *counters, const sprof_binary *binary,
                                      const sprof_settings *settings, sprof_output *output);

#endif
