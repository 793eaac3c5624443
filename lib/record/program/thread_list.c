/* Following a family of processes without tracing it, so that its forks, execs and signals cost it
 * nothing and behave as they always do. */
#include "record/program/thread_list.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

bool sprof_thread_list_has_process(const sprof_thread_list *list, pid_t pid) {
  for (size_t i = 0; i < list->processes.count; i++) {
    if (list->processes.items[i]->pid == pid)
      return true;
  }
  return false;
}

sprof_error *sprof_thread_list_add(sprof_thread_list *list, pid_t pid) {
  /* A shell that is being recorded has the recorder among its descendants. */
  if (sprof_thread_list_has_process(list, pid) || pid == getpid())
    return NULL;
  sprof_process *process = calloc(1, sizeof *process);
  if (!process || !SPROF_PUSH(list->processes, process)) {
    free(process);
    return sprof_no_memory();
  }
  process->pid = pid;
  return NULL;
}

static int compare_threads(const void *a, const void *b) {
  return ((const sprof_thread *)a)->tid - ((const sprof_thread *)b)->tid;
}

static sprof_thread *find_among(const sprof_thread_list *list, size_t count, pid_t tid) {
  sprof_thread key = {.tid = tid};
  return count ? bsearch(&key, list->threads.items, count, sizeof key, compare_threads) : NULL;
}

sprof_thread *sprof_thread_list_find(const sprof_thread_list *list, pid_t tid) {
  return find_among(list, list->threads.count, tid);
}

static char *read_file(sprof_thread_list *list, pid_t pid, pid_t tid, const char *name) {
  return sprof_proc_read(&list->text, sprof_proc("%d/task/%d/%s", pid, tid, name));
}

static char *read_line(sprof_proc_line *line, const sprof_thread *thread, const char *name) {
  return sprof_proc_line_read(line,
                              sprof_proc("%d/task/%d/%s", thread->process->pid, thread->tid, name));
}

bool sprof_thread_list_read_times(sprof_thread_list *list, sprof_thread *thread) {
  char *text = read_line(&list->times, thread, "schedstat");
  if (!*text)
    return false;
  uint64_t cpu_time = strtoull(text, &text, 10);
  thread->queue_time = strtoull(text, &text, 10);
  thread->turns = strtoull(text, NULL, 10);
  if (cpu_time > thread->cpu_time && list->updated_at) {
    list->cpu_time += cpu_time - thread->cpu_time;
    thread->last_ran_at = sprof_now();
  } else if (cpu_time != thread->cpu_time) {
    /* It ran before we came, or an exec has given its id to another thread. */
    thread->cpu_time_at_stop = cpu_time;
  }
  thread->cpu_time = cpu_time;
  return true;
}

char sprof_thread_list_read_state(sprof_thread_list *list, sprof_thread *thread) {
  enum { NAME_FIELD = 2, PROCESSOR_FIELD = 39 };
  const char *text = read_line(&list->state, thread, "stat");
  const char *open = strchr(text, '('), *close = strrchr(text, ')');
  if (!open || !close)
    return 0;
  memset(thread->name, 0, sizeof thread->name);
  memcpy(thread->name, open + 1, sprof_min((size_t)(close - open - 1), sizeof thread->name - 1));
  const char *field = close;
  for (int number = NAME_FIELD; field && number < PROCESSOR_FIELD; number++)
    field = strchr(field + 1, ' ');
  thread->processor = field ? (int)strtol(field, NULL, 10) : -1;
  return close[2];
}

static sprof_error *add_children(sprof_thread_list *list, pid_t pid, pid_t tid) {
  char *text = read_file(list, pid, tid, "children");
  for (pid_t child; (child = (pid_t)strtol(text, &text, 10));)
    SPROF_TRY(sprof_thread_list_add(list, child));
  return NULL;
}

/* The first `sorted` threads are those of the last update. */
static sprof_error *visit_thread(sprof_thread_list *list, size_t sorted, sprof_process *process,
                                 pid_t tid) {
  sprof_thread *thread = find_among(list, sorted, tid);
  if (!thread || thread->process != process) {
    if (!SPROF_PUSH(list->threads,
                    (sprof_thread){.tid = tid, .process = process, .last_ran_at = sprof_now()}))
      return sprof_no_memory();
    thread = &list->threads.items[list->threads.count - 1];
  }
  thread->is_alive = sprof_thread_list_read_times(list, thread) &&
                     (tid != process->pid || sprof_thread_list_read_state(list, thread) != 'Z');
  process->is_alive |= thread->is_alive;
  return add_children(list, process->pid, tid);
}

static sprof_error *visit_process(sprof_thread_list *list, size_t sorted, sprof_process *process) {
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
      error = visit_thread(list, sorted, process, tid);
  }
  closedir(tasks);
  /* A listing can miss threads while others end or exec. The kernel's count does not. */
  if (count && !process->is_alive) {
    const char *status = read_file(list, process->pid, process->pid, "status");
    process->is_alive = *status && (sprof_proc_field(status, "\nThreads:", 10) > 1 ||
                                    !strstr(status, "\nState:\tZ"));
  }
  return error;
}

static void free_process(sprof_process *process) {
  sprof_layout_free(&process->layout);
  free(process);
}

static void drop_the_dead(sprof_thread_list *list) {
  size_t kept = 0;
  for (size_t i = 0; i < list->threads.count; i++) {
    const sprof_thread *thread = &list->threads.items[i];
    if (thread->is_alive)
      list->threads.items[kept++] = *thread;
  }
  list->threads.count = kept;
  kept = 0;
  for (size_t i = 0; i < list->processes.count; i++) {
    sprof_process *process = list->processes.items[i];
    if (process->is_alive)
      list->processes.items[kept++] = process;
    else
      free_process(process);
  }
  list->processes.count = kept;
}

sprof_error *sprof_thread_list_update(sprof_thread_list *list) {
  size_t sorted = list->threads.count;
  list->active.count = 0;
  for (size_t i = 0; i < sorted; i++)
    list->threads.items[i].is_alive = false;
  if (list->adopts)
    SPROF_TRY(add_children(list, getpid(), getpid()));
  for (size_t i = 0; i < list->processes.count; i++)
    SPROF_TRY(visit_process(list, sorted, list->processes.items[i]));
  drop_the_dead(list);
  if (list->threads.count)
    qsort(list->threads.items, list->threads.count, sizeof(sprof_thread), compare_threads);
  for (uint32_t i = 0; i < list->threads.count; i++) {
    if (list->threads.items[i].last_ran_at + SPROF_SECOND > list->updated_at &&
        !SPROF_PUSH(list->active, i))
      return sprof_no_memory();
  }
  list->updated_at = sprof_now();
  return sprof_buffer_error(&list->text);
}

void sprof_thread_list_free(sprof_thread_list *list) {
  for (size_t i = 0; i < list->processes.count; i++)
    free_process(list->processes.items[i]);
  free((void *)list->processes.items);
  free(list->threads.items);
  free(list->active.items);
  sprof_buffer_free(&list->text);
  sprof_proc_line_close(&list->times);
  sprof_proc_line_close(&list->state);
}
