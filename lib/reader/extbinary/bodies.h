/* Finding and checking all the functions of a binary profile. */
#ifndef SPROF_READER_EXTBINARY_BODIES_H
#define SPROF_READER_EXTBINARY_BODIES_H

#include "reader/reader.h"

typedef SPROF_ARRAY(sprof_entry) sprof_entries;

/* Reads bodies one after another to the end of the cursor, and appends their entries. */
sprof_error *sprof_walk_bodies(sprof_cursor *in, const sprof_profile *profile, uint32_t encoding,
                               sprof_entries *entries);

/* Decodes each entry of a new profile, of which only the body, the key, the leaf, the encoding and
 * any metadata need be set, and fills in the rest. `*agree` is false if one is not exactly a
 * function with that key. The profile is marked loose if a body is not as LLVM would write it.
 * `metadata` is that section, for the places of errors. */
sprof_error *sprof_check_bodies(const sprof_reader *reader, sprof_profile *profile,
                                const sprof_cursor *metadata, bool *agree);

/* Takes over such a profile, whose tables are the file's, and makes it canonical unless it
 * is `unchecked`. */
sprof_error *sprof_settle_file(const sprof_reader *reader, sprof_profile *profile,
                               sprof_profile **out);
/* The same for part of a file, in which decimal names are left as they are. */
sprof_error *sprof_settle_part(const sprof_reader *reader, sprof_profile *profile,
                               sprof_profile **out);

#endif
