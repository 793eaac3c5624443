/* Undoing what a stop does to a system call. */
#ifndef SPROF_RECORD_PROGRAM_CALLS_H
#define SPROF_RECORD_PROGRAM_CALLS_H

#include "record/cpu/cpu.h"

/* Whether the call had not finished, and the thread is going back into it. */
bool sprof_call_resume(pid_t tid, const sprof_system_call *call);
/* Whether it is a transfer that a stop may have ended early. If so, `*rest` is what remains. */
bool sprof_call_is_cut_short(pid_t tid, const sprof_system_call *call, sprof_call_rest *rest);

#endif
