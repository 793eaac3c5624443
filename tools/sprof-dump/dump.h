/* What sprof-dump has been asked for, and its two ways of printing it. */
#ifndef SPROF_TOOLS_DUMP_H
#define SPROF_TOOLS_DUMP_H

#include "cli.h"

typedef struct dump_settings {
  cli_list sections;
  bool hex;
  bool json;
} dump_settings;

typedef struct dump {
  const dump_settings *set;
  const char *path;
  sprof_inspector *inspector;
  const sprof_file_info *info;
  uint64_t fault_count;
} dump;

/* The sections to print in full: those that are named or, with --hex alone, all. */
bool dump_selects(const dump *file, size_t index);

typedef struct dump_content {
  const uint8_t *bytes;
  size_t size;
  uint64_t offset;
  bool readable;
} dump_content;

/* Both pass over damage, which the check at the end reports, and return any other error. */
sprof_error *dump_read(const dump *file, size_t index, dump_content *out);
sprof_error *dump_decode(const dump *file, size_t index, sprof_record_fn report, void *context);

/* The name of a flag, or "bitN". */
typedef struct dump_label {
  char text[24];
} dump_label;
dump_label dump_flag_label(uint64_t type, uint32_t bit);

/* A sprof_finding_fn for a dump, which counts faults and prints the first to standard error. */
void dump_report(void *file, uint32_t severity, const sprof_error *finding);

sprof_error *dump_text(dump *file);
sprof_error *dump_json(dump *file);

#endif
