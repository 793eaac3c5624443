/* Files of equivalent parts of C++ names, as clang's -fprofile-remapping-file takes them. These
 * calls are in libsampleprof-llvm, and need none of LLVM's headers. */
#ifndef SAMPLEPROF_LLVM_REMAPPING_H
#define SAMPLEPROF_LLVM_REMAPPING_H

#include "base.h"

/* For one thread at a time. */
typedef struct sprof_llvm_remapping sprof_llvm_remapping;

SPROF_API sprof_error *sprof_llvm_remapping_read(const char *path, sprof_llvm_remapping **out);
SPROF_API void sprof_llvm_remapping_free(sprof_llvm_remapping *remapping);

/* The `name_class` of sprof_refresh_options, whose context is a sprof_llvm_remapping. */
SPROF_API uint64_t sprof_llvm_remapping_class(void *remapping, const char *name, size_t size);

#endif
