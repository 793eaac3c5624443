/* A profile's records, sorted out by the source function that they are of. */
#ifndef SPROF_ANNOTATE_TALLY_H
#define SPROF_ANNOTATE_TALLY_H

#include "base/array.h"

#include <sampleprof/annotate.h>

enum { SPROF_MARK_LINE, SPROF_MARK_TARGET, SPROF_MARK_INLINEE };

/* One record, at its place in the source. */
typedef struct sprof_mark {
  int64_t offset;
  uint64_t count;
  uint32_t file; /* SPROF_NONE without a source */
  uint32_t line;
  uint32_t callee; /* the index of a tally, unless the mark is a line's */
  uint8_t kind;
  bool has_no_code;
} sprof_mark;

typedef struct sprof_tally {
  sprof_listing listing; /* its name, sums and flags */
  SPROF_ARRAY(sprof_mark) marks;
  SPROF_ARRAY(uint32_t) names;
  bool is_wanted; /* the query names it */
  bool is_listed;
} sprof_tally;

/* There is one for each function of the sources, and after those one for each name of the profile,
 * which is used if the sources lack it. */
typedef struct sprof_tallies {
  sprof_tally *items;
  size_t count;
  uint64_t samples;
} sprof_tallies;

/* `out` is to be freed after a failure too. */
sprof_error *sprof_tallies_fill(const sprof_profile *profile, const sprof_sources *sources,
                                const sprof_annotate_options *options, sprof_tallies *out);
void sprof_tallies_free(sprof_tallies *tallies);

#endif
