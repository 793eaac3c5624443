/* All the files of a program, read for comparing a profile with it. */
#ifndef SPROF_TOOLS_WHOLE_PROGRAM_H
#define SPROF_TOOLS_WHOLE_PROGRAM_H

#include "binary_sources.h"
#include "program.h"

/* A zeroed one may be closed, as must one that failed to open. The arrays have an item for each
 * file. */
typedef struct whole_program {
  sprof_program view;
  program *files;
  binary_sources *lines;
  sprof_module *modules;
  const sprof_sources **sources;
} whole_program;

/* Reads of each file what tells whether `profile` applies. `policy` is for those that are no IR. */
sprof_error *whole_program_open(cli_list paths, uint32_t policy, const sprof_profile *profile,
                                whole_program *out);
void whole_program_close(whole_program *whole);

#endif
