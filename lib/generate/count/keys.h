/* From the stacks that the unwinder found to the contexts that a profile is keyed by. */
#ifndef SPROF_GENERATE_COUNT_KEYS_H
#define SPROF_GENERATE_COUNT_KEYS_H

#include "generate/common/settings.h"
#include "generate/count/counters.h"

/* Collapses each run of frames that repeats at once, up to a length, and then keeps only the last
 * `depth` frames. */
void sprof_frames_shorten(sprof_path *frames, uint64_t max_run, uint64_t depth);

/* Adds a context to a trie. `callers` has each function with the site of its call, outermost first;
 * it is shortened as the settings ask, and then spoiled. */
uint32_t sprof_context_add(sprof_trie *contexts, sprof_path *callers, uint32_t leaf,
                           const sprof_settings *settings);

/* Both append sorted counters whose contexts are the addresses of calls to `out`, under its kind of
 * context. The first needs the places of all those addresses. False without memory. */
bool sprof_keys_of_lines(sprof_counters *unwound, const sprof_binary *binary,
                         const sprof_settings *settings, sprof_counters *out);
bool sprof_keys_of_probes(sprof_counters *unwound, const sprof_settings *settings,
                          sprof_counters *out);

#endif
