/* The commands of sprof. Each is defined in the file of its name, and listed in main.c. */
#ifndef SPROF_TOOLS_COMMANDS_H
#define SPROF_TOOLS_COMMANDS_H

#include "cli.h"

extern const cli_command command_record;
extern const cli_command command_generate;
extern const cli_command command_refresh;
extern const cli_command command_merge;
extern const cli_command command_convert;
extern const cli_command command_show;
extern const cli_command command_annotate;
extern const cli_command command_overlap;
extern const cli_command command_check;
extern const cli_command command_slice;
extern const cli_command command_match;
extern const cli_command command_synth;
extern const cli_command command_diff;
extern const cli_command command_bisect;
extern const cli_command command_report;

#endif
