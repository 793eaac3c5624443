/* Following a family of processes without tracing it, so that its forks, execs and signals cost it
 * nothing and behave as they always do. */
#include "record/program/census.h"

#include "record/program/proc.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

bool sprof_census_has_process(const sprof_census *census, pid_t pid) {
  for (size_t i = 0; i < census->processes.count; i++) {
    if (census->processes.items[i]->pid == pid)
      return true;
  }
  return false;
}

sprof_error *sprof_census_add(sprof_census *census, pid_t pid) {
  /* A shell that is being recorded has the recorder among its descendants. */
  if (sprof_census_has_process(census, pid) || pid == getpid())
    return NULL;
  sprof_process *process = calloc(1, sizeof *process);
  if (!process || !SPROF_PUSH(census->processes, process)) {
    free(process);
    return sprof_no_memory();
  }
  process->pid = pid;
  return NULL;
}

static int compare_threads(const void *a, const void *b) {
  return ((const sprof_thread *)a)->tid - ((const sprof_thread *)b)->tid;
}

static sprof_thread *find_among(const sprof_census *census, size_t count, pid_t tid) {
  sprof_thread key = {.tid = tid};
  return count ? bsearch(&key, census->threads.items, count, sizeof key, compare_threads) : NULL;
}

sprof_thread *sprof_census_find(const sprof_census *census, pid_t tid) {
  return find_among(census, census->threads.count, tid);
}

static char *read_file(sprof_census *census, pid_t pid, pid_t tid, const char *name) {
  return sprof_proc_read(&census->text, sprof_proc("%d/task/%d/%s", pid, tid, name));
}

bool sprof_census_read_times(sprof_census *census, sprof_thread *thread) {
  char *text = read_file(census, thread->process->pid, thread->tid, "schedstat");
  if (!*text)
    return false;
  uint64_t cpu_time = strtoull(text, &text, 10);
  thread->queue_time = strtoull(text, &text, 10);
  thread->turns = strtoull(text, NULL, 10);
  if (cpu_time > thread->cpu_time && census->updated_at) {
    census->cpu_time += cpu_time - thread->cpu_time;
    thread->last_ran_at = sprof_now();
  } else if (cpu_time != thread->cpu_time) {
    /* It ran before we came, or an exec has given its id to another thread. */
    thread->cpu_time_at_stop = cpu_time;
  }
  thread->cpu_time = cpu_time;
  return true;
}

char sprof_census_read_state(sprof_census *census, sprof_thread *thread) {
  const char *text = read_file(census, thread->process->pid, thread->tid, "stat");
  const char *open = strchr(text, '('), *close = strrchr(text, ')');
  if (!open || !close)
    return 0;
  memset(thread->name, 0, sizeof thread->name);
  memcpy(thread->name, open + 1, sprof_min((size_t)(close - open - 1), sizeof thread->name - 1));
  return close[2];
}

static sprof_error *add_children(sprof_census *census, pid_t pid, pid_t tid) {
  char *text = read_file(census, pid, tid, "children");
  for (pid_t child; (child = (pid_t)strtol(text, &text, 10));)
    SPROF_TRY(sprof_census_add(census, child));
  return NULL;
}

/* The first `sorted` threads are those of the last update. */
static sprof_error *visit_thread(sprof_census *census, size_t sorted, sprof_process *process,
                                 pid_t tid) {
  sprof_thread *thread = find_among(census, sorted, tid);
  if (!thread || thread->process != process) {
    if (!SPROF_PUSH(census->threads,
                    (sprof_thread){.tid = tid, .process = process, .last_ran_at = sprof_now()}))
      return sprof_no_memory();
    thread = &census->threads.items[census->threads.count - 1];
  }
  thread->is_alive = sprof_census_read_times(census, thread) &&
                     (tid != process->pid || sprof_census_read_state(census, thread) != 'Z');
  process->is_alive |= thread->is_alive;
  return add_children(census, process->pid, tid);
}

static sprof_error *visit_process(sprof_census *census, size_t sorted, sprof_process *process) {
  process->is_alive = false;
  DIR *tasks = opendir(sprof_proc("%d/task", process->pid).text);
  if (!tasks)
    return NULL;
  sprof_error *error = NULL;
  size_t count = 0;
  for (const struct dirent *entry; !error && (entry = readdir(tasks));) {
    pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
    count += tid != 0;
    if (tid)
      error = visit_thread(census, sorted, process, tid);
  }
  closedir(tasks);
  /* A listing can miss threads while others end or exec. The kernel's count does not. */
  if (count && !process->is_alive) {
    const char *status = read_file(census, process->pid, process->pid, "status");
    process->is_alive = *status && (sprof_proc_field(status, "\nThreads:", 10) > 1 ||
                                    !strstr(status, "\nState:\tZ"));
  }
  return error;
}

static void free_process(sprof_process *process) {
  sprof_layout_free(&process->layout);
  free(process);
}

static void drop_the_dead(sprof_census *census) {
  size_t kept = 0;
  for (size_t i = 0; i < census->threads.count; i++) {
    const sprof_thread *thread = &census->threads.items[i];
    if (thread->is_alive)
      census->threads.items[kept++] = *thread;
  }
  census->threads.count = kept;
  kept = 0;
  for (size_t i = 0; i < census->processes.count; i++) {
    sprof_process *process = census->processes.items[i];
    if (process->is_alive)
      census->processes.items[kept++] = process;
    else
      free_process(process);
  }
  census->processes.count = kept;
}

sprof_error *sprof_census_update(sprof_census *census) {
  size_t sorted = census->threads.count;
  census->active.count = 0;
  for (size_t i = 0; i < sorted; i++)
    census->threads.items[i].is_alive = false;
  if (census->adopts)
    SPROF_TRY(add_children(census, getpid(), getpid()));
  for (size_t i = 0; i < census->processes.count; i++)
    SPROF_TRY(visit_process(census, sorted, census->processes.items[i]));
  drop_the_dead(census);
  if (census->threads.count)
    qsort(census->threads.items, census->threads.count, sizeof(sprof_thread), compare_threads);
  for (uint32_t i = 0; i < census->threads.count; i++) {
    if (census->threads.items[i].last_ran_at + SPROF_SECOND > census->updated_at &&
        !SPROF_PUSH(census->active, i))
      return sprof_no_memory();
  }
  census->updated_at = sprof_now();
  return sprof_buffer_error(&census->text);
}

void sprof_census_free(sprof_census *census) {
  for (size_t i = 0; i < census->processes.count; i++)
    free_process(census->processes.items[i]);
  free((void *)census->processes.items);
  free(census->threads.items);
  free(census->active.items);
  sprof_buffer_free(&census->text);
}
