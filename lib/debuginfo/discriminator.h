/* What LLVM packs into a DWARF discriminator. `fs` says that the binary has flow-sensitive ones. */
#ifndef SPROF_DEBUGINFO_DISCRIMINATOR_H
#define SPROF_DEBUGINFO_DISCRIMINATOR_H

#include <stdbool.h>
#include <stdint.h>

/* The lowest of the parts, which take 1, 7 or 14 bits each. */
static inline uint32_t sprof_discriminator_part(uint32_t packed) {
  if (packed & 1)
    return 0;
  return (packed & 64 ? packed >> 2 & 0xfe0 : 0) | (packed >> 1 & 31);
}

/* A call's discriminator in a build with pseudo probes names its probe. */
static inline bool sprof_discriminator_is_probe(uint32_t packed) {
  return (packed & 7) == 7 && packed > 7;
}

enum { SPROF_PROBE_KEEPS_BASE = 1 << 28 };

static inline uint32_t sprof_discriminator_probe(uint32_t packed) {
  return packed >> 3 & (packed & SPROF_PROBE_KEEPS_BASE ? 0x1fff : 0xffff);
}

/* The discriminator that a profile records. */
static inline uint32_t sprof_discriminator_base(uint32_t packed, bool fs) {
  if (fs)
    return packed;
  if (!sprof_discriminator_is_probe(packed))
    return sprof_discriminator_part(packed);
  return packed & SPROF_PROBE_KEEPS_BASE ? packed >> 16 & 7 : sprof_discriminator_probe(packed);
}

/* How many runs of the source one run of the code stands for, after unrolling or vectorizing. */
static inline uint32_t sprof_discriminator_duplication(uint32_t packed, bool fs) {
  unsigned base_bits = packed & 64 ? 14 : 7;
  uint32_t factor = fs ? 1 : sprof_discriminator_part(packed >> (packed & 1 ? 1 : base_bits));
  return factor ? factor : 1;
}

#endif
