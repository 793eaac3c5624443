/* Which of a patch's files each of a binary's is. */
#ifndef SPROF_REFRESH_PATCH_FILES_H
#define SPROF_REFRESH_PATCH_FILES_H

#include "refresh/patch/patch.h"

/* `*out`, which the caller frees in any case, gets a file of the patch or SPROF_NONE for each file
 * of `sources`, which were built from that side. It is an error if the patch cannot be about the
 * old side's binary. */
sprof_error *sprof_patch_pair_files(const sprof_patch *patch, const sprof_sources *sources,
                                    int side, uint32_t **out);

static inline const char *sprof_sources_label(const sprof_sources *sources) {
  return sources->label ? sources->label : "the binary";
}

#endif
