/* Laying a unit's copies and line rows over each other, in the order of addresses. */
#ifndef SPROF_DEBUGINFO_SWEEP_H
#define SPROF_DEBUGINFO_SWEEP_H

#include "debuginfo/unit.h"

/* A zeroed one is ready, and serves one unit after another. */
typedef struct sprof_sweep {
  const sprof_unit *unit;
  SPROF_ARRAY(sprof_pair) starts; /* the extents by start, and as much spare room */
  size_t next;                    /* the first of those not yet reached */
  SPROF_ARRAY(uint32_t) active;   /* extents that were reached, by copy; some may have ended */
  const sprof_line_row *row;      /* that of the last stretch */
} sprof_sweep;

/* Addresses that have one innermost copy and one row. */
typedef struct sprof_stretch {
  uint64_t end;
  uint32_t copy;             /* or SPROF_NONE */
  const sprof_line_row *row; /* where the table has none, one of line 0 */
} sprof_stretch;

/* The unit's copies and lines have been read. False without memory. */
bool sprof_sweep_begin(sprof_sweep *sweep, const sprof_unit *unit);
/* The stretch from an address on. Addresses must ascend from call to call. */
sprof_stretch sprof_sweep_at(sprof_sweep *sweep, uint64_t address);
void sprof_sweep_free(sprof_sweep *sweep);

#endif
