/* Mapping a file, or reading a stream in blocks. */
#include "generate/recording/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_SIZE = 1 << 20 };

struct sprof_block {
  size_t users;
  size_t capacity;
  uint8_t bytes[];
};

sprof_block *sprof_block_retain(sprof_block *block) {
  if (block)
    block->users++;
  return block;
}

void sprof_block_release(sprof_block *block) {
  if (block && !--block->users)
    free(block);
}

uint8_t *sprof_feed_reserve(sprof_feed *feed, size_t *room) {
  sprof_block *block = feed->block;
  size_t used = block ? (size_t)(feed->window.data - block->bytes) + feed->window.size : 0;
  if (!block || used == block->capacity) {
    size_t capacity = sprof_max(BLOCK_SIZE, 2 * feed->window.size);
    if (!(block = malloc(sizeof *block + capacity)))
      return NULL;
    *block = (sprof_block){1, capacity};
    if ((used = feed->window.size))
      memcpy(block->bytes, feed->window.data, used);
    sprof_block_release(feed->block);
    feed->block = block;
    feed->window.data = block->bytes;
  }
  *room = block->capacity - used;
  return block->bytes + used;
}

sprof_error *sprof_feed_more(sprof_feed *feed) {
  size_t room;
  uint8_t *at = sprof_feed_reserve(feed, &room);
  if (!at)
    return sprof_no_memory();
  while (room && feed->is_stream) {
    ssize_t got = read(feed->fd, at, room);
    if (got < 0 && errno != EINTR)
      return sprof_fail_errno(NULL, "read");
    size_t size = got < 0 ? 0 : (size_t)got;
    feed->is_stream = got != 0;
    feed->window.size += size;
    at += size;
    room -= size;
  }
  return NULL;
}

static sprof_error *map(sprof_feed *feed, int fd) {
  SPROF_TRY(sprof_input_open_fd(fd, false, &feed->whole));
  sprof_block_release(feed->block);
  feed->block = NULL;
  feed->window = feed->whole.bytes;
  return NULL;
}

static sprof_error *spool(sprof_feed *feed, FILE *file) {
  for (uint64_t offset = feed->offset;;) {
    if (fwrite(feed->window.data, 1, feed->window.size, file) != feed->window.size || fflush(file))
      return sprof_fail_errno(NULL, "copy it to a temporary file");
    sprof_feed_take(feed, feed->window.size);
    if (!feed->is_stream) {
      feed->offset = offset;
      return lseek(fileno(file), 0, SEEK_SET) ? sprof_fail_errno(NULL, "read its copy")
                                              : map(feed, fileno(file));
    }
    SPROF_TRY(sprof_feed_more(feed));
  }
}

sprof_error *sprof_feed_all(sprof_feed *feed) {
  if (!feed->block)
    return NULL;
  FILE *file = tmpfile();
  if (!file)
    return sprof_fail_errno(NULL, "make a temporary file");
  sprof_error *error = spool(feed, file);
  fclose(file);
  return error;
}

sprof_error *sprof_feed_open(sprof_feed *feed, const char *path) {
  *feed = (sprof_feed){.fd = STDIN_FILENO};
  if (strcmp(path, "-") != 0) {
    if ((feed->fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
      return sprof_fail_errno(NULL, "open");
    feed->owns_fd = true;
  }
  struct stat status;
  if (fstat(feed->fd, &status))
    return sprof_fail_errno(NULL, "read");
  if (S_ISDIR(status.st_mode))
    return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                      "is a directory; if `perf record --threads` made it, join its files with "
                      "`perf inject -i DIRECTORY -o FILE`");
  feed->is_stream = !S_ISREG(status.st_mode);
  SPROF_TRY(feed->is_stream ? sprof_feed_more(feed) : map(feed, feed->fd));
  if (!sprof_compressor_of(feed->window))
    return NULL;
  SPROF_TRY(sprof_feed_all(feed));
  SPROF_TRY(sprof_input_decompress(&feed->whole, SPROF_DEFAULT_MAX_INFLATED));
  feed->window = feed->whole.bytes;
  return NULL;
}

void sprof_feed_close(sprof_feed *feed) {
  if (feed->owns_fd)
    close(feed->fd);
  sprof_block_release(feed->block);
  sprof_input_close(&feed->whole);
  *feed = (sprof_feed){0};
}

void sprof_feed_forget(const sprof_feed *feed, const uint8_t *start, const uint8_t *end) {
  if (!feed->whole.mapped_size)
    return;
  uint8_t *base = feed->whole.block;
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  size_t first = (size_t)(start - base) / page * page, last = (size_t)(end - base) / page * page;
  if (first < last)
    (void)madvise(base + first, last - first, MADV_DONTNEED);
}
