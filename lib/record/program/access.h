/* What this machine lets a recorder do. */
#ifndef SPROF_RECORD_PROGRAM_ACCESS_H
#define SPROF_RECORD_PROGRAM_ACCESS_H

#include <sampleprof/base.h>
#include <sys/types.h>

/* Fails with the cause and its mend unless we can sample `*pid`, or for 0 a child of ours. The id
 * of a thread is replaced by that of its process. */
sprof_error *sprof_access_check(pid_t *pid);
bool sprof_access_has_branch_records(void);

#endif
