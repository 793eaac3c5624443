/* A reference-counted input. */
#include "reader/source.h"

#include <inttypes.h>
#include <stdlib.h>

struct sprof_source {
  atomic_size_t references;
  sprof_content input;
  const char *compression;
  sprof_pool pool;
};

sprof_error *sprof_source_new(sprof_content *input, uint64_t max_inflated_size, sprof_source **out) {
  const char *compression = sprof_compressor_of(input->bytes);
  sprof_error *error = sprof_input_decompress(input, max_inflated_size);
  *out = error ? NULL : calloc(1, sizeof **out);
  if (!*out) {
    sprof_input_close(input);
    return error ? error : sprof_no_memory();
  }
  atomic_init(&(*out)->references, 1);
  (*out)->input = *input;
  (*out)->compression = compression;
  return NULL;
}

void sprof_source_release(sprof_source *source) {
  if (!source || atomic_fetch_sub_explicit(&source->references, 1, memory_order_acq_rel) != 1)
    return;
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
uint64_t sprof_source_size(const sprof_source *source) { return source->input.bytes.size; }
const char *sprof_source_compression(const sprof_source *source) { return source->compression; }

sprof_error *sprof_source_view(sprof_source *source, uint64_t offset, uint64_t size,
                               sprof_span *out) {
  sprof_span all = source->input.bytes;
  *out = (sprof_span){(const uint8_t *)"", 0};
  if (offset > all.size || size > all.size - offset)
    return sprof_fail(SPROF_ERROR_MALFORMED,
                      "%" PRIu64 " bytes at offset %" PRIu64
                      " end past the end of the file, which has %zu; it is truncated or damaged",
                      size, offset, all.size);
  if (size)
    *out = (sprof_span){all.data + offset, (size_t)size};
  return NULL;
}
