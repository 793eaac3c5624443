/* The inside of a collector: the places that were registered, and the handle of each. */
#ifndef SPROF_COLLECT_COLLECTOR_H
#define SPROF_COLLECT_COLLECTOR_H

#include "canon/names.h"
#include "collect/cells.h"

#include <pthread.h>

typedef enum sprof_place_kind {
  SPROF_PLACE_HEAD,
  SPROF_PLACE_LINE,
  SPROF_PLACE_SITE
} sprof_place_kind;

struct sprof_collector {
  sprof_recording recording;
  sprof_collector_options options;

  pthread_mutex_t mutex; /* guards the rest, which recording never touches */
  sprof_string_set names;
  /* A place is a byte for its kind, then its inline stack as in model/context.h. */
  sprof_string_set places;
  SPROF_ARRAY(void *) handles; /* by place: a sprof_site or a sprof_counter */
  sprof_pool pool;
  sprof_cell *free_cells; /* in lane 0 of the latest block */
  size_t free_cell_count;
};

static inline sprof_place_kind sprof_place_kind_of(sprof_span place) {
  return (sprof_place_kind)place.data[0];
}

static inline sprof_span sprof_place_stack(sprof_span place) {
  return (sprof_span){place.data + 1, place.size - 1};
}

#endif
