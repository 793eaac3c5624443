/* The files that stand for a program, or part of one: IR, ELF, and lists of symbols. */
#ifndef SPROF_TOOLS_PROGRAM_H
#define SPROF_TOOLS_PROGRAM_H

#include "ir.h"

#include <sampleprof/io.h>

/* The values of --policy, in the order of SPROF_POLICY_*. */
#define PROGRAM_POLICIES "selected|all|none"

typedef enum program_kind {
  PROGRAM_IR,
  PROGRAM_OBJECT, /* an object, archive, shared library or executable; only ELF can be opened */
  PROGRAM_LIST /* a name on each line, or the output of nm; and whatever is neither of the others */
} program_kind;

/* Goes by the name's ending and, for a regular file, by the first bytes. */
program_kind program_kind_of(const char *path);
/* Whether an operand is a regular file that stands for a program, and so is no profile. */
bool program_is_file_of_symbols(const char *path);

/* A zeroed one may be closed, as must one that failed to open. */
typedef struct program {
  sprof_module module;
  sprof_module *ir;
  sprof_module *list;
  sprof_module_function *functions; /* of an object; each owns its name */
  size_t capacity;
} program;

/* IR carries its own policies, and is the only kind that has more `detail` than names. With
 * IR_PROBES, an object's names include those of its probes. */
sprof_error *program_open(const char *path, program_kind kind, uint32_t policy, ir_detail detail,
                          program *out);
/* For the names alone, of any kind. `with_data` adds the symbols of data to the functions. */
sprof_error *program_open_names(const char *path, bool with_data, program *out);
void program_close(program *file);

#endif
