/* sprof: one program for every command. */
#include "commands.h"

/* A command is offered once its file is there. */
#pragma weak command_merge
#pragma weak command_convert
#pragma weak command_show
#pragma weak command_overlap
#pragma weak command_check
#pragma weak command_slice
#pragma weak command_match
#pragma weak command_synth
#pragma weak command_diff
#pragma weak command_bisect
#pragma weak command_report

int main(int argc, char **argv) {
  const cli_command *commands[] = {&command_merge,   &command_convert, &command_show,
                                   &command_overlap, &command_check,   &command_slice,
                                   &command_match,   &command_synth,   &command_diff,
                                   &command_bisect,  &command_report};
  cli_suite suite = {.name = "sprof",
                     .summary = "Read, write, merge and inspect LLVM sample profiles",
                     .example = "sprof convert app.prof --extbinary -o app.afdo\n"
                                "sprof merge --extbinary monday.afdo tuesday.afdo -o week.afdo\n"
                                "sprof show --function=main week.afdo",
                     .commands = commands};
  for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
    if (commands[i])
      commands[suite.command_count++] = commands[i];
  return cli_dispatch(&suite, argc, argv);
}
