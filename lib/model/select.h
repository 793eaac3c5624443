/* Selecting part of a profile, for the reader. */
#ifndef SPROF_MODEL_SELECT_H
#define SPROF_MODEL_SELECT_H

#include "model/profile/profile.h"

/* Copies and checks a caller's selection, which may be NULL. */
sprof_error *sprof_selection_copy(sprof_selection *copy, const sprof_selection *selection);

/* sprof_profile_select() for a checked selection. A module load gives `form_ids`, the name id of
 * each of the symbol map's forms, and so promises that the tables hold nothing but those names and
 * what the functions use. Others give NULL. */
sprof_error *sprof_select(const sprof_profile *profile, const sprof_selection *selection,
                          const uint32_t *form_ids, const sprof_host *host, sprof_profile **out);

#endif
