/* A module's functions as a profile sees them, in plain data.
 *
 *   module --> functions --> frames: the function itself, then what is already inlined into it
 *                        +-> sites:  the lines or probes of those frames, and the calls on them
 *
 * <sampleprof/llvm.h> describes LLVM IR this way, and any other compiler may fill the structs
 * itself. Whoever makes a description owns all that it points to. The structs come in arrays and
 * never change. */
#ifndef SAMPLEPROF_MODULE_H
#define SAMPLEPROF_MODULE_H

#include "canon.h"

/* Frame 0 is the function itself. A parent comes before its inlinees. */
typedef struct sprof_module_frame {
  sprof_name name;     /* as the module spells it, not canonical */
  sprof_location site; /* in the parent */
  uint64_t checksum;   /* of the CFG, from the probe descriptor; 0 without one */
  uint32_t parent;     /* SPROF_NONE for frame 0 */
  uint32_t reserved;
} sprof_module_frame;

enum {
  SPROF_SITE_CODE = 0, /* instructions other than calls, or a block's probe */
  SPROF_SITE_CALL = 1,
  SPROF_SITE_INDIRECT_CALL = 2,
  /* Code whose count the loader does not read: jumps, intrinsics and the function's opening line.
   * A description has these only on request. */
  SPROF_SITE_UNREAD = 3
};

/* One location may have several sites: code, and each call that is made there. */
typedef struct sprof_module_site {
  sprof_location location; /* with the base discriminator; for a probe, its id and 0 */
  sprof_name callee;       /* of a direct call, as the module spells it; otherwise zeroed */
  /* Of an indirect call: the module's address-taken functions of its type, in name order. */
  const sprof_name *candidates;
  uint32_t candidate_count;
  uint32_t kind; /* SPROF_SITE_* */
  uint32_t frame;
  uint32_t block; /* the first basic block that has the site; the entry block is 0 */
} sprof_module_site;

typedef struct sprof_module_function {
  sprof_name name;
  /* A declaration has no frames and no sites, nor has a function that is known only by name. Code
   * without debug locations or probes has frame 0 and no sites. */
  const sprof_module_frame *frames;
  const sprof_module_site *sites; /* by frame, location, kind and callee, each once */
  uint32_t frame_count;
  uint32_t site_count;
  uint32_t policy; /* SPROF_POLICY_* */
  uint32_t flags;  /* SPROF_SYMBOL_DECLARATION */
} sprof_module_function;

enum {
  SPROF_MODULE_PROBES = 1,           /* locations are pseudo-probe ids, not lines */
  SPROF_MODULE_NO_DISCRIMINATORS = 2 /* the compiler will add discriminators that the sites lack */
};

typedef struct sprof_module {
  const sprof_module_function *functions; /* in the module's order, declarations included */
  uint32_t function_count;
  uint32_t flags;
} sprof_module;

/* Enters each function in `symbols`, with the address of its sprof_module_function as handle. */
SPROF_API sprof_error *sprof_symbols_add_module(sprof_symbols *symbols, const sprof_module *module);

enum { SPROF_LIST_DATA = 1 << 0 /* the symbols of data too, since profiles name vtables */ };

/* Describes the functions that a file lists, by name alone and each under `policy`. A line is a
 * name, a comment after '#', or what nm or llvm-nm prints in any format; any other is an error.
 * Undefined symbols become declarations, and symbol versions are cut. The file may be compressed,
 * and "-" is standard input. `host`, which may be NULL, is warned if nm has demangled the names. */
SPROF_API sprof_error *sprof_module_read_list(const char *path, uint32_t policy, uint32_t flags,
                                              const sprof_host *host, sprof_module **out);
/* Only for a description from sprof_module_read_list(). */
SPROF_API void sprof_module_list_free(sprof_module *module);

#endif
