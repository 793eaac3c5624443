/* One binary that the recordings map, on its way from samples to a profile. */
#ifndef SPROF_GENERATE_SUBJECT_H
#define SPROF_GENERATE_SUBJECT_H

#include "generate/common/settings.h"
#include "generate/count/tally.h"

#include <sampleprof/generate.h>

typedef struct sprof_subject {
  sprof_sampled_binary facts; /* owns its texts */
  sprof_build_id build_id;
  sprof_binary *binary; /* NULL if it is skipped */
  const sprof_settings *settings;
  const sprof_host *host;
  sprof_tally *tallies[SPROF_MAX_THREADS]; /* by worker, until it is settled */
  sprof_counters counters;                 /* before that, only those that came as text */
  uint64_t *profiled;                      /* a set of functions */
  bool has_functions;
  bool has_places;
  bool is_settled;
  bool is_prepared;
} sprof_subject;

/* A subject without a binary. NULL without memory. */
sprof_subject *sprof_subject_new(const char *path, const sprof_settings *settings,
                                 const sprof_host *host);
void sprof_subject_free(sprof_subject *subject);

/* Fails if the file's code cannot be found. That is enough for counters, but not for a profile. */
sprof_error *sprof_subject_open(sprof_subject *subject, const char *debug_path,
                                const char *dwp_path);
sprof_error *sprof_subject_check_debug_info(const sprof_subject *subject);
/* Closes the binary for a reason, which it takes over. Fails only if that is a lack of memory. */
sprof_error *sprof_subject_skip(sprof_subject *subject, sprof_error *reason);
sprof_error *sprof_subject_load_functions(sprof_subject *subject);

/* Turns the tallies into sorted counters: of their branches, or else of their `addresses`. */
sprof_error *sprof_subject_settle(sprof_subject *subject, bool addresses);
/* Makes the profile of a settled subject. */
sprof_error *sprof_subject_profile(sprof_subject *subject, sprof_profile **out);
sprof_error *sprof_subject_refine(sprof_subject *subject, const sprof_profile *profile,
                                  sprof_profile **out);

#endif
