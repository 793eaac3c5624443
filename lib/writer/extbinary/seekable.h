/* Writing a file as zstd's seekable format: independent frames, and then a table of their sizes. */
#ifndef SPROF_WRITER_EXTBINARY_SEEKABLE_H
#define SPROF_WRITER_EXTBINARY_SEEKABLE_H

#include "writer/extbinary/span_list.h"

#include <sampleprof/io.h>

/* A part of the file that no frame reaches out of, and how large its frames should be. */
typedef struct sprof_stretch {
  uint64_t size;
  size_t frame_size;
} sprof_stretch;

/* For what is read whole or not at all. */
enum { SPROF_LARGE_FRAME = 1 << 20 };

/* The stretches add up to the file. */
sprof_error *sprof_write_seekable(const sprof_span_list *file, const sprof_stretch *stretches,
                                  size_t count, const sprof_host *host, sprof_output *output);

#endif
