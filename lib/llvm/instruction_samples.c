/* Looking up a module's functions and instructions in a profile. */
#include "ir.h"

sprof_error *sprof_llvm_add_symbols(sprof_symbols *symbols, LLVMModuleRef module) {
  sprof_error *error = NULL;
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function && !error;
       function = LLVMGetNextFunction(function)) {
    sprof_symbol symbol = sprof_ir_symbol(function);
    error = sprof_symbols_add(symbols, &symbol);
  }
  return error;
}

uint32_t sprof_llvm_find_frame(const sprof_profile *profile, const sprof_function *samples,
                               const sprof_symbols *symbols, LLVMValueRef instruction) {
  sprof_chain chain;
  if (!sprof_ir_chain(instruction, sprof_profile_flags(profile), &chain))
    return SPROF_NONE;
  return sprof_function_find_inlinee(samples, 0, chain.calls, chain.count, symbols);
}

const sprof_line *sprof_llvm_find_line(const sprof_profile *profile, const sprof_function *samples,
                                       const sprof_symbols *symbols, LLVMValueRef instruction) {
  sprof_location location;
  if (!sprof_ir_location(instruction, sprof_profile_flags(profile), &location))
    return NULL;
  return sprof_function_find_line(
      samples, sprof_llvm_find_frame(profile, samples, symbols, instruction), location);
}

static bool is_at(const sprof_frame *frame, uint32_t parent, sprof_location site) {
  return frame && frame->parent == parent && frame->site.line == site.line &&
         frame->site.discriminator == site.discriminator;
}

/* The inlinees of one site are neighbours, so any one of them leads to the first. */
static uint32_t first_at_site(const sprof_function *samples, uint32_t inlinee) {
  const sprof_frame *found = sprof_function_frame(samples, inlinee);
  for (uint32_t i = inlinee - 1; i > found->parent;) {
    const sprof_frame *frame = sprof_function_frame(samples, i);
    if (frame->parent != found->parent)
      i = frame->parent;
    else if (is_at(frame, found->parent, found->site))
      inlinee = i--;
    else
      break;
  }
  return inlinee;
}

void sprof_llvm_imports(const sprof_profile *profile, const sprof_function *samples,
                        const sprof_symbols *symbols, LLVMValueRef function, uint64_t threshold,
                        sprof_guid_fn report, void *context) {
  for (LLVMValueRef at = NULL, callee; (at = sprof_ir_next(function, at));) {
    sprof_call call = {0};
    if (sprof_ir_kind(at, &callee) == SPROF_SITE_CODE || (callee && !LLVMIsDeclaration(callee)) ||
        !sprof_ir_location(at, sprof_profile_flags(profile), &call.site))
      continue;
    if (callee)
      call.callee = sprof_ir_name(callee);
    uint32_t caller = sprof_llvm_find_frame(profile, samples, symbols, at);
    uint32_t inlinee = sprof_function_find_inlinee(samples, caller, &call, 1, symbols);
    if (inlinee == SPROF_NONE)
      continue;
    if (callee) {
      sprof_function_imports(samples, inlinee, symbols, threshold, report, context);
      continue;
    }
    for (uint32_t i = first_at_site(samples, inlinee);
         is_at(sprof_function_frame(samples, i), caller, call.site);
         i = sprof_function_frame(samples, i)->end)
      sprof_function_imports(samples, i, symbols, threshold, report, context);
  }
}
