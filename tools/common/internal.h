/* What the files of tools/common share with each other and with no command. */
#ifndef SPROF_TOOLS_INTERNAL_H
#define SPROF_TOOLS_INTERNAL_H

#include "cli.h"

/* The settings of the flags that every command takes. */
typedef struct cli_common {
  uint64_t threads;
  bool strict;
  bool version;
  const char *help; /* the form asked for, or NULL */
} cli_common;

extern const cli_flag cli_common_flags[];

/* flags.c. Lists grow by doubling, so they must start empty and grow only through cli_append(). */
sprof_error *cli_append(cli_list *list, const char *item);
sprof_error *cli_parse(const cli_command *command, cli_list arguments, void *settings,
                       cli_common *common, cli_list *operands);
void cli_free_settings(const cli_command *command, void *settings);
bool cli_takes_value(const cli_flag *flag);

/* response.c. Appends `argument`, or what it stands for if it is "@FILE". */
sprof_error *cli_expand(const char *argument, cli_list *out);

/* suggest.c. The closest of the words offered, if any is close enough to be a slip. */
typedef struct cli_suggestion {
  const char *typed;
  size_t size;
  const char *best;
  size_t distance;
} cli_suggestion;

void cli_offer(cli_suggestion *suggestion, const char *word);

/* help.c. `form` is the value of --help. */
sprof_error *cli_help_command(const char *program, const cli_command *command, const char *form);
sprof_error *cli_help_suite(const cli_suite *suite, const char *form);

/* host.c. cli_end() gives the final exit status, once standard output is known to be written. */
void cli_begin(const char *program, int failure_status);
void cli_configure(const cli_common *common);
int cli_end(int status);

#endif
