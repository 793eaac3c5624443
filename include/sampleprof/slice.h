/* Exact slices: the part of a profile from which LLVM makes the same code as from all of it. */
#ifndef SAMPLEPROF_SLICE_H
#define SAMPLEPROF_SLICE_H

#include "set.h"
#include "writer.h"

enum {
  /* The compiler matches stale profiles, as -salvage-stale-profile asks. For a probe profile it
   * does so unasked. */
  SPROF_SLICE_STALE = 1 << 0,
  /* LLVM loads all of a text, raw or gcov profile, so that other modules' functions may rule out a
   * slice. This flag slices it as if it had been converted to extbinary first. */
  SPROF_SLICE_AS_EXTBINARY = 1 << 1,

  /* The next four tell of a compile that would otherwise read the file itself. It has a remapping
   * file; it cuts the symbol list short; it has -profile-isfs or -profile-summary-contextless;
   * nobody would tidy the text for it. Each may rule out every slice. */
  SPROF_SLICE_REMAPPED = 1 << 2,
  SPROF_SLICE_CUTS_SYMBOLS = 1 << 3,
  SPROF_SLICE_READS_OTHERWISE = 1 << 4,
  SPROF_SLICE_UNTIDIED = 1 << 5,

  SPROF_SLICE_NO_SYNC = 1 << 6 /* as SPROF_WRITE_NO_SYNC, for sprof_slicer_save() */
};

/* Finds the identifier of a mangled function, without scope, template arguments or parameters, as
 * sprof_llvm_base_name() does. It returns the size, or 0 if there is none, and stores the bytes if
 * they fit. */
typedef size_t (*sprof_base_name_fn)(void *context, const char *name, size_t size, char *out,
                                     size_t capacity);

typedef struct sprof_slice_options {
  size_t size; /* sizeof(sprof_slice_options) */
  const sprof_host *host;
  uint32_t flags;
  uint32_t llvm_major; /* of the compiler; with 0 a slice suits any */
  /* The stale matching of LLVM 23 demangles. Without this, a module gets no slice if that matching
   * is on and it defines a C++ function that the profile does not name. */
  sprof_base_name_fn base_name;
  void *context;
  /* Saved in place of the profile's own, which implies SPROF_SLICE_AS_EXTBINARY. */
  const sprof_summary *summary;
  /* A saved slice stays unless the counts of the module's definitions have changed by more than
   * this many percent, once the two profiles are scaled to one size. With 0, any change counts. */
  double keep_within;
} sprof_slice_options;

/* Slices one profile for any number of modules, in time that follows the modules once the profile
 * has been read. It is for one thread at a time, and borrows all that it is given. */
typedef struct sprof_slicer sprof_slicer;

SPROF_API sprof_error *sprof_slicer_new(sprof_reader *reader, const sprof_slice_options *options,
                                        sprof_slicer **out);
/* For what sprof_merge() of the inputs would be as extbinary. They are opened as a set under
 * `set_options`, and only `modules` may be sliced. */
SPROF_API sprof_error *sprof_slicer_new_merged(const sprof_input *inputs, size_t input_count,
                                               const sprof_set_options *set_options,
                                               const sprof_module *modules, size_t module_count,
                                               const sprof_slice_options *options,
                                               sprof_slicer **out);
SPROF_API void sprof_slicer_free(sprof_slicer *slicer);

/* Sets `*obstacle` to static text that says why no module can have an exact slice, or to NULL. */
SPROF_API sprof_error *sprof_slicer_obstacle(sprof_slicer *slicer, const char **obstacle);

enum {
  /* What LLVM's loader may consult. Written as extbinary, it stands in for the whole profile. */
  SPROF_SLICE_KIND_EXACT = 0,
  SPROF_SLICE_KIND_NAMED = 1 /* just the module's functions, for a list of symbols */
};

/* The slice of `module`, of which only the names are used. Where no slice would be exact, `*out` is
 * NULL and `*obstacle` is static text that says why. */
SPROF_API sprof_error *sprof_slicer_slice(sprof_slicer *slicer, const sprof_module *module,
                                          uint32_t kind, sprof_profile **out,
                                          const char **obstacle);

/* This struct never changes. */
typedef struct sprof_slice_outcome {
  const char *obstacle; /* why the file is the whole profile, or NULL */
  bool is_written;      /* or else the file that was there has stayed, with its time */
} sprof_slice_outcome;

/* Makes `path` hold the slice, or the whole profile in a form that LLVM reads. A file that has
 * those bytes already, or is within `keep_within`, is left alone. A name that ends in ".zst" asks
 * for compression. */
SPROF_API sprof_error *sprof_slicer_save(sprof_slicer *slicer, const sprof_module *module,
                                         uint32_t kind, const char *path,
                                         sprof_slice_outcome *outcome);

/* One exact slice, from a slicer that has no options but `flags`. */
SPROF_API sprof_error *sprof_reader_slice(sprof_reader *reader, const sprof_module *module,
                                          uint32_t flags, sprof_profile **out,
                                          const char **obstacle);

/* `slice` without the profiles of declared functions that cannot bear on the module's code, so
 * that LLVM has less to read. `module` and `flags` are those that it was made with. */
SPROF_API sprof_error *sprof_slice_trim(const sprof_profile *slice, const sprof_module *module,
                                        uint32_t flags, sprof_profile **out);

/* The slices that sprof_merge() of the inputs, written as extbinary, would give for `count`
 * modules. The inputs are opened as a set under `options`. The caller releases each of
 * `out[0..count)`; where no slice would be exact it is the whole merge. */
SPROF_API sprof_error *sprof_set_slice(const sprof_input *inputs, size_t input_count,
                                       const sprof_set_options *options,
                                       const sprof_module *modules, size_t count, uint32_t flags,
                                       sprof_profile **out);

/* What LLVM makes of a file as it is stored. */
enum {
  SPROF_LLVM_READS_ALIKE = 0,
  SPROF_LLVM_NEEDS_TIDYING = 1, /* text with a byte-order mark, or blanks at the end of a line */
  SPROF_LLVM_MAY_MISREAD = 2,   /* other unusual text, or GUIDs spelled as decimal names */
  /* Compressed as a whole, compact binary, a later gcov, version 104, or tables that no released
   * LLVM has. */
  SPROF_LLVM_CANNOT_READ = 3
};

/* The names of a binary file are judged only by `loaded`, which came from the reader or is NULL. */
SPROF_API sprof_error *sprof_reader_llvm_support(sprof_reader *reader, const sprof_profile *loaded,
                                                 uint32_t *out);

/* Appends the whole profile for LLVM: the file's own bytes, unless it cannot read them or they need
 * tidying, and then the closest form that it reads. With a `summary` that form is extbinary. */
SPROF_API sprof_error *sprof_reader_write_whole(sprof_reader *reader, const sprof_summary *summary,
                                                sprof_output *output);
/* The same for one module, under the slicer's summary. Of an MD5 symbol list, which the other call
 * has to drop, it spells the module's entries. */
SPROF_API sprof_error *sprof_slicer_write_whole(sprof_slicer *slicer, const sprof_module *module,
                                                sprof_output *output);

#endif
