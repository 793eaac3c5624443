/* The samples that have been taken, until they are written. A zeroed recording is empty. */
#ifndef SPROF_RECORD_RECORDING_RECORDING_H
#define SPROF_RECORD_RECORDING_RECORDING_H

#include "base/strings.h"
#include "record/cpu/cpu.h"

enum { SPROF_BUILD_ID_SIZE = 20, SPROF_THREAD_NAME_SIZE = 16, SPROF_SAMPLE_MAX_MAPPINGS = 32 };

/* Code, wherever it is loaded. Its path follows. */
typedef struct sprof_code_file {
  uint8_t build_id[SPROF_BUILD_ID_SIZE];
  uint8_t build_id_size;
  char path[];
} sprof_code_file;

typedef struct sprof_code_mapping {
  uint64_t start;
  uint64_t end;
  uint64_t offset;
  uint32_t file;
} sprof_code_mapping;

typedef struct sprof_burst_sample {
  uint64_t time;
  uint64_t period; /* the CPU time that it stands for */
  uint64_t ip;
  pid_t pid;
  pid_t tid;
  char name[SPROF_THREAD_NAME_SIZE];
  uint32_t layout; /* the same for samples of one process, until its mappings change */
  uint32_t mapping_count;
  uint32_t mappings[SPROF_SAMPLE_MAX_MAPPINGS]; /* those that its addresses lie in */
  uint32_t branch_count;
  uint32_t frame_count;
  bool is_whole;
  sprof_burst_branch *branches; /* one block with the frames */
  uint64_t *frames;
} sprof_burst_sample;

typedef struct sprof_burst_recording {
  bool has_stacks;
  uint64_t size; /* about that of the file */
  uint32_t layout_count;
  sprof_string_set files;
  SPROF_ARRAY(sprof_code_mapping) mappings;
  SPROF_ARRAY(sprof_burst_sample) samples;
} sprof_burst_recording;

/* Returns the mapping's id, or SPROF_NONE without memory. It sets `mapping.file` itself. */
uint32_t sprof_bursts_add_mapping(sprof_burst_recording *recording, sprof_code_mapping mapping,
                                  sprof_span path, sprof_span build_id);
const sprof_code_file *sprof_bursts_file(const sprof_burst_recording *recording, uint32_t id);
/* Adds `sample` with the burst's addresses. False without memory. */
bool sprof_bursts_add(sprof_burst_recording *recording, sprof_burst_sample sample,
                      const sprof_burst *burst);
/* Drops samples evenly from wherever they came more often than once in `period`. */
void sprof_bursts_thin(sprof_burst_recording *recording, uint64_t period);
/* The period that three quarters of the CPU time were sampled at, or more often. */
uint64_t sprof_bursts_usual_period(const sprof_burst_recording *recording);
/* Fills in what the summary says of the samples. */
sprof_error *sprof_bursts_summarize(const sprof_burst_recording *recording,
                                    sprof_record_summary *summary);
/* Writes perf.data, and adds its size to `*size`. Without an output it does only the latter. */
sprof_error *sprof_bursts_write(const sprof_burst_recording *recording, sprof_output *output,
                                uint64_t *size);
void sprof_bursts_free(sprof_burst_recording *recording);

#endif
