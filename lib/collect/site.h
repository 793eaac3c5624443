/* The inside of a call site: a table of targets that threads share, and its counts in lanes. */
#ifndef SPROF_COLLECT_SITE_H
#define SPROF_COLLECT_SITE_H

#include "collect/cells.h"

/* What a site needs: bytes for itself, and cells in each lane. */
size_t sprof_site_size(const sprof_recording *recording);
size_t sprof_site_cell_count(const sprof_recording *recording);

/* Makes an empty site in `memory`, over zeroed cells. */
sprof_site *sprof_site_init(void *memory, sprof_recording *recording, sprof_cell *cells);

#endif
