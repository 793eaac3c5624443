/* Running through a unit's entries for those that describe code.
 *
 * Nearly all entries are types and variables, and libdw reads an entry's abbreviation anew to step
 * over it. Here each abbreviation becomes a few steps, mostly one addition. libdw still reads the
 * entries that are found. */
#ifndef SPROF_DEBUGINFO_ENTRIES_H
#define SPROF_DEBUGINFO_ENTRIES_H

#include "base/array.h"
#include "base/cursor.h"

#include <elfutils/libdw.h>

/* Skips `size` bytes, and then a value of `form`, whose size varies; 0 ends the entry. */
typedef struct sprof_entry_step {
  uint32_t size;
  uint32_t form;
} sprof_entry_step;

enum { SPROF_ENTRY_FUNCTION = 1 /* with addresses */, SPROF_ENTRY_INLINED = 2 };

typedef struct sprof_abbreviation {
  sprof_entry_step first;
  uint32_t steps; /* where they all start, that one too */
  uint8_t kind;   /* one of the above, or 0 */
  bool has_children;
  bool defined;
} sprof_abbreviation;

/* A zeroed one is ready for any number of units, one after another. */
typedef struct sprof_entries {
  Dwarf_Die root;
  sprof_cursor in; /* over the whole unit */
  int64_t depth;   /* of the next entry, from where the walk began */
  uint8_t address_size;
  uint8_t offset_size;
  uint8_t reference_size;

  /* Units often share a table with the one before. */
  const Dwarf *table_owner;
  Dwarf_Off table_offset;
  SPROF_ARRAY(sprof_abbreviation) abbreviations; /* by code */
  SPROF_ARRAY(sprof_entry_step) steps;
} sprof_entries;

typedef struct sprof_entry {
  Dwarf_Die die;
  uint32_t kind;
  uint64_t position; /* in the unit */
  int64_t depth;
  int64_t least_depth; /* of any entry since the last that was found, this one included */
} sprof_entry;

sprof_error *sprof_entries_open(sprof_entries *entries, Dwarf_Die *root);
void sprof_entries_free(sprof_entries *entries);

/* Begins a walk of one entry and all below it. Position 0 is the root. */
void sprof_entries_seek(sprof_entries *entries, uint64_t position);
/* Finds the next entry of one of the `kinds`. After false, `in` has the error, if there was one. */
bool sprof_entries_next(sprof_entries *entries, uint32_t kinds, sprof_entry *out);

/* libdw's latest error, at an entry. */
sprof_error *sprof_entry_error(Dwarf_Die *die, const char *what);

#endif
