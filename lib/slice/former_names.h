/* The profiles that LLVM's stale matching may take for those of a module's functions. */
#ifndef SPROF_SLICE_FORMER_NAMES_H
#define SPROF_SLICE_FORMER_NAMES_H

#include "slice/slicer.h"

/* `*slice` was loaded for `symbols`, which are those of `module`. This adds the former names that
 * LLVM may try to the symbols and replaces the slice, or sets `*obstacle`. The caller releases
 * `*slice` in every case. */
sprof_error *sprof_former_names_add(sprof_slicer *slicer, const sprof_module *module,
                                    sprof_symbols *symbols, sprof_profile **slice,
                                    const char **obstacle);

#endif
