/* Encoded functions that no profile holds yet. */
#ifndef SPROF_MODEL_PROFILE_STORE_H
#define SPROF_MODEL_PROFILE_STORE_H

#include "model/profile/profile.h"

/* Encoded functions in order of arrival. A zeroed store is empty. */
typedef struct sprof_store {
  SPROF_ARRAY(sprof_entry) entries;
  sprof_pool pool;
} sprof_store;

/* Encodes a canonical function, under its `key`, into `pool`. */
sprof_error *sprof_entry_encode(const sprof_function *function, sprof_pool *pool, sprof_entry *out);

/* The same into a store, in which keys may repeat. */
sprof_error *sprof_store_add(sprof_store *store, const sprof_function *function);
void sprof_store_free(sprof_store *store);

#endif
