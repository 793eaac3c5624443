/* The reader of pprof's format. */
#include "generate/recording/pprof.h"

#include <stdlib.h>

static sprof_error *map(void *context, const sprof_mapped_file *file, sprof_mapping *out) {
  (void)context;
  *out = (sprof_mapping){file->start, (uint32_t)file->size, 0,
                         strlen(file->path) % 2 ? 0 : SPROF_NONE};
  return NULL;
}

static bool count(void *context, uint32_t worker, const sprof_sample *sample) {
  (void)context;
  if (worker || !sample->weight || (sample->layout.count && sample->layout.mappings->binary))
    abort();
  return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  sprof_feed feed = {.window = {bytes, size}};
  if (!sprof_is_pprof(feed.window))
    return -1;
  sprof_sink sink = {.map = map, .sample = count, .pid = UINT64_MAX};
  sprof_error_free(sprof_pprof_read(&feed, &sink));
  return 0;
}
