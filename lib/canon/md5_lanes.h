/* MD5 (RFC 1321) of sixteen messages at once, one in each lane of a vector. */
#ifndef SPROF_CANON_MD5_LANES_H
#define SPROF_CANON_MD5_LANES_H

#include "base/strings.h"

/* The instruction sets that the routine is compiled for. The first runs anywhere. */
enum { SPROF_MD5_BASELINE, SPROF_MD5_AVX2, SPROF_MD5_AVX512 };

/* The last of those that this processor has. */
unsigned sprof_md5_best_variant(void);

/* Stores the GUIDs of names `first` up to `end` in guids[first] and on. */
void sprof_md5_guids(unsigned variant, const sprof_strings *names, uint32_t first, uint32_t end,
                     uint64_t *guids);

#endif
