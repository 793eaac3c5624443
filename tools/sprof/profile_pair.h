/* Reading two profiles that are to be compared. */
#ifndef SPROF_TOOLS_PROFILE_PAIR_H
#define SPROF_TOOLS_PROFILE_PAIR_H

#include "cli.h"

/* What a comparison looks past. */
typedef struct pair_settings {
  bool ignore_inlining;
  bool follow_renames;
} pair_settings;

/* The rows of a command's table, for settings that have a pair_settings named `pair`. */
/* clang-format off */
#define PAIR_FLAGS(settings)                                                                       \
  {"ignore-inlining", 0, CLI_SWITCH, offsetof(settings, pair.ignore_inlining), NULL,               \
   "Add each inlined copy and context to its own function first", 0},                           \
  {"follow-renames", 0, CLI_SWITCH, offsetof(settings, pair.follow_renames), NULL,                 \
   "Pair functions across a new signature, suffix, Rust hash or name, as refresh does", 0}
/* clang-format on */

/* Fails if both paths are standard input. */
sprof_error *check_two_paths(const char *first, const char *second);

/* The caller calls close_pair(), after a failure too. */
sprof_error *open_pair(const char *const paths[2], const sprof_read_options *read,
                       pair_settings settings, sprof_profile *out[2]);
void close_pair(sprof_profile *profiles[2]);

#endif
