/* Lining up two profiles: their names, and their functions or contexts. A name and its GUID are
 * one, so a profile joins its MD5 form completely. */
#ifndef SPROF_COMPARE_ALIGN_PROFILES_H
#define SPROF_COMPARE_ALIGN_PROFILES_H

#include "model/profile/profile.h"

typedef struct sprof_alignment {
  const sprof_profile *profiles[2]; /* borrowed */
  sprof_strings names;              /* of both sides, ascending, spelled where either spells them */
  uint32_t *name_maps[2];           /* from a side's name id to one in `names` */
  uint32_t *partners[2]; /* from a side's function index to the other side's, or SPROF_NONE */
  bool reorders[2];      /* whether a side's name map fails to ascend, as that of GUIDs may */
  sprof_pool pool;
} sprof_alignment;

/* Fills `join`, which is to be freed after a failure too. Nothing matches if only one of the
 * profiles has contexts. */
sprof_error *sprof_alignment_build(sprof_alignment *join, const sprof_profile *first,
                                   const sprof_profile *second, const sprof_host *host);
void sprof_alignment_free(sprof_alignment *join);

/* Decodes a side's function with the ids of `join->names`, canonical in that order, so that the
 * two sides' records can be walked in step. Its `key` and `profile` stay the side's own. */
sprof_error *sprof_alignment_decode(const sprof_alignment *join, uint32_t side, uint32_t index,
                                    sprof_function *function);

/* Appends a side's name or context as sprof_put_key() does, but with the join's spellings. */
void sprof_alignment_put_key(sprof_buffer *buffer, const sprof_alignment *join, uint32_t side,
                             uint32_t index);

#endif
