/* The entries of a split unit. libdw finds such a unit only in some places, and in a package only
 * in later versions, so it is handed the unit's sections as if they were a file of their own. */
#ifndef SPROF_DEBUGINFO_SPLIT_UNIT_H
#define SPROF_DEBUGINFO_SPLIT_UNIT_H

#include "debuginfo/split_files.h"

#include <elfutils/libdw.h>

/* A zeroed one is closed. */
typedef struct sprof_split_unit {
  void *image; /* the headers of that file */
  Elf *elf;
  Dwarf *handle;
  Dwarf_Die root;
  Dwarf_Half version;
  uint8_t offset_size;
  uint64_t base;        /* the address that ranges count from */
  sprof_span addresses; /* its share of the binary's .debug_addr */
  sprof_span ranges;    /* its own, or before DWARF 5 its share of the binary's */
} sprof_split_unit;

/* What the binary holds for its split units. */
typedef struct sprof_skeleton_sections {
  sprof_span addresses;
  sprof_span ranges;
} sprof_skeleton_sections;

/* Close `unit` after a failure too. The names that it gives last as long as `file`. */
sprof_error *sprof_split_unit_open(sprof_split_unit *unit, Dwarf_Die *skeleton,
                                   const sprof_skeleton_sections *shared,
                                   const sprof_split_file *file);
void sprof_split_unit_close(sprof_split_unit *unit);

/* Gives `add` each range of a DW_AT_ranges. That returns false without memory. */
sprof_error *sprof_split_unit_ranges(const sprof_split_unit *unit, const Dwarf_Attribute *list,
                                     bool (*add)(void *context, uint64_t start, uint64_t end),
                                     void *context);

#endif
