/* Workers take turns at the output, in the order of their items. */
#include "base/io/parallel_write.h"

#include <assert.h>
#include <pthread.h>

typedef struct ordered {
  sprof_chunk_fn make;
  void *context;
  sprof_output *output;
  pthread_mutex_t lock;
  pthread_cond_t turned;
  size_t turn;
  bool failed;
  sprof_buffer buffers[SPROF_MAX_THREADS];
} ordered;

/* On the stack, so that workers do not share a cache line. */
typedef struct chunk {
  sprof_buffer bytes;
  ordered *owner;
  size_t item;
} chunk;

static_assert(offsetof(chunk, bytes) == 0, "sprof_chunk_spill_now() finds a chunk by its buffer");

/* Writes what the chunk holds, unless there is an `error` or was one. */
static sprof_error *write_in_turn(chunk *piece, sprof_error *error, bool is_whole) {
  ordered *self = piece->owner;
  if (!error)
    error = sprof_buffer_error(&piece->bytes);
  pthread_mutex_lock(&self->lock);
  while (self->turn != piece->item)
    pthread_cond_wait(&self->turned, &self->lock);
  if (!error && !self->failed)
    error = sprof_output_write(self->output, piece->bytes.data, piece->bytes.size);
  self->failed |= error != NULL;
  if (is_whole) {
    self->turn++;
    pthread_cond_broadcast(&self->turned);
  }
  pthread_mutex_unlock(&self->lock);
  piece->bytes.size = 0;
  return error;
}

sprof_error *sprof_chunk_spill_now(sprof_buffer *out) {
  return write_in_turn((chunk *)out, NULL, false);
}

static sprof_error *make_and_write(void *context, size_t item, uint32_t number) {
  ordered *self = context;
  chunk piece = {self->buffers[number], self, item};
  sprof_error *error =
      write_in_turn(&piece, self->make(self->context, item, number, &piece.bytes), true);
  self->buffers[number] = piece.bytes;
  return error;
}

sprof_error *sprof_parallel_write(uint32_t threads, size_t count, sprof_chunk_fn make,
                                  void *context, sprof_output *output) {
  ordered self = {.make = make,
                  .context = context,
                  .output = output,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .turned = PTHREAD_COND_INITIALIZER};
  sprof_error *error = sprof_parallel_for(threads, count, make_and_write, &self);
  for (size_t i = 0; i < SPROF_MAX_THREADS; i++)
    sprof_buffer_free(&self.buffers[i]);
  pthread_cond_destroy(&self.turned);
  pthread_mutex_destroy(&self.lock);
  return error;
}
