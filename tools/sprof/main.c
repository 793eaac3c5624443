/* sprof: one program for every command. */
#include "commands.h"

static const cli_command *const commands[] = {
    &command_record, &command_generate, &command_refresh, &command_merge,  &command_convert,
    &command_show,   &command_annotate, &command_overlap, &command_check,  &command_slice,
    &command_match,  &command_synth,    &command_diff,    &command_bisect, &command_report};

static const cli_suite suite = {
    .name = "sprof",
    .summary = "Read, write, merge and inspect LLVM sample profiles",
    .example = "sprof convert app.prof --extbinary -o app.afdo\n"
               "sprof merge --extbinary monday.afdo tuesday.afdo -o week.afdo\n"
               "sprof show --function=main week.afdo",
    .commands = commands,
    .command_count = sizeof commands / sizeof *commands};

int main(int argc, char **argv) { return cli_dispatch(&suite, argc, argv); }
