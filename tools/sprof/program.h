/* The files that stand for a program, or part of one: IR, ELF, and lists of symbols. */
#ifndef SPROF_TOOLS_PROGRAM_H
#define SPROF_TOOLS_PROGRAM_H

#include "ir.h"

#include <sampleprof/io.h>

/* The values of --policy, in the order of SPROF_POLICY_*. */
#define PROGRAM_POLICIES "selected|all|none"

/* A zeroed one may be closed. */
typedef struct program {
  sprof_module module;
  sprof_module *ir;
  sprof_module_function *functions;
  sprof_list *list;
} program;

/* A name per line, each a defined function under `policy`. */
sprof_error *program_open_list(const char *path, uint32_t policy, program *out);
void program_close(program *file);

#endif
