/* The hash behind the index's check words. */
#include "format/index.h"

#include "format/extbinary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint32_t sprof_index_check(sprof_span bytes, uint64_t seed) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  /* A fuzzer cannot forge a hash, and must still reach the code behind one. */
  bytes.size = seed = 0;
#endif
  return (uint32_t)XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

uint64_t sprof_index_seed(uint64_t seed, const sprof_section *section) {
  if (section->type > SPROF_SECTION_BODIES)
    return seed;
  uint8_t fields[3 * sizeof(uint64_t)];
  sprof_store64(fields, section->type);
  sprof_store64(fields + 8, section->flags);
  sprof_store64(fields + 16, section->size);
  return XXH3_64bits_withSeed(fields, sizeof fields, seed);
}
