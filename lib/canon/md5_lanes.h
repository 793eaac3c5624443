/* MD5 (RFC 1321) of sixteen messages at once, one in each lane of a vector. */
#ifndef SPROF_CANON_MD5_LANES_H
#define SPROF_CANON_MD5_LANES_H

#include "base/strings.h"

/* Stores the GUIDs of names `first` up to `end` in guids[first] and on. `level` is SPROF_CPU_*. */
void sprof_md5_guids(unsigned level, const sprof_strings *names, uint32_t first, uint32_t end,
                     uint64_t *guids);

#endif
