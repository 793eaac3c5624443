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
  SPROF_SLICE_AS_EXTBINARY = 1 << 1
};

/* Loads what LLVM's loader may consult for `module`, of which only the names are used. Written as
 * extbinary, it stands in for the file. Where no slice would, `*out` is NULL and `*obstacle` is
 * static text that says why. */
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

#endif
