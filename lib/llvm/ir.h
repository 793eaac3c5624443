/* Functions and instructions as LLVM's profile loader reads them. */
#ifndef SPROF_LLVM_IR_H
#define SPROF_LLVM_IR_H

#include "base/error.h"
#include "shim.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>
#include <sampleprof/llvm.h>

#define SPROF_PROBE_DESCRIPTORS "llvm.pseudo_probe_desc"

enum {
  SPROF_DESCRIBE_FLAGS = SPROF_DESCRIBE_SITES | SPROF_DESCRIBE_PROBES | SPROF_DESCRIBE_UNREAD
};

static inline sprof_error *sprof_ir_no_memory(void) {
  return sprof_error_new(SPROF_ERROR_NO_MEMORY, "out of memory");
}

sprof_name sprof_ir_name(LLVMValueRef value);
sprof_symbol sprof_ir_symbol(LLVMValueRef function);

/* The instruction after `instruction` in `function`, the first for NULL, and NULL at the end. */
LLVMValueRef sprof_ir_next(LLVMValueRef function, LLVMValueRef instruction);

/* SPROF_SITE_*. `*callee` is what a direct call calls, and otherwise NULL. */
uint32_t sprof_ir_kind(LLVMValueRef instruction, LLVMValueRef *callee);

/* Below, `flags` are the profile's: they choose between lines, whole discriminators and probes. */

/* False for an instruction that has no line or no probe. */
bool sprof_ir_location(LLVMValueRef instruction, uint32_t flags, sprof_location *out);

/* The calls through which an instruction was inlined, outermost first. */
typedef struct sprof_chain {
  const sprof_call *calls;
  size_t count;
  sprof_call room[SPROF_MAX_INLINE_DEPTH];
} sprof_chain;

/* False if the chain is deeper than any profile can be. */
bool sprof_ir_chain(LLVMValueRef instruction, uint32_t flags, sprof_chain *out);

#endif
