/* What one thread has found of a binary's sources, in the units that fell to it. */
#ifndef SPROF_DEBUGINFO_SOURCE_SCAN_H
#define SPROF_DEBUGINFO_SOURCE_SCAN_H

#include "base/strings.h"
#include "debuginfo/all_probes.h"
#include "debuginfo/sweep.h"

#include <sampleprof/source.h>

/* Both point into the DWARF. */
typedef struct sprof_found_file {
  const char *directory;
  const uint8_t *md5;
} sprof_found_file;

typedef struct sprof_found_function {
  uint32_t file;
  uint32_t first_line;
  uint32_t flags;
} sprof_found_function;

typedef struct sprof_found_line {
  uint32_t function;
  sprof_source_line line;
} sprof_found_line;

/* A zeroed one is ready. Files and functions are numbered by their keys. */
typedef struct sprof_source_scan {
  sprof_string_set paths;
  SPROF_ARRAY(sprof_found_file) files;
  sprof_string_set function_keys; /* the name, a NUL, the path, a NUL and the first line */
  SPROF_ARRAY(sprof_found_function) functions;
  SPROF_ARRAY(sprof_found_line) lines; /* with few repeats */
  uint32_t *recent;                    /* by hash, the index of one of those; or NULL */

  /* The lists of files that have been read. An entry may be in another unit than its origin. */
  sprof_string_set table_keys;
  SPROF_ARRAY(sprof_pair) tables; /* the first of its files in `table_files`, and their count */
  SPROF_ARRAY(uint32_t) table_files;

  sprof_line_files listed;
  sprof_buffer key;
  sprof_sweep sweep;
  SPROF_ARRAY(uint32_t) function_of_copy;
  SPROF_OWN_CACHE_LINES;
} sprof_source_scan;

typedef struct sprof_scan_settings {
  bool with_lines;
  bool fs;                        /* the discriminators are flow-sensitive */
  const sprof_all_probes *probes; /* if not NULL, lines are keyed by these */
} sprof_scan_settings;

sprof_error *sprof_source_scan_unit(sprof_source_scan *scan, sprof_unit *unit,
                                    const sprof_scan_settings *settings);
void sprof_source_scan_free(sprof_source_scan *scan);

/* Keeps the better of two accounts of one file, whichever came first. */
void sprof_found_file_merge(sprof_found_file *kept, sprof_found_file other);

#endif
