/* Reading the sources of <sampleprof/source.h> from a binary's DWARF.
 *
 * These calls are in libsampleprof-debuginfo, which links libdw and libelf. */
#ifndef SAMPLEPROF_DEBUGINFO_H
#define SAMPLEPROF_DEBUGINFO_H

#include "source.h"

/* Immutable, so threads may share one. */
typedef struct sprof_source_map sprof_source_map;

typedef struct sprof_source_map_options {
  size_t size; /* sizeof(sprof_source_map_options) */
  /* The file with the DWARF. NULL takes the binary itself, or else the file that its debug link or
   * build id leads to. */
  const char *debug_path;
  uint64_t flags;
} sprof_source_map_options;

enum {
  SPROF_SOURCE_MAP_NO_LINES = 1, /* leave out each function's lines, which is faster */
  SPROF_SOURCE_MAP_BY_PROBE = 2  /* for a probe-based profile; the binary must have probes */
};

/* Reads an x86-64 or AArch64 ELF executable or shared object. One without DWARF is
 * SPROF_ERROR_UNSUPPORTED, and a missing .dwo file is a warning. `options` and `host` may be
 * NULL. */
SPROF_API sprof_error *sprof_source_map_open(const char *path,
                                             const sprof_source_map_options *options,
                                             const sprof_host *host, sprof_source_map **out);
SPROF_API void sprof_source_map_free(sprof_source_map *map);

/* The map owns all of it. Files ascend by path, and functions by name, bytewise; each name has a
 * NUL after it. The label is the binary's path. */
SPROF_API const sprof_sources *sprof_source_map_sources(const sprof_source_map *map);

#endif
