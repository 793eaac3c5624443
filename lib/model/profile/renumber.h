/* Giving an encoded function new ids without decoding it. */
#ifndef SPROF_MODEL_PROFILE_RENUMBER_H
#define SPROF_MODEL_PROFILE_RENUMBER_H

#include "model/profile/profile.h"

/* Copies an entry that has SPROF_ENTRY_MARKED into `pool`, with a new key and with map[id] for each
 * name id. Nothing is put in order. */
sprof_error *sprof_entry_renumber(const sprof_entry *entry, uint32_t key, const uint32_t *map,
                                  sprof_pool *pool, sprof_entry *out);

#endif
