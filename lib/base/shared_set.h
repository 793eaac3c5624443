/* A string set that several threads intern into. Which string gets which id depends on timing. */
#ifndef SPROF_BASE_SHARED_SET_H
#define SPROF_BASE_SHARED_SET_H

#include "base/strings.h"

#include <pthread.h>

typedef struct sprof_shared_set {
  pthread_mutex_t lock;
  sprof_string_set strings;
  sprof_pool outgrown; /* blocks that a thread may still be reading */
} sprof_shared_set;

/* Has room for `size` bytes at first. False without memory; the caller frees it either way. */
bool sprof_shared_set_start(sprof_shared_set *set, size_t size);
/* Once no thread uses it, frees all but the strings and returns a view of them. */
sprof_strings sprof_shared_set_finish(sprof_shared_set *set);
void sprof_shared_set_free(sprof_shared_set *set);

/* One thread's way into the set. It interns a list of strings, which may grow while it works. */
typedef struct sprof_interner {
  sprof_shared_set *shared;
  sprof_string_set seen; /* the set as it was when this thread last had the lock */
  SPROF_ARRAY(uint32_t) hashes;
  SPROF_ARRAY(uint32_t) ids;
} sprof_interner;

sprof_interner sprof_interner_of(sprof_shared_set *set);
/* Starts on what the list has gained since the last call, so that the cache misses pass while the
 * caller does other work. False without memory. */
bool sprof_interner_advance(sprof_interner *self, const sprof_span *list, size_t count);
/* Leaves the id of each string in `ids`, until the next list is begun. False without memory. */
bool sprof_interner_finish(sprof_interner *self, const sprof_span *list, size_t count);
void sprof_interner_free(sprof_interner *self);

#endif
