/* Asking a thread to stop. */
#ifndef SPROF_RECORD_PROGRAM_STOP_H
#define SPROF_RECORD_PROGRAM_STOP_H

#include <stdbool.h>
#include <sys/types.h>

/* Returns an errno, or 0 if waitid() will report the stop. The caller has SIGCHLD blocked, and says
 * whether it is tracing any other thread. */
int sprof_stop_ask(pid_t tid, bool traces_others);

#endif
