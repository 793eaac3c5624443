/* Workers take turns at the output, in the order of their items. */
#include "base/io/parallel_write.h"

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

static sprof_error *make_and_write(void *context, size_t item, uint32_t number) {
  ordered *self = context;
  /* A copy on the stack, so that workers do not share a cache line. */
  sprof_buffer chunk = self->buffers[number];
  chunk.size = 0;
  sprof_error *error = self->make(self->context, item, number, &chunk);
  if (!error)
    error = sprof_buffer_error(&chunk);
  self->buffers[number] = chunk;

  pthread_mutex_lock(&self->lock);
  while (self->turn != item)
    pthread_cond_wait(&self->turned, &self->lock);
  if (!error && !self->failed)
    error = sprof_output_write(self->output, chunk.data, chunk.size);
  self->failed |= error != NULL;
  self->turn++;
  pthread_cond_broadcast(&self->turned);
  pthread_mutex_unlock(&self->lock);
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
