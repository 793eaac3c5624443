/* Programs to be recorded: subject NAME SECONDS. Each repeats its round for that much time, or
 * until SIGUSR2, and exits with 1 as soon as anything is not as it would be without a recorder. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))

static void fail(int line, const char *condition) {
  fprintf(stderr, "subject.c:%d: not so: %s (%s)\n", line, condition, strerror(errno));
  _exit(1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double deadline;
static volatile sig_atomic_t is_told_to_end;
static void end_soon(int signal_number) { is_told_to_end = signal_number; }
static int goes_on(void) { return !is_told_to_end && now() < deadline; }

static __attribute__((noinline)) unsigned collatz(uint64_t n) {
  unsigned steps = 0;
  for (; n != 1; steps++)
    n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

/* Each of these is the same work under a name of its own, for a test to find in the samples. */
#define WORK(name)                                                                                 \
  __attribute__((noinline)) void name(void) {                                                      \
    volatile unsigned sum = 0;                                                                     \
    for (volatile unsigned n = 1; n <= 300; n++)                                                   \
      sum += collatz(n);                                                                           \
    CHECK(sum == 14167 && #name[0]);                                                               \
  }
WORK(compute)
WORK(in_thread)
WORK(in_child)
WORK(after_exec)
WORK(in_handler)
WORK(in_library)

/* The signal to end would be a true interruption of a system call. */
static void mask_ending(int how) {
  sigset_t ending;
  sigemptyset(&ending);
  sigaddset(&ending, SIGUSR2);
  pthread_sigmask(how, &ending, NULL);
}

/* These calls fail with EINTR after any stop. Short waits spend much of their time running. */
static void waits(void) {
  static int poller, ends[2];
  static sem_t never;
  const struct timespec moment = {0, 20000};
  if (!poller) {
    poller = epoll_create1(0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && sem_init(&never, 0, 0) == 0);
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 100}, sizeof(struct timeval));
  }
  sigset_t none;
  sigemptyset(&none);
  mask_ending(SIG_BLOCK);
  for (int i = 0; i < 20; i++) {
    compute();
    CHECK(sigtimedwait(&none, NULL, &moment) < 0 && errno == EAGAIN);
    CHECK(nanosleep(&moment, NULL) == 0 && ppoll(NULL, 0, &moment, NULL) == 0);
    CHECK(sem_timedwait(&never, &moment) < 0 && errno == ETIMEDOUT);
  }
  double start = now();
  CHECK(epoll_wait(poller, &(struct epoll_event){0}, 1, 1) == 0 && now() - start >= 0.001);
  CHECK(recv(ends[0], &(char){0}, 1, 0) < 0 && errno == EAGAIN);
  mask_ending(SIG_UNBLOCK);
}

enum { TRANSFER = 1 << 21, HALF = TRANSFER / 2, PIECES = 512 };
static uint32_t sent[TRANSFER / 4], received[TRANSFER / 4];

static void *receive(void *ends) {
  int pipe_end = ((int *)ends)[0], socket_end = ((int *)ends)[2];
  for (int i = 0; i < 3; i++) {
    for (ssize_t done = 0, got; done < TRANSFER; done += got)
      CHECK((got = read(pipe_end, (char *)received + done, (size_t)(TRANSFER - done))) > 0);
    CHECK(memcmp(sent, received, TRANSFER) == 0);
  }
  for (int i = 0; i < 2; i++) {
    CHECK(recv(socket_end, received, TRANSFER, MSG_WAITALL) == TRANSFER);
    CHECK(memcmp(sent, received, TRANSFER) == 0);
  }
  return NULL;
}

/* These calls return a short count after any stop. */
static void transfers(void) {
  int ends[4], zeros = open("/dev/zero", O_RDONLY);
  mask_ending(SIG_BLOCK);
  CHECK(read(zeros, sent, TRANSFER) == TRANSFER && close(zeros) == 0);
  CHECK(getrandom(sent, HALF, 0) == HALF);
  CHECK(pipe(ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends + 2) == 0);
  pthread_t reader;
  CHECK(pthread_create(&reader, NULL, receive, ends) == 0);
  struct iovec halves[] = {{sent, HALF}, {(char *)sent + HALF, HALF}}, pieces[PIECES];
  for (size_t i = 0; i < PIECES; i++)
    pieces[i] = (struct iovec){(char *)sent + i * (TRANSFER / PIECES), TRANSFER / PIECES};
  CHECK(write(ends[1], sent, TRANSFER) == TRANSFER);
  CHECK(writev(ends[1], halves, 2) == TRANSFER);
  CHECK(writev(ends[1], pieces, PIECES) == TRANSFER);
  CHECK(send(ends[3], sent, TRANSFER, 0) == TRANSFER);
  CHECK(sendmsg(ends[3], &(struct msghdr){.msg_iov = halves, .msg_iovlen = 2}, 0) == TRANSFER);
  pthread_join(reader, NULL);
  for (int i = 0; i < 4; i++)
    close(ends[i]);
  mask_ending(SIG_UNBLOCK);
}

static void *work_briefly(void *unused) {
  for (int i = 0; i < 200; i++)
    in_thread();
  return unused;
}

static void threads(void) {
  pthread_t started[4];
  for (int i = 0; i < 4; i++)
    CHECK(pthread_create(&started[i], NULL, work_briefly, NULL) == 0);
  for (int i = 0; i < 4; i++)
    pthread_join(started[i], NULL);
}

static void *work_to_the_end(void *unused) {
  while (goes_on())
    in_thread();
  return unused;
}

static void headless(void) {
  CHECK(pthread_create(&(pthread_t){0}, NULL, work_to_the_end, NULL) == 0);
  pthread_exit(NULL);
}

/* A thread that was stopped would have been switched out again. */
static void idle(void) {
  pthread_t worker;
  struct rusage before, after;
  CHECK(pthread_create(&worker, NULL, work_to_the_end, NULL) == 0);
  getrusage(RUSAGE_THREAD, &before);
  pthread_join(worker, NULL);
  getrusage(RUSAGE_THREAD, &after);
  CHECK(after.ru_nvcsw - before.ru_nvcsw < 10);
}

static void children(void) {
  pid_t forked = fork(), spawned;
  for (int i = 0; !forked && i < 400; i++)
    in_child();
  if (!forked)
    _exit(7);
  char *arguments[] = {"subject", "after_exec", "0.03", NULL};
  CHECK(posix_spawn(&spawned, "/proc/self/exe", NULL, NULL, arguments, environ) == 0);
  int status;
  CHECK(waitpid(forked, &status, WUNTRACED) == forked && status == 7 << 8);
  CHECK(waitpid(spawned, &status, WUNTRACED) == spawned && status == 0);
}

static void *replace_process(void *unused) {
  char left[32];
  for (int i = 0; i < 100; i++)
    after_exec();
  snprintf(left, sizeof left, "%f", deadline - now());
  CHECK(execl("/proc/thread-self/exe", "subject", "execs", left, NULL) == 0);
  return unused;
}

/* An exec by one of many busy threads ends the others, and takes the id of the first. */
static void execs(void) {
  for (int i = 0; i < 8; i++)
    CHECK(pthread_create(&(pthread_t){0}, NULL, i < 7 ? work_to_the_end : replace_process, NULL) ==
          0);
  pthread_exit(NULL);
}

/* The two are likely to get the same address in turn. */
static void libraries(void) {
  for (int i = 0; i < 2; i++) {
    void *library = dlopen(i ? "./first.so" : "./second.so", RTLD_NOW);
    CHECK(library);
    void (*work)(void) = (void (*)(void))dlsym(library, "in_library");
    for (int j = 0; j < 300; j++)
      work();
    dlclose(library);
  }
}

static void generated(void) {
  /* xor eax, eax; again: add eax, STEP; dec edi; jnz again; ret */
  uint8_t loop[] = {0x31, 0xc0, 0x83, 0xc0, (uint8_t)(rand() % 100), 0xff, 0xcf, 0x75, 0xf9, 0xc3};
  void *code = mmap(NULL, sizeof loop, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(memcpy(code, loop, sizeof loop), sizeof loop, PROT_READ | PROT_EXEC) == 0);
  CHECK(((int (*)(int))code)(10000000) == 10000000 * loop[4]);
  munmap(code, sizeof loop);
}

static volatile sig_atomic_t handled;

static void handle(int signal_number, siginfo_t *info, void *context) {
  CHECK(signal_number == SIGRTMIN && context && info->si_pid == getpid());
  CHECK(info->si_code == SI_QUEUE && info->si_value.sival_int == handled++);
  in_handler();
}

/* Each signal comes once, in order, and with its details. */
static void signals(void) {
  sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO}, NULL);
  int number = handled;
  CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = number}) == 0);
  CHECK(handled == number + 1);
}

static void job_control(void) {
  pid_t child = fork();
  while (!child)
    in_child();
  for (int i = 0, status; i < 50; i++) {
    clockid_t clock;
    struct timespec stopped, later;
    usleep(1000);
    CHECK(kill(child, SIGSTOP) == 0 && clock_getcpuclockid(child, &clock) == 0);
    CHECK(waitpid(child, &status, WUNTRACED) == child && WSTOPSIG(status) == SIGSTOP);
    clock_gettime(clock, &stopped);
    usleep(3000);
    clock_gettime(clock, &later);
    CHECK((later.tv_sec - stopped.tv_sec) * 1000000000 + later.tv_nsec - stopped.tv_nsec < 1000000);
    CHECK(kill(child, SIGCONT) == 0);
    CHECK(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
  }
  CHECK(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
}

int main(int count, char **arguments) {
#define ROUND(name)                                                                                \
  {                                                                                                \
    #name, name                                                                                    \
  }
  static const struct {
    const char *name;
    void (*run)(void);
  } rounds[] = {ROUND(compute),    ROUND(after_exec), ROUND(waits),     ROUND(transfers),
                ROUND(threads),    ROUND(headless),   ROUND(idle),      ROUND(children),
                ROUND(execs),      ROUND(libraries),  ROUND(generated), ROUND(signals),
                ROUND(job_control)};
  CHECK(count == 3);
  deadline = now() + atof(arguments[2]);
  signal(SIGUSR2, end_soon);
  size_t i = 0;
  while (strcmp(rounds[i].name, arguments[1]) != 0)
    CHECK(++i < sizeof rounds / sizeof *rounds);
  while (goes_on())
    rounds[i].run();
  return 0;
}
