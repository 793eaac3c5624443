/* The binaries that are being profiled, and which of them each mapping and sample belongs to. */
#ifndef SPROF_GENERATE_SUBJECTS_H
#define SPROF_GENERATE_SUBJECTS_H

#include "generate/subject.h"

/* What one thread has seen of the samples with branches, [1], and without, [0]. */
typedef struct sprof_census {
  uint64_t fates[2][SPROF_FATE_NO_MEMORY];
  SPROF_ARRAY(struct sprof_hits) hits; /* by subject */
  uint64_t serial;                     /* of the current sample */
  SPROF_OWN_CACHE_LINES;
} sprof_census;

typedef struct sprof_subjects {
  SPROF_ARRAY(sprof_subject *) all;
  const sprof_settings *settings;
  const sprof_host *host;
  bool is_named;         /* the first is the only one */
  char *real_path;       /* of that one */
  sprof_string_set keys; /* otherwise, the build id and path of each mapped file */
  SPROF_ARRAY(uint32_t) by_key;

  /* Of the named binary in the current recording. */
  bool is_mapped;
  sprof_build_id other_build; /* of a file with its name */

  sprof_unread unread;
  sprof_census census[SPROF_MAX_THREADS];
} sprof_subjects;

void sprof_subjects_free(sprof_subjects *subjects);
/* Makes this binary the only one. It is not opened yet. */
sprof_error *sprof_subjects_name(sprof_subjects *subjects, const char *path);

/* The sink for one recording. */
sprof_sink sprof_subjects_begin(sprof_subjects *subjects);
/* Checks that the recording was of the named binary. Text need not map it. */
sprof_error *sprof_subjects_end(sprof_subjects *subjects, const char *label, bool is_text);

/* Adds up what the threads have seen, and gives each subject its number of samples. */
sprof_sample_totals sprof_subjects_total(sprof_subjects *subjects);

#endif
