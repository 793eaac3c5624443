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

/* Fills zeroed `held`, which is to be freed after a failure too. */
sprof_error *sprof_held_inputs_open(sprof_held_inputs *held, const sprof_input *inputs,
                                    size_t count, const sprof_read_options *read);
void sprof_held_inputs_free(sprof_held_inputs *held);

/* The merge of all that a compiler might consult about `symbols`, or of all for NULL, under the
 * flags of the whole inputs and an estimate of their summary. It shares nothing with `held`, and
 * the caller holds its only reference. `inputs` are those that it was opened from. */
sprof_error *sprof_held_inputs_merge(const sprof_held_inputs *held, const sprof_input *inputs,
                                     const sprof_symbols *symbols, const sprof_host *host,
                                     sprof_profile **out);

/* A profile without functions, whose names are those of the inputs' functions. */
sprof_error *sprof_held_inputs_list(const sprof_held_inputs *held, sprof_profile **out);

#endif
