/* Many records in one call, for bindings to languages in which each call is dear. */
#ifndef SAMPLEPROF_BULK_H
#define SAMPLEPROF_BULK_H

#include "function.h"

/* `count` items of `item_size` bytes each. This struct never changes. */
typedef struct sprof_array {
  const void *items;
  size_t count;
  size_t item_size;
} sprof_array;

enum {
  SPROF_RECORDS_FRAMES = 0,
  SPROF_RECORDS_LINES = 1,   /* indexed by a frame's `first_line` */
  SPROF_RECORDS_TARGETS = 2, /* by a line's `first_target` */
  SPROF_RECORDS_VTABLES = 3  /* by a frame's `first_vtable` */
};

/* All of a decoded function's records of one kind. An unknown kind has none. */
SPROF_API sprof_array sprof_function_records(const sprof_function *function, uint32_t kind);

/* The profile without the `count` functions whose numbers are in `removed`, and with those of
 * `added`, which may be NULL. The two are added up as by sprof_merge(). */
SPROF_API sprof_error *sprof_profile_replace_functions(const sprof_profile *profile,
                                                       const uint32_t *removed, size_t count,
                                                       const sprof_profile *added,
                                                       const sprof_host *host, sprof_profile **out);

#endif
