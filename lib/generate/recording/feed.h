/* A recording's bytes, a window at a time, so that memory does not grow with its length. */
#ifndef SPROF_GENERATE_RECORDING_FEED_H
#define SPROF_GENERATE_RECORDING_FEED_H

#include "base/io/input.h"

/* Heap memory that the feed and the batches cut from it share. One thread at a time counts. */
typedef struct sprof_block sprof_block;

sprof_block *sprof_block_retain(sprof_block *block);
void sprof_block_release(sprof_block *block);

/* A zeroed feed is empty, and takes bytes through sprof_feed_reserve(). */
typedef struct sprof_feed {
  sprof_span window;   /* what has arrived and is not yet taken */
  uint64_t offset;     /* of the window in the whole */
  bool is_stream;      /* more may come from `fd` */
  int fd;              /* of a stream */
  bool owns_fd;        /* it is not standard input */
  sprof_block *block;  /* holds the window, unless `whole` does */
  sprof_content whole; /* all of a regular or compressed file */
} sprof_feed;

/* Opens a file, a pipe or "-", and fills the first window. Compressed input is inflated. Close the
 * feed after a failure too. */
sprof_error *sprof_feed_open(sprof_feed *feed, const char *path);
void sprof_feed_close(sprof_feed *feed);

/* Makes the window of a stream longer, or finds its end. */
sprof_error *sprof_feed_more(sprof_feed *feed);
/* Makes the window all that is left. A stream goes through a temporary file. */
sprof_error *sprof_feed_all(sprof_feed *feed);
/* Room after the window, or NULL without memory. The caller adds what it wrote to the window. */
uint8_t *sprof_feed_reserve(sprof_feed *feed, size_t *room);

static inline void sprof_feed_take(sprof_feed *feed, size_t size) {
  feed->window.data += size;
  feed->window.size -= size;
  feed->offset += size;
}

/* Lets go of the pages of a mapped file from `start` to `end`. They can still be read. */
void sprof_feed_forget(const sprof_feed *feed, const uint8_t *start, const uint8_t *end);

#endif
