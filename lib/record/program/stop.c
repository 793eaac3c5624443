/* PTRACE_SEIZE waits for an exec to finish, and an exec waits for the tracer to reap the threads
 * that it has ended. So a seize must give way to any news of another traced thread. There may
 * always be one, since a thread that is killed during its stop cannot be let go. The kernel repeats
 * the call after a signal, and only a jump out of the handler ends it. */
#include "record/program/stop.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>

static sigjmp_buf on_news;

static void give_way(int signal_number) { siglongjmp(on_news, signal_number); }

/* After a jump, the thread may or may not have been seized. */
static int seize_unless_news(pid_t tid) {
  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = give_way}, NULL);
  /* The handler leaves the signal blocked, so this keeps it for the caller. */
  if (sigsetjmp(on_news, 0))
    return raise(SIGCHLD);
  sigprocmask(SIG_UNBLOCK, &child, NULL);
  int cause = ptrace(PTRACE_SEIZE, tid, NULL, NULL) == 0 ? 0 : errno;
  sigprocmask(SIG_BLOCK, &child, NULL);
  return cause;
}

int sprof_stop_ask(pid_t tid) {
  int cause = seize_unless_news(tid);
  return cause || ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0 ? cause : errno;
}
