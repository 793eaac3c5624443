/* Finding every NUL in a run of bytes, which is most of what a module load does. */
#ifndef SPROF_BASE_TERMINATORS_H
#define SPROF_BASE_TERMINATORS_H

#include "base/bytes.h"

enum { SPROF_SCAN_SIZE = 8192, SPROF_SCAN_SLACK = 2 };

/* The instruction sets that the scan is written for. The first runs anywhere. */
enum { SPROF_SCAN_PLAIN, SPROF_SCAN_AVX2, SPROF_SCAN_AVX512 };

/* The last of those that this processor has. */
unsigned sprof_scan_best_variant(void);

/* Stores the positions of the NULs among at most SPROF_SCAN_SIZE bytes and returns their number.
 * `positions` has room for that many and SPROF_SCAN_SLACK more. */
size_t sprof_find_terminators(unsigned variant, sprof_span bytes, uint16_t *positions);

#endif
