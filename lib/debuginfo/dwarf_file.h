/* The compilation units of a binary, read by several threads. */
#ifndef SPROF_DEBUGINFO_DWARF_FILE_H
#define SPROF_DEBUGINFO_DWARF_FILE_H

#include "debuginfo/debug_files.h"
#include "debuginfo/unit.h"

/* A zeroed one has no units. The names that its readers give last until it is closed. */
typedef struct sprof_dwarf {
  const char *path;
  const sprof_host *host;
  SPROF_ARRAY(uint64_t) roots; /* of the units, in .debug_info */
  sprof_unit *readers;
  uint32_t reader_count;
  char **missing; /* for each unit, the path of its .dwo file if that was not found */
  bool warned;
} sprof_dwarf;

/* `files` has DWARF. It and `host` are borrowed. Close `dwarf` after a failure too. */
sprof_error *sprof_dwarf_open(sprof_dwarf *dwarf, sprof_debug_files *files, const sprof_host *host);
void sprof_dwarf_close(sprof_dwarf *dwarf);

/* The error, without a path, for a .dwp file that libdw does not read. */
sprof_error *sprof_refuse_package(void);

/* `worker` is below `reader_count`. */
typedef sprof_error *(*sprof_unit_fn)(void *context, sprof_unit *unit, uint32_t index,
                                      uint32_t worker);

/* Calls `visit` on each unit in a set of bits, or on all if that is NULL, in no particular order.
 * Warns once of .dwo files that are missing. */
sprof_error *sprof_dwarf_visit(sprof_dwarf *dwarf, const uint64_t *units, sprof_unit_fn visit,
                               void *context);

#endif
