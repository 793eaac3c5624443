/* Threads that take items in order from one counter. */
#include "base/parallel.h"

#include "base/system.h"

#include <stdatomic.h>
#include <sys/resource.h>

/* Room for recursion through SPROF_MAX_INLINE_DEPTH frames, yet small under `ulimit -v`. */
enum { STACK_SIZE = 2 << 20 };

typedef struct loop {
  sprof_task_fn task;
  void *context;
  size_t count;
  atomic_size_t next;
} loop;

typedef struct worker {
  loop *loop;
  uint32_t number;
  pthread_t thread;
  size_t failed_item;
  sprof_error *error;
} worker;

/* A failure stops new items from starting. All lower ones have started, and run to their end. */
static void *work(void *argument) {
  worker *self = argument;
  loop *shared = self->loop;
  for (size_t item; (item = atomic_fetch_add(&shared->next, 1)) < shared->count;) {
    self->error = shared->task(shared->context, item, self->number);
    if (self->error) {
      self->failed_item = item;
      atomic_store(&shared->next, shared->count);
      break;
    }
  }
  return NULL;
}

/* glibc sets 64 MiB of address space aside for each thread that allocates, and twice that for a
 * moment. Under `ulimit -v` or `-d`, threads get a quarter of the limit, and the work the rest. */
static uint64_t affordable_threads(void) {
  struct rlimit space, data;
  if (getrlimit(RLIMIT_AS, &space) || getrlimit(RLIMIT_DATA, &data))
    return SPROF_MAX_THREADS;
  /* RLIM_INFINITY is a very large number. */
  return 1 + sprof_min(space.rlim_cur / 4 / (STACK_SIZE + (128 << 20)),
                       data.rlim_cur / 4 / (8 * (rlim_t)STACK_SIZE));
}

/* Starts workers from 1 on, and returns how many there are, the caller included. */
static uint32_t start_threads(worker *workers, uint32_t wanted) {
  if (wanted < 2)
    return 1;
  wanted = (uint32_t)sprof_min(wanted, affordable_threads());
  uint32_t count = 1;
  for (; count < wanted; count++) {
    workers[count] = (worker){.loop = workers[0].loop, .number = count};
    if (!sprof_system_start_thread(&workers[count].thread, STACK_SIZE, work, &workers[count]))
      break;
  }
  return count;
}

sprof_error *sprof_parallel_for(uint32_t threads, size_t count, sprof_task_fn task, void *context) {
  loop shared = {.task = task, .context = context, .count = count};
  worker workers[SPROF_MAX_THREADS];
  workers[0] = (worker){.loop = &shared};
  uint32_t started = start_threads(workers, (uint32_t)sprof_min(threads, count));
  work(&workers[0]);

  worker *first = &workers[0];
  for (uint32_t i = 1; i < started; i++) {
    worker *other = &workers[i];
    pthread_join(other->thread, NULL);
    if (other->error && (!first->error || other->failed_item < first->failed_item)) {
      sprof_error_free(first->error);
      first = other;
    } else {
      sprof_error_free(other->error);
    }
  }
  return first->error;
}

typedef struct ranges {
  sprof_range_fn run;
  void *context;
  size_t count;
  size_t grain;
} ranges;

static sprof_error *run_range(void *context, size_t item, uint32_t number) {
  (void)number;
  const ranges *self = context;
  size_t first = item * self->grain;
  return self->run(self->context, first, (size_t)sprof_min(first + self->grain, self->count));
}

sprof_error *sprof_parallel_ranges(uint32_t threads, size_t count, size_t grain, sprof_range_fn run,
                                   void *context) {
  return sprof_parallel_for(threads, (count + grain - 1) / grain, run_range,
                            &(ranges){run, context, count, grain});
}
