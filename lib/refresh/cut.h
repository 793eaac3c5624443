/* Making functions of the records that leave another. */
#ifndef SPROF_REFRESH_CUT_H
#define SPROF_REFRESH_CUT_H

#include "model/profile/store.h"
#include "refresh/splits.h"

/* The new function of split i has the name id `first_name` + i and the key `first_key` + i. */
typedef struct sprof_cutter {
  const sprof_splits *splits;
  uint32_t first_name;
  uint32_t first_key;
} sprof_cutter;

/* Takes a canonical function with lines from sprof_split_line(). Adds to `out` what is left of it,
 * and the new functions. The totals add up as before. */
sprof_error *sprof_cut_splits(const sprof_cutter *cutter, sprof_function *function,
                              sprof_store *out);

#endif
