/* Selecting part of a profile, for the reader. */
#ifndef SPROF_MODEL_SELECT_H
#define SPROF_MODEL_SELECT_H

#include "model/profile.h"

/* Copies and checks a caller's selection, which may be NULL. */
sprof_error *sprof_selection_copy(sprof_selection *copy, const sprof_selection *selection);

/* sprof_profile_select() for a checked selection. `narrowed` promises that the tables hold nothing
 * but what the functions use and the names of the selection's module. */
sprof_error *sprof_select(const sprof_profile *profile, const sprof_selection *selection,
                          bool narrowed, const sprof_host *host, sprof_profile **out);

#endif
