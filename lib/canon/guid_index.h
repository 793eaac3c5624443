/* Finding the names of a table by GUID. */
#ifndef SPROF_CANON_GUID_INDEX_H
#define SPROF_CANON_GUID_INDEX_H

#include "base/strings.h"

#include <stdatomic.h>

typedef struct sprof_guid_index sprof_guid_index;

/* One malloc'd block that does not refer to the table, or NULL without memory. */
sprof_guid_index *sprof_guid_index_new(const sprof_strings *names, uint32_t threads);
/* The same from the GUIDs, by id. */
sprof_guid_index *sprof_guid_index_of(const uint64_t *guids, uint32_t count);
/* The highest id with this GUID, which in an ascending table is a spelled name if any is, or
 * SPROF_NONE. */
uint32_t sprof_guid_index_find(const sprof_guid_index *index, uint64_t guid);

/* Looks through an index that the first caller makes and publishes in `*shared`, for its owner to
 * free. It never fails: without memory for the index, it searches the table itself. */
uint32_t sprof_guid_lookup(_Atomic(sprof_guid_index *) *shared, const sprof_strings *names,
                           uint64_t guid);

#endif
