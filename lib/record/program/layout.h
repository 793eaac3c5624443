/* Where a process has its code. A zeroed layout is one that has not been read yet. */
#ifndef SPROF_RECORD_PROGRAM_LAYOUT_H
#define SPROF_RECORD_PROGRAM_LAYOUT_H

#include "record/recording/recording.h"

typedef struct sprof_code_region {
  sprof_code_mapping mapping;
  uint64_t header;  /* where the start of its file is mapped, or 0 */
  const char *path; /* within the layout's text */
  uint32_t id;      /* in the recording, or SPROF_NONE until a sample has needed it */
  uint64_t checked_at;
  bool is_generated; /* it is writable, shared or of no file */
} sprof_code_region;

typedef struct sprof_region_set {
  sprof_code_region *items[SPROF_SAMPLE_MAX_MAPPINGS];
  uint32_t count;
} sprof_region_set;

typedef struct sprof_code_layout {
  sprof_buffer text;
  SPROF_ARRAY(sprof_code_region) regions; /* ascending */
  sprof_region_set latest;                /* those of the last sample */
  uint64_t vdso;
  uint64_t vdso_end;
  uint64_t read_at;
  uint32_t serial;
} sprof_code_layout;

/* Both take a stopped thread of the process. */
sprof_error *sprof_layout_read(sprof_code_layout *layout, pid_t tid,
                               sprof_burst_recording *recording);
/* Sets the sample's layout and mappings, reading the layout again if it is out of date. A check
 * that was made after `steady_since` still holds. The burst loses its frames from the first that is
 * not code. */
sprof_error *sprof_layout_place(sprof_code_layout *layout, uint64_t steady_since,
                                sprof_burst_recording *recording, sprof_burst *burst,
                                sprof_burst_sample *sample);
/* Whether the last sample lay in code that the process may be rewriting. */
bool sprof_layout_ran_generated(const sprof_code_layout *layout);
/* Checks the regions that the next sample is likely to need, while its thread comes to a stop. */
void sprof_layout_check_ahead(sprof_code_layout *layout, pid_t tid);
void sprof_layout_free(sprof_code_layout *layout);

#endif
