/* Calls that the new program makes at another place than the patch leads to. An edit to a line, or
 * to a macro that it uses, renumbers the line's discriminators, and no diff shows that. */
#ifndef SPROF_REFRESH_CALLS_H
#define SPROF_REFRESH_CALLS_H

#include "refresh/moves.h"

/* Fills an empty set, in which a key is a caller's name id and old location, and a value the
 * callee's name id and the new location, packed alike. The callee is SPROF_NONE where all the code
 * at a location has moved. */
sprof_error *sprof_find_moved_calls(const sprof_moves *moves, const sprof_renames *renames,
                                    sprof_sites *out);

/* Replaces `*location` if the set has that call, or that code. */
bool sprof_find_moved_call(const sprof_sites *calls, uint32_t caller, uint32_t callee,
                           sprof_location *location);

#endif
