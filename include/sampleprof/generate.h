/* Making profiles from perf recordings and the binaries that ran, as llvm-profgen does.
 *
 * These calls are in libsampleprof-generate, which needs libdw, libelf and Zydis. Make a generator,
 * choose its settings, add the recordings, and then take each binary's profile. One thread at a
 * time may use a generator. */
#ifndef SAMPLEPROF_GENERATE_H
#define SAMPLEPROF_GENERATE_H

#include "io.h"
#include "profile.h"

typedef struct sprof_generator sprof_generator;

typedef struct sprof_generate_options {
  size_t size;            /* sizeof(sprof_generate_options) */
  const sprof_host *host; /* is copied */
  /* The binary to profile. NULL takes each one that the recordings map, at its path there. */
  const char *binary;
  const char *debug_binary; /* its separate debug file; NULL looks by debug link and build id */
  const char *dwp;          /* its package of split DWARF */
} sprof_generate_options;

SPROF_API sprof_error *sprof_generator_new(const sprof_generate_options *options,
                                           sprof_generator **out);
SPROF_API void sprof_generator_free(sprof_generator *generator);

/* Changes a setting, before anything is added. Each is named as its flag of `sprof generate`, such
 * as "fill-zero-for-all-funcs" or "pid". A switch is 0 or 1, and -1 lifts a limit. */
SPROF_API sprof_error *sprof_generator_set(sprof_generator *generator, const char *name,
                                           int64_t value);

/* Counts the samples of perf.data, the text of `perf script`, unsymbolized counts, or a pprof CPU
 * profile with addresses. The path "-" is standard input. Nothing can be added once a result was
 * taken, and after a failure the generator gives no results. */
SPROF_API sprof_error *sprof_generator_add(sprof_generator *generator, const char *path);

/* What became of the samples. Only the library makes this struct and the next; later versions may
 * add fields at the end. Both are valid until the next call that changes the generator. */
typedef struct sprof_sample_totals {
  uint64_t samples;          /* all that were read. Those not dropped below were used */
  uint64_t other_processes;  /* left out by "pid" */
  uint64_t other_code;       /* touch no binary that gets a profile */
  uint64_t without_branches; /* while others have them */
  uint64_t unreliable_stack; /* taken as a function was entered or left */
  uint64_t lost;             /* records that the kernel dropped; not among `samples` */
  bool timer;                /* no sample has branches, so counts are estimated from addresses */
} sprof_sample_totals;

typedef struct sprof_sampled_binary {
  const char *path;
  const char *skipped; /* why it can have no profile, or NULL */
  uint64_t samples;    /* that have some of its code */
  /* Known once its profile is made: the runs of code between two branches, and those of them that
   * do not fit the binary. A large share means that another build was recorded. */
  uint64_t ranges;
  uint64_t invalid_ranges; /* dropped, since the code cannot run that way */
  uint64_t stray_ranges;   /* end on no branch, lie in no function or cross a function's end */
  bool lacks_discriminators;
} sprof_sampled_binary;

SPROF_API const sprof_sample_totals *sprof_generator_totals(const sprof_generator *generator);

/* The binary that was named is number 0. Otherwise they come in the order of their first mapping,
 * sampled or not. */
SPROF_API uint32_t sprof_generator_binary_count(const sprof_generator *generator);
SPROF_API const sprof_sampled_binary *sprof_generator_binary(const sprof_generator *generator,
                                                             uint32_t index);

/* A binary's profile: context-sensitive if the samples have call stacks, and of pseudo probes if
 * the binary has them. */
SPROF_API sprof_error *sprof_generator_profile(sprof_generator *generator, uint32_t index,
                                               sprof_profile **out);
/* Appends its counts of ranges and branches as unsymbolized text, which can be added again. Ask for
 * them before the profile. */
SPROF_API sprof_error *sprof_generator_write_counts(sprof_generator *generator, uint32_t index,
                                                    sprof_output *output);

/* Takes a profile of the named binary through the last steps alone: pre-inlining, trimming and
 * nesting. It stands in place of adding recordings, and may be called once. */
SPROF_API sprof_error *sprof_generator_refine(sprof_generator *generator,
                                              const sprof_profile *profile, sprof_profile **out);

#endif
