/* Reading the copies of functions out of one compilation unit. A thread has one reader. */
#ifndef SPROF_DEBUGINFO_UNIT_H
#define SPROF_DEBUGINFO_UNIT_H

#include "debuginfo/elf_file.h"
#include "debuginfo/entries.h"
#include "debuginfo/line_table.h"
#include "debuginfo/split_unit.h"

/* What an entry says of its function, itself or through those that it refers to. */
typedef struct sprof_origin {
  const char *name; /* the linkage name, or else the plain one; NULL if there is neither */
  uint32_t first_line;
  uint32_t file;
  Dwarf_CU *file_unit; /* whose table numbers `file`; NULL if there is no file */
} sprof_origin;

/* A function's own code, or a call of it that was inlined. Parents come first. */
typedef struct sprof_copy {
  sprof_origin origin;
  uint64_t position; /* of its entry */
  uint32_t parent;   /* SPROF_NONE for a function's own code */
  uint32_t depth;
  uint32_t call_file;
  uint32_t call_line;
  uint32_t call_discriminator;
} sprof_copy;

typedef struct sprof_copy_extent {
  uint64_t start;
  uint64_t end;
  uint32_t copy;
} sprof_copy_extent;

typedef struct sprof_known_origin {
  const void *entry;
  sprof_origin origin;
} sprof_known_origin;

typedef struct sprof_open_copy {
  int64_t entry_depth;
  uint32_t copy; /* SPROF_NONE if it is being passed over */
} sprof_open_copy;

enum { SPROF_KNOWN_ORIGINS = 2048 };

typedef struct sprof_unit {
  Dwarf *handle;           /* libdw fills caches as it reads, so no two threads share one */
  uint64_t lowest_address; /* a function below it was discarded by the linker */
  sprof_span line_section;
  Dwarf_Die main_root; /* the unit's root in the main file, which for a split one is a skeleton */
  bool is_skeleton;
  sprof_split_unit split; /* until it is open, only what the skeleton has can be read */
  sprof_entries entries;

  SPROF_ARRAY(sprof_copy) copies;
  SPROF_ARRAY(sprof_copy_extent) extents; /* by copy; none is empty */
  sprof_line_table lines;

  SPROF_ARRAY(sprof_open_copy) open;
  sprof_known_origin known[SPROF_KNOWN_ORIGINS];
} sprof_unit;

/* Turns to the unit whose root is at an offset of .debug_info, and forgets all copies. */
sprof_error *sprof_unit_open(sprof_unit *unit, uint64_t root_offset);
/* Turns from a skeleton to the unit that it stands for. */
sprof_error *sprof_unit_enter_split(sprof_unit *unit, const sprof_skeleton_sections *shared,
                                    const sprof_split_file *file);
void sprof_unit_free(sprof_unit *unit);

/* Each adds copies: of all functions, without or with what was inlined into them, or of the one
 * function at a position, with it. */
sprof_error *sprof_unit_read_functions(sprof_unit *unit, bool with_inlined);
sprof_error *sprof_unit_read_function(sprof_unit *unit, uint64_t position);
sprof_error *sprof_unit_read_lines(sprof_unit *unit);

/* A string attribute of an entry, or "". */
const char *sprof_entry_text(Dwarf_Die *die, unsigned attribute);
/* Where the line table of a unit's root is. False if it has none. */
bool sprof_entry_line_table(Dwarf_Die *root, uint64_t *offset);

/* A line as a profile counts it, from the function's first. */
static inline uint32_t sprof_line_offset(const sprof_copy *copy, uint32_t line) {
  return (line - copy->origin.first_line) & 0xffff;
}

#endif
