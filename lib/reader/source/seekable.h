/* A zstd file with a seek table, whose frames are inflated as they are asked for. */
#ifndef SPROF_READER_SOURCE_SEEKABLE_H
#define SPROF_READER_SOURCE_SEEKABLE_H

#include "base/buffer.h"
#include "base/io/scattered_read.h"

typedef struct sprof_seekable sprof_seekable;

/* Borrows `file`. `*out` is NULL if it has no seek table that covers all of it. */
sprof_error *sprof_seekable_open(sprof_span file, uint64_t max_inflated_size, sprof_seekable **out);
void sprof_seekable_free(sprof_seekable *file);
uint64_t sprof_seekable_size(const sprof_seekable *file);

/* The range is not empty and lies within the size. A view lasts as long as the file. */
sprof_error *sprof_seekable_view(sprof_seekable *file, uint64_t offset, size_t size,
                                 uint32_t threads, const uint8_t **out);
/* The pieces ascend and lie within the size. Each thread keeps only its latest frame in memory. */
sprof_error *sprof_seekable_copy(sprof_seekable *file, const sprof_piece *pieces, size_t count,
                                 uint32_t threads);

#endif
