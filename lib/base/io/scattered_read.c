/* Pieces that lie close together share a read. */
#include "base/io/scattered_read.h"

#include "base/bytes.h"
#include "base/parallel.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A call costs about as much as copying a gap of this size. */
enum { MAX_GAP = 2 << 10, MAX_RUN = 16 << 10 };

bool sprof_is_cached_huge(int fd, sprof_span mapping, bool may_fetch) {
  enum { HUGE_PAGE = 2 << 20, PLACES = 4 };
  size_t pages = mapping.size / HUGE_PAGE;
  size_t huge = 0;
  for (size_t i = 0; pages && i < PLACES; i++) {
    size_t first = pages * (2 * i + 1) / (2 * PLACES) * HUGE_PAGE;
    size_t last = first + HUGE_PAGE - 1;
    uint8_t byte;
    if (!may_fetch && (!sprof_system_read_cached(fd, &byte, 1, first) ||
                       !sprof_system_read_cached(fd, &byte, 1, last)))
      return false;
    (void)sprof_system_touch(mapping.data + first);
    huge += !sprof_system_touch(mapping.data + last);
  }
  return huge >= PLACES - 1;
}

static uint64_t end_of(const sprof_piece *piece) { return piece->offset + piece->size; }

/* How many pieces the next read takes, and its size. */
static size_t next_run(const sprof_piece *pieces, size_t count, size_t *size) {
  size_t taken = 1;
  while (taken < count && pieces[taken].offset - end_of(&pieces[taken - 1]) <= MAX_GAP &&
         end_of(&pieces[taken]) - pieces->offset <= MAX_RUN)
    taken++;
  *size = (size_t)(end_of(&pieces[taken - 1]) - pieces->offset);
  return taken;
}

static void ask_for_all(int fd, const sprof_piece *pieces, size_t count) {
  for (size_t i = 0, taken, size; i < count; i += taken) {
    taken = next_run(pieces + i, count - i, &size);
    if (size)
      (void)posix_fadvise(fd, (off_t)pieces[i].offset, (off_t)size, POSIX_FADV_WILLNEED);
  }
}

static sprof_error *read_fully(int fd, uint8_t *to, size_t size, uint64_t offset) {
  for (size_t done = 0; done < size;) {
    ssize_t got = pread(fd, to + done, size - done, (off_t)(offset + done));
    if (got == 0)
      return sprof_fail(SPROF_ERROR_IO, "the file was cut short while it was being read");
    if (got < 0 && errno != EINTR)
      return sprof_fail_errno(NULL, "read");
    done += got < 0 ? 0 : (size_t)got;
  }
  return NULL;
}

typedef struct reading {
  int fd;
  const sprof_piece *pieces;
} reading;

/* At the first piece that is not cached, the disk is asked for all the rest at once. */
static sprof_error *read_share(void *context, size_t first, size_t end) {
  int fd = ((const reading *)context)->fd;
  const sprof_piece *pieces = ((const reading *)context)->pieces + first;
  size_t count = end - first;
  uint8_t run[MAX_RUN];
  bool cached = true;
  for (size_t i = 0, taken, size; i < count; i += taken) {
    taken = next_run(pieces + i, count - i, &size);
    uint8_t *to = taken > 1 ? run : pieces[i].to;
    if (cached && sprof_system_read_cached(fd, to, size, pieces[i].offset) != size) {
      cached = false;
      ask_for_all(fd, pieces + i, count - i);
    }
    if (!cached)
      SPROF_TRY(read_fully(fd, to, size, pieces[i].offset));
    for (size_t k = i; taken > 1 && k < i + taken; k++)
      memcpy(pieces[k].to, run + (pieces[k].offset - pieces[i].offset), pieces[k].size);
  }
  return NULL;
}

sprof_error *sprof_read_pieces(int fd, const sprof_piece *pieces, size_t count, uint32_t threads) {
  enum { WORTH_A_THREAD = 200 };
  size_t shares = (size_t)sprof_min(count / WORTH_A_THREAD, threads);
  return sprof_parallel_ranges(threads, count, (count / sprof_max(shares, 1)) + 1, read_share,
                               &(reading){fd, pieces});
}
