/* Places in a profile, ranked by their samples: the inlined copies of a function, or lines. */
#ifndef SPROF_SHOW_PLACES_H
#define SPROF_SHOW_PLACES_H

#include "base/sort.h"
#include "model/profile/profile.h"

#include <sampleprof/context.h>

/* A top-level function, an inlinee or a line. Places share the nodes of their callers. */
typedef struct sprof_place_node {
  sprof_location site; /* in the parent */
  uint32_t parent;     /* SPROF_NONE for a function */
  uint32_t id;         /* a function's index, an inlinee's name, and SPROF_NONE for a line */
} sprof_place_node;

typedef struct sprof_places {
  bool of_lines;
  SPROF_ARRAY(sprof_place_node) nodes;
  SPROF_ARRAY(sprof_pair) rows; /* the complement of the samples, and the node; hottest first */
  /* These count the places past the limit too. */
  uint64_t count;
  uint64_t host_count;  /* of the top-level functions or contexts that hold one */
  uint64_t samples;     /* without those of a copy inside another */
  uint64_t own_samples; /* of the function where it is not inlined */
  uint64_t all_samples; /* of the whole profile: its totals, or its line counts */
} sprof_places;

/* Fills `out`, which is to be freed after a failure too, with the `limit` hottest places, or all
 * for 0. The query names a function, or spells a whole path as a context. Copies need one; lines
 * are those inside what it names, or all for NULL. A context with a caller counts as a copy. */
sprof_error *sprof_places_find(const sprof_profile *profile, const sprof_query *query,
                               bool of_lines, uint32_t limit, sprof_places *out);
void sprof_places_free(sprof_places *places);

typedef SPROF_ARRAY(sprof_context_frame) sprof_place_path;

/* The frames of a row, outermost first, with the names of `profile`. The last one's site is the
 * line, if the place is one. False without memory. */
bool sprof_places_path(const sprof_places *places, const sprof_profile *profile, size_t row,
                       sprof_place_path *out);

#endif
