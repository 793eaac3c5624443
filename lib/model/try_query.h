/* A query for callers to whom the user's text may also be something else, such as a pattern. */
#ifndef SPROF_MODEL_TRY_QUERY_H
#define SPROF_MODEL_TRY_QUERY_H

#include "base/error.h"

#include <sampleprof/context.h>

/* Frees any error but the lack of memory. */
static inline sprof_error *sprof_forgive_text(sprof_error *error) {
  if (error && sprof_error_code(error) == SPROF_ERROR_NO_MEMORY)
    return error;
  sprof_error_free(error);
  return NULL;
}

/* As sprof_profile_query(), but text that is neither a name nor a context only finds nothing. */
static inline sprof_error *sprof_profile_try_query(const sprof_profile *profile,
                                                   const sprof_query *query, bool *marks,
                                                   uint32_t *count) {
  return sprof_forgive_text(sprof_profile_query(profile, query, marks, count));
}

#endif
