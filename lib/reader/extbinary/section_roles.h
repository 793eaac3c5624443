/* What an extbinary file's section table says: which section is which, and the kind of profile. */
#ifndef SPROF_READER_EXTBINARY_SECTION_ROLES_H
#define SPROF_READER_EXTBINARY_SECTION_ROLES_H

#include "reader/extbinary/tables.h"
#include "reader/reader.h"

/* The split layout has a second offset table and body section, for its flat functions. */
enum { SPROF_HALVES = 2 };

/* A section that is absent or empty is NULL. */
typedef struct sprof_section_roles {
  const sprof_section *summary;
  const sprof_section *names;
  const sprof_section *contexts;
  const sprof_section *symbols;
  const sprof_section *metadata;
  const sprof_section *offsets[SPROF_HALVES];
  const sprof_section *bodies[SPROF_HALVES];
  const sprof_section *index;
  const sprof_section *checksums;
  uint32_t flags;             /* SPROF_PROFILE_* */
  uint32_t body_encoding;     /* SPROF_ENTRY_* */
  uint32_t metadata_encoding; /* SPROF_ENTRY_* */
  bool contexts_are_names;    /* LLVM 13 spells each context in the name table */
} sprof_section_roles;

sprof_error *sprof_roles_read(const sprof_reader *reader, sprof_section_roles *roles);

/* Whether the section has content of a type that the roles have no place for. */
bool sprof_section_is_unknown(const sprof_section *section);

/* Inflates the compressed sections together, and makes a profile that has the roles' flags and
 * the stored summary and points into the source. The caller releases `*out`, on failure too. */
sprof_error *sprof_roles_start(sprof_reader *reader, const sprof_section_roles *roles,
                               sprof_profile **out);

/* sprof_section_open(), but a NULL section is empty. */
sprof_error *sprof_roles_open(sprof_reader *reader, const sprof_section *section,
                              sprof_cursor *out);

/* Opens the offset table of one half, which must have one. */
sprof_error *sprof_roles_open_offsets(sprof_reader *reader, const sprof_section_roles *roles,
                                      int half, uint32_t key_count, uint64_t bodies_size,
                                      sprof_offsets *out);

/* Reads past the next metadata record, and sets the key and the metadata fields of `entry`. */
void sprof_roles_next_metadata(const sprof_section_roles *roles, sprof_cursor *in,
                               uint32_t name_count, uint32_t key_count, sprof_entry *entry);

#endif
