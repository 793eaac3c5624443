/* All that the recorder needs of a processor. Each architecture has a folder that provides it.
 * Every `tid` is a thread in a ptrace stop. */
#ifndef SPROF_RECORD_CPU_CPU_H
#define SPROF_RECORD_CPU_CPU_H

#include <sampleprof/record.h>
#include <sys/types.h>

enum { SPROF_BURST_MAX_FRAMES = 127 }; /* perf's own limit */

typedef struct sprof_burst_branch {
  uint64_t source;
  uint64_t target;
} sprof_burst_branch;

/* What a thread is about to do. */
typedef struct sprof_burst {
  uint64_t end;        /* the address of the first instruction that was not followed */
  uint64_t after_call; /* if that is a system call, where it returns to; otherwise 0 */
  bool is_whole;       /* whether it went as far as was planned */
  uint32_t instruction_count;
  uint32_t reach; /* the instructions before the start of the last stretch between branches */
  uint32_t branch_count;
  uint32_t frame_count;
  sprof_burst_branch branches[SPROF_RECORD_MAX_BRANCHES]; /* the taken ones, oldest first */
  uint64_t frames[SPROF_BURST_MAX_FRAMES];                /* `end`, then the return addresses */
} sprof_burst;

/* A burst ends at the first taken branch that meets both counts, unless it is full before that or
 * comes to something that cannot be foreseen, such as a system call. */
typedef struct sprof_burst_plan {
  uint32_t branches;
  uint32_t instructions;
  bool call_stack;
  uint64_t vdso; /* where the process has it, or 0 */
} sprof_burst_plan;

/* A copy of a thread to run ahead on. It handles the signals of faults while it exists, so a
 * process has at most one. */
typedef struct sprof_cpu sprof_cpu;

sprof_error *sprof_cpu_new(sprof_cpu **out);
void sprof_cpu_free(sprof_cpu *cpu);
/* Changes nothing in the thread. False if it runs code of another architecture. */
bool sprof_cpu_run_ahead(sprof_cpu *cpu, pid_t tid, sprof_burst_plan plan, sprof_burst *burst);
/* Whether the latest burst stands; only the first call after it can say no. Once this has been
 * called, bursts go through the code that earlier ones fetched, and this compares it with the
 * process's. The thread may be running again. */
bool sprof_cpu_confirm_burst(sprof_cpu *cpu);

typedef struct sprof_system_call {
  int64_t number; /* SYS_..., or -1 for a call of another architecture */
  int64_t result;
  uint64_t arguments[6];
  uint64_t return_address;
  uint64_t free_stack; /* the thread keeps nothing below this address */
} sprof_system_call;

/* The call that the thread is returning from. False if it was stopped in its own code. */
bool sprof_cpu_get_call(pid_t tid, sprof_system_call *call);
/* Makes the thread repeat its last call, unless a signal handler runs first. */
void sprof_cpu_restart_call(pid_t tid);

/* What remains of a transfer: one call, and if that moves all of `size`, perhaps a second. */
typedef struct sprof_call_rest {
  sprof_system_call call;
  uint64_t size;    /* 0 if there is no second call */
  uint64_t then[2]; /* the second call's arguments 1 and 2 */
} sprof_call_rest;

/* Makes the thread issue `rest`, unless a signal handler runs first, and return from its last call
 * with the sum of the counts. The thread does all that by itself, with a few instructions that are
 * put in the zeros before `code_end`. It is changed in one step, or on failure not at all. */
bool sprof_cpu_continue_call(pid_t tid, const sprof_call_rest *rest, uint64_t code_end);

#endif
