/* The records of perf.data that change what a process has mapped. They are in the order of time
 * only for each CPU, so they wait here until no earlier one can come. A zeroed queue is empty. */
#ifndef SPROF_GENERATE_RECORDING_PERF_CHANGES_H
#define SPROF_GENERATE_RECORDING_PERF_CHANGES_H

#include "base/strings.h"
#include "generate/recording/processes.h"

typedef struct sprof_perf_changes {
  SPROF_ARRAY(struct sprof_perf_change) waiting;
  sprof_string_set paths;
  SPROF_ARRAY(struct sprof_perf_path) facts; /* by path */
  uint64_t arrivals;
} sprof_perf_changes;

void sprof_perf_changes_free(sprof_perf_changes *changes);

/* Takes a whole MMAP, MMAP2, COMM or FORK record. */
sprof_error *sprof_perf_changes_add(sprof_perf_changes *changes, const uint8_t *record,
                                    uint64_t time);
/* Takes a whole record that gives the build id of a path. */
sprof_error *sprof_perf_changes_add_build_id(sprof_perf_changes *changes, const uint8_t *record);

/* Makes the changes up to a time. */
sprof_error *sprof_perf_changes_apply(sprof_perf_changes *changes, uint64_t time, bool has_stacks,
                                      const sprof_sink *sink, sprof_processes *processes);
/* Shows the sink the build ids that came after their mappings, as they do in a pipe. */
sprof_error *sprof_perf_changes_verify(const sprof_perf_changes *changes, const sprof_sink *sink);

#endif
