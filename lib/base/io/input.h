/* The whole content of a file or descriptor, as one run of bytes. */
#ifndef SPROF_BASE_IO_INPUT_H
#define SPROF_BASE_IO_INPUT_H

#include "base/bytes.h"
#include "base/error.h"

#include <sys/types.h>

/* A zeroed input with `bytes` set borrows them. */
typedef struct sprof_content {
  sprof_span bytes;
  void *block;        /* what to free or unmap */
  size_t mapped_size; /* 0 if the block is from malloc */
  dev_t device;       /* of a mapped file */
  ino_t inode;
} sprof_content;

/* A regular file is mapped, if it can be, unless `copy` is set. Errors carry no path. "-" is
 * standard input. */
sprof_error *sprof_input_open(const char *path, bool copy, sprof_content *out);
sprof_error *sprof_input_open_fd(int fd, bool copy, sprof_content *out);
void sprof_input_close(sprof_content *input);
/* A new descriptor for the file that `input` maps whole, or -1 if `path` does not lead to it. */
int sprof_input_reopen(const sprof_content *input, const char *path);

/* What to call `path` in a message. */
static inline const char *sprof_input_label(const char *path) {
  return path && strcmp(path, "-") == 0 ? "standard input" : path;
}

#define SPROF_DEFAULT_MAX_INFLATED (UINT64_C(64) << 30)

/* How far a file of `size` bytes may inflate. Profiles shrink some ten times, and deflate's best is
 * 1032, so what goes far beyond is a bomb, unless the caller has named a limit of its own. */
static inline uint64_t sprof_inflated_limit(uint64_t limit, uint64_t size) {
  enum { MAX_RATIO = 1032, ALWAYS_ALLOWED = 64 << 20 };
  return limit == SPROF_DEFAULT_MAX_INFLATED ? sprof_min(limit, ALWAYS_ALLOWED + (MAX_RATIO * size))
                                             : limit;
}

/* "zstd", "gzip", "xz" or "bzip2" if the bytes start with that compressor's magic, or NULL. */
const char *sprof_compressor_of(sprof_span bytes);
/* Replaces a compressed input by its content of at most `limit` bytes; leaves any other alone. */
sprof_error *sprof_input_decompress(sprof_content *input, uint64_t limit);

/* Text without a UTF-8 byte-order mark. */
static inline sprof_span sprof_skip_bom(sprof_span text) {
  if (text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0)
    return (sprof_span){text.data + 3, text.size - 3};
  return text;
}

#endif
