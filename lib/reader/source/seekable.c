/* Views are inflated in place into one block as large as the content, of which only the pages that
 * they touch ever exist. */
#include "reader/source/seekable.h"

#include "base/array.h"
#include "base/io/input.h"
#include "base/parallel.h"
#include "format/index.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zstd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Where a frame starts. One more follows the last. */
typedef struct frame {
  uint64_t stored;
  uint64_t content;
  uint32_t checksum; /* if the table has them: the low bits of the content's XXH64 */
  bool viewed;
} frame;

typedef struct inflater {
  ZSTD_DCtx *context;
  const frame *latest; /* the one in `content`, or NULL */
  sprof_buffer content;
} inflater;

struct sprof_seekable {
  const uint8_t *bytes;
  frame *frames;
  size_t count;
  bool has_checksums;
  uint8_t *content;
  inflater inflaters[SPROF_MAX_THREADS];
};

/* The descriptor's two lowest bits are unused, and may have any value. */
enum { CHECKSUM_FLAG = 0x80, RESERVED_BITS = 0x7c, MAX_ZSTD_RATIO = 1 << 16 };

static sprof_error *bad_table(uint64_t offset, const char *cause) {
  return sprof_error_at_offset(sprof_error_new(SPROF_ERROR_MALFORMED, cause), "zstd seek table",
                               offset);
}

static sprof_error *read_frames(sprof_seekable *self, sprof_span file, size_t table, size_t stride,
                                uint64_t limit) {
  self->frames = sprof_allocate(self->count + 1, sizeof *self->frames);
  if (!self->frames)
    return sprof_no_memory();
  frame next = {0};
  for (size_t i = 0; i < self->count; i++) {
    size_t entry = table + SPROF_SEEK_HEADER_SIZE + i * stride;
    uint64_t stored = sprof_load32(file.data + entry);
    uint64_t content = sprof_load32(file.data + entry + 4);
    if (stored > table - next.stored || content / MAX_ZSTD_RATIO >= stored)
      return bad_table(entry, "a frame has sizes that it cannot have");
    self->frames[i] = next;
    self->frames[i].checksum = self->has_checksums ? sprof_load32(file.data + entry + 8) : 0;
    next.stored += stored;
    next.content += content;
  }
  self->frames[self->count] = next;
  if (next.content > limit)
    return sprof_fail(SPROF_ERROR_LIMIT,
                      "the zstd data inflates to more than the limit of %" PRIu64 " bytes", limit);
  return NULL;
}

sprof_error *sprof_seekable_open(sprof_span file, uint64_t max_inflated_size,
                                 sprof_seekable **out) {
  const size_t overhead = SPROF_SEEK_HEADER_SIZE + SPROF_SEEK_FOOTER_SIZE;
  *out = NULL;
  if (file.size < overhead)
    return NULL;
  /* Plain zstd does not come within a bit of the magic by chance. */
  uint32_t wrong_bits = sprof_load32(file.data + file.size - 4) ^ SPROF_SEEK_FOOTER_MAGIC;
  if (wrong_bits & (wrong_bits - 1))
    return NULL;
  size_t footer = file.size - SPROF_SEEK_FOOTER_SIZE;
  size_t count = sprof_load32(file.data + footer);
  uint8_t descriptor = file.data[footer + 4];
  size_t stride = descriptor & CHECKSUM_FLAG ? 12 : 8;
  if (wrong_bits || descriptor & RESERVED_BITS || count > (file.size - overhead) / stride)
    return bad_table(footer, "the footer is damaged");
  size_t table = file.size - overhead - count * stride;
  if (sprof_load32(file.data + table) != SPROF_SEEK_FRAME_MAGIC ||
      sprof_load32(file.data + table + 4) != count * stride + SPROF_SEEK_FOOTER_SIZE)
    return bad_table(table, "the table does not start where its footer says");

  sprof_seekable *self = calloc(1, sizeof *self);
  if (!self)
    return sprof_no_memory();
  self->bytes = file.data;
  self->has_checksums = descriptor & CHECKSUM_FLAG;
  self->count = count;
  sprof_error *error =
      read_frames(self, file, table, stride, sprof_inflated_limit(max_inflated_size, file.size));
  /* Of files joined end to end, the last table covers only the last. */
  size_t start = error ? 0 : table - (size_t)self->frames[count].stored;
  if (start && sprof_load32(file.data + start) != ZSTD_MAGICNUMBER)
    error = bad_table(table, "the frames do not add up to the size of the file");
  if (error || start)
    sprof_seekable_free(self);
  else
    *out = self;
  return error;
}

void sprof_seekable_free(sprof_seekable *file) {
  if (!file)
    return;
  for (size_t i = 0; i < SPROF_MAX_THREADS; i++) {
    ZSTD_freeDCtx(file->inflaters[i].context);
    sprof_buffer_free(&file->inflaters[i].content);
  }
  free(file->content);
  free(file->frames);
  free(file);
}

uint64_t sprof_seekable_size(const sprof_seekable *file) {
  return file->frames[file->count].content;
}

static size_t frame_at(const sprof_seekable *self, uint64_t offset) {
  size_t low = 0;
  for (size_t high = self->count; high - low > 1;) {
    size_t middle = low + (high - low) / 2;
    if (self->frames[middle].content <= offset)
      low = middle;
    else
      high = middle;
  }
  return low;
}

static size_t size_of(const frame *one) { return (size_t)(one[1].content - one->content); }

static sprof_error *inflate_frame(sprof_seekable *self, const frame *one, uint32_t worker,
                                  uint8_t *out) {
  inflater *mine = &self->inflaters[worker];
  if (!mine->context)
    mine->context = ZSTD_createDCtx();
  if (!mine->context)
    return sprof_no_memory();
  size_t size = ZSTD_decompressDCtx(mine->context, out, size_of(one), self->bytes + one->stored,
                                    (size_t)(one[1].stored - one->stored));
  const char *cause = NULL;
  if (ZSTD_isError(size))
    cause = ZSTD_getErrorName(size);
  else if (size != size_of(one))
    cause = "the seek table has another size";
  else if (self->has_checksums && size && (uint32_t)XXH64(out, size, 0) != one->checksum)
    cause = "the seek table has another checksum";
  if (!cause)
    return NULL;
  return sprof_error_at_offset(
      sprof_fail(SPROF_ERROR_MALFORMED, "cannot inflate the frame: %s", cause), "zstd data",
      one->stored);
}

typedef struct viewing {
  sprof_seekable *file;
  size_t first;
} viewing;

static sprof_error *view_frame(void *context, size_t item, uint32_t worker) {
  const viewing *self = context;
  frame *one = &self->file->frames[self->first + item];
  if (!one->viewed)
    SPROF_TRY(inflate_frame(self->file, one, worker, self->file->content + one->content));
  one->viewed = true;
  return NULL;
}

sprof_error *sprof_seekable_view(sprof_seekable *file, uint64_t offset, size_t size,
                                 uint32_t threads, const uint8_t **out) {
  enum { WORTH_A_THREAD = 8 };
  if (!file->content)
    file->content = malloc((size_t)sprof_seekable_size(file));
  if (!file->content)
    return sprof_fail(SPROF_ERROR_NO_MEMORY,
                      "out of memory for the %" PRIu64 " bytes of zstd content",
                      sprof_seekable_size(file));
  *out = file->content + offset;
  sprof_advise_huge_pages(file->content + offset, size);
  viewing self = {file, frame_at(file, offset)};
  size_t count = 1;
  while (file->frames[self.first + count].content < offset + size)
    count++;
  if (count == 1)
    return view_frame(&self, 0, 0);
  return sprof_parallel_for(count < WORTH_A_THREAD ? 1 : threads, count, view_frame, &self);
}

static sprof_error *peek_frame(sprof_seekable *self, const frame *one, uint32_t worker,
                               const uint8_t **out) {
  inflater *mine = &self->inflaters[worker];
  if (!one->viewed && one != mine->latest) {
    mine->latest = NULL;
    if (!sprof_buffer_reserve(&mine->content, size_of(one))) {
      sprof_buffer_free(&mine->content);
      return sprof_no_memory();
    }
    SPROF_TRY(inflate_frame(self, one, worker, mine->content.data));
    mine->latest = one;
  }
  *out = one->viewed ? self->content + one->content : mine->content.data;
  return NULL;
}

enum { PIECES_PER_TASK = 128 };

typedef struct copying {
  sprof_seekable *file;
  const sprof_piece *pieces;
  size_t count;
} copying;

static sprof_error *copy_pieces(void *context, size_t task, uint32_t worker) {
  const copying *self = context;
  size_t end = (size_t)sprof_min((task + 1) * PIECES_PER_TASK, self->count);
  for (size_t i = task * PIECES_PER_TASK; i < end; i++) {
    const sprof_piece *piece = &self->pieces[i];
    for (size_t done = 0, taken; done < piece->size; done += taken) {
      const frame *one = &self->file->frames[frame_at(self->file, piece->offset + done)];
      size_t skipped = (size_t)(piece->offset + done - one->content);
      const uint8_t *content;
      SPROF_TRY(peek_frame(self->file, one, worker, &content));
      taken = (size_t)sprof_min(size_of(one) - skipped, piece->size - done);
      memcpy(piece->to + done, content + skipped, taken);
    }
  }
  return NULL;
}

sprof_error *sprof_seekable_copy(sprof_seekable *file, const sprof_piece *pieces, size_t count,
                                 uint32_t threads) {
  return sprof_parallel_for(threads, (count + PIECES_PER_TASK - 1) / PIECES_PER_TASK, copy_pieces,
                            &(copying){file, pieces, count});
}
