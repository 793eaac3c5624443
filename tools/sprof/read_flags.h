/* LLVM's flags for reading a profile, which merge, show and overlap all take. */
#ifndef SPROF_TOOLS_READ_FLAGS_H
#define SPROF_TOOLS_READ_FLAGS_H

#include "cli.h"

/* The value of a count whose flag was not given, where 0 has a meaning. */
#define UNSET UINT64_MAX

typedef struct read_settings {
  uint64_t symbol_list_cutoff;
  uint32_t fs_pass;
  bool assume_fs;
  bool contextless;
} read_settings;

#define READ_DEFAULTS                                                                              \
  {.symbol_list_cutoff = UNSET, .fs_pass = SPROF_FS_PASS_LAST, .contextless = true}

/* The rows of a command's table, for settings that have a read_settings named `read`. */
/* clang-format off */
#define READ_FLAGS(settings)                                                                       \
  {"profile-isfs", 0, CLI_SWITCH, offsetof(settings, read.assume_fs), NULL,                        \
   "Take text and raw inputs to have flow-sensitive discriminators", 0},                           \
  {"fs-discriminator-pass", 0, CLI_CHOICE, offsetof(settings, read.fs_pass),                       \
   "Base|Pass1|Pass2|Pass3|PassLast",                                                              \
   "Keep the bits of flow-sensitive discriminators up to this pass", 0},                           \
  {"profile-symbol-list-cutoff", 0, CLI_COUNT, offsetof(settings, read.symbol_list_cutoff), "N",   \
   "Read only the first N names of each symbol list", 0},                                          \
  {"profile-summary-contextless", 0, CLI_SWITCH, offsetof(settings, read.contextless), NULL,       \
   "Merge each function's contexts for a new summary; on by default", 0}
/* clang-format on */

static inline sprof_read_options read_options(const read_settings *settings) {
  uint64_t cutoff = settings->symbol_list_cutoff;
  return (sprof_read_options){.size = sizeof(sprof_read_options),
                              .host = cli_host(),
                              .flags = (settings->assume_fs ? SPROF_READ_ASSUME_FS : 0U) |
                                       (cutoff ? 0U : SPROF_READ_NO_SYMBOLS),
                              .discriminator_mask = sprof_fs_pass_mask(settings->fs_pass),
                              .symbol_list_cutoff = cutoff == UNSET ? 0 : cutoff};
}

#endif
