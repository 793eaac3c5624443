/* Decoding a run of ULEB128 numbers all at once. Bodies, metadata and most tables are nothing else,
 * and a parser over an array of numbers need not wait for the length of each. */
#ifndef SPROF_BASE_SIMD_UNPACK_H
#define SPROF_BASE_SIMD_UNPACK_H

#include "base/bytes.h"

/* The room that the numbers need beyond one for each byte. */
enum { SPROF_UNPACK_SLACK = 40 };

/* Stores the numbers that end within `bytes` and returns how many there are. Returns SIZE_MAX if
 * one is padded or too large, which is for a cursor to read or explain. `level` is SPROF_CPU_*. */
size_t sprof_unpack(unsigned level, sprof_span bytes, uint64_t *numbers);

/* The size of the first `count` numbers, which `bytes` holds. */
size_t sprof_packed_size(sprof_span bytes, size_t count);

#endif
