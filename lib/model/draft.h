/* A profile being put together from functions, at the level of ids. */
#ifndef SPROF_MODEL_DRAFT_H
#define SPROF_MODEL_DRAFT_H

#include "model/profile/store.h"

/* A store with tables of its own. A zeroed draft is empty. */
typedef struct sprof_draft {
  uint32_t flags; /* SPROF_PROFILE_*; MD5 and UNIQ follow from the names */
  sprof_string_set names;
  sprof_string_set contexts;
  sprof_string_set symbols;
  sprof_store store;
} sprof_draft;

/* The id of a name, or SPROF_NONE without memory. */
uint32_t sprof_draft_name(sprof_draft *draft, sprof_name name);
/* Sets the flags that a function with this encoding implies. */
void sprof_draft_note_flags(sprof_draft *draft, const sprof_function *function, uint32_t encoding);
/* Stores a function laid out in preorder, and sets those flags. */
sprof_error *sprof_draft_add(sprof_draft *draft, const sprof_function *function);
/* The same by sprof_store_add_marked(). */
sprof_error *sprof_draft_add_marked(sprof_draft *draft, const sprof_function *function);
/* Lists the functions from `first` up to `end` of a draft with the same name ids, for which the
 * caller has made room. Their contexts and the flags are copied, and the bodies stay where they
 * are. */
sprof_error *sprof_draft_append(sprof_draft *draft, const sprof_draft *from, size_t first,
                                size_t end);
/* Fills a zeroed struct with a loose profile that borrows from the draft and needs no release. */
void sprof_draft_view(const sprof_draft *draft, sprof_profile *view);
/* The canonical profile of the draft, in which repeats have been added up. */
sprof_error *sprof_draft_finish(const sprof_draft *draft, const sprof_host *host,
                                sprof_profile **out);
void sprof_draft_free(sprof_draft *draft);

#endif
