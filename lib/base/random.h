/* Seeded numbers that are the same on every machine. */
#ifndef SPROF_BASE_RANDOM_H
#define SPROF_BASE_RANDOM_H

#include <stdint.h>

/* Number `index` of SplitMix64's stream from `seed`. Synthetic profiles and the state files of
 * bisections depend on these values. */
static inline uint64_t sprof_random_at(uint64_t seed, uint64_t index) {
  uint64_t bits = seed + (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

#endif
