/* The bytes of a profile, after any compression of the whole file has been taken off. */
#ifndef SPROF_READER_SOURCE_H
#define SPROF_READER_SOURCE_H

#include "base/bytes.h"
#include "base/error.h"

typedef struct sprof_source sprof_source;

uint64_t sprof_source_size(const sprof_source *source);
/* "zstd", "gzip", "xz", "bzip2", or NULL. */
const char *sprof_source_compression(const sprof_source *source);

/* Bytes that stay valid as long as the source. A range past the end is an error. */
sprof_error *sprof_source_view(sprof_source *source, uint64_t offset, uint64_t size,
                               sprof_span *out);

#endif
