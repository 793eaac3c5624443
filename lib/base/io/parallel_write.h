/* Writing what several threads make, in order. */
#ifndef SPROF_BASE_IO_PARALLEL_WRITE_H
#define SPROF_BASE_IO_PARALLEL_WRITE_H

#include "base/parallel.h"

#include <sampleprof/io.h>

typedef sprof_error *(*sprof_chunk_fn)(void *context, size_t item, uint32_t worker,
                                       sprof_buffer *out);

/* Makes chunks 0 to `count` - 1 in parallel, each into an empty buffer, and writes them in order.
 */
sprof_error *sprof_parallel_write(uint32_t threads, size_t count, sprof_chunk_fn make,
                                  void *context, sprof_output *output);

/* For `make`, with its own `out`, where a chunk may grow without bound: once that holds several
 * megabytes, waits for its turn, writes what there is and empties it. */
enum { SPROF_CHUNK_SPILL_SIZE = 4 << 20 };
sprof_error *sprof_chunk_spill_now(sprof_buffer *out);
static inline sprof_error *sprof_chunk_spill(sprof_buffer *out) {
  return SPROF_LIKELY(out->size < SPROF_CHUNK_SPILL_SIZE) ? NULL : sprof_chunk_spill_now(out);
}

/* For `make` too: writes bytes that are at hand, in its turn and after what `out` holds. */
sprof_error *sprof_chunk_spill_span(sprof_buffer *out, sprof_span bytes);

#endif
