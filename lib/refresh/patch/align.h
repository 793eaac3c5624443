/* What became of each line of a function. A diff pairs only lines that are equal, and may pair the
 * wrong ones; this also follows lines that were edited, re-indented or reordered. */
#ifndef SPROF_REFRESH_PATCH_ALIGN_H
#define SPROF_REFRESH_PATCH_ALIGN_H

#include "match/sites.h"
#include "refresh/patch/rows.h"

/* A line of one of the patch's files. */
typedef struct sprof_spot {
  uint32_t file;
  uint32_t line; /* 0 for none */
} sprof_spot;

/* Memory for one alignment after another. A zeroed one is ready. */
typedef struct sprof_aligner {
  sprof_site_run code; /* the caller's: where the new version has code, if that is known */
  sprof_rows rows[2];
  SPROF_ARRAY(uint32_t) scores;
  bool failed;
} sprof_aligner;

enum { SPROF_LINE_DELETED = UINT16_MAX };

/* Stores the new offset, or SPROF_LINE_DELETED, for each of the `count` lines of the function that
 * began at `old` and begins at `now`. False without memory. */
bool sprof_align_function(sprof_aligner *aligner, const sprof_patch *patch, sprof_spot old,
                          sprof_spot now, uint32_t count, uint16_t *offsets);
void sprof_aligner_free(sprof_aligner *aligner);

/* The new number of one line, without regard to functions; or 0 if it is deleted. */
uint32_t sprof_patch_follow(const sprof_patch *patch, sprof_spot old);

/* Fills in `pair` for the rows that correspond. The first row of each side is a function's head. */
void sprof_pair_rows(sprof_aligner *aligner);

#endif
