/* Moving a profile's records. */
#ifndef SPROF_REFRESH_REWRITE_H
#define SPROF_REFRESH_REWRITE_H

#include "refresh/splits.h"

#include <stdatomic.h>

enum { SPROF_REPAIR_KINDS = SPROF_REPAIR_SPLIT + 1 };

/* What befell the frames of one name. Threads add to it. */
typedef struct sprof_fate {
  _Atomic uint64_t samples; /* without those of inlinees, like the next three */
  _Atomic uint64_t unfit;   /* on lines where the profiled binary has no code */
  _Atomic uint64_t ambiguous;
  _Atomic uint64_t stale; /* under a checksum that the program lacks */
  _Atomic uint64_t moved; /* these three have the inlinees whose calls moved or went */
  _Atomic uint64_t dropped;
  _Atomic uint64_t split;
  _Atomic uint32_t kinds; /* a bit for each SPROF_REPAIR_* */
  _Atomic bool is_function;
} sprof_fate;

typedef struct sprof_mover {
  const sprof_moves *moves;
  const sprof_renames *renames; /* or NULL */
  const sprof_sites *calls;     /* see calls.h */
  const sprof_splits *splits;
  sprof_fate *fates; /* by name id, zeroed */
} sprof_mover;

/* `names` has what replaces each of the profile's, and then the new function of each split; or is
 * NULL if there is nothing new. `*out` is the old profile itself if nothing changes. */
sprof_error *sprof_move_records(const sprof_mover *mover, const sprof_strings *names,
                                const sprof_host *host, sprof_profile **out);

#endif
