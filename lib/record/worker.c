/* Starting the command, and the loop that waits for stops, exits, the caller and the clock. */
#include "record/worker.h"

#include "record/program/access.h"
#include "record/program/proc.h"
#include "record/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct worker {
  int socket;
  int child_events;
  pid_t pid;
  bool is_command;
  bool command_runs;
  bool is_abandoned;
  bool ended_by_exit;
  uint64_t deadline;  /* of the sampling */
  sprof_error *error; /* the first, which ends the sampling but not the command */
  sprof_worker_report report;
  sprof_sampler sampler;
} worker;

static void end_sampling(worker *self) { self->deadline = sprof_min(self->deadline, sprof_now()); }

static void check(worker *self, sprof_error *error) {
  if (!error)
    return;
  end_sampling(self);
  if (self->error)
    sprof_error_free(error);
  else
    self->error = error;
}

static sprof_error *start_command(worker *self, const char *const *command, const sigset_t *mask,
                                  const struct sigaction *on_child) {
  int failure[2], cause = 0;
  if (pipe2(failure, O_CLOEXEC) != 0 || (self->pid = fork()) < 0)
    return sprof_fail_errno(command[0], "start it");
  if (!self->pid) {
    sigaction(SIGCHLD, on_child, NULL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(command[0], (char *const *)command);
    cause = errno;
    _exit(write(failure[1], &cause, sizeof cause) < 0);
  }
  close(failure[1]);
  self->command_runs = read(failure[0], &cause, sizeof cause) == 0;
  close(failure[0]);
  errno = cause;
  return self->command_runs ? NULL : sprof_fail_errno(command[0], "run it");
}

/* The caller's files must close when the caller closes them. Messages of a crash may still show. */
static void close_inherited(int kept) {
  for (int fd = 0; fd < kept; fd++) {
    if (fd != STDERR_FILENO)
      close(fd);
  }
  closefrom((kept > STDERR_FILENO ? kept : STDERR_FILENO) + 1);
}

static sprof_error *begin(worker *self, const sprof_record_options *options, const sigset_t *mask) {
  struct sigaction on_child;
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &on_child);
  self->pid = options->pid;
  self->is_command = self->sampler.list.adopts = options->command != NULL;
  SPROF_TRY(sprof_access_check(&self->pid));
  /* A command's orphans stay ours to find. When attached, no signal to the caller's job is ours. */
  if (options->command)
    prctl(PR_SET_CHILD_SUBREAPER, 1L);
  else
    setsid();
  if (options->command)
    SPROF_TRY(start_command(self, options->command, mask, &on_child));
  close_inherited(self->socket);
  prctl(PR_SET_NAME, "branch-sampler");
  prctl(PR_SET_TIMERSLACK, 1L);
  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  if ((self->child_events = signalfd(-1, &child, SFD_NONBLOCK)) < 0)
    return sprof_fail_errno(NULL, "wait for the program");
  bool is_timed = options->duration > 0 && options->duration < 1e9;
  self->deadline =
      is_timed ? sprof_now() + (uint64_t)(options->duration * SPROF_SECOND) : UINT64_MAX;
  check(self, sprof_sampler_init(&self->sampler, options));
  check(self, sprof_thread_list_add(&self->sampler.list, self->pid));
  return NULL;
}

/* A stop is left unreaped: the kernel then still delivers its signal if we die. */
static void handle_children(worker *self) {
  struct signalfd_siginfo ignored;
  if (read(self->child_events, &ignored, sizeof ignored) < 0)
    return;
  for (;;) {
    siginfo_t event = {0};
    if (waitid(P_ALL, 0, &event, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 || !event.si_pid)
      return;
    if (event.si_code == CLD_TRAPPED) {
      check(self, sprof_sampler_take(&self->sampler, &event));
      continue;
    }
    int status = 0;
    waitpid(event.si_pid, &status, __WALL);
    if (self->is_command && event.si_pid == self->pid) {
      self->report.summary.wait_status = status;
      self->command_runs = false;
      self->ended_by_exit = WIFEXITED(status) && sprof_now() < self->deadline;
      end_sampling(self);
    }
  }
}

/* If we have the signal too, it went to the whole job, and so the command has had it. */
static void forward(const worker *self, int signal_number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal_number);
  bool went_to_job = sigtimedwait(&set, NULL, &(struct timespec){0}) > 0;
  if (self->command_runs && !(went_to_job && getpgid(self->pid) == getpgrp()))
    kill(self->pid, signal_number);
}

static void handle_caller(worker *self) {
  uint8_t signal_number = 0;
  self->is_abandoned = recv(self->socket, &signal_number, 1, 0) != 1;
  if (signal_number && self->is_command)
    forward(self, signal_number);
  else
    end_sampling(self);
}

static void wait_until(worker *self, uint64_t time) {
  uint64_t left = sprof_min(time - sprof_min(time, sprof_now()), 3600 * SPROF_SECOND);
  struct timespec timeout = {(time_t)(left / SPROF_SECOND), (long)(left % SPROF_SECOND)};
  struct pollfd sources[] = {{.fd = self->child_events, .events = POLLIN},
                             {.fd = self->is_abandoned ? -1 : self->socket, .events = POLLIN}};
  if (ppoll(sources, SPROF_COUNT_OF(sources), &timeout, NULL) <= 0)
    return;
  if (sources[0].revents)
    handle_children(self);
  if (sources[1].revents)
    handle_caller(self);
}

/* Waking us would take longer than the thread takes to stop, and it would be held meanwhile. */
static void watch_for_stop(worker *self) {
  while (sprof_sampler_expects_stop(&self->sampler))
    handle_children(self);
}

static void sample(worker *self) {
  sprof_sampler *sampler = &self->sampler;
  while (sprof_now() < self->deadline) {
    check(self, sprof_sampler_run(sampler));
    if (!self->is_command && !sprof_thread_list_has_process(&sampler->list, self->pid))
      end_sampling(self);
    watch_for_stop(self);
    wait_until(self, sprof_min(sprof_sampler_next_time(sampler), self->deadline));
  }
  /* A thread on its way to a stop may need its system call mended. */
  uint64_t limit = sprof_now() + 2 * SPROF_SECOND;
  do {
    wait_until(self, sprof_now() + SPROF_MILLISECOND);
    check(self, sprof_thread_list_update(&sampler->list));
  } while (sprof_sampler_is_waiting(sampler) && sprof_now() < limit);
  while (self->command_runs && !self->is_abandoned)
    wait_until(self, UINT64_MAX);
}

static bool send_report(worker *self, sprof_error *error) {
  sprof_worker_report *report = &self->report;
  if (error) {
    report->error_code = sprof_error_code(error);
    snprintf(report->error, sizeof report->error, "%s", sprof_error_message(error));
  }
  sprof_error_free(error);
  return send(self->socket, report, sizeof *report, MSG_NOSIGNAL) == sizeof *report &&
         !report->error_code;
}

static sprof_error *finish(worker *self) {
  SPROF_TRY(self->error);
  self->report.refusals = self->sampler.refusals;
  self->report.foreign = self->sampler.foreign;
  self->report.survivors = self->ended_by_exit ? self->sampler.list.processes.count : 0;
  self->report.summary.has_hardware = sprof_access_has_branch_records();
  SPROF_TRY(sprof_sampler_finish(&self->sampler, &self->report.summary));
  return sprof_bursts_write(&self->sampler.recording, NULL, &self->report.file_size);
}

/* The caller knows of a failure by the size. */
static void send_file(worker *self) {
  sprof_output *output;
  uint64_t size = 0;
  check(self, sprof_output_open_fd(self->socket, NULL, &output));
  if (!self->error)
    check(self, sprof_bursts_write(&self->sampler.recording, output, &size));
  if (!self->error)
    check(self, sprof_output_commit(output));
  sprof_output_free(output);
}

void sprof_worker_main(const sprof_record_options *options, int socket, const sigset_t *mask) {
  worker self = {.socket = socket};
  if (send_report(&self, begin(&self, options, mask))) {
    sample(&self);
    if (!self.is_abandoned && send_report(&self, finish(&self)))
      send_file(&self);
  }
  sprof_sampler_free(&self.sampler);
  _exit(0);
}
