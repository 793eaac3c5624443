/* The steps in which a recording is read. */
#include "generate/recording/batches.h"

#include "base/parallel.h"

#include <stdlib.h>

typedef struct pipeline {
  const sprof_batch_reader *reader;
  void *context;
  const sprof_feed *feed;
  sprof_batches waiting;
  sprof_batches running;
  sprof_span spent; /* the part of the file's mapping that the last step finished with */
  bool done;
} pipeline;

bool sprof_batches_cut(sprof_batches *batches, sprof_feed *feed, size_t size, sprof_batch batch) {
  if (!SPROF_RESERVE(*batches, 1U))
    return false;
  batch.bytes = (sprof_span){feed->window.data, size};
  batch.block = sprof_block_retain(feed->block);
  batches->items[batches->count++] = batch;
  sprof_feed_take(feed, size);
  return true;
}

static sprof_error *run_task(void *context, size_t item, uint32_t worker) {
  pipeline *work = context;
  if (item)
    return work->reader->count(work->context, &work->running.items[item - 1], worker);
  if (work->spent.size)
    sprof_feed_forget(work->feed, work->spent.data, work->spent.data + work->spent.size);
  return work->done ? NULL : work->reader->scan(work->context, &work->waiting, &work->done);
}

static void release(sprof_batches *batches) {
  for (size_t i = 0; i < batches->count; i++)
    sprof_block_release(batches->items[i].block);
  batches->count = 0;
}

/* Moves the batches that are ready to `running`, but not so many that their pages add up. */
static sprof_error *admit(pipeline *work) {
  sprof_batches *waiting = &work->waiting;
  size_t ready = waiting->count, taken = 0;
  if (work->reader->admit)
    SPROF_TRY(work->reader->admit(work->context, waiting, work->done, &ready));
  for (size_t size = 0; taken < ready && size < 2 * (size_t)SPROF_STEP_SIZE; taken++)
    size += waiting->items[taken].bytes.size;
  if (!taken)
    return NULL;
  if (!SPROF_RESERVE(work->running, taken))
    return sprof_no_memory();
  memcpy(work->running.items, waiting->items, taken * sizeof(sprof_batch));
  work->running.count = taken;
  waiting->count -= taken;
  memmove(waiting->items, waiting->items + taken, waiting->count * sizeof(sprof_batch));
  return NULL;
}

/* The first byte of the file's mapping that one of the batches needs, or else `otherwise`. */
static const uint8_t *first_needed(const sprof_batches *batches, const uint8_t *otherwise) {
  for (size_t i = 0; i < batches->count; i++)
    if (!batches->items[i].block)
      return batches->items[i].bytes.data;
  return otherwise;
}

static sprof_error *run_steps(pipeline *work, const sprof_host *host) {
  const sprof_feed *feed = work->feed;
  const uint8_t *const start = feed->window.data;
  const size_t total = feed->block ? 0 : feed->window.size;
  const uint8_t *counted = start;
  do {
    const uint8_t *scanned = feed->window.data;
    SPROF_TRY(
        sprof_parallel_for(sprof_host_threads(host), work->running.count + 1, run_task, work));
    for (size_t i = 0; i < work->running.count; i++)
      work->reader->collect(work->context, &work->running.items[i]);
    release(&work->running);
    if (total) {
      const uint8_t *needed = first_needed(&work->waiting, feed->window.data);
      work->spent = (sprof_span){counted, (size_t)(needed - counted)};
      /* When the scan is far ahead, its pages are fetched again later. */
      if (scanned - needed > SPROF_STEP_SIZE)
        sprof_feed_forget(feed, scanned, feed->window.data);
      counted = needed;
      sprof_progress(host, "reading samples", (uint64_t)(counted - start), total);
    }
    SPROF_TRY(admit(work));
  } while (!work->done || work->running.count);
  return NULL;
}

sprof_error *sprof_batches_read(const sprof_batch_reader *reader, void *context,
                                const sprof_feed *feed, const sprof_host *host) {
  pipeline work = {.reader = reader, .context = context, .feed = feed};
  sprof_error *error = run_steps(&work, host);
  release(&work.running);
  release(&work.waiting);
  free(work.running.items);
  free(work.waiting.items);
  return error;
}
