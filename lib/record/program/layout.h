/* Where a process has its code. A zeroed layout is one that has not been read yet. */
#ifndef SPROF_RECORD_PROGRAM_LAYOUT_H
#define SPROF_RECORD_PROGRAM_LAYOUT_H

#include "record/recording/recording.h"

typedef struct sprof_code_region {
  sprof_code_mapping mapping;
  uint64_t header;  /* where the start of its file is mapped, or 0 */
  const char *path; /* within the layout's text */
  uint32_t id;      /* in the recording, or SPROF_NONE until a sample has needed it */
} sprof_code_region;

typedef struct sprof_code_layout {
  sprof_buffer text;
  SPROF_ARRAY(sprof_code_region) regions; /* ascending */
  uint64_t vdso;
  uint64_t vdso_end;
  uint64_t read_at;
  uint32_t serial;
} sprof_code_layout;

/* Both take a stopped thread of the process. */
sprof_error *sprof_layout_read(sprof_code_layout *layout, pid_t tid,
                               sprof_burst_recording *recording);
/* Sets the sample's layout and mappings, reading the layout again if it is out of date. The burst
 * loses its frames from the first that is not code. */
sprof_error *sprof_layout_place(sprof_code_layout *layout, sprof_burst_recording *recording,
                                sprof_burst *burst, sprof_burst_sample *sample);
void sprof_layout_free(sprof_code_layout *layout);

#endif
