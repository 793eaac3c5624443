/* Whole files in zstd, gzip, xz and bzip2. Memory grows with what has really been inflated, never
 * with a size that the file declares, and concatenated streams are all read. */
#include "base/buffer.h"
#include "base/io/input.h"

#include <bzlib.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

typedef struct job {
  sprof_span in;
  sprof_buffer out;
  uint64_t limit;
  uint64_t window_limit; /* the limit before the size of the input lowers it */
  const char *damage;    /* static text */
} job;

static const char cut_short[] = "it is truncated";
static const char corrupt[] = "it is damaged";

static size_t room(const job *self) { return self->out.capacity - self->out.size; }

/* Whether to go on, with room for `more` bytes. */
static bool proceed(job *self, size_t more) {
  return !self->damage && !self->out.failed && self->out.size <= self->limit &&
         sprof_buffer_reserve(&self->out, more);
}

/* Whether another stream may follow the first `done` bytes. Tapes and dd pad a file with zeros. */
static bool has_more(const job *self, size_t done) {
  while (done < self->in.size && !self->in.data[done])
    done++;
  return done < self->in.size;
}

static void unzstd(job *self) {
  ZSTD_DCtx *context = ZSTD_createDCtx();
  self->out.failed |= !context;
  /* Large files are packed with --long, whose window is above zstd's default bound. From a pipe,
   * even a small one names the whole window, of which only the part in use is touched. */
  enum { DEFAULT_WINDOW_LOG = 27, MAX_WINDOW_LOG = 31 };
  int window_log = DEFAULT_WINDOW_LOG;
  while (window_log < MAX_WINDOW_LOG && self->window_limit >> window_log)
    window_log++;
  if (context)
    ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, window_log);
  ZSTD_inBuffer in = {self->in.data, self->in.size, 0};
  for (size_t pending = 1; (pending || in.pos < in.size) && proceed(self, 1);) {
    ZSTD_outBuffer out = {self->out.data, self->out.capacity, self->out.size};
    pending = ZSTD_decompressStream(context, &out, &in);
    self->out.size = out.pos;
    if (ZSTD_getErrorCode(pending) == ZSTD_error_memory_allocation)
      self->out.failed = true;
    else if (ZSTD_isError(pending))
      self->damage = ZSTD_getErrorName(pending);
    else if (pending && in.pos == in.size && out.pos < out.size)
      self->damage = cut_short;
  }
  ZSTD_freeDCtx(context);
}

/* libdeflate does not stream, so a member that does not fit is tried again with twice the room. */
static void gunzip(job *self) {
  struct libdeflate_decompressor *context = libdeflate_alloc_decompressor();
  self->out.failed |= !context;
  for (size_t done = 0, more = 1; has_more(self, done) && proceed(self, more);) {
    size_t used = 0;
    size_t made = 0;
    enum libdeflate_result result =
        libdeflate_gzip_decompress_ex(context, self->in.data + done, self->in.size - done,
                                      self->out.data + self->out.size, room(self), &used, &made);
    more = 1;
    if (result == LIBDEFLATE_SUCCESS) {
      done += used;
      self->out.size += made;
    } else if (result != LIBDEFLATE_INSUFFICIENT_SPACE) {
      self->damage = "it is truncated or damaged";
    } else if (self->out.capacity > self->limit) {
      self->out.size = self->out.capacity;
    } else {
      more = room(self);
    }
  }
  libdeflate_free_decompressor(context);
}

static void unxz(job *self) {
  lzma_stream stream = LZMA_STREAM_INIT;
  lzma_ret result = lzma_stream_decoder(&stream, UINT64_MAX, LZMA_CONCATENATED);
  stream.next_in = self->in.data;
  stream.avail_in = self->in.size;
  while (result == LZMA_OK && proceed(self, 1)) {
    stream.next_out = self->out.data + self->out.size;
    stream.avail_out = room(self);
    result = lzma_code(&stream, LZMA_FINISH);
    sprof_buffer_commit(&self->out, stream.next_out);
  }
  if (result == LZMA_MEM_ERROR)
    self->out.failed = true;
  else if (result != LZMA_OK && result != LZMA_STREAM_END)
    self->damage = result == LZMA_BUF_ERROR ? cut_short : corrupt;
  lzma_end(&stream);
}

static void bunzip2(job *self) {
  const char *end = (const char *)self->in.data + self->in.size;
  bz_stream stream = {.next_in = (char *)self->in.data};
  while (has_more(self, (size_t)(stream.next_in - (const char *)self->in.data)) &&
         proceed(self, 1)) {
    int result = BZ2_bzDecompressInit(&stream, 0, 0);
    while (result == BZ_OK && proceed(self, 1)) {
      stream.avail_in = (unsigned)sprof_min((size_t)(end - stream.next_in), INT32_MAX);
      stream.next_out = (char *)self->out.data + self->out.size;
      stream.avail_out = (unsigned)sprof_min(room(self), INT32_MAX);
      result = BZ2_bzDecompress(&stream);
      sprof_buffer_commit(&self->out, (uint8_t *)stream.next_out);
      if (result == BZ_OK && stream.next_in == end && stream.avail_out)
        self->damage = cut_short;
    }
    if (result == BZ_MEM_ERROR)
      self->out.failed = true;
    else if (result != BZ_OK && result != BZ_STREAM_END)
      self->damage = corrupt;
    BZ2_bzDecompressEnd(&stream);
  }
}

typedef struct compressor {
  const char *name;
  const char *magic;
  size_t magic_offset;
  void (*run)(job *self);
} compressor;

/* pzstd starts with a skippable frame. "BZh" alone could start a name, so bzip2 is known by the
 * magic of its first block. */
static const compressor compressors[] = {{"zstd", "\x28\xb5\x2f\xfd", 0, unzstd},
                                         {"zstd", "\x2a\x4d\x18", 1, unzstd},
                                         {"gzip", "\x1f\x8b", 0, gunzip},
                                         {"xz", "\xfd\x37\x7a\x58\x5a", 0, unxz},
                                         {"bzip2", "1AY&SY", 4, bunzip2}};

static const compressor *detect(sprof_span bytes) {
  for (size_t i = 0; i < sizeof compressors / sizeof *compressors; i++) {
    const compressor *known = &compressors[i];
    size_t size = strlen(known->magic);
    if (bytes.size >= known->magic_offset + size &&
        memcmp(bytes.data + known->magic_offset, known->magic, size) == 0)
      return known;
  }
  return NULL;
}

const char *sprof_compressor_of(sprof_span bytes) {
  const compressor *found = detect(bytes);
  return found ? found->name : NULL;
}

sprof_error *sprof_input_decompress(sprof_content *input, uint64_t limit) {
  const compressor *found = detect(input->bytes);
  if (!found)
    return NULL;
  job self = {.in = input->bytes, .window_limit = limit};
  self.limit = limit = sprof_inflated_limit(limit, input->bytes.size);
  if (proceed(&self, (size_t)sprof_min(6 * (uint64_t)self.in.size, limit)))
    found->run(&self);

  sprof_error *error = NULL;
  if (self.out.failed)
    error = sprof_fail(SPROF_ERROR_NO_MEMORY, "out of memory after inflating %zu bytes of %s data",
                       self.out.size, found->name);
  else if (self.damage)
    error = sprof_fail(SPROF_ERROR_MALFORMED, "cannot inflate the %s data: %s", found->name,
                       self.damage);
  else if (self.out.size > limit)
    error = sprof_fail(SPROF_ERROR_LIMIT,
                       "the %s data inflates to more than the limit of %" PRIu64
                       " bytes; if that is meant, decompress the file first",
                       found->name, limit);
  if (error) {
    sprof_buffer_free(&self.out);
    return error;
  }
  sprof_input_close(input);
  *input = (sprof_content){.bytes = sprof_buffer_span(&self.out), .block = self.out.data};
  return NULL;
}
