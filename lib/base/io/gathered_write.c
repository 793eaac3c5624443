/* Every write but the last is a whole, aligned chunk. The page cache then takes a large file as
 * huge pages, which are cheaper to fill now and to map later. While one thread writes a chunk,
 * others gather the next. */
#include "base/io/gathered_write.h"

#include "base/io/output.h"
#include "base/io/parallel_write.h"
#include "base/strings.h"

#include <stdlib.h>

/* Writes to one file take turns, so that more threads would only wait. */
enum { HUGE_CHUNK = 2 << 20, SMALL_CHUNK = 64 << 10, MOST_THREADS = 3, AHEAD = 8 };

typedef struct chunk {
  size_t piece; /* in which it starts */
  size_t skipped;
} chunk;

typedef struct job {
  const sprof_span *pieces;
  size_t count;
  uint64_t total;
  size_t chunk_size;
  chunk *chunks;
} job;

static sprof_error *gather(void *context, size_t item, uint32_t worker, sprof_buffer *out) {
  (void)worker;
  const job *self = context;
  size_t size = (size_t)sprof_min(self->chunk_size, self->total - item * self->chunk_size);
  chunk at = self->chunks[item];
  if (self->pieces[at.piece].size - at.skipped >= size)
    return sprof_chunk_spill_span(out,
                                  (sprof_span){self->pieces[at.piece].data + at.skipped, size});
  if (!out->data)
    *out =
        (sprof_buffer){.data = sprof_allocate(self->chunk_size, 1), .capacity = self->chunk_size};
  if (!out->data)
    return sprof_no_memory();
  for (; out->size < size; at = (chunk){at.piece + 1, 0}) {
    sprof_span_prefetch(self->pieces[sprof_min(at.piece + AHEAD, self->count - 1)]);
    size_t taken = (size_t)sprof_min(self->pieces[at.piece].size - at.skipped, size - out->size);
    memcpy(out->data + out->size, self->pieces[at.piece].data + at.skipped, taken);
    out->size += taken;
  }
  return NULL;
}

sprof_error *sprof_write_pieces(const sprof_span *pieces, size_t count, uint32_t threads,
                                sprof_output *output) {
  enum { WORTH_A_THREAD = 20000 };
  job self = {.pieces = pieces, .count = count};
  for (size_t i = 0; i < count; i++)
    self.total += pieces[i].size;
  self.chunk_size = self.total < 2 * HUGE_CHUNK ? SMALL_CHUNK : HUGE_CHUNK;
  size_t chunk_count = (size_t)((self.total + self.chunk_size - 1) / self.chunk_size);
  self.chunks = sprof_allocate(chunk_count, sizeof *self.chunks);
  if (!self.chunks)
    return sprof_no_memory();
  for (uint64_t i = 0, start = 0, next = 0; i < count; start += pieces[i++].size)
    for (; next * self.chunk_size < start + pieces[i].size; next++)
      self.chunks[next] = (chunk){(size_t)i, (size_t)(next * self.chunk_size - start)};
  sprof_output_expect(output, self.total);
  threads = (uint32_t)sprof_min(sprof_min(threads, MOST_THREADS), count / WORTH_A_THREAD + 1);
  sprof_error *error = sprof_parallel_write(threads, chunk_count, gather, &self, output);
  free(self.chunks);
  return error;
}
