/* A reference-counted input. */
#include "reader/source/source.h"

#include "base/system.h"
#include "reader/source/seekable.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

struct sprof_source {
  atomic_size_t references;
  sprof_content input;
  sprof_seekable *seekable; /* if set, `input` is still compressed */
  const char *compression;
  uint32_t threads;
  int fd; /* -1 unless it is reading */
  bool has_read;
  bool is_cheap_whole; /* for the load in hand, if it must come from the disk */
  sprof_pool pool;
};

sprof_error *sprof_source_new(sprof_content *input, const sprof_read_options *options,
                              sprof_source **out) {
  sprof_source *source = *out = calloc(1, sizeof *source);
  if (!source) {
    sprof_input_close(input);
    return sprof_no_memory();
  }
  atomic_init(&source->references, 1);
  source->fd = -1;
  source->input = *input;
  source->compression = sprof_compressor_of(input->bytes);
  source->threads = sprof_host_threads(options->host);
  if (source->compression && strcmp(source->compression, "zstd") == 0)
    SPROF_TRY(sprof_seekable_open(input->bytes, options->max_inflated_size, &source->seekable));
  return source->seekable ? NULL
                          : sprof_input_decompress(&source->input, options->max_inflated_size);
}

void sprof_source_release(sprof_source *source) {
  if (!source || atomic_fetch_sub_explicit(&source->references, 1, memory_order_acq_rel) != 1)
    return;
  sprof_seekable_free(source->seekable);
  sprof_input_close(&source->input);
  sprof_pool_free(&source->pool);
  free(source);
}

static void release_source(void *source) { sprof_source_release(source); }

sprof_owner sprof_source_owner(sprof_source *source) {
  atomic_fetch_add_explicit(&source->references, 1, memory_order_relaxed);
  return (sprof_owner){source, release_source};
}

sprof_pool *sprof_source_pool(sprof_source *source) { return &source->pool; }
const char *sprof_source_compression(const sprof_source *source) { return source->compression; }
bool sprof_source_is_lazy(const sprof_source *source) { return source->seekable; }

uint64_t sprof_source_size(const sprof_source *source) {
  return source->seekable ? sprof_seekable_size(source->seekable) : source->input.bytes.size;
}

/* A function touches about ten places, and the kernel reads at least 128 KiB around each. Where
 * that is the whole file anyway, let it cache the file in huge pages, which later loads map in a
 * fraction of the time. Even a load that reads just its pieces pays for a function about as much as
 * for 128 KiB in one sweep. */
void sprof_source_expect_functions(sprof_source *source, uint32_t count) {
  enum { READ_PER_FUNCTION = 1 << 20, SWEPT_PER_FUNCTION = 128 << 10 };
  source->is_cheap_whole = source->input.mapped_size / SWEPT_PER_FUNCTION < count;
  if (!source->seekable && source->input.mapped_size / READ_PER_FUNCTION < count)
    sprof_advise_huge_pages(source->input.block, source->input.mapped_size);
}

sprof_error *sprof_source_view(sprof_source *source, uint64_t offset, uint64_t size,
                               sprof_span *out) {
  uint64_t total = sprof_source_size(source);
  *out = (sprof_span){(const uint8_t *)"", 0};
  if (offset > total || size > total - offset)
    return sprof_fail(SPROF_ERROR_MALFORMED,
                      "%" PRIu64 " bytes at offset %" PRIu64 " end past the end of the file, which "
                      "has %" PRIu64 "; it is truncated or damaged",
                      size, offset, total);
  if (!size)
    return NULL;
  const uint8_t *bytes = NULL;
  if (!source->seekable)
    bytes = source->input.bytes.data + offset;
  else
    SPROF_TRY(sprof_seekable_view(source->seekable, offset, (size_t)size, source->threads, &bytes));
  *out = (sprof_span){bytes, (size_t)size};
  return NULL;
}

sprof_error *sprof_source_copy(sprof_source *source, const sprof_piece *pieces, size_t count) {
  enum { AHEAD = 8 };
  if (source->seekable)
    return sprof_seekable_copy(source->seekable, pieces, count, source->threads);
  if (source->fd >= 0)
    return sprof_read_pieces(source->fd, pieces, count, source->threads);
  const uint8_t *bytes = source->input.bytes.data;
  for (size_t i = 0; i < count; i++) {
    sprof_prefetch(bytes + pieces[sprof_min(i + AHEAD, count - 1)].offset);
    memcpy(pieces[i].to, bytes + pieces[i].offset, pieces[i].size);
  }
  return NULL;
}

void sprof_source_begin_reading(sprof_source *source, const char *path) {
  enum { CHEAP_TO_MAP = 8 << 20 };
  if (!source->has_read && !source->seekable && source->input.mapped_size > CHEAP_TO_MAP)
    source->fd = sprof_input_reopen(&source->input, path);
  source->has_read = true;
  if (source->fd >= 0 &&
      sprof_is_cached_huge(source->fd, source->input.bytes, source->is_cheap_whole))
    sprof_source_end_reading(source);
  /* What is still viewed then comes from the disk in few reads. */
  if (source->fd >= 0)
    sprof_advise_huge_pages(source->input.block, source->input.mapped_size);
}

void sprof_source_end_reading(sprof_source *source) {
  if (source->fd >= 0)
    close(source->fd);
  source->fd = -1;
}

/* A fault maps the 64 KiB around it. */
bool sprof_source_reads(const sprof_source *source, uint64_t size) {
  enum { FEW_FAULTS = 16 << 20 };
  return source->fd >= 0 && size > FEW_FAULTS;
}

void sprof_source_drop(const sprof_source *source, sprof_span bytes) {
  if (!source->seekable && source->input.mapped_size)
    sprof_system_drop_pages(bytes.data, bytes.size);
}
