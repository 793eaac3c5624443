/* What the tools share: flags and help from one table, messages, and the host for the library. */
#ifndef SPROF_TOOLS_CLI_H
#define SPROF_TOOLS_CLI_H

#include <sampleprof/sampleprof.h>

/* Arguments in order. Their text is argv's, and lives as long as the process. */
typedef struct cli_list {
  const char **items;
  size_t count;
} cli_list;

/* A value that is passed on only if the user gave one. */
typedef struct cli_setting {
  int64_t value;
  bool is_given;
} cli_setting;

/* What a flag takes, and the type of the settings field that it sets. */
typedef enum cli_kind {
  CLI_SWITCH,  /* bool; as in LLVM, it may be given =true, =false, =1 or =0 */
  CLI_PICK,    /* uint32_t, set to `pick`; for flags that exclude each other, where the last wins */
  CLI_CHOICE,  /* uint32_t, set to the position of the value among those in `value`, as "a|b|c" */
  CLI_COUNT,   /* uint64_t */
  CLI_NUMBER,  /* double, finite and not negative */
  CLI_TEXT,    /* const char * */
  CLI_LIST,    /* cli_list, to which each use adds */
  CLI_SETTING, /* cli_setting: a count or -1 if `value` is set, and otherwise a switch */
  CLI_IGNORED, /* none; accepted for llvm-profdata's sake, with an argument if `value` is set */
  CLI_REFUSED  /* none; an error whose cause is `help` */
} cli_kind;

typedef struct cli_flag {
  const char *name; /* without dashes; one or two are accepted */
  char letter;      /* the short form, or 0 */
  cli_kind kind;
  size_t offset;     /* of the field in the command's settings */
  const char *value; /* the placeholder in the help, as "FILE" */
  const char *help;  /* NULL keeps the flag out of the help */
  uint32_t pick;
} cli_flag;

typedef struct cli_command {
  const char *name;        /* "merge" */
  const char *summary;     /* one line */
  const char *usage;       /* what follows the name, as "[FLAG...] PROFILE..." */
  const char *description; /* paragraphs for the help and the manual page */
  const char *example;     /* whole command lines */
  const cli_flag *flags;   /* ends with a zeroed one */
  size_t settings_size;
  const void *defaults; /* the initial settings, or NULL for zeros */
  size_t min_operands;
  size_t max_operands; /* SIZE_MAX for any number */
  int failure_status;  /* for errors of any kind; 0 means 1 */
  /* Returns the exit status. Operands are the arguments that are not flags, and all after "--". */
  int (*run)(const void *settings, cli_list operands);
} cli_command;

/* Every command also takes --help, -j/--num-threads and --strict, which make up this host: it has
 * all cores by default, prints warnings or with --strict fails on them, and shows the progress of
 * long work if standard error is a terminal. */
const sprof_host *cli_host(void);

/* Parses argv[1] on, and runs the command. `program` is "sprof merge" or the like. */
int cli_run(const char *program, const cli_command *command, int argc, char **argv);

/* A program whose first argument names a command. */
typedef struct cli_suite {
  const char *name;
  const char *summary;
  const char *example;
  const cli_command *const *commands;
  size_t command_count;
} cli_suite;

int cli_dispatch(const cli_suite *suite, int argc, char **argv);

/* Prints and frees `error` and returns the command's failure status; returns 0 for NULL. */
int cli_report(sprof_error *error);
/* An error made as by printf. */
sprof_error *cli_error(int32_t code, const char *format, ...) __attribute__((format(printf, 2, 3)));
sprof_error *cli_no_memory(void);
/* Prints a line to standard error, with control bytes escaped. */
void cli_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Prints a name to standard output as sprof_escape() gives it, or its GUID in decimal. */
void cli_print_name(sprof_name name);

/* Creates the folders that lead to a file. `path` is as before afterwards. */
sprof_error *cli_make_folders(char *path);
/* Whether both paths name one regular file. `input` may be NULL. */
bool cli_would_replace(const char *output, const char *input);
/* Refuses an output that is one of the inputs, of which any may be NULL. */
sprof_error *cli_check_output(const char *output, const char *const *inputs, size_t count);

#endif
