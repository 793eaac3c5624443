/* Writing the checksum section. */
#include "base/parallel.h"
#include "format/index.h"
#include "writer/extbinary/index.h"

#include <libdeflate.h>
#include <stdlib.h>

enum { WORD = sizeof(uint32_t) };

typedef struct job {
  const sprof_span_list *file;
  uint64_t *starts;
  uint8_t *sums;
  sprof_buffer gathered[SPROF_MAX_THREADS];
} job;

static sprof_error *sum_span(void *context, size_t item, uint32_t worker) {
  job *self = context;
  uint64_t start = (uint64_t)item * SPROF_CHECKSUM_SPAN;
  sprof_span bytes = sprof_span_list_range(
      self->file, self->starts, start,
      (size_t)sprof_min(self->file->size - start, SPROF_CHECKSUM_SPAN), &self->gathered[worker]);
  if (!bytes.data)
    return sprof_no_memory();
  sprof_store32(self->sums + item * WORD, libdeflate_crc32(0, bytes.data, bytes.size));
  return NULL;
}

sprof_error *sprof_checksums_append(sprof_span_list *file, const sprof_host *host) {
  size_t count = (size_t)sprof_checksum_count(file->size);
  size_t size = SPROF_CHECKSUMS_OVERHEAD + count * WORD;
  uint8_t *section = sprof_pool_allocate(&file->pool, size, 1);
  job self = {.file = file, .starts = sprof_span_list_starts(file)};
  sprof_error *error = sprof_no_memory();
  if (section && self.starts) {
    self.sums = section + WORD;
    error = sprof_parallel_for(sprof_host_threads(host), count, sum_span, &self);
  }
  if (!error) {
    sprof_store32(section, SPROF_CHECKSUMS_VERSION);
    sprof_store32(section + size - WORD, libdeflate_crc32(0, section, size - WORD));
    sprof_span_list_add(file, (sprof_span){section, size});
  }
  for (size_t i = 0; i < SPROF_MAX_THREADS; i++)
    sprof_buffer_free(&self.gathered[i]);
  free(self.starts);
  return error;
}
