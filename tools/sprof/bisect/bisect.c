/* sprof bisect */
#include "changes.h"
#include "commands.h"
#include "journal.h"

#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* As in git bisect run: the command's statuses, and our own when skips leave the answer open. */
enum { COMMAND_SKIP = 125, COMMAND_ABORT = 128, STATUS_UNDECIDED = 2 };

typedef struct settings {
  const char *state;
  const char *output;
  uint32_t gcov_version;
  uint32_t format;
  bool demangle;
} settings;

#define AT(field) offsetof(settings, field)

static const cli_flag flags[] = {
    {"state", 0, CLI_TEXT, AT(state), "FILE",
     "Keep the verdicts here, also after the end; the mix is written beside it", 0},
    {"output", 'o', CLI_TEXT, AT(output), "FILE", "Save the smallest failing mix", 0},
    {"demangle", 0, CLI_SWITCH, AT(demangle), NULL, "Demangle C++ and Rust names", 0},
    {"extbinary", 0, CLI_PICK, AT(format), NULL, "Write mixes as extbinary, the default",
     SPROF_FORMAT_EXTBINARY},
    {"text", 0, CLI_PICK, AT(format), NULL, "Write mixes as text, which stores no summary",
     SPROF_FORMAT_TEXT},
    {"gcc", 0, CLI_PICK, AT(format), NULL, "Write mixes in GCC's gcov format", SPROF_FORMAT_GCOV},
    {"gcov-version", 0, CLI_CHOICE, AT(gcov_version), "*704|1|2|3",
     "The version for --gcc, as in sprof merge", 0},
    {0}};

typedef struct bisection {
  const settings *set;
  sprof_diff *diff;
  journal state;
  char *mix_path;
  char **arguments; /* the command, with the path in place of each {} */
  size_t run_count; /* those of earlier invocations included */
  bool wrong_end;
} bisection;

static char *substitute(const char *argument, const char *path) {
  size_t size = strlen(argument) + 1;
  for (const char *at = argument; (at = strstr(at, "{}")); at += 2)
    size += strlen(path);
  char *result = malloc(size);
  if (!result)
    return NULL;
  char *end = result;
  for (const char *at; (at = strstr(argument, "{}")); argument = at + 2)
    end = stpcpy(mempcpy(end, argument, (size_t)(at - argument)), path);
  stpcpy(end, argument);
  return result;
}

/* The path is absolute, since a build is likely to change directory. */
static sprof_error *prepare_command(bisection *work, cli_list command) {
  char *state = realpath(work->state.path, NULL);
  if (!state)
    return cli_error(SPROF_ERROR_IO, "%s: %s", work->state.path, strerror(errno));
  if (asprintf(&work->mix_path, "%s.%s", state,
               work->set->format == SPROF_FORMAT_TEXT ? "prof" : "afdo") < 0)
    work->mix_path = NULL;
  free(state);
  work->arguments = (char **)calloc(command.count + 1, sizeof *work->arguments);
  if (!work->mix_path || !work->arguments)
    return cli_no_memory();
  for (size_t i = 0; i < command.count; i++)
    if (!(work->arguments[i] = substitute(command.items[i], work->mix_path)))
      return cli_no_memory();
  return NULL;
}

static sprof_error *save_mix(const bisection *work, const sprof_mix *mix, const char *path) {
  sprof_write_options options = {.size = sizeof options,
                                 .host = cli_host(),
                                 .format = work->set->format,
                                 .gcov_version = work->set->gcov_version};
  /* One bare GUID makes the writer store them all, so every mix may as well be alike. */
  uint32_t kinds = sprof_diff_side_of(work->diff, SPROF_OLD)->flags |
                   sprof_diff_side_of(work->diff, SPROF_NEW)->flags;
  if (kinds & SPROF_PROFILE_MD5 && options.format == SPROF_FORMAT_EXTBINARY)
    options.flags = SPROF_WRITE_MD5;
  sprof_profile *profile = NULL;
  sprof_error *error = sprof_diff_mix(work->diff, mix, cli_host(), &profile);
  if (!error)
    error = sprof_profile_summary(profile, &options.summary);
  if (!error)
    error = sprof_profile_save(profile, path, &options);
  sprof_profile_release(profile);
  return error;
}

/* The command's output goes to standard error, which leaves standard output to the result. */
static sprof_error *run_command(char **arguments, int *status) {
  pid_t child = 0;
  posix_spawn_file_actions_t actions;
  int failure = posix_spawn_file_actions_init(&actions);
  if (!failure) {
    failure = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    if (!failure)
      failure = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
  }
  while (!failure && waitpid(child, status, 0) < 0)
    failure = errno == EINTR ? 0 : errno;
  if (failure)
    return cli_error(SPROF_ERROR_IO, "cannot run '%s': %s", arguments[0], strerror(failure));
  return NULL;
}

static sprof_error *verdict_of(int status, uint32_t *verdict) {
  if (WIFSIGNALED(status))
    return cli_error(SPROF_ERROR_IO, "the command was killed by signal %d (%s)", WTERMSIG(status),
                     strsignal(WTERMSIG(status)));
  int code = WEXITSTATUS(status);
  if (code >= COMMAND_ABORT)
    return cli_error(SPROF_ERROR_IO, "the command exited with %d, which stops the bisection", code);
  if (code == COMMAND_SKIP)
    *verdict = SPROF_VERDICT_SKIP;
  else
    *verdict = code ? SPROF_VERDICT_BAD : SPROF_VERDICT_GOOD;
  return NULL;
}

static void announce(const bisection *work, const sprof_trial *trial) {
  char what[160] = "";
  uint32_t parts = trial->mix.parts;
  if (trial->stage == SPROF_STAGE_GOOD_END || trial->stage == SPROF_STAGE_BAD_END)
    snprintf(what, sizeof what, "the %s profile",
             trial->stage == SPROF_STAGE_GOOD_END ? "good" : "bad");
  else
    snprintf(what, sizeof what, "%zu of %zu functions%s%s%s from the bad profile",
             trial->mix.change_count, sprof_diff_count(work->diff),
             parts & SPROF_MIX_SYMBOLS ? " and the symbol list" : "",
             parts & SPROF_MIX_FLAGS ? " and the flags" : "",
             parts & SPROF_MIX_SUMMARY ? " and the summary" : "");
  if (trial->stage == SPROF_STAGE_VERIFY)
    cli_note("sprof bisect: run %zu: %s, to check the culprits", work->run_count, what);
  else
    cli_note("sprof bisect: run %zu of about %zu: %s", work->run_count,
             work->run_count + trial->trials_left, what);
}

static sprof_error *run_trial(bisection *work, const sprof_trial *trial, uint32_t *verdict) {
  announce(work, trial);
  time_t start = time(NULL);
  int status = 0;
  sprof_error *error = save_mix(work, &trial->mix, work->mix_path);
  if (!error)
    error = run_command(work->arguments, &status);
  if (!error)
    error = verdict_of(status, verdict);
  if (error)
    return error;
  long seconds = (long)difftime(time(NULL), start);
  cli_note("sprof bisect: run %zu: %s (exit %d, %ld:%02ld)", work->run_count,
           verdict_word(*verdict), WEXITSTATUS(status), seconds / 60, seconds % 60);
  return journal_add(&work->state, (journal_entry){trial->id, *verdict});
}

static sprof_error *judge(void *context, const sprof_trial *trial, uint32_t *verdict) {
  bisection *work = context;
  if (work->run_count++ < work->state.count) {
    journal_entry entry = work->state.entries[work->run_count - 1];
    if (entry.trial != trial->id)
      return cli_error(
          SPROF_ERROR_MALFORMED,
          "%s: run %zu is not of the mix that is due; remove that line and those after",
          work->state.path, work->run_count);
    *verdict = entry.verdict;
  } else {
    sprof_error *error = run_trial(work, trial, verdict);
    if (error)
      return error;
  }
  work->wrong_end = (trial->stage == SPROF_STAGE_GOOD_END && *verdict != SPROF_VERDICT_GOOD) ||
                    (trial->stage == SPROF_STAGE_BAD_END && *verdict != SPROF_VERDICT_BAD);
  return NULL;
}

static void print_parts(const sprof_diff *diff, uint32_t parts) {
  const sprof_diff_side *good = sprof_diff_side_of(diff, SPROF_OLD);
  const sprof_diff_side *bad = sprof_diff_side_of(diff, SPROF_NEW);
  if (parts & SPROF_MIX_SYMBOLS) {
    fputs("  ", stdout);
    print_symbol_change(good, bad);
  }
  if (parts & SPROF_MIX_FLAGS) {
    fputs("  ", stdout);
    print_flag_change(good, bad);
  }
  if (parts & SPROF_MIX_SUMMARY)
    printf("  summary: hot threshold %" PRIu64 " -> %" PRIu64 ", cold threshold %" PRIu64
           " -> %" PRIu64 "\n",
           threshold_of(diff, SPROF_OLD, SPROF_CUTOFF_HOT),
           threshold_of(diff, SPROF_NEW, SPROF_CUTOFF_HOT),
           threshold_of(diff, SPROF_OLD, SPROF_CUTOFF_COLD),
           threshold_of(diff, SPROF_NEW, SPROF_CUTOFF_COLD));
}

static const char *conclusion(const sprof_bisection *result) {
  const sprof_mix *culprits = &result->culprits;
  size_t count = culprits->change_count + (size_t)__builtin_popcount(culprits->parts);
  if (!result->is_minimal)
    return "Skipped runs leave it open which of these the command needs in order to fail";
  if (count > 1)
    return "These make the command fail together, and each of them is needed";
  if (culprits->parts == SPROF_MIX_SUMMARY)
    return "The summary alone makes the command fail, with every function's good data";
  return culprits->parts ? "This alone makes the command fail, with every function's good data"
                         : "This function's bad data makes the command fail";
}

static void print_result(const bisection *work, const sprof_bisection *result) {
  printf("%s (%zu runs):\n", conclusion(result), work->run_count);
  for (size_t i = 0; i < result->culprits.change_count; i++) {
    uint32_t index = result->culprits.changes[i];
    const sprof_change *change = sprof_diff_change(work->diff, index);
    printf("  %-8s  %" PRIu64 " -> %" PRIu64 "  ", change_word(change), change->total[SPROF_OLD],
           change->total[SPROF_NEW]);
    print_change_name(work->diff, index, work->set->demangle);
    putchar('\n');
  }
  print_parts(work->diff, result->culprits.parts);
}

static int search(bisection *work) {
  if (work->state.count)
    cli_note("sprof bisect: resuming from %s, after run %zu", work->state.path, work->state.count);
  sprof_bisection *result = NULL;
  sprof_error *error = sprof_diff_bisect(work->diff, judge, work, &result);
  if (!error)
    print_result(work, result);
  if (!error && work->set->output)
    error = save_mix(work, &result->culprits, work->set->output);
  unlink(work->mix_path);

  /* After a wrong end the command will be changed, and then no verdict of it holds. */
  bool resumable = error && !work->wrong_end && work->state.count;
  if (!resumable && (error || !work->set->state))
    unlink(work->state.path);
  int status = error || result->is_minimal ? cli_report(error) : STATUS_UNDECIDED;
  if (resumable)
    cli_note("sprof bisect: the same command line resumes from %s", work->state.path);
  sprof_bisection_free(result);
  return status;
}

static sprof_error *check_command(const settings *set, cli_list command) {
  if (set->state && (!*set->state || strcmp(set->state, "-") == 0))
    return cli_error(SPROF_ERROR_ARGUMENT, "--state needs the path of a file");
  for (size_t i = 0; i < command.count; i++)
    if (strstr(command.items[i], "{}"))
      return NULL;
  return cli_error(SPROF_ERROR_ARGUMENT,
                   "the command has no {}, which stands for the profile to be tested");
}

/* The files are copied, since a build that takes hours may well rewrite them. */
static sprof_error *open_diff(const char *const paths[2], sprof_diff **out) {
  sprof_read_options read = {.size = sizeof read, .host = cli_host(), .flags = SPROF_READ_COPY};
  sprof_profile *profiles[2];
  sprof_error *error = open_pair(paths, &read, (pair_settings){0}, profiles);
  if (!error)
    error = sprof_diff_new(profiles[SPROF_OLD], profiles[SPROF_NEW], cli_host(), out);
  close_pair(profiles);
  return error;
}

static int run(const void *given, cli_list operands) {
  bisection work = {.set = given};
  cli_list command = {operands.items + 2, operands.count - 2};
  sprof_error *error = check_command(work.set, command);
  if (!error)
    error = open_diff(operands.items, &work.diff);
  if (!error)
    error = journal_open(&work.state, work.set->state, work.diff, command,
                         (uint64_t)work.set->gcov_version << 32 | work.set->format);
  if (!error)
    error = prepare_command(&work, command);
  int status = error ? cli_report(error) : search(&work);
  for (char **argument = work.arguments; argument && *argument; argument++)
    free(*argument);
  free((void *)work.arguments);
  free(work.mix_path);
  journal_free(&work.state);
  sprof_diff_free(work.diff);
  return status;
}

const cli_command command_bisect = {
    .name = "bisect",
    .summary = "Find the functions that make a bad profile bad",
    .usage = "[FLAG...] GOOD BAD -- COMMAND [ARGUMENT...]",
    .description =
        "Runs COMMAND, without a shell, on mixes of the two profiles, to find a minimal set of "
        "functions whose bad data makes it fail. Each {} in it stands for the path of the mix. As "
        "in git bisect run, it exits with 0 for good, 125 to skip the mix, any other status below "
        "128 for bad, and 128 or more to stop.\n\n"
        "Mixes keep GOOD's summary, so the hot and cold thresholds stay put, until that proves to "
        "be the cause. After an interruption, the same command line resumes from a state file in "
        "the current directory.\n\n"
        "The exit status is 0 once the culprits are found, 2 if skips leave them undecided, and 1 "
        "on any error.",
    .example = "sprof bisect march.afdo april.afdo -- ./build-and-benchmark {}",
    .flags = flags,
    .settings_size = sizeof(settings),
    .min_operands = 3,
    .max_operands = SIZE_MAX,
    .run = run};
