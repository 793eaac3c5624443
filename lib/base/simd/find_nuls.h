/* Finding every NUL in a run of bytes, which is most of what a module load does. */
#ifndef SPROF_BASE_SIMD_FIND_NULS_H
#define SPROF_BASE_SIMD_FIND_NULS_H

#include "base/bytes.h"

enum { SPROF_SCAN_SIZE = 8192, SPROF_SCAN_SLACK = 2 };

/* Stores the positions of the NULs among at most SPROF_SCAN_SIZE bytes and returns their number.
 * `positions` has room for that many and SPROF_SCAN_SLACK more. `level` is SPROF_CPU_*. */
size_t sprof_find_nuls(unsigned level, sprof_span bytes, uint16_t *positions);

#endif
