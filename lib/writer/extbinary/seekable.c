/* Frames are compressed in parallel and written in order. */
#include "writer/extbinary/seekable.h"

#include "base/io/parallel_write.h"
#include "base/parallel.h"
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

/* A small frame has little to refer back to, and makes up for it with a harder search. */
static const recipe recipes[] = {[SPROF_FRAMES_WHOLE] = {1 << 20, 9, 0, false},
                                 [SPROF_FRAMES_RECORDS] = {16 << 10, 13, 0, false},
                                 [SPROF_FRAMES_FEW_NAMES] = {128 << 10, 9, 0, false}};

/* From the quickest to the smallest. Names are most of what a load inflates, which goes faster in
 * small frames, with fewer matches and with no Huffman table. */
static const recipe name_recipes[] = {{16 << 10, 9, 7, true},
                                      {32 << 10, 9, 7, true},
                                      {64 << 10, 9, 7, true},
                                      {64 << 10, 9, 0, false}};

typedef struct frame {
  uint64_t offset;
  uint32_t size;
  uint32_t stored_size;
  const recipe *recipe;
} frame;

typedef struct job {
  const sprof_span_list *file;
  const sprof_stretch *stretches;
  size_t count;
  const sprof_host *host;
  uint64_t *starts;
  const recipe *for_names;
  SPROF_ARRAY(frame) frames;
  SPROF_ARRAY(size_t) batches;
  ZSTD_CCtx *contexts[SPROF_MAX_THREADS];
  sprof_buffer gathered[SPROF_MAX_THREADS];
} job;

static const recipe *recipe_of(const job *self, const sprof_stretch *stretch) {
  return stretch->framing == SPROF_FRAMES_NAMES ? self->for_names : &recipes[stretch->framing];
}

static void follow_recipe(ZSTD_CCtx *compressor, const recipe *how) {
  ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, how->level);
  ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, how->min_match);
  ZSTD_CCtx_setParameter(compressor, ZSTD_c_literalCompressionMode,
                         how->raw_literals ? ZSTD_ps_disable : ZSTD_ps_auto);
}

static sprof_error *compress_frame(job *self, frame *one, uint32_t worker, sprof_buffer *out) {
  if (!self->contexts[worker])
    self->contexts[worker] = ZSTD_createCCtx();
  ZSTD_CCtx *compressor = self->contexts[worker];
  sprof_span bytes = sprof_span_list_range(self->file, self->starts, one->offset, one->size,
                                           &self->gathered[worker]);
  size_t bound = ZSTD_compressBound(one->size);
  uint8_t *at = sprof_buffer_reserve(out, bound);
  if (!compressor || !bytes.data || !at)
    return sprof_no_memory();
  follow_recipe(compressor, one->recipe);
  /* With this much room, only a lack of memory can fail. */
  size_t size = ZSTD_compress2(compressor, at, bound, bytes.data, bytes.size);
  if (ZSTD_isError(size))
    return sprof_no_memory();
  one->stored_size = (uint32_t)size;
  out->size += size;
  return NULL;
}

/* Samples of one stretch, each in the middle of a step. */
typedef struct sampling {
  job *job;
  const recipe *recipe;
  uint64_t start;
  uint64_t step;
  uint64_t size;
  _Atomic uint64_t stored; /* what all the steps would take */
} sampling;

static sprof_error *compress_sample(void *context, size_t item, uint32_t worker) {
  sampling *self = context;
  uint64_t at = self->start + item * self->step + (self->step - self->size) / 2;
  size_t frame_size = self->recipe->frame_size;
  sprof_buffer out = {0};
  sprof_error *error = NULL;
  for (uint64_t end = at + self->size; !error && at < end; at += frame_size)
    error = compress_frame(self->job,
                           &(frame){at, (uint32_t)sprof_min(frame_size, end - at), 0, self->recipe},
                           worker, &out);
  self->stored += out.size * self->step / sprof_max(self->size, 1);
  sprof_buffer_free(&out);
  return error;
}

/* Adds to `*total` about what a stretch will take. All recipes for names get the same samples. */
static sprof_error *add_estimate(job *self, const sprof_stretch *stretch, uint64_t start,
                                 uint64_t *total) {
  enum { SAMPLES_IN_FILE = 32, OF_NAMES = 64 << 10, OF_OTHERS = 16 << 10 };
  size_t count = (size_t)(SAMPLES_IN_FILE * stretch->size / self->file->size) + 1;
  sampling samples = {self, recipe_of(self, stretch), start, .step = stretch->size / count};
  samples.size =
      sprof_min(samples.step, stretch->framing == SPROF_FRAMES_NAMES ? OF_NAMES : OF_OTHERS);
  SPROF_TRY(sprof_parallel_for(sprof_host_threads(self->host), count, compress_sample, &samples));
  *total += samples.stored;
  return NULL;
}

/* About what the stretches of names will take, or else all the others. */
static sprof_error *estimate(job *self, bool names, uint64_t *total) {
  *total = 0;
  for (uint64_t i = 0, start = 0; i < self->count; start += self->stretches[i++].size)
    if ((self->stretches[i].framing == SPROF_FRAMES_NAMES) == names)
      SPROF_TRY(add_estimate(self, &self->stretches[i], start, total));
  return NULL;
}

/* Names get the quickest recipe that the file can afford. What one costs depends on how alike they
 * are, and on their share of the file. The margin to a tenth is for the error of the samples. */
static sprof_error *choose_for_names(job *self) {
  enum { MOST_PERCENT = 109 };
  const recipe *smallest = &name_recipes[SPROF_COUNT_OF(name_recipes) - 1];
  uint64_t least;
  uint64_t rest;
  self->for_names = smallest;
  SPROF_TRY(estimate(self, true, &least));
  if (!least)
    return NULL;
  SPROF_TRY(estimate(self, false, &rest));
  for (self->for_names = name_recipes; self->for_names != smallest; self->for_names++) {
    uint64_t size;
    SPROF_TRY(estimate(self, true, &size));
    if (100 * (size + rest) <= MOST_PERCENT * (least + rest))
      break;
  }
  return NULL;
}

/* Small stretches share a frame, since each frame costs bytes. An empty file has one empty frame.
 */
static bool plan_frames(job *self) {
  enum { SMALL = 4096 };
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t batch_end = 0;
  bool fits = true;
  for (size_t i = 0; i < self->count; i++) {
    end += self->stretches[i].size;
    if (end - start < SMALL && i + 1 < self->count)
      continue;
    const recipe *how = recipe_of(self, &self->stretches[i]);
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

static sprof_error *compress_batch(void *context, size_t batch, uint32_t worker,
                                   sprof_buffer *out) {
  job *self = context;
  if (worker == 0)
    sprof_progress(self->host, "compressing", batch, self->batches.count - 1);
  for (size_t i = self->batches.items[batch]; i < self->batches.items[batch + 1]; i++)
    SPROF_TRY(compress_frame(self, &self->frames.items[i], worker, out));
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
  job self = {file, stretches, count, host, .starts = sprof_span_list_starts(file)};
  sprof_error *error = self.starts ? choose_for_names(&self) : sprof_no_memory();
  if (!error && !plan_frames(&self))
    error = sprof_no_memory();
  if (!error)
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
