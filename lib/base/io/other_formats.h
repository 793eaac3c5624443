/* Knowing a file of another kind by its first bytes. */
#ifndef SPROF_BASE_IO_OTHER_FORMATS_H
#define SPROF_BASE_IO_OTHER_FORMATS_H

#include "base/bytes.h"

static inline bool sprof_span_starts_with(sprof_span bytes, const char *magic) {
  return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

/* What to tell a user who gives such a file for a sample profile, or NULL. */
const char *sprof_describe_other_format(sprof_span prefix);

#endif
