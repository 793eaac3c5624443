/* The inside of a reader, and the entry point of each format. */
#ifndef SPROF_READER_READER_H
#define SPROF_READER_READER_H

#include "base/cursor.h"
#include "model/profile/profile.h"
#include "reader/source/source.h"

#include <sampleprof/reader.h>

/* The header of a binary file. */
typedef struct sprof_layout {
  uint64_t version;
  uint64_t header_size;
  sprof_section *sections;
  size_t section_count;
  sprof_span *inflated; /* for each section, its content once that has been inflated */
} sprof_layout;

struct sprof_reader {
  char *label; /* the path, for errors */
  sprof_host host;
  sprof_read_options options; /* its `host` points at the copy above */
  sprof_source *source;
  uint32_t format;
  sprof_layout layout;
  uint64_t function_count;
  sprof_profile *whole; /* kept once it is loaded */
  bool trusts_bodies;   /* see sprof_profile_open_unchecked() */
  bool has_skipped;     /* a load has passed over the functions of a text or raw file */
};

/* As sprof_reader_open(), but a header that is damaged is no failure: `*out` then holds as much of
 * the layout as could be read, with sections that may lie outside the file, and `*damage` says
 * what is wrong. Such a reader must not be loaded from. */
sprof_error *sprof_reader_open_damaged(const char *path, const sprof_read_options *options,
                                       sprof_reader **out, sprof_error **damage);
sprof_error *sprof_reader_open_damaged_memory(const void *bytes, size_t size, const char *label,
                                              const sprof_read_options *options, sprof_reader **out,
                                              sprof_error **damage);

/* As sprof_profile_open() of a whole file, for a caller that will give the profile to
 * sprof_combine() and do nothing else with it. That decodes every body, and so can check it: the
 * profile may be `unchecked`. A file without functions gives no warning. */
sprof_error *sprof_profile_open_unchecked(const char *path, const sprof_read_options *options,
                                          sprof_profile **out);

/* A section in a form that only LLVM's development branch reads, or NULL. */
const sprof_section *sprof_reader_unreleased_section(const sprof_reader *reader);

/* Detects the format, and reads the header of a binary one. */
sprof_error *sprof_read_layout(sprof_reader *reader);

/* A cursor over the content of a section, inflated if it is compressed, valid as long as the
 * source. Its errors name the section. */
sprof_error *sprof_section_open(sprof_reader *reader, const sprof_section *section,
                                sprof_cursor *out);

/* Inflates several sections of the reader's table at once. NULLs among them are skipped. */
sprof_error *sprof_sections_inflate(sprof_reader *reader, const sprof_section *const *sections,
                                    size_t count);

enum { SPROF_ALL_SYMBOLS = INT32_MAX };

/* How many names of the symbol list the options let through. */
static inline uint32_t sprof_reader_symbol_limit(const sprof_reader *reader) {
  uint64_t cutoff = reader->options.symbol_list_cutoff;
  if (reader->options.flags & SPROF_READ_NO_SYMBOLS)
    return 0;
  return cutoff && cutoff < SPROF_ALL_SYMBOLS ? (uint32_t)cutoff : SPROF_ALL_SYMBOLS;
}

/* Passes a warning about this file to the host. */
static inline sprof_error *sprof_reader_warn(const sprof_reader *reader, sprof_error *warning) {
  return sprof_warn(&reader->host, sprof_error_in_file(warning, reader->label));
}

/* Each reads the whole of `bytes` into a canonical profile. The caller adds the path to errors,
 * and applies the options' flags and mask. */
sprof_error *sprof_read_gcov(sprof_reader *reader, sprof_span bytes, sprof_profile **out);
sprof_error *sprof_read_extbinary(sprof_reader *reader, sprof_profile **out);

/* The same, but with `symbols`, which are all spelled, these skip other modules' functions. The
 * profile keeps the file's flags and summary. It is NULL if the text must be read whole. */
sprof_error *sprof_read_text(sprof_reader *reader, sprof_span bytes, const sprof_symbols *symbols,
                             sprof_profile **out);
sprof_error *sprof_read_raw(sprof_reader *reader, sprof_span bytes, const sprof_symbols *symbols,
                            sprof_profile **out);

/* A profile that has all that a selection by module could take, and tables that hold little else.
 * `*out` is NULL if the file must be read whole. `form_ids`, unless NULL, gets the id there of each
 * of the symbol map's forms, or SPROF_NONE. */
sprof_error *sprof_read_module(sprof_reader *reader, const sprof_selection *selection,
                               uint32_t *form_ids, sprof_profile **out);

#endif
