/* Encoding many numbers as ULEB128 at once: the inverse of unpack.h. */
#ifndef SPROF_BASE_SIMD_PACK_H
#define SPROF_BASE_SIMD_PACK_H

#include "base/bytes.h"

/* The room that is needed beyond the bytes themselves. */
enum { SPROF_PACK_SLACK = 64 };

/* Returns the end of the bytes. `level` is SPROF_CPU_*. */
uint8_t *sprof_pack(unsigned level, const uint64_t *numbers, size_t count, uint8_t *at);

#endif
