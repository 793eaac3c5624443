/* The process as the library and the user see it: threads, messages, progress and signals. */
#include "internal.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { PROGRESS_DELAY_MS = 1000, PROGRESS_INTERVAL_MS = 100 };

static struct {
  const char *program;
  int failure_status;
  bool strict;
  bool progress_is_shown;
  int64_t next_progress_ms;
  sprof_host host;
} process;

static int64_t now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return ((int64_t)now.tv_sec * 1000) + (now.tv_nsec / 1000000);
}

static void erase_progress(void) {
  if (process.progress_is_shown)
    fputs("\r\033[K", stderr);
  process.progress_is_shown = false;
}

static void show_progress(void *context, const char *stage, uint64_t done, uint64_t total) {
  (void)context;
  if (done >= total) {
    erase_progress();
  } else if (now_ms() >= process.next_progress_ms) {
    fprintf(stderr, "\r%s: %s %.0f%%\033[K", process.program, stage,
            100 * (double)done / (double)total);
    process.progress_is_shown = true;
    process.next_progress_ms = now_ms() + PROGRESS_INTERVAL_MS;
  }
}

static void print_message(const char *severity, const sprof_error *error) {
  erase_progress();
  fprintf(stderr, "%s: %s: %s\n", process.program, severity, sprof_error_message(error));
}

static bool show_warning(void *context, const sprof_error *warning) {
  (void)context;
  if (!process.strict)
    print_message("warning", warning);
  return !process.strict;
}

const sprof_host *cli_host(void) { return &process.host; }

int cli_report(sprof_error *error) {
  if (!error)
    return 0;
  fflush(stdout);
  print_message("error", error);
  sprof_error_free(error);
  return process.failure_status;
}

sprof_error *cli_no_memory(void) { return sprof_error_new(SPROF_ERROR_NO_MEMORY, "out of memory"); }

sprof_error *cli_error(int32_t code, const char *format, ...) {
  char *cause = NULL;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&cause, format, arguments);
  va_end(arguments);
  if (size < 0)
    return cli_no_memory();
  sprof_error *error = sprof_error_new(code, cause);
  free(cause);
  return error;
}

/* Escapes a piece at a time, so that text of any size needs no allocation. */
static void print_escaped(FILE *stream, const char *text, size_t size) {
  enum { PIECE = 1024, LONGEST_ESCAPE = 4, LONGEST_CHARACTER = 4 };
  char escaped[((PIECE + LONGEST_CHARACTER) * LONGEST_ESCAPE) + 1];
  while (size) {
    size_t taken = size < PIECE ? size : PIECE;
    while (taken < size && taken < PIECE + LONGEST_CHARACTER && (text[taken] & 0xC0) == 0x80)
      taken++;
    fwrite(escaped, 1, sprof_escape(text, taken, escaped, sizeof escaped), stream);
    text += taken;
    size -= taken;
  }
}

void cli_note(const char *format, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (size < 0)
    return;
  erase_progress();
  print_escaped(stderr, text, (size_t)size);
  fputc('\n', stderr);
  free(text);
}

void cli_print_name(sprof_name name) {
  if (name.text)
    print_escaped(stdout, name.text, name.size);
  else
    printf("%" PRIu64, name.guid);
}

/* The write then fails with its cause. Unlike SIG_IGN, a handler is not passed on to children. */
static void let_write_fail(int signal_number) { (void)signal_number; }

static void report_lost_mapping(int signal_number) {
  (void)signal_number;
  static const char message[] = "error: an input file shrank or failed while it was being read\n";
  (void)!write(STDERR_FILENO, message, sizeof message - 1);
  _exit(process.failure_status);
}

void cli_begin(const char *program, int failure_status) {
  process.program = program;
  process.failure_status = failure_status ? failure_status : 1;
  struct sigaction action = {.sa_handler = let_write_fail, .sa_flags = SA_RESTART};
  /* One that is ignored stays so, for the commands that we start. */
  if (signal(SIGPIPE, SIG_IGN) != SIG_IGN)
    sigaction(SIGPIPE, &action, NULL);
  if (signal(SIGXFSZ, SIG_IGN) != SIG_IGN)
    sigaction(SIGXFSZ, &action, NULL);
  action.sa_handler = report_lost_mapping;
  sigaction(SIGBUS, &action, NULL);
}

static size_t core_count(void) {
#ifdef CPU_COUNT
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return (size_t)CPU_COUNT(&allowed);
#endif
  long online = sysconf(_SC_NPROCESSORS_ONLN);
  return online > 0 ? (size_t)online : 1;
}

void cli_configure(const cli_common *common) {
  process.strict = common->strict;
  process.next_progress_ms = now_ms() + PROGRESS_DELAY_MS;
  process.host = (sprof_host){.size = sizeof(sprof_host),
                              .threads = common->threads ? common->threads : core_count(),
                              .on_warning = show_warning,
                              .on_progress = isatty(STDERR_FILENO) ? show_progress : NULL};
}

int cli_end(int status) {
  erase_progress();
  if (fflush(stdout) == 0 && !ferror(stdout))
    return status;
  if (status == process.failure_status)
    return status;
  /* stdio keeps the fact of a failure but not its cause, which one more write brings back. */
  errno = EIO;
  putchar('\n');
  fflush(stdout);
  return cli_report(cli_error(SPROF_ERROR_IO, "standard output: %s", strerror(errno)));
}
