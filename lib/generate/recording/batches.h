/* Reading a recording on several threads. It goes in steps, and in each one thread scans ahead and
 * cuts the next few megabytes into batches, while the others count the batches of the last step:
 *
 *   ... forgotten | being counted | waiting | being scanned | not yet touched ... */
#ifndef SPROF_GENERATE_RECORDING_BATCHES_H
#define SPROF_GENERATE_RECORDING_BATCHES_H

#include "base/array.h"
#include "generate/recording/feed.h"
#include "generate/recording/sink.h"

enum { SPROF_BATCH_SIZE = 256 << 10, SPROF_STEP_SIZE = 8 << 20 };

/* Whole records or samples. */
typedef struct sprof_batch {
  sprof_span bytes;
  sprof_block *block; /* holds them, unless the file's mapping does */
  union {
    struct {
      uint64_t offset;     /* for errors */
      const char *section; /* likewise */
      uint64_t position;   /* among all records, compressed or not */
      uint64_t oldest;     /* the times of its samples */
      uint64_t newest;
      uint64_t other_processes;
    } data;
    struct {
      sprof_mapping mapping;
      uint64_t line_count;
      uint64_t incomplete;
      int64_t
          stack_fit; /* the stacks that start in the binary with their branches, less the rest */
      uint64_t damaged_count;
      uint64_t first_damaged; /* a line of the batch, from 1 */
    } script;
  };
} sprof_batch;

typedef SPROF_ARRAY(sprof_batch) sprof_batches;

typedef struct sprof_batch_reader {
  /* Appends about SPROF_STEP_SIZE bytes of batches. It runs beside count(). */
  sprof_error *(*scan)(void *context, sprof_batches *waiting, bool *done);
  /* Lowers `*ready` if the last of the waiting batches cannot be counted yet, which is not allowed
   * once all is `done`. It runs alone, on the calling thread, and may be NULL. */
  sprof_error *(*admit)(void *context, const sprof_batches *waiting, bool done, size_t *ready);
  sprof_error *(*count)(void *context, sprof_batch *batch, uint32_t worker);
  /* Is shown each batch after that, in order and alone. */
  void (*collect)(void *context, const sprof_batch *batch);
} sprof_batch_reader;

/* Takes `size` bytes from the feed and appends them as `batch`. False without memory. */
bool sprof_batches_cut(sprof_batches *batches, sprof_feed *feed, size_t size, sprof_batch batch);

/* `feed` is the one that the reader scans. */
sprof_error *sprof_batches_read(const sprof_batch_reader *reader, void *context,
                                const sprof_feed *feed, const sprof_host *host);

#endif
