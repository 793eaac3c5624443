/* The threads of a process and of its descendants, found by looking in /proc from time to time. */
#ifndef SPROF_RECORD_PROGRAM_THREAD_LIST_H
#define SPROF_RECORD_PROGRAM_THREAD_LIST_H

#include "record/program/layout.h"
#include "record/program/proc.h"

typedef struct sprof_process {
  pid_t pid;
  bool is_alive;
  sprof_code_layout layout;
} sprof_process;

typedef struct sprof_thread {
  pid_t tid;
  sprof_process *process;
  char name[SPROF_THREAD_NAME_SIZE];
  bool is_alive;
  int processor;
  uint64_t cpu_time;    /* up to a clock tick behind, while it runs */
  uint64_t queue_time;  /* spent waiting for a processor */
  uint64_t turns;       /* the times that it was given one */
  uint64_t last_ran_at; /* when it was last seen to have run */

  /* These are the sampler's. */
  uint64_t asked_at; /* when it was told to stop, or 0 once it has */
  uint64_t queue_time_when_asked;
  uint64_t cpu_time_at_stop;
  uint64_t turns_at_stop;
  uint64_t period;  /* its recent CPU time between stops */
  uint64_t respite; /* CPU time for which it is left alone */
} sprof_thread;

/* A zeroed list is empty. Pointers to threads last until the next update. */
typedef struct sprof_thread_list {
  SPROF_ARRAY(sprof_process *) processes;
  SPROF_ARRAY(sprof_thread) threads; /* by tid */
  SPROF_ARRAY(uint32_t) active;      /* the places of those that have run lately */
  uint64_t cpu_time;                 /* of all threads, since the first update */
  uint64_t updated_at;
  bool adopts; /* whether our own children belong to it */
  sprof_buffer text;
  sprof_proc_line times; /* these two of the thread that was read last */
  sprof_proc_line state;
} sprof_thread_list;

sprof_error *sprof_thread_list_add(sprof_thread_list *list, pid_t pid);
sprof_error *sprof_thread_list_update(sprof_thread_list *list);
bool sprof_thread_list_has_process(const sprof_thread_list *list, pid_t pid);
sprof_thread *sprof_thread_list_find(const sprof_thread_list *list, pid_t tid);
/* Brings the thread's times up to date. False if it is gone. */
bool sprof_thread_list_read_times(sprof_thread_list *list, sprof_thread *thread);
/* Its state as ps shows it, such as R for running, or 0 if it is gone. This also reads its name and
 * processor. */
char sprof_thread_list_read_state(sprof_thread_list *list, sprof_thread *thread);
void sprof_thread_list_free(sprof_thread_list *list);

#endif
