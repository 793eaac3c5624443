/* Writing a file as zstd's seekable format: independent frames, and then a table of their sizes. */
#ifndef SPROF_WRITER_EXTBINARY_SEEKABLE_H
#define SPROF_WRITER_EXTBINARY_SEEKABLE_H

#include "writer/extbinary/span_list.h"

#include <sampleprof/io.h>

/* How a part of the file is cut and compressed, by how it will be read. */
typedef enum sprof_framing {
  SPROF_FRAMES_WHOLE,     /* all of it or none */
  SPROF_FRAMES_RECORDS,   /* here and there */
  SPROF_FRAMES_FEW_NAMES, /* nearly all of it by each load, but it is small */
  SPROF_FRAMES_NAMES      /* in thousands of places by each load */
} sprof_framing;

/* A part of the file that no frame reaches out of. */
typedef struct sprof_stretch {
  uint64_t size;
  sprof_framing framing;
} sprof_stretch;

/* The stretches add up to the file. One of SPROF_FRAMES_NAMES is not empty. */
sprof_error *sprof_write_seekable(const sprof_span_list *file, const sprof_stretch *stretches,
                                  size_t count, const sprof_host *host, sprof_output *output);

#endif
