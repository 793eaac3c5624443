/* The add-on libraries are loaded by the commands that need them, so the others start at once. */
#ifndef SPROF_TOOLS_ADDON_H
#define SPROF_TOOLS_ADDON_H

#include <sampleprof/base.h>

/* Loads libsampleprof-NAME, unless that has been done. `purpose` ends the sentence "cannot ...". */
sprof_error *addon_load(const char *name, const char *purpose);

/* A function of a loaded add-on, as in ADDON(sprof_llvm_describe_file)(path, 0, &module). Each use
 * is a search by name. */
#define ADDON(function) ((__typeof__(function) *)addon_function(#function))
void *addon_function(const char *name);

#endif
