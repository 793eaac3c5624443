/* What the LLVM C API lacks. */
#ifndef SPROF_LLVM_SHIM_H
#define SPROF_LLVM_SHIM_H

#include <llvm-c/Types.h>
#include <sampleprof/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A DILocation as a profile counts it. */
typedef struct sprof_debug_place {
  sprof_name function; /* the linkage name of its subprogram, or else the name */
  uint32_t offset;     /* from the subprogram's first line */
  uint32_t discriminator;
  uint32_t base_discriminator;
  uint32_t probe;   /* the id that the discriminator of a call holds, or 0 */
  uint32_t opening; /* the offset of the subprogram's scope line, where its prologue is */
} sprof_debug_place;

sprof_debug_place sprof_shim_place(LLVMMetadataRef location);

/* Reads and verifies a file of IR. Without `bodies`, those of bitcode stay unread. On failure it
 * returns NULL, with the place and the cause in `message`. */
LLVMModuleRef sprof_shim_read(LLVMContextRef context, const char *path, bool bodies, char *message,
                              size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
