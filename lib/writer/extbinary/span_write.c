/* Every write but the last is a whole, aligned chunk. The page cache then takes a large file as
 * huge pages, which are cheaper to fill now and to map later. While one thread writes a chunk,
 * others gather the next. */
#include "base/io/output.h"
#include "base/io/parallel_write.h"
#include "writer/extbinary/span_list.h"

#include <stdlib.h>

/* Writes to one file take turns, so that more threads would only wait. */
enum { HUGE_CHUNK = 2 << 20, SMALL_CHUNK = 64 << 10, MOST_THREADS = 3, WORTH_A_THREAD = 20000 };

typedef struct job {
  const sprof_span_list *list;
  uint64_t *starts;
  size_t chunk_size;
} job;

static sprof_error *gather(void *context, size_t item, uint32_t worker, sprof_buffer *out) {
  (void)worker;
  const job *self = context;
  /* A buffer that grew by itself would not start at a huge page. */
  if (!out->data) {
    out->data = sprof_allocate(self->chunk_size + 1, 1);
    if (!out->data)
      return sprof_no_memory();
    out->capacity = self->chunk_size + 1;
  }
  uint64_t offset = (uint64_t)item * self->chunk_size;
  size_t size = (size_t)sprof_min(self->chunk_size, self->list->size - offset);
  sprof_span bytes = sprof_span_list_range(self->list, self->starts, offset, size, out);
  if (bytes.data != out->data)
    return sprof_chunk_spill_span(out, bytes);
  out->size = size;
  return NULL;
}

sprof_error *sprof_span_list_write(const sprof_span_list *list, uint32_t threads,
                                   sprof_output *output) {
  job self = {list, sprof_span_list_starts(list),
              list->size < 2 * HUGE_CHUNK ? SMALL_CHUNK : HUGE_CHUNK};
  if (!self.starts)
    return sprof_no_memory();
  sprof_output_expect(output, list->size);
  threads =
      (uint32_t)sprof_min(sprof_min(threads, MOST_THREADS), list->spans.count / WORTH_A_THREAD + 1);
  size_t count = (size_t)((list->size + self.chunk_size - 1) / self.chunk_size);
  sprof_error *error = sprof_parallel_write(threads, count, gather, &self, output);
  free(self.starts);
  return error;
}
