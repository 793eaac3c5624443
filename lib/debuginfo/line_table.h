/* A unit's table in .debug_line. libdw is no help here: it keeps only 24 bits of a discriminator,
 * where LLVM uses all 32, and does not give a file's MD5. */
#ifndef SPROF_DEBUGINFO_LINE_TABLE_H
#define SPROF_DEBUGINFO_LINE_TABLE_H

#include "base/array.h"
#include "base/cursor.h"
#include "base/sort.h"

typedef struct sprof_line_sections {
  sprof_span tables;       /* .debug_line */
  sprof_span line_strings; /* .debug_line_str */
  sprof_span strings;      /* .debug_str */
} sprof_line_sections;

/* It lasts until the next row's address. */
typedef struct sprof_line_row {
  uint64_t address;
  uint32_t line;
  uint32_t discriminator;
  uint32_t file;
  bool ends_sequence; /* if so, only the address counts */
} sprof_line_row;

/* A zeroed one is empty, and reading another table into it reuses its memory. */
typedef struct sprof_line_table {
  SPROF_ARRAY(sprof_line_row) rows;  /* those of a sequence ascend */
  SPROF_ARRAY(sprof_pair) sequences; /* by end address: that, then first row << 32 | last row */
} sprof_line_table;

sprof_error *sprof_line_table_read(sprof_line_table *table, sprof_span section, uint64_t offset);
void sprof_line_table_clear(sprof_line_table *table);
void sprof_line_table_free(sprof_line_table *table);

/* The row that holds the address, which never ends a sequence. If there is none, `*resume` becomes
 * the next address that may have one. */
const sprof_line_row *sprof_line_table_find(const sprof_line_table *table, uint64_t address,
                                            uint64_t *resume);

/* The texts point into the sections. */
typedef struct sprof_line_file {
  const char *name; /* NULL for the number that a table before DWARF 5 leaves out */
  const char *folder;
  const uint8_t *md5;
} sprof_line_file;

typedef SPROF_ARRAY(sprof_line_file) sprof_line_files;

/* Replaces `files` by those of a table, at the numbers that rows and entries know them by. */
sprof_error *sprof_line_files_read(sprof_line_files *files, const sprof_line_sections *sections,
                                   uint64_t offset);

#endif
