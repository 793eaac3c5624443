/* The values of --fs-discriminator-pass. */
#ifndef SPROF_TOOLS_FS_PASS_H
#define SPROF_TOOLS_FS_PASS_H

#include <stdint.h>

#define FS_PASSES "Base|Pass1|Pass2|Pass3|PassLast"

enum { FS_PASS_LAST = 4 };

/* The `discriminator_mask` for a position in FS_PASSES. Each pass adds six bits. */
static inline uint32_t fs_pass_mask(uint32_t pass) {
  return pass < FS_PASS_LAST ? (UINT32_C(0x100) << (6 * pass)) - 1 : 0;
}

#endif
