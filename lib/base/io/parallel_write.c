/* Chunks are made in a ring of slots. Whoever finishes the one whose turn it is writes it, and any
 * that wait behind it, so a worker that is early goes on to its next. */
#include "base/io/parallel_write.h"

#include "base/array.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

enum { SLOTS_PER_THREAD = 2 };

typedef struct slot {
  sprof_buffer bytes;
  struct ring *ring;
  size_t item;
  bool is_made;
  bool is_broken;
  SPROF_OWN_CACHE_LINES;
} slot;

static_assert(offsetof(slot, bytes) == 0, "sprof_chunk_spill_now() finds a slot by its buffer");

typedef struct ring {
  sprof_chunk_fn make;
  void *context;
  sprof_output *output;
  slot *slots;
  size_t size;
  pthread_mutex_t lock; /* of `turn` and each `is_made` */
  pthread_cond_t turned;
  size_t turn;
  bool failed; /* like the output, only for whoever has the turn */
} ring;

/* Returns once fewer than `room` chunks before `item` are still to be written. */
static void wait_for_room(ring *self, size_t item, size_t room) {
  pthread_mutex_lock(&self->lock);
  while (item - self->turn >= room)
    pthread_cond_wait(&self->turned, &self->lock);
  pthread_mutex_unlock(&self->lock);
}

/* Nothing is written after a failure. */
static sprof_error *put(ring *self, sprof_span bytes) {
  sprof_error *error =
      self->failed ? NULL : sprof_output_write(self->output, bytes.data, bytes.size);
  self->failed |= error != NULL;
  return error;
}

static sprof_error *drain(ring *self, slot *chunk) {
  self->failed |= chunk->is_broken || chunk->bytes.failed;
  sprof_span bytes = sprof_buffer_span(&chunk->bytes);
  chunk->bytes.size = 0;
  return bytes.size ? put(self, bytes) : NULL;
}

sprof_error *sprof_chunk_spill_now(sprof_buffer *out) {
  slot *chunk = (slot *)out;
  SPROF_TRY(sprof_buffer_error(out));
  wait_for_room(chunk->ring, chunk->item, 1);
  return drain(chunk->ring, chunk);
}

sprof_error *sprof_chunk_spill_span(sprof_buffer *out, sprof_span bytes) {
  SPROF_TRY(sprof_chunk_spill_now(out));
  return put(((slot *)out)->ring, bytes);
}

static sprof_error *hand_in(ring *self, slot *chunk) {
  sprof_error *error = NULL;
  pthread_mutex_lock(&self->lock);
  chunk->is_made = true;
  for (bool has_turn = chunk->item == self->turn; has_turn; has_turn = chunk->is_made) {
    pthread_mutex_unlock(&self->lock);
    sprof_error *failure = drain(self, chunk);
    error = failure ? failure : error;
    pthread_mutex_lock(&self->lock);
    chunk->is_made = false;
    chunk = &self->slots[++self->turn % self->size];
    pthread_cond_broadcast(&self->turned);
  }
  pthread_mutex_unlock(&self->lock);
  return error;
}

static sprof_error *make_chunk(void *context, size_t item, uint32_t worker) {
  ring *self = context;
  slot *chunk = &self->slots[item % self->size];
  wait_for_room(self, item, self->size);
  chunk->ring = self;
  chunk->item = item;
  sprof_error *error = self->make(self->context, item, worker, &chunk->bytes);
  error = error ? error : sprof_buffer_error(&chunk->bytes);
  chunk->is_broken = error != NULL;
  sprof_error *failure = hand_in(self, chunk);
  assert(!error || !failure);
  return error ? error : failure;
}

sprof_error *sprof_parallel_write(uint32_t threads, size_t count, sprof_chunk_fn make,
                                  void *context, sprof_output *output) {
  ring self = {.make = make,
               .context = context,
               .output = output,
               .size = threads > 1 ? threads * SLOTS_PER_THREAD : 1,
               .lock = PTHREAD_MUTEX_INITIALIZER,
               .turned = PTHREAD_COND_INITIALIZER};
  self.slots = sprof_allocate_zeroed(self.size, sizeof *self.slots);
  sprof_error *error =
      self.slots ? sprof_parallel_for(threads, count, make_chunk, &self) : sprof_no_memory();
  for (size_t i = 0; self.slots && i < self.size; i++)
    sprof_buffer_free(&self.slots[i].bytes);
  free(self.slots);
  pthread_cond_destroy(&self.turned);
  pthread_mutex_destroy(&self.lock);
  return error;
}
