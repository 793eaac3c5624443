/* Branch samples of a running program, as perf.data, with no help from the hardware. These calls
 * are in libsampleprof-record, which exists for Linux on x86-64. */
#ifndef SAMPLEPROF_RECORD_H
#define SAMPLEPROF_RECORD_H

#include "io.h"

enum { SPROF_RECORD_CALL_STACKS = 1 }; /* follow frame pointers, for a context-sensitive profile */
enum { SPROF_RECORD_MIN_BRANCHES = 32, SPROF_RECORD_MAX_BRANCHES = 1024 };

/* Set either `command` or `pid`. Its threads and its descendants are sampled too. */
typedef struct sprof_record_options {
  size_t size; /* sizeof(sprof_record_options) */
  const sprof_host *host;
  const char *const *command; /* arguments up to a NULL; the first is sought on the PATH */
  int32_t pid;
  uint32_t flags;
  double overhead;   /* percent that may be added to the program's time: 2, or 60 for a command */
  double duration;   /* seconds to sample for; by default, until the program ends */
  uint64_t branches; /* in each sample; by default, those of about 4,000 instructions */
  uint64_t max_size; /* bytes of samples, past which they are thinned evenly: 256 MiB */
} sprof_record_options;

typedef struct sprof_record_summary {
  uint64_t samples;
  uint64_t branches;
  uint64_t short_samples; /* those that met what cannot be foreseen, such as a system call */
  uint64_t stops;         /* also counts those whose sample was of no use, or was thinned out */
  double stopped_seconds; /* what the stops took from the program, summed over its threads */
  double cpu_seconds;     /* what the program used while it was watched */
  double coverage;        /* the share of the branches taken that ten samples or more have seen */
  int32_t wait_status;    /* the command's, as from waitpid() */
  bool is_enough;         /* whether more samples would do little for a compiler */
  bool has_hardware;      /* whether this processor keeps branch records itself */
} sprof_record_summary;

typedef struct sprof_recorder sprof_recorder;

/* Starts the command, or finds the process, and begins to sample. The work is done by a child
 * process, which lets go of the program in good order if the caller dies. */
SPROF_API sprof_error *sprof_recorder_start(const sprof_record_options *options,
                                            sprof_recorder **out);
/* Sends a signal to the command. Given 0, or without a command, it ends the sampling. It may be
 * called from a signal handler, or from another thread. */
SPROF_API void sprof_recorder_interrupt(sprof_recorder *recorder, int32_t signal_number);
/* Waits until the sampling and the command have ended. The recorder owns `*summary`. */
SPROF_API sprof_error *sprof_recorder_wait(sprof_recorder *recorder,
                                           const sprof_record_summary **summary);
/* Writes the recording, once, after sprof_recorder_wait(). The caller commits the output. */
SPROF_API sprof_error *sprof_recorder_write(sprof_recorder *recorder, sprof_output *output);
/* A program that is still running goes on. */
SPROF_API void sprof_recorder_free(sprof_recorder *recorder);

#endif
