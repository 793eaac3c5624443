/* The choices that shape a profile. Each has the name and the default of llvm-profgen's flag. */
#ifndef SPROF_GENERATE_COMMON_SETTINGS_H
#define SPROF_GENERATE_COMMON_SETTINGS_H

#include "base/error.h"

/* No limit, or a value that follows from the others. It is the -1 of the flags. */
#define SPROF_UNSET UINT64_MAX

typedef struct sprof_settings {
  /* Reading */
  uint64_t pid;
  uint64_t kernel;
  uint64_t ignore_build_id;
  uint64_t ignore_stacks;
  uint64_t use_offset;
  uint64_t first_segment_is_base;
  uint64_t ignore_probes;
  uint64_t functions_from_symbols;

  /* Counting */
  uint64_t fill_all_functions;
  uint64_t update_totals;
  uint64_t max_recursion_length;
  uint64_t max_context_depth;
  uint64_t max_address_context_depth;
  uint64_t infer_missing_frames;
  uint64_t max_search_depth;

  /* The pre-inliner */
  uint64_t preinline;
  uint64_t size_by_context;
  uint64_t hot_inline_threshold;
  uint64_t cold_inline_threshold;
  uint64_t growth_limit;
  uint64_t least_size_limit;
  uint64_t greatest_size_limit;
  uint64_t inlined_multiplier;
  uint64_t replay_inlining;
  uint64_t mark_all_preinlined;

  /* Finishing */
  uint64_t hot_count;
  uint64_t cold_count;
  uint64_t hot_cutoff;
  uint64_t cold_cutoff;
  uint64_t trim_cold;
  uint64_t merge_cold;
  uint64_t cold_context_depth;
  uint64_t nest;
  uint64_t keep_base_profiles;
  uint64_t list_symbols;
} sprof_settings;

sprof_settings sprof_settings_default(void);
sprof_error *sprof_settings_set(sprof_settings *settings, const char *name, int64_t value);

#endif
