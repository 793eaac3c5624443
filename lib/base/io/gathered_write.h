/* Writing a file whose bytes lie in many places. */
#ifndef SPROF_BASE_IO_GATHERED_WRITE_H
#define SPROF_BASE_IO_GATHERED_WRITE_H

#include "base/bytes.h"

#include <sampleprof/io.h>

/* Writes the pieces in order. */
sprof_error *sprof_write_pieces(const sprof_span *pieces, size_t count, uint32_t threads,
                                sprof_output *output);

#endif
