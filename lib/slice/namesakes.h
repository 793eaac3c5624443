/* A profile's names by base name: "work" for both _Z4worki and _ZN1x4workEv. */
#ifndef SPROF_SLICE_NAMESAKES_H
#define SPROF_SLICE_NAMESAKES_H

#include "base/strings.h"

#include <sampleprof/slice.h>

/* The first two names with one base name, which tell none from one from many. */
typedef struct sprof_namesake_pair {
  sprof_name names[2];
  uint32_t count;
} sprof_namesake_pair;

/* All but the first two fields start zeroed. */
typedef struct sprof_namesakes {
  sprof_base_name_fn base_name;
  void *context;
  sprof_buffer base; /* the one in hand */
  sprof_string_set bases;
  SPROF_ARRAY(sprof_namesake_pair) pairs; /* for each of those */
  uint32_t pass_count;
} sprof_namesakes;

/* Stores in out[i] the names of `table` that share the base name of names[i]. Every call gives the
 * same names as `table`, and they outlive `self`. */
sprof_error *sprof_namesakes_find(sprof_namesakes *self, const sprof_strings *table,
                                  const sprof_name *names, size_t count, sprof_namesake_pair *out);
void sprof_namesakes_free(sprof_namesakes *self);

#endif
