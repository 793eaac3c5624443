/* Passes over all functions of a profile, on as many threads as the host allows. Callbacks run on
 * those threads, each with a buffer of its own that they may change; `worker` is below
 * sprof_host_threads(). */
#ifndef SPROF_MODEL_COMBINE_EACH_FUNCTION_H
#define SPROF_MODEL_COMBINE_EACH_FUNCTION_H

#include "model/profile/store.h"

#include <sampleprof/io.h>

typedef sprof_error *(*sprof_visit_fn)(void *context, uint32_t index, sprof_function *function,
                                       uint32_t worker);

sprof_error *sprof_profile_each(const sprof_profile *profile, const sprof_host *host,
                                sprof_visit_fn visit, void *context);

/* Appends the bytes for one function to `out`. */
typedef sprof_error *(*sprof_print_fn)(void *context, uint32_t index, sprof_function *function,
                                       sprof_buffer *out);

/* Writes what `print` makes of each function, in function order. */
sprof_error *sprof_profile_print(const sprof_profile *profile, const sprof_host *host,
                                 sprof_print_fn print, void *context, sprof_output *output);

/* Adds none, one or several canonical functions to `out` in place of `function`. */
typedef sprof_error *(*sprof_edit_fn)(void *context, uint32_t index, sprof_function *function,
                                      uint32_t worker, sprof_store *out);

typedef struct sprof_rewrite {
  sprof_edit_fn edit;
  void *context;
  /* The flags of the result. If they drop SPROF_PROFILE_CONTEXT, keys are name ids. */
  uint32_t flags;
  const sprof_strings *contexts; /* a new table for the keys, in any order, or NULL for the old */
  sprof_rules rules;             /* for functions with one key, which combine in order of index */
} sprof_rewrite;

/* The profile of what `edit` makes of each function, with the same names and symbol list. */
sprof_error *sprof_profile_rewrite(const sprof_profile *profile, const sprof_rewrite *rewrite,
                                   const sprof_host *host, sprof_profile **out);

/* The entries i for which the bodies of about `size` bytes start, and then the entry count: work
 * in pieces of even cost. The caller frees `items`. */
typedef SPROF_ARRAY(uint32_t) sprof_batches;
enum { SPROF_BATCH_SIZE = 96 << 10 };
bool sprof_batches_plan(const sprof_entry *entries, uint32_t count, size_t size,
                        sprof_batches *out);

#endif
