/* The files of split DWARF: a .dwo file or an object for each unit, or one package for all. */
#ifndef SPROF_DEBUGINFO_SPLIT_FILES_H
#define SPROF_DEBUGINFO_SPLIT_FILES_H

#include "base/sort.h"
#include "debuginfo/elf_file.h"

enum {
  SPROF_SPLIT_INFO,
  SPROF_SPLIT_ABBREVIATIONS,
  SPROF_SPLIT_STRING_OFFSETS,
  SPROF_SPLIT_RANGES,
  SPROF_SPLIT_STRINGS,
  SPROF_SPLIT_SECTIONS
};

/* One unit's share of each section. */
typedef struct sprof_split_sections {
  sprof_span of[SPROF_SPLIT_SECTIONS];
} sprof_split_sections;

/* A zeroed one is closed. Threads may share an open one. */
typedef struct sprof_split_file {
  sprof_elf file;
  sprof_split_sections whole;
  /* Of a package's index. */
  sprof_span columns; /* their kinds, and then each row's offsets, and each row's sizes */
  uint32_t column_count;
  uint32_t row_count;
  SPROF_ARRAY(sprof_pair) rows; /* by a unit's id: its row, from 1 */
} sprof_split_file;

/* Close it after a failure too. */
sprof_error *sprof_split_file_open(sprof_split_file *split, const char *path, uint32_t threads);
void sprof_split_file_close(sprof_split_file *split);

/* Where the unit with that id is, if the file has it at all. */
sprof_error *sprof_split_file_find(const sprof_split_file *split, uint64_t id,
                                   sprof_split_sections *out);

/* The error for a file that lacks the unit that it was to have. */
sprof_error *sprof_split_of_another_build(void);

#endif
