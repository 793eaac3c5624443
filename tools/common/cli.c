/* From the arguments of main() to a command's exit status. */
#include "internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static sprof_error *expand_all(int argc, char **argv, cli_list *arguments) {
  sprof_error *error = cli_append(arguments, argv[0]);
  /* What follows "--" may be another program's command line, with response files of its own. */
  bool literal = false;
  for (int i = 1; i < argc && !error; i++) {
    literal |= strcmp(argv[i], "--") == 0;
    error = literal ? cli_append(arguments, argv[i]) : cli_expand(argv[i], arguments);
  }
  return error;
}

static sprof_error *check_operands(const char *program, const cli_command *command,
                                   cli_list operands) {
  if (operands.count < command->min_operands)
    return cli_error(SPROF_ERROR_ARGUMENT, "too few arguments; usage: %s %s", program,
                     command->usage);
  if (operands.count > command->max_operands)
    return cli_error(SPROF_ERROR_ARGUMENT, "unexpected argument '%s'; usage: %s %s",
                     operands.items[command->max_operands], program, command->usage);
  return NULL;
}

static int print_version(void) {
  printf("sampleprof %s\n", sprof_version());
  return 0;
}

static int parse_and_run(const char *program, const cli_command *command, cli_list arguments,
                         void *settings, cli_list *operands) {
  cli_common common = {0};
  sprof_error *error = cli_parse(command, arguments, settings, &common, operands);
  if (error)
    return cli_report(error);
  if (common.help)
    return cli_report(cli_help_command(program, command, common.help));
  if (common.version)
    return print_version();
  error = check_operands(program, command, *operands);
  if (error)
    return cli_report(error);
  cli_configure(&common);
  return command->run(settings, *operands);
}

static int run_command(const char *program, const cli_command *command, cli_list arguments) {
  cli_begin(program, command->failure_status);
  void *settings = calloc(1, command->settings_size + 1);
  if (!settings)
    return cli_report(cli_no_memory());
  if (command->defaults)
    memcpy(settings, command->defaults, command->settings_size);
  cli_list operands = {0};
  int status = parse_and_run(program, command, arguments, settings, &operands);
  free((void *)operands.items);
  cli_free_settings(command, settings);
  return status;
}

int cli_run(const char *program, const cli_command *command, int argc, char **argv) {
  cli_begin(program, command->failure_status);
  cli_list arguments = {0};
  sprof_error *error = expand_all(argc, argv, &arguments);
  int status = error ? cli_report(error) : run_command(program, command, arguments);
  free((void *)arguments.items);
  return cli_end(status);
}

static int run_named(const cli_suite *suite, cli_list arguments) {
  const char *name = arguments.items[0];
  cli_suggestion suggestion = {.typed = name, .size = strlen(name)};
  for (size_t i = 0; i < suite->command_count; i++) {
    const cli_command *command = suite->commands[i];
    if (strcmp(name, command->name) == 0) {
      static char program[64];
      snprintf(program, sizeof program, "%s %s", suite->name, name);
      return run_command(program, command, arguments);
    }
    cli_offer(&suggestion, command->name);
  }
  if (suggestion.best)
    return cli_report(cli_error(SPROF_ERROR_ARGUMENT, "unknown command '%s'; did you mean '%s'?",
                                name, suggestion.best));
  return cli_report(cli_error(SPROF_ERROR_ARGUMENT, "unknown command '%s'; '%s --help' lists them",
                              name, suite->name));
}

/* With no command, only --help and --version have a meaning. */
static int run_bare(const cli_suite *suite, cli_list arguments) {
  const cli_command bare = {.flags = (const cli_flag[]){{0}}};
  cli_common common = {0};
  cli_list operands = {0};
  sprof_error *error = cli_parse(&bare, arguments, NULL, &common, &operands);
  free((void *)operands.items);
  if (error)
    return cli_report(error);
  if (common.help)
    return cli_report(cli_help_suite(suite, common.help));
  if (common.version)
    return print_version();
  return cli_report(cli_error(SPROF_ERROR_ARGUMENT,
                              "the first argument must be a command; '%s --help' lists them",
                              suite->name));
}

static int dispatch(const cli_suite *suite, cli_list arguments) {
  if (arguments.count < 2 || arguments.items[1][0] == '-')
    return run_bare(suite, arguments);
  if (strcmp(arguments.items[1], "help") != 0)
    return run_named(suite, (cli_list){arguments.items + 1, arguments.count - 1});
  if (arguments.count == 2)
    return cli_report(cli_help_suite(suite, ""));
  return run_named(suite, (cli_list){(const char *[]){arguments.items[2], "--help"}, 2});
}

int cli_dispatch(const cli_suite *suite, int argc, char **argv) {
  cli_begin(suite->name, 0);
  cli_list arguments = {0};
  sprof_error *error = expand_all(argc, argv, &arguments);
  int status = error ? cli_report(error) : dispatch(suite, arguments);
  free((void *)arguments.items);
  return cli_end(status);
}
