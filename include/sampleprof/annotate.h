/* A profile's counts beside the source: one listing for each function, with the samples of all its
 * copies and contexts added onto its lines. */
#ifndef SAMPLEPROF_ANNOTATE_H
#define SAMPLEPROF_ANNOTATE_H

#include "context.h"
#include "source.h"

/* Immutable, so threads may share one. */
typedef struct sprof_annotation sprof_annotation;

typedef struct sprof_annotate_options {
  size_t size; /* sizeof(sprof_annotate_options) */
  /* Is warned of samples that have no source, and of files that are missing or have changed. */
  const sprof_host *host;
  /* Only the functions that this names, or those of a context; NULL takes all. */
  const sprof_query *query;
  /* Folders in which to seek each file, by the end of its path, before the path itself is tried. */
  const char *const *roots;
  size_t root_count;
  /* When the binary was made, in seconds since 1970, for files without a checksum; or 0. */
  int64_t build_time;
  uint64_t limit; /* only this many of the hottest; 0 takes all */
} sprof_annotate_options;

/* Reads the source files. The result borrows `profile` and `sources`. `options` may be NULL. */
SPROF_API sprof_error *sprof_annotation_new(const sprof_profile *profile,
                                            const sprof_sources *sources,
                                            const sprof_annotate_options *options,
                                            sprof_annotation **out);
SPROF_API void sprof_annotation_free(sprof_annotation *annotation);

/* How a file compares with the one that was compiled. Only the first three come with text. */
enum {
  SPROF_TEXT_SAME,      /* it has the binary's checksum, line ends and byte-order mark aside */
  SPROF_TEXT_UNCHECKED, /* the binary has no checksum */
  SPROF_TEXT_NEWER,     /* nor that, and the file was written after the binary */
  SPROF_TEXT_CHANGED,   /* the checksum differs, or the binary has code where the file has none */
  SPROF_TEXT_MISSING    /* there is no regular file that can be read */
};

/* The structs below come in arrays and never change. */
typedef struct sprof_listing_file {
  const char *path;  /* as the binary has it */
  const char *found; /* the file that was read, or NULL */
  uint32_t state;
  uint32_t reserved;
} sprof_listing_file;

enum { SPROF_LISTING_CALL_INLINED = 1 /* `count` is the total of the copies inlined here */ };

typedef struct sprof_listing_call {
  sprof_name name;
  uint64_t count;
  uint32_t flags;
  uint32_t reserved;
} sprof_listing_call;

enum {
  SPROF_LISTING_LINE_COUNTED = 1, /* the profile has a count for it, if only 0 */
  SPROF_LISTING_LINE_NO_CODE = 2  /* it has samples, yet the binary has no code there */
};

typedef struct sprof_listing_line {
  const sprof_listing_file *file; /* NULL if the function has no source */
  const char *text;               /* without the line's end or a NUL; NULL if it is not known */
  size_t text_size;
  uint64_t count;                  /* the sum over discriminators and copies */
  const sprof_listing_call *calls; /* hottest first */
  /* The profile's lines or probes that lie here, as sprof_location_offset() gives them. Without a
   * source, there is exactly one. */
  const int64_t *offsets;
  uint32_t call_count;
  uint32_t offset_count;
  uint32_t number; /* 0 without a source, and for code that belongs to no one line */
  uint32_t flags;
} sprof_listing_line;

enum { SPROF_LISTING_AMBIGUOUS = 1 /* it has no source because several have its name */ };

/* Later versions may add fields at the end. */
typedef struct sprof_listing {
  sprof_name name;                /* the binary's, if it has the function */
  const sprof_listing_file *file; /* NULL if it has no source */
  uint64_t samples;               /* the sum of its lines' counts, which inlinees are not part of */
  uint64_t inlined_samples;       /* the part that is in inlined copies */
  uint64_t copy_count;            /* of those */
  /* In order, those of its own file first: the lines of its body that have text, and any that the
   * profile speaks of. */
  const sprof_listing_line *lines;
  size_t line_count;
  const uint32_t *names; /* the ids of the profile's names that it stands for */
  uint32_t name_count;
  uint32_t first_line;
  uint32_t flags;
} sprof_listing;

/* Listings are numbered by their samples, most first. NULL if there is no such. */
SPROF_API size_t sprof_annotation_count(const sprof_annotation *annotation);
SPROF_API const sprof_listing *sprof_annotation_listing(const sprof_annotation *annotation,
                                                        size_t index);
/* The sum of the line counts of the whole profile, listed or not. */
SPROF_API uint64_t sprof_annotation_samples(const sprof_annotation *annotation);

#endif
