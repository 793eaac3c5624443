/* Finding out before a recording whether ptrace is allowed, and if not, why. */
#include "record/program/access.h"

#include "record/memory/memory.h"
#include "record/program/proc.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns an errno. Nothing is mapped at the last address, so a read that is allowed faults. */
static int seize(pid_t tid) {
  char byte;
  if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0)
    return errno;
  return sprof_memory_peek(tid, UINT64_MAX - 1, &byte, 1) || errno == EFAULT ? 0 : errno;
}

static int seize_child(void) {
  pid_t child = fork();
  if (child < 0)
    return errno;
  if (!child) {
    sleep(60);
    _exit(0);
  }
  int result = seize(child);
  kill(child, SIGKILL);
  waitpid(child, NULL, 0);
  return result;
}

/* The first thread may have ended before the others, and cannot be seized then. */
static int seize_process(pid_t pid) {
  glob_t tasks;
  int result = ESRCH;
  if (glob(sprof_proc("%d/task/*", pid).text, 0, NULL, &tasks) != 0)
    return result;
  for (size_t i = 0; result && i < tasks.gl_pathc; i++)
    result = seize((pid_t)strtol(strrchr(tasks.gl_pathv[i], '/') + 1, NULL, 10));
  return result;
}

/* A tracer cannot let go of a thread without stopping it, except by ending. So another one tries.
 */
static int try_tracing(pid_t pid) {
  pid_t tracer = fork();
  if (!tracer)
    _exit(pid ? seize_process(pid) : seize_child());
  int status;
  if (tracer < 0 || waitpid(tracer, &status, 0) < 0)
    return errno;
  return WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
}

static sprof_error *explain(pid_t pid, int cause, sprof_buffer *text) {
  const char *status = sprof_proc_read(text, sprof_proc("%d/status", pid ? pid : getpid()));
  int tracer = (int)sprof_proc_field(status, "\nTracerPid:", 10);
  bool is_ours = sprof_proc_field(status, "\nUid:", 10) == geteuid() || !geteuid();
  if (strstr(status, "\nState:\tZ") && sprof_proc_field(status, "\nThreads:", 10) == 1)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "process %d has ended", pid);
  if (tracer)
    return sprof_fail(SPROF_ERROR_IO,
                      "ptrace is denied, as process %d is tracing the program; end that debugger "
                      "or tracer first",
                      tracer);
  long scope = strtol(sprof_proc_read(text, sprof_proc("sys/kernel/yama/ptrace_scope")), NULL, 10);
  const char *mend = scope == 3 ? "kernel.yama.ptrace_scope is 3, which only a reboot can lower"
                     : !is_ours ? "the process is another user's, so record as that user or as root"
                     : scope > (pid ? 0 : 1)
                         ? "record as root, or run: sysctl kernel.yama.ptrace_scope=0"
                         : "record as root, and give a container --cap-add=SYS_PTRACE or a "
                           "seccomp profile that allows ptrace and process_vm_readv";
  return sprof_fail(SPROF_ERROR_IO, "ptrace is denied (%s); %s", strerror(cause), mend);
}

static sprof_error *check(pid_t *pid, sprof_buffer *text) {
  if (!*sprof_proc_read(text, sprof_proc("%d/schedstat", getpid())) ||
      access(sprof_proc("%d/task/%d/children", getpid(), getpid()).text, R_OK) != 0)
    return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                      "recording needs /proc, from a kernel with CONFIG_SCHED_INFO and "
                      "CONFIG_PROC_CHILDREN");
  if (*pid) {
    const char *status = sprof_proc_read(text, sprof_proc("%d/status", *pid));
    if (!*status)
      return sprof_fail(SPROF_ERROR_ARGUMENT, "there is no process %d", *pid);
    *pid = (pid_t)sprof_proc_field(status, "\nTgid:", 10);
  }
  int cause = try_tracing(*pid);
  return cause ? explain(*pid, cause, text) : NULL;
}

sprof_error *sprof_access_check(pid_t *pid) {
  sprof_buffer text = {0};
  sprof_error *error = check(pid, &text);
  sprof_buffer_free(&text);
  return error;
}

bool sprof_access_has_branch_records(void) {
  glob_t found;
  if (glob("/sys/bus/event_source/devices/cpu*/caps/branches", 0, NULL, &found) != 0)
    return false;
  sprof_buffer text = {0};
  sprof_proc_path path = {""};
  strncat(path.text, found.gl_pathv[0], sizeof path.text - 1);
  bool has_them = strtol(sprof_proc_read(&text, path), NULL, 10) > 0;
  sprof_buffer_free(&text);
  globfree(&found);
  return has_them;
}
