/* libsampleprof-llvm: looking up LLVM IR in a profile, through the LLVM C API.
 *
 * The library is built once for each major version of LLVM. No call changes a module. */
#ifndef SAMPLEPROF_LLVM_H
#define SAMPLEPROF_LLVM_H

#include "function.h"
#include "module.h"

#include <llvm-c/Types.h>

/* Enters every function, declarations included, under its own suffix elision policy and with its
 * LLVMValueRef as handle. */
SPROF_API sprof_error *sprof_llvm_add_symbols(sprof_symbols *symbols, LLVMModuleRef module);

/* In the next three calls `samples` is the decoded profile of the function that holds the IR,
 * `profile` is where it came from, and `symbols` is the module's map or NULL. */

/* The frame that the instruction's inline chain leads to, or SPROF_NONE. */
SPROF_API uint32_t sprof_llvm_find_frame(const sprof_profile *profile,
                                         const sprof_function *samples,
                                         const sprof_symbols *symbols, LLVMValueRef instruction);

/* The count and call targets at the instruction's line or probe in that frame, or NULL. */
SPROF_API const sprof_line *sprof_llvm_find_line(const sprof_profile *profile,
                                                 const sprof_function *samples,
                                                 const sprof_symbols *symbols,
                                                 LLVMValueRef instruction);

/* Reports what ThinLTO should import for `function`: sprof_function_imports() for each inlinee
 * that the profile has at one of its indirect calls, or at a call of a declaration. */
SPROF_API void sprof_llvm_imports(const sprof_profile *profile, const sprof_function *samples,
                                  const sprof_symbols *symbols, LLVMValueRef function,
                                  uint64_t threshold, sprof_guid_fn report, void *context);

typedef struct sprof_probe_descriptor {
  sprof_name name; /* borrowed from the module */
  uint64_t guid;
  uint64_t checksum; /* of the CFG; compare it with that of a sprof_frame */
} sprof_probe_descriptor;

/* The module's pseudo-probe descriptors, ascending by GUID. The caller frees `*out` with free(). */
SPROF_API sprof_error *sprof_llvm_probe_descriptors(LLVMModuleRef module,
                                                    sprof_probe_descriptor **out, size_t *count);

enum {
  SPROF_DESCRIBE_SITES = 1 << 0, /* frames and sites too, and not only names */
  /* For a file that no pass has run on: the compiler will be asked for pseudo-probes. */
  SPROF_DESCRIBE_PROBES = 1 << 1,
  SPROF_DESCRIBE_UNREAD = 1 << 2 /* with the sites of kind SPROF_SITE_UNREAD */
};

/* Describes a module as it is. The description borrows nothing. */
SPROF_API sprof_error *sprof_llvm_describe(LLVMModuleRef module, uint32_t flags,
                                           sprof_module **out);

/* Describes a file of bitcode or textual IR. If no pass has run on it, its sites are those that the
 * profile loader will see: after discriminators or probes are added, and the first clean-up. */
SPROF_API sprof_error *sprof_llvm_describe_file(const char *path, uint32_t flags,
                                                sprof_module **out);

SPROF_API void sprof_llvm_description_free(sprof_module *module);

/* A sprof_base_name_fn for sprof_slice_options, through LLVM's demangler. It ignores `context`. */
SPROF_API size_t sprof_llvm_base_name(void *context, const char *name, size_t size, char *out,
                                      size_t capacity);

#endif
