/* Reading a profile, whole or one module at a time, in whatever format and compression. */
#ifndef SAMPLEPROF_READER_H
#define SAMPLEPROF_READER_H

#include "profile.h"

enum {
  SPROF_FORMAT_EXTBINARY = 0,
  SPROF_FORMAT_TEXT = 1,
  SPROF_FORMAT_RAW = 2,
  SPROF_FORMAT_GCOV = 3,
  SPROF_FORMAT_COMPACT = 4 /* read only */
};

/* "extbinary", "text", "raw binary", "gcov" or "compact binary". */
SPROF_API const char *sprof_format_name(uint32_t format);

enum {
  /* Read the file into memory. By default it is mapped, and a process that truncates it in place
   * raises SIGBUS in this one. */
  SPROF_READ_COPY = 1 << 0,
  /* Formats that cannot say so have flow-sensitive discriminators. */
  SPROF_READ_ASSUME_FS = 1 << 1,
  /* Read no name of the symbol list, as LLVM's -profile-symbol-list-cutoff=0 does. */
  SPROF_READ_NO_SYMBOLS = 1 << 2,
  /* For a profile that is to be written as gcov again: keep the timestamps and source files of
   * version 3. Each name of such a file is then followed by a NUL and its source file, so that
   * static functions of one name stay apart. Writing takes that off again. */
  SPROF_READ_GCOV_SOURCES = 1 << 3
};

typedef struct sprof_read_options {
  size_t size; /* sizeof(sprof_read_options) */
  const sprof_host *host;
  uint32_t flags;
  uint32_t discriminator_mask; /* the bits to keep in a flow-sensitive profile; 0 keeps all */
  uint64_t symbol_list_cutoff; /* read only this many names of the symbol list; 0 reads all */
  /* Of one compressed file or section. 0 means 64 GiB, or if that is less, 64 MiB more than 1032
   * times its compressed size. */
  uint64_t max_inflated_size;
} sprof_read_options;

/* The passes that add flow-sensitive discriminators, as --fs-discriminator-pass names them. */
enum {
  SPROF_FS_PASS_BASE = 0,
  SPROF_FS_PASS_1 = 1,
  SPROF_FS_PASS_2 = 2,
  SPROF_FS_PASS_3 = 3,
  SPROF_FS_PASS_LAST = 4
};

/* The `discriminator_mask` that keeps the bits of `pass` and of those before it. */
SPROF_API uint32_t sprof_fs_pass_mask(uint32_t pass);

/* Reads the profile at `path`, or standard input for "-". `selection` is NULL for all of it.
 * Everything that is loaded has been checked. */
SPROF_API sprof_error *sprof_profile_open(const char *path, const sprof_read_options *options,
                                          const sprof_selection *selection, sprof_profile **out);

/* An open file, from which any number of selections can be loaded, by one thread at a time. */
typedef struct sprof_reader sprof_reader;

/* Opening detects the format and reads the header. `label` names the input in errors, and may be
 * NULL. The caller keeps `fd`, which is read from its current position. `bytes` are borrowed until
 * the reader and its profiles are gone, unless SPROF_READ_COPY is set. */
SPROF_API sprof_error *sprof_reader_open(const char *path, const sprof_read_options *options,
                                         sprof_reader **out);
SPROF_API sprof_error *sprof_reader_open_fd(int fd, const char *label,
                                            const sprof_read_options *options, sprof_reader **out);
SPROF_API sprof_error *sprof_reader_open_memory(const void *bytes, size_t size, const char *label,
                                                const sprof_read_options *options,
                                                sprof_reader **out);
/* Loaded profiles outlive their reader. */
SPROF_API void sprof_reader_free(sprof_reader *reader);

/* With `selection->symbols`, only that module's functions are loaded. In text and raw binary the
 * others are skipped, which takes a pass over the file; a second load reads all of it, once. */
SPROF_API sprof_error *sprof_reader_load(sprof_reader *reader, const sprof_selection *selection,
                                         sprof_profile **out);

SPROF_API uint32_t sprof_reader_format(const sprof_reader *reader);
/* How many functions or contexts the file holds. It is known after any load. */
SPROF_API uint64_t sprof_reader_function_count(const sprof_reader *reader);

/* An entry of an extbinary file's section table, as stored. */
typedef struct sprof_section {
  uint64_t type;
  uint64_t flags;
  uint64_t offset;
  uint64_t size;
} sprof_section;

/* The section table, owned by the reader. Other formats have none. */
SPROF_API const sprof_section *sprof_reader_sections(const sprof_reader *reader, size_t *count);
/* LLVM's name for a section type, or ours for a private one, or "UnknownSection". */
SPROF_API const char *sprof_section_name(uint64_t type);

#endif
