/* Reading LLVM IR. LLVM is loaded by the first call, so other commands do not pay for it. */
#ifndef SPROF_TOOLS_IR_H
#define SPROF_TOOLS_IR_H

#include <sampleprof/slice.h>

/* How much of each function is described. */
typedef enum ir_detail {
  IR_NAMES,    /* no frames and no sites */
  IR_SITES,    /* probes if the module has them, and lines if not */
  IR_PROBES,   /* as IR_SITES, but IR that no pass has run on first gets the compiler's probes */
  IR_ALL_SITES /* as IR_SITES, with the code whose counts the loader does not read */
} ir_detail;

/* Describes the bitcode or textual IR at `path`. The caller frees `*out` with ir_free(). */
sprof_error *ir_read(const char *path, ir_detail detail, sprof_module **out);
void ir_free(sprof_module *module);

/* LLVM's demangler, once ir_read() has succeeded. */
sprof_base_name_fn ir_base_name(void);

#endif
