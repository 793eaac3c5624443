/* The first half of combining: one table of names, one of contexts and one symbol list. */
#ifndef SPROF_MODEL_COMBINE_MERGE_TABLES_H
#define SPROF_MODEL_COMBINE_MERGE_TABLES_H

#include "model/combine/combine.h"

/* Where the ids of one part went. */
typedef struct sprof_id_maps {
  uint32_t *names;
  uint32_t *keys;   /* only the keys that have a function are mapped */
  bool keeps_order; /* the part's functions stay canonical under `names` */
} sprof_id_maps;

/* Gives `profile` the merged tables and flags of the parts, and fills one set of maps for each,
 * from `scratch`. */
sprof_error *sprof_merge_tables(const sprof_part *parts, size_t count, uint32_t threads,
                                sprof_profile *profile, sprof_pool *scratch, sprof_id_maps *maps);

#endif
