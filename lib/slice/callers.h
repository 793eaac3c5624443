/* Who calls whom in a whole profile, so that a module's check need read only what leads to it. */
#ifndef SPROF_SLICE_CALLERS_H
#define SPROF_SLICE_CALLERS_H

#include <sampleprof/module.h>
#include <sampleprof/profile.h>

typedef struct sprof_callers {
  const sprof_profile *whole; /* borrowed */
  bool has_flat;              /* some function of it has the !Flat mark */
  uint32_t use_count;
  bool is_built;

  /* The names that lead to name n are leads[starts[n]] up to leads[starts[n + 1]]. */
  size_t *starts;
  uint32_t *leads;
  uint32_t *queue; /* has room for every name */
  uint8_t *seen;   /* all zero between calls */
} sprof_callers;

sprof_error *sprof_callers_new(const sprof_profile *whole, sprof_callers **out);
void sprof_callers_free(sprof_callers *callers);

/* A part of the whole that has the module's functions, and every function with a frame or a call
 * from which one that it defines can be reached. */
sprof_error *sprof_callers_select(sprof_callers *callers, const sprof_module *module,
                                  sprof_profile **out);

#endif
