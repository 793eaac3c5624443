/* The compilation units of a binary, read by several threads. */
#ifndef SPROF_DEBUGINFO_DWARF_FILE_H
#define SPROF_DEBUGINFO_DWARF_FILE_H

#include "debuginfo/debug_files.h"
#include "debuginfo/unit.h"

typedef struct sprof_split_source {
  sprof_split_file *file; /* once it is found */
  char *missing;          /* or else where it should have been */
} sprof_split_source;

/* A zeroed one has no units. The names that its readers give last until it is closed. */
typedef struct sprof_dwarf {
  const char *path;
  const sprof_host *host;
  SPROF_ARRAY(uint64_t) roots; /* of the units, in .debug_info */
  sprof_unit *readers;
  uint32_t reader_count;
  sprof_skeleton_sections shared;
  sprof_split_file package;   /* if it is open, it has all split units */
  sprof_split_source *splits; /* otherwise, for each unit */
  bool warned;
} sprof_dwarf;

/* `files` has DWARF. It and `host` are borrowed. Close `dwarf` after a failure too. */
sprof_error *sprof_dwarf_open(sprof_dwarf *dwarf, sprof_debug_files *files, const sprof_host *host);
void sprof_dwarf_close(sprof_dwarf *dwarf);

/* `worker` is below `reader_count`. */
typedef sprof_error *(*sprof_unit_fn)(void *context, sprof_unit *unit, uint32_t index,
                                      uint32_t worker);

/* Calls `visit` on each unit in a set of bits, or on all if that is NULL, in no particular order.
 * Warns once of .dwo files that are missing. */
sprof_error *sprof_dwarf_visit(sprof_dwarf *dwarf, const uint64_t *units, sprof_unit_fn visit,
                               void *context);

#endif
