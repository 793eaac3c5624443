/* The caller's side of a recording. */
#include "base/bytes.h"
#include "base/error.h"
#include "record/worker.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct sprof_recorder {
  sprof_host host;
  pid_t worker;
  int socket;
  enum { SAMPLING, ENDED, SPENT } stage;
  sprof_worker_report report;
};

static sprof_error *settle_options(sprof_record_options *options) {
  SPROF_TRY(sprof_check_flags(options->flags, SPROF_RECORD_CALL_STACKS, "record"));
  if (options->command ? options->pid || !options->command[0] : options->pid <= 0)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "give either a command or the id of a process");
  if (!(options->overhead >= 0 && options->overhead <= 1000))
    return sprof_fail(SPROF_ERROR_ARGUMENT,
                      "the overhead must be above 0 and at most 1000 percent");
  if (!(options->duration >= 0))
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the duration must be above 0");
  if (options->branches && (options->branches < SPROF_RECORD_MIN_BRANCHES ||
                            options->branches > SPROF_RECORD_MAX_BRANCHES))
    return sprof_fail(SPROF_ERROR_ARGUMENT, "a sample holds from %d to %d branches",
                      SPROF_RECORD_MIN_BRANCHES, SPROF_RECORD_MAX_BRANCHES);
  if (options->overhead == 0)
    options->overhead = options->command ? 60 : 2;
  options->max_size = options->max_size ? sprof_max(options->max_size, 1 << 20) : 256 << 20;
  return NULL;
}

static sprof_error *receive(const sprof_recorder *recorder, void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t got = recv(recorder->socket, (char *)bytes + done, size - done, 0);
    if (got > 0)
      done += (size_t)got;
    else if (!got || errno != EINTR)
      return sprof_fail(SPROF_ERROR_IO, "the sampling process has died, and its samples are lost");
  }
  return NULL;
}

static sprof_error *receive_report(sprof_recorder *recorder) {
  sprof_worker_report *report = &recorder->report;
  SPROF_TRY(receive(recorder, report, sizeof *report));
  return report->error_code ? sprof_error_new(report->error_code, report->error) : NULL;
}

static sprof_error *start_worker(sprof_recorder *recorder, const sprof_record_options *options) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return sprof_fail_errno(NULL, "start the sampling process");
  recorder->socket = ends[0];
  sigset_t all, mask;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &mask);
  if (!(recorder->worker = fork())) {
    close(ends[0]);
    sprof_worker_main(options, ends[1], &mask);
  }
  sprof_error *error =
      recorder->worker < 0 ? sprof_fail_errno(NULL, "start the sampling process") : NULL;
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  close(ends[1]);
  return error ? error : receive_report(recorder);
}

sprof_error *sprof_recorder_start(const sprof_record_options *options, sprof_recorder **out) {
  *out = NULL;
  sprof_record_options settled;
  SPROF_TRY(sprof_options_copy(&settled, sizeof settled, options));
  SPROF_TRY(settle_options(&settled));
  sprof_recorder *recorder = malloc(sizeof *recorder);
  if (!recorder)
    return sprof_no_memory();
  *recorder = (sprof_recorder){.host = sprof_host_copy(settled.host), .socket = -1};
  sprof_error *error = start_worker(recorder, &settled);
  if (error)
    sprof_recorder_free(recorder);
  else
    *out = recorder;
  return error;
}

void sprof_recorder_interrupt(sprof_recorder *recorder, int32_t signal_number) {
  int saved = errno;
  uint8_t byte = (uint8_t)signal_number;
  if (signal_number >= 0 && signal_number < NSIG)
    send(recorder->socket, &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
  errno = saved;
}

static sprof_error *warn_of_gaps(const sprof_recorder *recorder) {
  const sprof_worker_report *report = &recorder->report;
  if (report->refusals)
    SPROF_TRY(sprof_warn(&recorder->host, sprof_fail(SPROF_ERROR_LOSS,
                                                     "ptrace was denied for %" PRIu64
                                                     " samples: part of the program "
                                                     "has other rights, or another tracer",
                                                     report->refusals)));
  if (report->foreign)
    SPROF_TRY(
        sprof_warn(&recorder->host,
                   sprof_fail(SPROF_ERROR_LOSS,
                              "%" PRIu64 " samples fell in 32-bit code, which is not recorded",
                              report->foreign)));
  if (report->survivors)
    SPROF_TRY(sprof_warn(&recorder->host,
                         sprof_fail(SPROF_ERROR_LOSS,
                                    "the command left %" PRIu64 " of its processes running, and "
                                    "their further work is not recorded; keep them in the "
                                    "foreground, or use --pid",
                                    report->survivors)));
  if (report->summary.samples)
    return NULL;
  return sprof_warn(&recorder->host,
                    sprof_fail(SPROF_ERROR_LOSS, "there are no samples, from %.3f s of CPU time",
                               report->summary.cpu_seconds));
}

sprof_error *sprof_recorder_wait(sprof_recorder *recorder, const sprof_record_summary **summary) {
  *summary = NULL;
  if (recorder->stage != SAMPLING)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the recorder has been waited for already");
  recorder->stage = SPENT;
  SPROF_TRY(receive_report(recorder));
  SPROF_TRY(warn_of_gaps(recorder));
  recorder->stage = ENDED;
  *summary = &recorder->report.summary;
  return NULL;
}

sprof_error *sprof_recorder_write(sprof_recorder *recorder, sprof_output *output) {
  if (recorder->stage != ENDED)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "a recording is written once, after the wait for it");
  recorder->stage = SPENT;
  char piece[1 << 16];
  for (uint64_t left = recorder->report.file_size, size; left; left -= size) {
    size = sprof_min(left, sizeof piece);
    SPROF_TRY(receive(recorder, piece, size));
    SPROF_TRY(sprof_output_write(output, piece, size));
  }
  return NULL;
}

void sprof_recorder_free(sprof_recorder *recorder) {
  if (!recorder)
    return;
  if (recorder->socket >= 0) {
    /* Another child of the caller may have the socket too, so closing it would not do. */
    shutdown(recorder->socket, SHUT_RDWR);
    close(recorder->socket);
  }
  while (recorder->worker > 0 && waitpid(recorder->worker, NULL, 0) < 0 && errno == EINTR) {
  }
  free(recorder);
}
