/* The bytes of a profile, after any compression of the whole file has been taken off. */
#ifndef SPROF_READER_SOURCE_SOURCE_H
#define SPROF_READER_SOURCE_SOURCE_H

#include "base/io/input.h"
#include "base/io/scattered_read.h"
#include "model/profile/profile.h"

#include <sampleprof/reader.h>

typedef struct sprof_source sprof_source;

/* Takes over `input`. The caller releases `*out`, after a failure too. */
sprof_error *sprof_source_new(sprof_content *input, const sprof_read_options *options,
                              sprof_source **out);
void sprof_source_release(sprof_source *source);
/* A new reference, for a profile that points into the source. */
sprof_owner sprof_source_owner(sprof_source *source);
/* Memory that lives as long as the source. */
sprof_pool *sprof_source_pool(sprof_source *source);

uint64_t sprof_source_size(const sprof_source *source);
/* "zstd", "gzip", "xz", "bzip2", or NULL. */
const char *sprof_source_compression(const sprof_source *source);

/* Bytes that stay valid as long as the source. A range past the end is an error. */
sprof_error *sprof_source_view(sprof_source *source, uint64_t offset, uint64_t size,
                               sprof_span *out);

/* Copies pieces that ascend and do not overlap, and that lie within the size. What is inflated for
 * them takes no lasting memory. */
sprof_error *sprof_source_copy(sprof_source *source, const sprof_piece *pieces, size_t count);

/* Between these two, copies from a large mapped file are read from `path`, if that still leads to
 * it and it is not cached in huge pages. Only the first time: later loads share the pages of the
 * mapping, which is then cheaper. No descriptor is kept otherwise, since a program may have more
 * readers than it may have files. */
void sprof_source_begin_reading(sprof_source *source, const char *path);
void sprof_source_end_reading(sprof_source *source);
/* Whether pieces from all over a section of this size are cheaper to copy than to view. */
bool sprof_source_reads(const sprof_source *source, uint64_t size);

/* Tells the kernel that `count` functions are about to be viewed from all over the file. */
void sprof_source_expect_functions(sprof_source *source, uint32_t count);

/* Says that a part of a view is not likely to be read again. Any thread may call it. */
void sprof_source_drop(const sprof_source *source, sprof_span bytes);

/* Whether bytes are inflated as they are asked for. */
bool sprof_source_is_lazy(const sprof_source *source);

#endif
