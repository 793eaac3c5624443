/* Describing a file of IR as the profile loader will see it. */
#include "ir.h"

#include <limits.h>
#include <llvm-c/Error.h>
#include <llvm-c/Transforms/PassBuilder.h>

/* What LLVM's pipelines run between marking the IR and loading the profile. */
#define CLEAN_UP "inferattrs,function(lower-expect,simplifycfg,sroa,early-cse)"

/* IR does not say which passes have run, so this goes by what only they leave behind. */
static bool is_from_front_end(LLVMModuleRef module) {
  if (LLVMGetNamedMetadataNumOperands(module, SPROF_PROBE_DESCRIPTORS))
    return false;
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function)) {
    if (!LLVMIsDeclaration(function) && LLVMGetUnnamedAddress(function) == LLVMLocalUnnamedAddr)
      return false;
    for (LLVMValueRef at = NULL; (at = sprof_ir_next(function, at));) {
      LLVMMetadataRef location = LLVMInstructionGetDebugLoc(at);
      if (location &&
          (LLVMDILocationGetInlinedAt(location) || sprof_shim_place(location).discriminator))
        return false;
    }
  }
  return true;
}

static sprof_error *run_passes(LLVMModuleRef module, const char *passes) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMErrorRef failure = LLVMRunPasses(module, passes, NULL, options);
  LLVMDisposePassBuilderOptions(options);
  if (!failure)
    return NULL;
  char *message = LLVMGetErrorMessage(failure);
  sprof_error *error = sprof_error_new(SPROF_ERROR_UNSUPPORTED, message);
  LLVMDisposeErrorMessage(message);
  return error;
}

/* Without a handler, LLVM prints its diagnostics and exits on the first error. */
static void ignore_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context) {
  (void)diagnostic;
  (void)context;
}

sprof_error *sprof_llvm_describe_file(const char *path, uint32_t flags, sprof_module **out) {
  *out = NULL;
  SPROF_TRY(sprof_check_path(path));
  SPROF_TRY(sprof_check_flags(flags, SPROF_DESCRIBE_FLAGS, "description"));
  char message[PATH_MAX + 512];
  bool with_sites = flags & SPROF_DESCRIBE_SITES;
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, ignore_diagnostic, NULL);
  LLVMModuleRef module = sprof_shim_read(context, path, with_sites, message, sizeof message);
  sprof_error *error = module ? NULL : sprof_error_new(SPROF_ERROR_MALFORMED, message);
  if (module && with_sites && is_from_front_end(module))
    error = run_passes(module, flags & SPROF_DESCRIBE_PROBES
                                   ? "pseudo-probe," CLEAN_UP
                                   : "function(add-discriminators)," CLEAN_UP);
  if (!error)
    error = sprof_llvm_describe(module, flags, out);
  LLVMContextDispose(context); /* which owns the module */
  return error;
}
