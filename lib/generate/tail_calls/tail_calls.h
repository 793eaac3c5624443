/* Putting back the frames that tail calls removed from a call stack, where the sampled branches
 * leave only one way that the stack can have come about. */
#ifndef SPROF_GENERATE_TAIL_CALLS_TAIL_CALLS_H
#define SPROF_GENERATE_TAIL_CALLS_TAIL_CALLS_H

#include "generate/common/settings.h"
#include "generate/count/counters.h"

typedef struct sprof_tail_calls sprof_tail_calls;

/* `binary` is borrowed, and its functions are loaded. */
sprof_error *sprof_tail_calls_new(const sprof_binary *binary, const sprof_counter_list *branches,
                                  const sprof_settings *settings, sprof_tail_calls **out);
void sprof_tail_calls_free(sprof_tail_calls *self);

/* Replaces `out` by the calls of `key`, whose sites are addresses, and the jumps that are missing
 * between them and on the way to `leaf`. False without memory. */
bool sprof_tail_calls_insert(sprof_tail_calls *self, const sprof_path *key, uint64_t leaf,
                             sprof_path *out);

#endif
