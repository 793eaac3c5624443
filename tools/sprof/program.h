/* The files that stand for a program, or part of one: IR, ELF, and lists of symbols. */
#ifndef SPROF_TOOLS_PROGRAM_H
#define SPROF_TOOLS_PROGRAM_H

#include "ir.h"

#include <sampleprof/io.h>

/* The values of --policy, in the order of SPROF_POLICY_*. */
#define PROGRAM_POLICIES "selected|all|none"

typedef enum program_kind {
  PROGRAM_IR,
  PROGRAM_ELF, /* an object, archive, shared library or executable */
  PROGRAM_LIST /* a name on each line, or the output of nm; and whatever is neither of the others */
} program_kind;

/* Goes by the name's ending and, for a regular file, by the first bytes. */
program_kind program_kind_of(const char *path);

/* A zeroed one may be closed, as must one that failed to open. */
typedef struct program {
  sprof_module module;
  sprof_module *ir;
  sprof_module_function *functions; /* of the other two kinds; each owns its name */
  size_t capacity;
} program;

/* IR carries its own policies, and is the only kind that has more `detail` than names. */
sprof_error *program_open(const char *path, program_kind kind, uint32_t policy, ir_detail detail,
                          program *out);
void program_close(program *file);

#endif
