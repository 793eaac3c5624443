/* Finding an add-on library beside the program. */
#include "addon.h"

#include "cli.h"

#include <assert.h>
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* An installed tree has it in SPROF_LIBRARY_DIR, and the build tree in ../lib. */
sprof_error *addon_load(const char *name, const char *purpose) {
  static const char *const folders[] = {SPROF_LIBRARY_DIR, "../lib"};
  char self[PATH_MAX] = "", path[2 * PATH_MAX];
  const char *bin = readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? dirname(self) : ".";
  for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
    snprintf(path, sizeof path, "%s/%s/libsampleprof-%s.so." SPROF_SOVERSION, bin, folders[i],
             name);
    if (access(path, F_OK) != 0)
      continue;
    if (dlopen(path, RTLD_LAZY | RTLD_GLOBAL))
      return NULL;
    return cli_error(SPROF_ERROR_UNSUPPORTED, "cannot %s: %s", purpose, dlerror());
  }
  return cli_error(SPROF_ERROR_UNSUPPORTED,
                   "cannot %s: sprof was built without libsampleprof-%s; install.md lists the "
                   "packages that it needs",
                   purpose, name);
}

void *addon_function(const char *name) {
  void *function = dlsym(RTLD_DEFAULT, name);
  assert(function);
  return function;
}
