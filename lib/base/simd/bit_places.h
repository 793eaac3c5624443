/* AVX2 cannot compress a vector by a mask. A shuffle by this table does it for eight bytes. */
#ifndef SPROF_BASE_SIMD_BIT_PLACES_H
#define SPROF_BASE_SIMD_BIT_PLACES_H

#include <stdint.h>

/* For each mask, the places of its set bits, one to a byte from the lowest up, and then zeros. */
extern const uint64_t sprof_bit_places[256] __attribute__((visibility("hidden")));

#endif
