/* The settings of `sprof merge` and `sprof convert`, and their one implementation. */
#ifndef SPROF_TOOLS_MERGE_H
#define SPROF_TOOLS_MERGE_H

#include "commands.h"
#include "read_flags.h"

enum { LAYOUT_NEST, LAYOUT_FLAT, LAYOUT_SAME };

typedef struct merge_settings {
  /* Inputs */
  cli_list weighted_inputs;
  cli_list input_lists;
  bool dump_inputs;
  bool normalize;
  uint32_t failure_mode;
  read_settings read;
  const char *remapping_file;

  /* Edits */
  cli_list name_files;
  bool strip_suffixes;
  bool trim_cold;
  bool merge_cold;
  uint64_t cold_depth;
  uint64_t cold_count;
  uint64_t cold_cutoff;
  uint32_t layout;
  bool keep_base;
  uint64_t folded_group_size;
  const char *keep_pattern;
  const char *drop_pattern;
  bool filter_inlinees;
  uint64_t min_samples;
  double keep_share;
  uint64_t keep_hottest;
  uint64_t max_targets;
  bool drop_symbols;
  const char *symbol_file;
  uint64_t size_limit;

  /* Output */
  const char *output;
  uint64_t format_version;
  uint32_t format;
  uint32_t gcov_version;
  bool md5;
  bool compress;
  bool split;
  bool partial;
  bool vtables;
  bool index;
  bool no_sync;
} merge_settings;

int merge_run(const void *settings, cli_list operands);

#endif
