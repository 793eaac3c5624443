/* Adding up profiles, from files or from memory. */
#ifndef SAMPLEPROF_MERGE_H
#define SAMPLEPROF_MERGE_H

#include "reader.h"

/* An exact factor for an input's counts. A zeroed weight is 1. */
typedef struct sprof_weight {
  uint64_t numerator;
  uint64_t denominator;
} sprof_weight;

/* Reads a positive weight: "3", "0.25" or "1/3". */
SPROF_API sprof_error *sprof_weight_parse(const char *text, sprof_weight *out);

/* One input of a merge. This struct comes in arrays and never changes. */
typedef struct sprof_input {
  const char *path; /* the file to read; with `profile`, only a label, which may be NULL */
  const sprof_profile *profile; /* borrowed, or NULL */
  sprof_weight weight;
} sprof_input;

/* New names for functions, inlinees, call targets and vtables. */
typedef struct sprof_remapping sprof_remapping;

SPROF_API sprof_error *sprof_remapping_new(sprof_remapping **out);
SPROF_API void sprof_remapping_free(sprof_remapping *remapping);
/* Copies both names. The first mapping of a name stands. */
SPROF_API sprof_error *sprof_remapping_add(sprof_remapping *remapping, sprof_name from,
                                           sprof_name to);
/* Adds the lines "OLD NEW" of a file, in which '#' starts a comment line. */
SPROF_API sprof_error *sprof_remapping_add_file(sprof_remapping *remapping, const char *path);

/* Replaces each name once, and merges what then coincides. A bare GUID becomes the GUID of the
 * new name. */
SPROF_API sprof_error *sprof_profile_remap(const sprof_profile *profile,
                                           const sprof_remapping *remapping, const sprof_host *host,
                                           sprof_profile **out);

/* When files that cannot be read fail a merge. Otherwise each is skipped with a warning. */
enum { SPROF_FAIL_IF_ANY = 0, SPROF_FAIL_IF_ALL = 1, SPROF_FAIL_NEVER = 2 };

enum {
  /* Before the weights apply, scale each input to the mean of the inputs' sums of line counts. */
  SPROF_MERGE_NORMALIZE = 1 << 0
};

typedef struct sprof_merge_options {
  size_t size; /* sizeof(sprof_merge_options) */
  const sprof_host *host;
  const sprof_read_options *read;   /* for the files, which are read with the host above */
  const sprof_remapping *remapping; /* applied to each input first */
  uint32_t flags;
  uint32_t failure_mode;
} sprof_merge_options;

/* The weighted sum of the inputs, rounded once to the nearest. No inputs give an empty profile.
 *
 * Flags, attributes and symbol lists are united, and a name and its GUID are one. The order of the
 * inputs matters only where a function has two CFG checksums: the first wins, and the host is
 * warned of the samples dropped. Inputs must agree on being context-sensitive and on being
 * probe-based, unless they hold no function. Files are read a few at a time, so memory does not
 * grow with their number. */
SPROF_API sprof_error *sprof_merge(const sprof_input *inputs, size_t count,
                                   const sprof_merge_options *options, sprof_profile **out);

/* A growing list of the files to merge. */
typedef struct sprof_inputs sprof_inputs;

SPROF_API sprof_error *sprof_inputs_new(sprof_inputs **out);
SPROF_API void sprof_inputs_free(sprof_inputs *inputs);
/* Copies `path`. A directory adds the regular files at any depth under it, in name order. */
SPROF_API sprof_error *sprof_inputs_add(sprof_inputs *inputs, const char *path,
                                        sprof_weight weight);
/* Adds "WEIGHT,PATH". */
SPROF_API sprof_error *sprof_inputs_add_weighted(sprof_inputs *inputs, const char *text);
/* Adds the lines "PATH" and "WEIGHT,PATH" of a file, in which '#' starts a comment line. */
SPROF_API sprof_error *sprof_inputs_add_list(sprof_inputs *inputs, const char *path);

/* The inputs as a command line gives them. */
typedef struct sprof_input_arguments {
  size_t size; /* sizeof(sprof_input_arguments) */
  const char *const *paths;
  size_t path_count;
  const char *const *weighted; /* the values of --weighted-input */
  size_t weighted_count;
  const char *const *lists; /* those of --input-files; as in LLVM, an empty one is ignored */
  size_t list_count;
} sprof_input_arguments;

/* Adds them all, in that order. */
SPROF_API sprof_error *sprof_inputs_add_all(sprof_inputs *inputs,
                                            const sprof_input_arguments *given);

/* The array for sprof_merge(), valid until the list next changes. */
SPROF_API const sprof_input *sprof_inputs_items(const sprof_inputs *inputs, size_t *count);

#endif
