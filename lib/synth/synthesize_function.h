/* Synthesizing the samples of one function from its description. */
#ifndef SPROF_SYNTH_SYNTHESIZE_FUNCTION_H
#define SPROF_SYNTH_SYNTHESIZE_FUNCTION_H

#include <sampleprof/builder.h>
#include <sampleprof/module.h>

/* The flags that synthetic samples take from the real ones beside them. */
enum { SPROF_SYNTHESIZED_FLAGS = SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE | SPROF_PROFILE_FS };

/* The seed, and the kind of profile that the samples are for. */
typedef struct sprof_synthesis {
  uint64_t seed;
  bool keep_uniq;
  bool contexts; /* inlinees become contexts */
} sprof_synthesis;

/* Adds the function to `builder`, under its canonical name. One without frames is taken to have
 * frame 0, and its sites may come in any order. */
sprof_error *sprof_synthesize_function(const sprof_synthesis *synthesis,
                                       const sprof_module_function *function,
                                       sprof_builder *builder);

#endif
