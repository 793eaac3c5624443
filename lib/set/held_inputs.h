/* The inputs of a set, held so that any thread can load from them again, whatever becomes of the
 * files. A held file is a mapping: it takes no descriptor, and no memory of its own. */
#ifndef SPROF_SET_HELD_INPUTS_H
#define SPROF_SET_HELD_INPUTS_H

#include "model/profile/profile.h"

#include <sampleprof/merge.h>

typedef struct sprof_held_inputs {
  struct sprof_held *items;
  size_t count;
  sprof_read_options read; /* without a host */
} sprof_held_inputs;

/* Fills zeroed `sources`, which are to be freed after a failure too. */
sprof_error *sprof_held_inputs_open(sprof_held_inputs *sources, const sprof_input *inputs,
                                    size_t count, const sprof_read_options *read);
void sprof_held_inputs_free(sprof_held_inputs *sources);

/* The merge of all that a compiler might consult about `symbols`, under the flags of the whole
 * inputs and an estimate of their summary. It shares nothing with the sources, and the caller holds
 * its only reference. `inputs` are those that the sources were opened from. */
sprof_error *sprof_held_inputs_merge(const sprof_held_inputs *sources, const sprof_input *inputs,
                                     const sprof_symbols *symbols, const sprof_host *host,
                                     sprof_profile **out);

/* A profile without functions, whose names are those of the inputs' functions. */
sprof_error *sprof_held_inputs_list(const sprof_held_inputs *sources, sprof_profile **out);

#endif
