/* Lining up two profiles: their names, and their functions or contexts. A name and its GUID are
 * one, so a profile lines up with its MD5 form completely. */
#ifndef SPROF_COMPARE_ALIGN_PROFILES_H
#define SPROF_COMPARE_ALIGN_PROFILES_H

#include "model/profile/profile.h"

typedef struct sprof_alignment {
  const sprof_profile *profiles[2]; /* borrowed */
  /* The names of both sides are numbered in order. Each stays in the table of a side, one that
   * spells it if any does; in `name_homes`, the ids of the second table follow the first's. */
  uint32_t name_count;
  uint32_t *name_homes;
  uint32_t *name_maps[2]; /* from a side's name id to that number */
  uint32_t *partners[2];  /* from a side's function index to the other side's, or SPROF_NONE */
  bool reorders[2];       /* whether a side's name map fails to ascend, as that of GUIDs may */
  sprof_pool pool;
} sprof_alignment;

/* Fills `alignment`, which is to be freed after a failure too. Nothing matches if only one of the
 * profiles has contexts. */
sprof_error *sprof_alignment_build(sprof_alignment *alignment, const sprof_profile *first,
                                   const sprof_profile *second, const sprof_host *host);
void sprof_alignment_free(sprof_alignment *alignment);

static inline sprof_name sprof_alignment_name(const sprof_alignment *alignment, uint32_t id) {
  const sprof_strings *first = &alignment->profiles[0]->names;
  uint32_t home = alignment->name_homes[id];
  return home < first->count ? sprof_names_at(first, home)
                             : sprof_names_at(&alignment->profiles[1]->names, home - first->count);
}

/* Decodes a side's function with the alignment's name ids, canonical in that order, so that the
 * two sides' records can be walked in step. Its `key` and `profile` stay the side's own. */
sprof_error *sprof_alignment_decode(const sprof_alignment *alignment, uint32_t side, uint32_t index,
                                    sprof_function *function);

/* The alignment's id of the name at `position` in a function's context, and the site there. */
uint32_t sprof_alignment_frame(const sprof_alignment *alignment, uint32_t side, uint32_t index,
                               uint32_t position, sprof_location *site);

/* Appends a side's name or context as sprof_put_key() does, but with the alignment's spellings. */
void sprof_alignment_put_key(sprof_buffer *buffer, const sprof_alignment *alignment, uint32_t side,
                             uint32_t index);

#endif
