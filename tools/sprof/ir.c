/* Reading LLVM IR through libsampleprof-llvm, which is loaded on first use. */
#include "ir.h"

#include "addon.h"
#include "cli.h"

#ifdef SPROF_LLVM_ADDON

#include <sampleprof/llvm.h>

sprof_error *ir_read(const char *path, ir_detail detail, sprof_module **out) {
  static const uint32_t flags[] = {[IR_NAMES] = 0,
                                   [IR_SITES] = SPROF_DESCRIBE_SITES,
                                   [IR_PROBES] = SPROF_DESCRIBE_SITES | SPROF_DESCRIBE_PROBES,
                                   [IR_ALL_SITES] = SPROF_DESCRIBE_SITES | SPROF_DESCRIBE_UNREAD};
  *out = NULL;
  sprof_error *error = addon_load(SPROF_LLVM_ADDON, "load LLVM to read IR");
  return error ? error : ADDON(sprof_llvm_describe_file)(path, flags[detail], out);
}

void ir_free(sprof_module *module) {
  if (module)
    ADDON(sprof_llvm_description_free)(module);
}

sprof_base_name_fn ir_base_name(void) { return ADDON(sprof_llvm_base_name); }

#else

sprof_error *ir_read(const char *path, ir_detail detail, sprof_module **out) {
  (void)detail;
  *out = NULL;
  return cli_error(SPROF_ERROR_UNSUPPORTED, "%s: cannot read IR: sprof was built without LLVM",
                   path);
}

void ir_free(sprof_module *module) { (void)module; }

sprof_base_name_fn ir_base_name(void) { return NULL; }

#endif
