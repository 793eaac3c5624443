/* Every pseudo probe of a binary, for the source map. */
#ifndef SPROF_DEBUGINFO_ALL_PROBES_H
#define SPROF_DEBUGINFO_ALL_PROBES_H

#include "debuginfo/debug_files.h"
#include "debuginfo/probes.h"

typedef struct sprof_all_probes {
  sprof_probes probes;
  sprof_string_set names;
} sprof_all_probes;

/* Fills a zeroed one. A binary without probes is SPROF_ERROR_INCOMPATIBLE. Free it after a failure
 * too. */
sprof_error *sprof_all_probes_read(sprof_all_probes *all, const sprof_debug_files *files);
void sprof_all_probes_free(sprof_all_probes *all);

/* Whether the probe is one of the function that DWARF calls `name`, which may be NULL. */
bool sprof_probe_is_of(const sprof_all_probes *all, const sprof_probe *probe, const char *name);

#endif
