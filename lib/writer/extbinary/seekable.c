/* Frames are compressed in parallel and written in order. */
#include "writer/extbinary/seekable.h"

#include "base/io/parallel_write.h"
#include "format/index.h"

#include <stdlib.h>
#include <zstd.h>

/* A small frame has little to refer back to, and makes up for it with a harder search. */
enum { LEVEL = 9, SMALL_FRAME_LEVEL = 13, SMALL_FRAME = 16 << 10, BATCH_SIZE = 1 << 20 };

typedef struct frame {
  uint64_t offset;
  uint32_t size;
  uint32_t stored_size;
} frame;

typedef struct job {
  const sprof_span_list *file;
  const sprof_host *host;
  uint64_t *starts;
  SPROF_ARRAY(frame) frames;
  SPROF_ARRAY(size_t) batches;
  ZSTD_CCtx *contexts[SPROF_MAX_THREADS];
  sprof_buffer gathered[SPROF_MAX_THREADS];
} job;

/* Small stretches share a frame, since each frame costs bytes. An empty file has one empty frame.
 */
static bool plan_frames(job *self, const sprof_stretch *stretches, size_t count) {
  enum { SMALL = 4096 };
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t batch_end = 0;
  bool fits = true;
  for (size_t i = 0; i < count; i++) {
    end += stretches[i].size;
    if (end - start < SMALL && i + 1 < count)
      continue;
    uint64_t frames = (end - start + stretches[i].frame_size - 1) / stretches[i].frame_size;
    for (frames += !frames && !self->frames.count; frames && fits; frames--) {
      if (start >= batch_end) {
        fits = SPROF_PUSH(self->batches, self->frames.count);
        batch_end = start + BATCH_SIZE;
      }
      frame next = {start, (uint32_t)((end - start) / frames), 0};
      fits = fits && SPROF_PUSH(self->frames, next);
      start += next.size;
    }
  }
  return fits && SPROF_PUSH(self->batches, self->frames.count);
}

static sprof_error *compress_batch(void *context, size_t batch, uint32_t worker,
                                   sprof_buffer *out) {
  job *self = context;
  if (!self->contexts[worker])
    self->contexts[worker] = ZSTD_createCCtx();
  ZSTD_CCtx *compressor = self->contexts[worker];
  if (!compressor)
    return sprof_no_memory();
  ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
  if (worker == 0)
    sprof_progress(self->host, "compressing", batch, self->batches.count - 1);
  for (size_t i = self->batches.items[batch]; i < self->batches.items[batch + 1]; i++) {
    frame *one = &self->frames.items[i];
    sprof_span bytes = sprof_span_list_range(self->file, self->starts, one->offset, one->size,
                                             &self->gathered[worker]);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel,
                           one->size <= SMALL_FRAME ? SMALL_FRAME_LEVEL : LEVEL);
    size_t bound = ZSTD_compressBound(one->size);
    uint8_t *at = sprof_buffer_reserve(out, bound);
    /* With this much room, only a lack of memory can fail. */
    size_t size =
        at && bytes.data ? ZSTD_compress2(compressor, at, bound, bytes.data, bytes.size) : 0;
    if (!size || ZSTD_isError(size))
      return sprof_no_memory();
    one->stored_size = (uint32_t)size;
    out->size += size;
  }
  return NULL;
}

static sprof_error *write_table(const job *self, sprof_output *output) {
  sprof_buffer table = {0};
  sprof_put_u32(&table, SPROF_SEEK_FRAME_MAGIC);
  sprof_put_u32(&table,
                (uint32_t)(self->frames.count * 2 * sizeof(uint32_t) + SPROF_SEEK_FOOTER_SIZE));
  for (size_t i = 0; i < self->frames.count; i++) {
    sprof_put_u32(&table, self->frames.items[i].stored_size);
    sprof_put_u32(&table, self->frames.items[i].size);
  }
  sprof_put_u32(&table, (uint32_t)self->frames.count);
  sprof_put_byte(&table, 0);
  sprof_put_u32(&table, SPROF_SEEK_FOOTER_MAGIC);
  sprof_error *error =
      table.failed ? sprof_no_memory() : sprof_output_write(output, table.data, table.size);
  sprof_buffer_free(&table);
  return error;
}

sprof_error *sprof_write_seekable(const sprof_span_list *file, const sprof_stretch *stretches,
                                  size_t count, const sprof_host *host, sprof_output *output) {
  job self = {.file = file, .host = host, .starts = sprof_span_list_starts(file)};
  sprof_error *error = sprof_no_memory();
  if (self.starts && plan_frames(&self, stretches, count))
    error = sprof_parallel_write(sprof_host_threads(host), self.batches.count - 1, compress_batch,
                                 &self, output);
  if (!error)
    error = write_table(&self, output);
  for (size_t i = 0; i < SPROF_MAX_THREADS; i++) {
    ZSTD_freeCCtx(self.contexts[i]);
    sprof_buffer_free(&self.gathered[i]);
  }
  free(self.starts);
  free(self.frames.items);
  free(self.batches.items);
  return error;
}
