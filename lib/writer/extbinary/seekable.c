/* Frames are compressed in parallel and written in order. */
#include "writer/extbinary/seekable.h"

#include "base/io/parallel_write.h"
#include "format/index.h"

#include <stdlib.h>

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

enum { BATCH_SIZE = 1 << 20 };

typedef struct recipe {
  size_t frame_size;
  int level;
  int min_match; /* 0 for the level's own */
  bool raw_literals;
} recipe;

/* A small frame has little to refer back to, and makes up for it with a harder search. Names are
 * most of what a load inflates, which goes faster with fewer matches and no Huffman table. */
static const recipe recipes[] = {[SPROF_FRAMES_WHOLE] = {1 << 20, 9, 0, false},
                                 [SPROF_FRAMES_RECORDS] = {16 << 10, 13, 0, false},
                                 [SPROF_FRAMES_FEW_NAMES] = {128 << 10, 9, 0, false},
                                 [SPROF_FRAMES_NAMES] = {16 << 10, 9, 7, true}};

typedef struct frame {
  uint64_t offset;
  uint32_t size;
  uint32_t stored_size;
  const recipe *recipe;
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
    const recipe *how = &recipes[stretches[i].framing];
    uint64_t frames = (end - start + how->frame_size - 1) / how->frame_size;
    for (frames += !frames && !self->frames.count; frames && fits; frames--) {
      if (start >= batch_end) {
        fits = SPROF_PUSH(self->batches, self->frames.count);
        batch_end = start + BATCH_SIZE;
      }
      frame next = {start, (uint32_t)((end - start) / frames), 0, how};
      fits = fits && SPROF_PUSH(self->frames, next);
      start += next.size;
    }
  }
  return fits && SPROF_PUSH(self->batches, self->frames.count);
}

static void follow_recipe(ZSTD_CCtx *compressor, const recipe *how) {
  ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, how->level);
  ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, how->min_match);
  ZSTD_CCtx_setParameter(compressor, ZSTD_c_literalCompressionMode,
                         how->raw_literals ? ZSTD_ps_disable : ZSTD_ps_auto);
}

static sprof_error *compress_batch(void *context, size_t batch, uint32_t worker,
                                   sprof_buffer *out) {
  job *self = context;
  if (!self->contexts[worker])
    self->contexts[worker] = ZSTD_createCCtx();
  ZSTD_CCtx *compressor = self->contexts[worker];
  if (!compressor)
    return sprof_no_memory();
  if (worker == 0)
    sprof_progress(self->host, "compressing", batch, self->batches.count - 1);
  for (size_t i = self->batches.items[batch]; i < self->batches.items[batch + 1]; i++) {
    frame *one = &self->frames.items[i];
    sprof_span bytes = sprof_span_list_range(self->file, self->starts, one->offset, one->size,
                                             &self->gathered[worker]);
    follow_recipe(compressor, one->recipe);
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
