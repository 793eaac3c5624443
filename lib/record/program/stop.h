/* Asking a thread to stop. */
#ifndef SPROF_RECORD_PROGRAM_STOP_H
#define SPROF_RECORD_PROGRAM_STOP_H

#include <sys/types.h>

/* Returns an errno, or 0 if waitid() will report the stop. The caller has SIGCHLD blocked. */
int sprof_stop_ask(pid_t tid);

#endif
