/* step COMMAND...: prints the microseconds that it takes to single-step a command through 32 taken
 * branches, at moments 2 ms apart. That is what sprof record avoids. */
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#if defined __linux__ && defined __x86_64__
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { BRANCHES = 32, MAX_INSTRUCTION_SIZE = 15 };

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static bool stops_after(pid_t child, long ptrace_result) {
  int status;
  return ptrace_result == 0 && waitpid(child, &status, 0) == child && WIFSTOPPED(status);
}

static long next_address(pid_t child) {
  return ptrace(PTRACE_PEEKUSER, child, offsetof(struct user, regs.rip), NULL);
}

/* Nothing is decoded, so a jump of a few bytes forward is not counted. */
static bool step_through_branches(pid_t child) {
  long address = next_address(child);
  for (int taken = 0; taken < BRANCHES;) {
    if (!stops_after(child, ptrace(PTRACE_SINGLESTEP, child, NULL, NULL)))
      return false;
    long next = next_address(child);
    taken += next < address || next > address + MAX_INSTRUCTION_SIZE;
    address = next;
  }
  return true;
}

int main(int count, char **arguments) {
  pid_t child = count > 1 ? fork() : -1;
  if (!child) {
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    execvp(arguments[1], arguments + 1);
    _exit(1);
  }
  if (child < 0 || ptrace(PTRACE_SEIZE, child, NULL, NULL) != 0) {
    fputs("step: give a command that may be traced\n", stderr);
    return 1;
  }
  do {
    usleep(2000);
    double start = microseconds();
    if (!stops_after(child, ptrace(PTRACE_INTERRUPT, child, NULL, NULL)) ||
        !step_through_branches(child))
      break;
    printf("%.0f\n", microseconds() - start);
  } while (ptrace(PTRACE_CONT, child, NULL, NULL) == 0);
  return 0;
}
#else
int main(void) {
  fputs("step: this needs Linux on x86-64\n", stderr);
  return 1;
}
#endif
