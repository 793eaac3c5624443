/* The files and lines of the binary that --binary names. */
#ifndef SPROF_TOOLS_BINARY_SOURCES_H
#define SPROF_TOOLS_BINARY_SOURCES_H

#include "cli.h"

#include <sampleprof/debuginfo.h>

typedef struct binary_settings {
  const char *path;
  const char *debug_path;
  cli_list roots;
} binary_settings;

/* The rows of a command's table, for settings that have a binary_settings named `binary`. */
/* clang-format off */
#define BINARY_FLAGS(settings, help)                                                               \
  {"binary", 0, CLI_TEXT, offsetof(settings, binary.path), "APP", help, 0},                        \
  {"debug-binary", 0, CLI_TEXT, offsetof(settings, binary.debug_path), "FILE",                     \
   "The file with APP's DWARF, if its debug link and build id do not lead there", 0}
#define SOURCE_ROOT_FLAG(settings)                                                                 \
  {"source-root", 0, CLI_LIST, offsetof(settings, binary.roots), "DIR",                            \
   "Seek source files here first, by the end of their paths; may be repeated", 0}
/* clang-format on */

typedef struct binary_sources {
  sprof_source_map *map;
  const sprof_sources *sources;
} binary_sources;

/* Without a path, `*out` is zeroed. Lines are keyed as in `profile`; by offset if that is NULL. */
sprof_error *binary_sources_open(binary_settings binary, const sprof_profile *profile,
                                 binary_sources *out);
void binary_sources_close(binary_sources *binary);

/* Options that find the binary's source files as the flags say. */
sprof_annotate_options annotate_options(binary_settings binary);
/* One word for the state of a sprof_listing_file. */
const char *text_state_word(uint32_t state);

#endif
