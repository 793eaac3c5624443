/* Encoded functions that no profile holds yet. */
#ifndef SPROF_MODEL_PROFILE_STORE_H
#define SPROF_MODEL_PROFILE_STORE_H

#include "model/profile/profile.h"

/* Encoded functions in order of arrival. A zeroed store is empty. */
typedef struct sprof_store {
  SPROF_ARRAY(sprof_entry) entries;
  sprof_pool pool;
} sprof_store;

/* Gives an entry the body and the metadata that were written into room reserved in `pool`. */
sprof_error *sprof_entry_commit(sprof_pool *pool, const uint8_t *body, const uint8_t *metadata,
                                const uint8_t *end, sprof_entry *entry);

/* Encodes a canonical function, under its `key`, into `pool`. */
sprof_error *sprof_entry_encode(const sprof_function *function, sprof_pool *pool, sprof_entry *out);

/* The same into a store, in which keys may repeat. */
sprof_error *sprof_store_add(sprof_store *store, const sprof_function *function);
/* The same for a function that is canonical by the spelling of its names, whatever their ids. Its
 * metadata is followed by a 32-bit count and that many sprof_marks, so that sprof_entry_renumber()
 * can give it the ids of the sorted table. */
sprof_error *sprof_store_add_marked(sprof_store *store, const sprof_function *function);
void sprof_store_free(sprof_store *store);

#endif
