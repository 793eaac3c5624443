/* Loops over several threads. The caller is worker 0, and does all the work if no thread starts. */
#ifndef SPROF_BASE_PARALLEL_H
#define SPROF_BASE_PARALLEL_H

#include "base/buffer.h"

/* `worker` is below `threads`, and no two tasks have the same one at once. */
typedef sprof_error *(*sprof_task_fn)(void *context, size_t item, uint32_t worker);

/* Runs `task` on items 0 to `count` - 1, and returns the error of the lowest that failed. */
sprof_error *sprof_parallel_for(uint32_t threads, size_t count, sprof_task_fn task, void *context);

typedef sprof_error *(*sprof_range_fn)(void *context, size_t first, size_t end);

/* The same for items too small to be tasks, in runs of at most `grain`. */
sprof_error *sprof_parallel_ranges(uint32_t threads, size_t count, size_t grain, sprof_range_fn run,
                                   void *context);

#endif
