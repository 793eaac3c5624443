/* Where each process had the profiled binaries mapped, through time. A zeroed set is empty.
 *
 * Changes come in the order of time. One that is late counts as made with the latest. */
#ifndef SPROF_GENERATE_RECORDING_PROCESSES_H
#define SPROF_GENERATE_RECORDING_PROCESSES_H

#include "generate/common/table.h"
#include "generate/recording/sink.h"

/* The pid under which perf records the kernel's mappings. */
#define SPROF_KERNEL_PID UINT32_MAX

typedef struct sprof_processes {
  sprof_table by_pid;
  SPROF_ARRAY(struct sprof_process) all;
  SPROF_ARRAY(uint32_t) changing; /* those that have more than one layout */
} sprof_processes;

void sprof_processes_free(sprof_processes *processes);

/* Replaces what lay in `size` bytes from `start` by the part of `code` that lies there, if any. */
sprof_error *sprof_processes_map(sprof_processes *processes, uint32_t pid, uint64_t time,
                                 uint64_t start, uint64_t size, sprof_mapping code);
sprof_error *sprof_processes_exec(sprof_processes *processes, uint32_t pid, uint64_t time);
sprof_error *sprof_processes_fork(sprof_processes *processes, uint32_t pid, uint64_t time,
                                  uint32_t parent);
/* Drops the layouts that had been replaced by then. */
void sprof_processes_forget(sprof_processes *processes, uint64_t time);

/* A layout, and the times at which a process had it. It is valid until the next change. */
typedef struct sprof_era {
  sprof_layout layout;
  uint64_t first;
  uint64_t last;
} sprof_era;

sprof_era sprof_processes_find(const sprof_processes *processes, uint32_t pid, uint64_t time);

#endif
