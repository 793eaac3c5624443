/* Moving a few functions out of large tables into small ones, at a cost that follows the few. Note
 * each function, number the names in `used`, and then move each. */
#ifndef SPROF_MODEL_EXCERPT_H
#define SPROF_MODEL_EXCERPT_H

#include "base/id_set.h"
#include "model/profile/profile.h"

/* Ready once it is zeroed and `used` is initialized. */
typedef struct sprof_excerpt {
  sprof_id_set used; /* the old ids of the names that are needed */
  uint32_t *places;  /* of each of those in the new table, by rank; NULL if that is the rank */
  sprof_string_set contexts;
  sprof_buffer context;
} sprof_excerpt;

/* `context` is the function's key under the old ids, or empty for a plain function. */
bool sprof_excerpt_note(sprof_excerpt *self, const sprof_function *function, sprof_span context);
sprof_error *sprof_excerpt_move(sprof_excerpt *self, sprof_function *function, sprof_span context,
                                sprof_pool *pool, sprof_entry *out);
void sprof_excerpt_free(sprof_excerpt *self);

/* The new id of a name. The bound holds even if a mapped file has changed since it was noted. */
static inline uint32_t sprof_excerpt_id(const sprof_excerpt *self, uint32_t id) {
  uint32_t rank = (uint32_t)sprof_min(sprof_id_set_rank(&self->used, id), self->used.count - 1);
  return self->places ? self->places[rank] : rank;
}

/* The functions that have one of `names` in their key, with tables that hold only those names and
 * what the functions use, and with no symbol list or summary. Each of `names` but SPROF_NONE is
 * replaced by its new id. */
sprof_error *sprof_profile_excerpt(const sprof_profile *profile, uint32_t *names, uint32_t count,
                                   sprof_profile **out);

#endif
