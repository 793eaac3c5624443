/* sprof record: branch samples of a command or a running process. */
#include "addon.h"
#include "commands.h"

#include <inttypes.h>
#include <sampleprof/record.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#if defined __linux__ && defined __x86_64__
enum { CAN_RECORD = true };
#else
enum { CAN_RECORD = false };
#endif

typedef struct record_settings {
  const char *output;
  uint64_t pid;
  double duration; /* these two are negative until they are given */
  double overhead;
  uint64_t branches;
  uint64_t max_size;
  bool call_stacks;
} record_settings;

static sprof_recorder *volatile running;
static void (*interrupt)(sprof_recorder *, int32_t);

static void pass_on(int signal_number) {
  if (running)
    interrupt(running, signal_number);
}

/* This comes after the start, so that the command inherits what we were given. */
static void pass_signals_on(sprof_recorder *recorder) {
  static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
  interrupt = ADDON(sprof_recorder_interrupt);
  running = recorder;
  struct sigaction action = {.sa_handler = pass_on, .sa_flags = SA_RESTART}, earlier;
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
    sigaction(signals[i], &action, &earlier);
    if (signals[i] == SIGHUP && earlier.sa_handler == SIG_IGN) /* nohup */
      sigaction(SIGHUP, &earlier, NULL);
  }
}

static void print_summary(const sprof_record_summary *summary, const char *path) {
  if (summary->samples) {
    cli_note("%s: %" PRIu64 " samples with %" PRIu64 " branches, from %.2f s of CPU time", path,
             summary->samples, summary->branches, summary->cpu_seconds);
    cli_note("%" PRIu64 " stops of %.0f microseconds each added %.1f%% to that time",
             summary->stops, 1e6 * summary->stopped_seconds / (double)summary->stops,
             100 * summary->stopped_seconds / summary->cpu_seconds);
    double covered = (int)(1000 * summary->coverage) / 10.0; /* never rounded up to the mark */
    if (summary->is_enough)
      cli_note("enough for a profile: %.1f%% of the execution was seen ten times or more", covered);
    else
      cli_note("too few for a good profile, which takes 1000 samples and 99%% of the execution "
               "seen ten times (here %.1f%%); record for longer, or raise --overhead",
               covered);
  }
  if (summary->short_samples > summary->samples / 2)
    cli_note("%" PRIu64 " samples ended early, as at a system call", summary->short_samples);
  if (summary->has_hardware)
    cli_note("this processor keeps branch records, so 'perf record -b' is cheaper");
}

/* Ends as the command did. Any core file is the command's. */
static int pass_status_on(int status) {
  if (!WIFSIGNALED(status))
    return WEXITSTATUS(status);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  signal(WTERMSIG(status), SIG_DFL);
  raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

static sprof_error *record(const sprof_record_options *options, const char *path, int *status) {
  sprof_output *output;
  sprof_recorder *recorder = NULL;
  const sprof_record_summary *summary = NULL;
  sprof_error *error = sprof_output_open(path, &output);
  if (!error)
    error = ADDON(sprof_recorder_start)(options, &recorder);
  if (!error) {
    pass_signals_on(recorder);
    error = ADDON(sprof_recorder_wait)(recorder, &summary);
  }
  if (!error)
    error = ADDON(sprof_recorder_write)(recorder, output);
  if (!error)
    error = sprof_output_commit(output);
  if (!error) {
    print_summary(summary, path);
    *status = summary->wait_status;
  }
  running = NULL;
  ADDON(sprof_recorder_free)(recorder);
  sprof_output_free(output);
  return error;
}

static sprof_error *spare_program(const record_settings *settings, cli_list command) {
  char running_file[48];
  snprintf(running_file, sizeof running_file, "/proc/%" PRIu64 "/exe", settings->pid);
  bool is_at_risk = cli_would_replace(settings->output, running_file);
  for (size_t i = 0; i < command.count; i++)
    is_at_risk |= cli_would_replace(settings->output, command.items[i]);
  return is_at_risk ? cli_error(SPROF_ERROR_ARGUMENT,
                                "%s: the recording would replace the program or one of its files",
                                settings->output)
                    : NULL;
}

static sprof_error *check_settings(const record_settings *settings, cli_list command) {
  if (!CAN_RECORD)
    return cli_error(SPROF_ERROR_UNSUPPORTED,
                     "recording needs Linux on x86-64; here, give sprof generate the output of "
                     "'perf record -b', or without branch records of 'perf record -e cpu-clock'");
  if (!settings->output)
    return cli_error(SPROF_ERROR_ARGUMENT, "name the output with -o FILE");
  if (!settings->pid == !command.count)
    return cli_error(SPROF_ERROR_ARGUMENT, "give either a command after --, or --pid=PID");
  if (command.count && strcmp(settings->output, "-") == 0)
    return cli_error(SPROF_ERROR_ARGUMENT, "standard output is the command's; name a file with -o");
  if (settings->pid > INT32_MAX)
    return cli_error(SPROF_ERROR_ARGUMENT, "there is no process %" PRIu64, settings->pid);
  if (settings->overhead == 0 || settings->duration == 0)
    return cli_error(SPROF_ERROR_ARGUMENT, "--overhead and --duration must be above 0");
  sprof_error *error = spare_program(settings, command);
  return error ? error : addon_load("record", "record");
}

static int run(const void *given, cli_list operands) {
  const record_settings *settings = given;
  sprof_error *error = check_settings(settings, operands);
  if (error)
    return cli_report(error);
  const char **command = (const char **)calloc(operands.count + 1, sizeof *command);
  if (!command)
    return cli_report(cli_no_memory());
  for (size_t i = 0; i < operands.count; i++)
    command[i] = operands.items[i];
  sprof_record_options options = {.size = sizeof options,
                                  .host = cli_host(),
                                  .command = operands.count ? command : NULL,
                                  .pid = (int32_t)settings->pid,
                                  .flags = settings->call_stacks ? SPROF_RECORD_CALL_STACKS : 0,
                                  .overhead = settings->overhead > 0 ? settings->overhead : 0,
                                  .duration = settings->duration > 0 ? settings->duration : 0,
                                  .branches = settings->branches,
                                  .max_size = settings->max_size >> 44 ? UINT64_MAX
                                                                       : settings->max_size << 20};
  int status = 0;
  error = record(&options, settings->output, &status);
  free((void *)command);
  return error ? cli_report(error) : pass_status_on(status);
}

#define FIELD(name) offsetof(record_settings, name)

static const cli_flag flags[] = {
    {"output", 'o', CLI_TEXT, FIELD(output), "FILE", "Where to write the recording", 0},
    {"pid", 'p', CLI_COUNT, FIELD(pid), "PID", "Sample this process, in place of a command", 0},
    {"duration", 0, CLI_NUMBER, FIELD(duration), "SECONDS",
     "Stop sampling after this long (default: when the program ends)", 0},
    {"overhead", 0, CLI_NUMBER, FIELD(overhead), "PERCENT",
     "The most to add to the program's time (default: 60, or 2 with --pid)", 0},
    {"call-stacks", 0, CLI_SWITCH, FIELD(call_stacks), NULL,
     "Follow frame pointers too, for a context-sensitive profile", 0},
    {"branches", 0, CLI_COUNT, FIELD(branches), "N",
     "Branches in a sample, from 32 to 1024 (default: those of 4,000 instructions)", 0},
    {"max-size", 0, CLI_COUNT, FIELD(max_size), "MIB",
     "Thin the samples evenly to stay near this size (default: 256)", 0},
    {0}};

const cli_command command_record = {
    .name = "record",
    .summary = "Sample a program's branches, with no help from the hardware",
    .usage = "[FLAG...] -o FILE {-- COMMAND [ARGUMENT...] | --pid=PID}",
    .description =
        "Stops a running thread at random moments, works out the branches that it is about to "
        "take, and writes them as perf.data. Threads and child processes are included. A command's "
        "input, output, signals and exit status pass through. With --pid, Ctrl-C ends the "
        "recording and the process runs on.",
    .example = "sprof record -o run.data -- ./app input.txt\n"
               "sprof record --pid=4242 --duration=60 --overhead=1 -o run.data\n"
               "sprof generate run.data --binary=app -o app.afdo",
    .flags = flags,
    .settings_size = sizeof(record_settings),
    .defaults = &(const record_settings){.duration = -1, .overhead = -1},
    .max_operands = SIZE_MAX,
    .run = run};
