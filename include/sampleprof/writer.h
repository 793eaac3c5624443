/* Writing a profile. Unless an option asks for more, the bytes are those that LLVM writes. */
#ifndef SAMPLEPROF_WRITER_H
#define SAMPLEPROF_WRITER_H

#include "io.h"
#include "reader.h"

enum {
  SPROF_WRITE_MD5 = 1 << 0,      /* extbinary: store GUIDs in place of names */
  SPROF_WRITE_COMPRESS = 1 << 1, /* extbinary: deflate each section */
  SPROF_WRITE_SPLIT = 1 << 2,    /* extbinary, text: set apart the functions without inlinees */
  SPROF_WRITE_PARTIAL = 1 << 3,  /* extbinary: set the partial flag */
  SPROF_WRITE_VTABLES = 1 << 4,  /* extbinary: set the vtable flag even with no vtable counts */
  SPROF_WRITE_INDEX = 1 << 5,    /* extbinary: add the lookup index and checksums */
  SPROF_WRITE_ZSTD = 1 << 6,     /* wrap the file in seekable zstd */
  SPROF_WRITE_MD5_ULEB = 1 << 7, /* as SPROF_WRITE_MD5, in the older variable-length table */
  /* A new summary merges the contexts of each function first, unless the second of these is set.
   * The first alone asks for a new summary even where a selection would keep its source's. */
  SPROF_WRITE_SUMMARY_CONTEXTLESS = 1 << 8,
  SPROF_WRITE_SUMMARY_BY_CONTEXT = 1 << 9,
  /* sprof_profile_save() replaces a file without waiting for the disk. */
  SPROF_WRITE_NO_SYNC = 1 << 10
};

/* The version of the gcov files that the profile came from, or "*704" if there were none. Of
 * several it is the latest, and the host is warned. */
enum { SPROF_GCOV_AS_READ = 255 };

typedef struct sprof_write_options {
  size_t size;            /* sizeof(sprof_write_options) */
  const sprof_host *host; /* is warned of what the format cannot hold, and of an empty profile */
  uint32_t format;        /* SPROF_FORMAT_* */
  uint32_t flags;
  /* Stored as it is. With NULL, a selection by module keeps the summary of its source, so that the
   * compiler's thresholds do not move, and any other profile gets a new one. */
  const sprof_summary *summary;
  /* 1, 2, 3 or SPROF_GCOV_AS_READ; 0 is "*704", the one that LLVM reads. */
  uint32_t gcov_version;
  uint32_t reserved;
  uint64_t format_version; /* of extbinary: 103, or 104, which LLVM reads from 23 on; 0 is 103 */
} sprof_write_options;

/* Appends the profile to `output`, which the caller then commits. */
SPROF_API sprof_error *sprof_profile_write(const sprof_profile *profile, sprof_output *output,
                                           const sprof_write_options *options);

/* Opens, writes and commits `path`. A name that ends in ".zst" implies SPROF_WRITE_ZSTD. */
SPROF_API sprof_error *sprof_profile_save(const sprof_profile *profile, const char *path,
                                          const sprof_write_options *options);

#endif
