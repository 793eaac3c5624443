/* Functions and instructions as LLVM's profile loader reads them. */
#include "ir.h"

#include <stdlib.h>
#include <string.h>

static bool spells(sprof_name name, const char *text) {
  return name.size == strlen(text) && memcmp(name.text, text, name.size) == 0;
}

sprof_name sprof_ir_name(LLVMValueRef value) {
  sprof_name name = {0};
  name.text = LLVMGetValueName2(value, &name.size);
  return name.size ? name : sprof_name_of("");
}

static uint32_t policy_of(LLVMValueRef function) {
  static const char key[] = "sample-profile-suffix-elision-policy";
  LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
      function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, key, sizeof key - 1);
  unsigned size = 0;
  const char *text = attribute ? LLVMGetStringAttributeValue(attribute, &size) : "";
  sprof_name value = {text, size, 0};
  if (!size || spells(value, "all"))
    return SPROF_POLICY_ALL;
  return spells(value, "selected") ? SPROF_POLICY_SELECTED : SPROF_POLICY_NONE;
}

sprof_symbol sprof_ir_symbol(LLVMValueRef function) {
  return (sprof_symbol){sprof_ir_name(function), function, policy_of(function),
                        LLVMIsDeclaration(function) ? SPROF_SYMBOL_DECLARATION : 0};
}

LLVMValueRef sprof_ir_next(LLVMValueRef function, LLVMValueRef instruction) {
  LLVMValueRef next = instruction ? LLVMGetNextInstruction(instruction) : NULL;
  if (next)
    return next;
  LLVMBasicBlockRef block = instruction
                                ? LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction))
                                : LLVMGetFirstBasicBlock(function);
  return block ? LLVMGetFirstInstruction(block) : NULL;
}

uint32_t sprof_ir_kind(LLVMValueRef instruction, LLVMValueRef *callee) {
  *callee = NULL;
  if ((!LLVMIsACallInst(instruction) && !LLVMIsAInvokeInst(instruction)) ||
      LLVMIsAIntrinsicInst(instruction))
    return SPROF_SITE_CODE;
  LLVMValueRef called = LLVMGetCalledValue(instruction);
  if (LLVMIsAGlobalValue(called)) {
    *callee = called;
    return SPROF_SITE_CALL;
  }
  return LLVMIsAInlineAsm(called) ? SPROF_SITE_CODE : SPROF_SITE_INDIRECT_CALL;
}

static sprof_location location_of(sprof_debug_place place, uint32_t flags) {
  if (flags & SPROF_PROFILE_PROBE)
    return (sprof_location){place.probe, 0};
  return (sprof_location){place.offset, flags & SPROF_PROFILE_FS ? place.discriminator
                                                                 : place.base_discriminator};
}

/* A block's probe is an intrinsic, and that of a call is in the call's discriminator. */
static uint32_t probe_of(LLVMValueRef instruction, LLVMMetadataRef location) {
  LLVMValueRef callee;
  if (sprof_ir_kind(instruction, &callee) != SPROF_SITE_CODE)
    return location ? sprof_shim_place(location).probe : 0;
  if (LLVMIsAIntrinsicInst(instruction) &&
      spells(sprof_ir_name(LLVMGetCalledValue(instruction)), "llvm.pseudoprobe"))
    return (uint32_t)LLVMConstIntGetZExtValue(LLVMGetOperand(instruction, 1));
  return 0;
}

bool sprof_ir_location(LLVMValueRef instruction, uint32_t flags, sprof_location *out) {
  LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
  if (flags & SPROF_PROFILE_PROBE) {
    *out = (sprof_location){probe_of(instruction, location), 0};
    return out->line != 0;
  }
  if (!location || !LLVMDILocationGetLine(location))
    return false;
  *out = location_of(sprof_shim_place(location), flags);
  return true;
}

bool sprof_ir_chain(LLVMValueRef instruction, uint32_t flags, sprof_chain *out) {
  sprof_call *call = out->room + SPROF_MAX_INLINE_DEPTH;
  LLVMMetadataRef inner = LLVMInstructionGetDebugLoc(instruction);
  for (LLVMMetadataRef outer; inner && (outer = LLVMDILocationGetInlinedAt(inner)); inner = outer) {
    if (call == out->room)
      return false;
    *--call =
        (sprof_call){location_of(sprof_shim_place(outer), flags), sprof_shim_place(inner).function};
  }
  out->calls = call;
  out->count = (size_t)(out->room + SPROF_MAX_INLINE_DEPTH - call);
  return true;
}

/* A descriptor is !{i64 GUID, i64 CHECKSUM, !"NAME"}, which the verifier does not check. */
static bool read_descriptor(LLVMValueRef node, sprof_probe_descriptor *out) {
  LLVMValueRef fields[3];
  if (LLVMGetMDNodeNumOperands(node) != 3)
    return false;
  LLVMGetMDNodeOperands(node, fields);
  if (!LLVMIsAConstantInt(fields[0]) || !LLVMIsAConstantInt(fields[1]) || !fields[2])
    return false;
  unsigned size = 0;
  const char *name = LLVMGetMDString(fields[2], &size);
  *out = (sprof_probe_descriptor){{name ? name : "", size, 0},
                                  LLVMConstIntGetZExtValue(fields[0]),
                                  LLVMConstIntGetZExtValue(fields[1])};
  return true;
}

static int compare_descriptors(const void *a, const void *b) {
  uint64_t left = ((const sprof_probe_descriptor *)a)->guid;
  uint64_t right = ((const sprof_probe_descriptor *)b)->guid;
  return (left > right) - (left < right);
}

sprof_error *sprof_llvm_probe_descriptors(LLVMModuleRef module, sprof_probe_descriptor **out,
                                          size_t *count) {
  size_t node_count = LLVMGetNamedMetadataNumOperands(module, SPROF_PROBE_DESCRIPTORS);
  LLVMValueRef *nodes = (LLVMValueRef *)calloc(node_count + 1, sizeof(LLVMValueRef));
  *count = 0;
  *out = nodes ? calloc(node_count + 1, sizeof **out) : NULL;
  if (*out) {
    LLVMGetNamedMetadataOperands(module, SPROF_PROBE_DESCRIPTORS, nodes);
    for (size_t i = 0; i < node_count; i++)
      *count += read_descriptor(nodes[i], &(*out)[*count]);
    qsort(*out, *count, sizeof **out, compare_descriptors);
  }
  free((void *)nodes);
  return *out ? NULL : sprof_ir_no_memory();
}
