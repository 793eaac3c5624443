/* The names of a report, each once, with the sums of their uses in the whole of each profile. */
#ifndef SPROF_TOOLS_REPORT_NAMES_H
#define SPROF_TOOLS_REPORT_NAMES_H

#include "json.h"

typedef struct name_list name_list;

/* Borrows the profiles, of which the old may be NULL. The caller frees `*out`, after a failure
 * too. */
sprof_error *name_list_new(const sprof_profile *const profiles[2], bool demangled, name_list **out);
void name_list_free(name_list *list);

/* Lists a name of either profile and takes its size from `*room`, unless it is listed already.
 * Returns its index, or SPROF_NONE if there is too little room. */
uint32_t name_list_add(name_list *list, sprof_name name, uint64_t *room);

/* Lists the other names that have samples, hottest first, for as long as there is room. */
sprof_error *name_list_fill(name_list *list, uint64_t *room);

/* The members "names" and "names_left_out". A name is an array:
 *
 *   as shown; as stored, or null if that is the same; and for each use, 0 if it has none, or else
 *   [places, samples, base samples]. That of inlinees and call targets goes on with the number of
 *   hosts and the index of the hottest one's name, or null */
void add_names(json *out, const name_list *list);

#endif
