/* How the functions of other modules bear on a compile that loads all of a profile. */
#ifndef SPROF_SLICE_OTHER_MODULES_H
#define SPROF_SLICE_OTHER_MODULES_H

#include "slice/call_graph.h"

#include <sampleprof/slice.h>

/* Sets `*obstacle` to the reason why LLVM would compile `module` otherwise from an extbinary slice
 * than from all of its profile, or to NULL. `symbols` are the module's; `flags` are SPROF_SLICE_*.
 */
sprof_error *sprof_other_modules_check(const sprof_call_graph *whole, const sprof_module *module,
                                       const sprof_symbols *symbols, uint32_t flags,
                                       const char **obstacle);

#endif
