/* Reading LLVM IR through libsampleprof-llvm, which is loaded on first use. */
#include "ir.h"

#include "cli.h"

#ifdef SPROF_LLVM_LIBRARY

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <sampleprof/llvm.h>
#include <stdio.h>
#include <unistd.h>

/* The library brings its own copy of the core, which alone may handle its errors. */
static struct {
  sprof_error *(*describe)(const char *path, uint32_t flags, sprof_module **out);
  void (*free)(sprof_module *module);
  int32_t (*error_code)(const sprof_error *error);
  const char *(*error_cause)(const sprof_error *error);
  void (*error_free)(sprof_error *error);
} llvm;

/* The build tree has it in ../lib, and an installed tree in SPROF_LIBRARY_DIR. */
static void *open_library(void) {
  char self[PATH_MAX] = "", path[2 * PATH_MAX];
  const char *folder = readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? dirname(self) : ".";
  snprintf(path, sizeof path, "%s/" SPROF_LIBRARY_DIR "/" SPROF_LLVM_LIBRARY, folder);
  if (access(path, F_OK) != 0)
    snprintf(path, sizeof path, "%s/../lib/" SPROF_LLVM_LIBRARY, folder);
  return dlopen(path, RTLD_LAZY);
}

static sprof_error *load(void) {
  void *library = open_library();
  if (library && (llvm.error_code = dlsym(library, "sprof_error_code")) &&
      (llvm.error_cause = dlsym(library, "sprof_error_cause")) &&
      (llvm.error_free = dlsym(library, "sprof_error_free")) &&
      (llvm.free = dlsym(library, "sprof_llvm_description_free")) &&
      (llvm.describe = dlsym(library, "sprof_llvm_describe_file")))
    return NULL;
  return cli_error(SPROF_ERROR_UNSUPPORTED, "cannot load LLVM to read IR: %s", dlerror());
}

sprof_error *ir_read(const char *path, ir_detail detail, sprof_module **out) {
  static const uint32_t flags[] = {[IR_NAMES] = 0,
                                   [IR_SITES] = SPROF_DESCRIBE_SITES,
                                   [IR_PROBES] = SPROF_DESCRIBE_SITES | SPROF_DESCRIBE_PROBES};
  *out = NULL;
  sprof_error *error = llvm.describe ? NULL : load();
  if (!llvm.describe)
    return error;
  sprof_error *theirs = llvm.describe(path, flags[detail], out);
  if (theirs) {
    error = sprof_error_new(llvm.error_code(theirs), llvm.error_cause(theirs));
    llvm.error_free(theirs);
  }
  return error;
}

void ir_free(sprof_module *module) {
  if (module)
    llvm.free(module);
}

#else

sprof_error *ir_read(const char *path, ir_detail detail, sprof_module **out) {
  (void)detail;
  *out = NULL;
  return cli_error(SPROF_ERROR_UNSUPPORTED, "%s: cannot read IR: sprof was built without LLVM",
                   path);
}

void ir_free(sprof_module *module) { (void)module; }

#endif
