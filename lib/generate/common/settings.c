/* The names, defaults and bounds of the settings. */
#include "generate/common/settings.h"

#include "base/array.h"

#include <inttypes.h>
#include <sampleprof/profile.h>
#include <string.h>

#define FIELD(name) offsetof(sprof_settings, name)

static const struct {
  const char *name;
  size_t offset;
  int64_t initial;
  int64_t least;
  int64_t greatest;
} table[] = {
    {"pid", FIELD(pid), -1, -1, INT32_MAX},
    {"kernel", FIELD(kernel), 0, 0, 1},
    {"ignore-build-id", FIELD(ignore_build_id), 0, 0, 1},
    {"ignore-stack-samples", FIELD(ignore_stacks), 0, 0, 1},
    {"use-offset", FIELD(use_offset), 1, 0, 1},
    {"use-first-loadable-segment-as-base", FIELD(first_segment_is_base), 0, 0, 1},
    {"use-dwarf-correlation", FIELD(ignore_probes), 0, 0, 1},
    {"load-function-from-symbol", FIELD(functions_from_symbols), 1, 0, 1},
    {"fill-zero-for-all-funcs", FIELD(fill_all_functions), 0, 0, 1},
    {"update-total-samples", FIELD(update_totals), 0, 0, 1},
    {"compress-recursion", FIELD(max_recursion_length), -1, -1, INT32_MAX},
    {"csprof-max-context-depth", FIELD(max_context_depth), -1, -1, INT32_MAX},
    {"csprof-max-unsymbolized-context-depth", FIELD(max_address_context_depth), -1, -1, INT32_MAX},
    {"infer-missing-frames", FIELD(infer_missing_frames), 1, 0, 1},
    {"max-search-depth", FIELD(max_search_depth), -1, -1, UINT32_MAX},
    {"csspgo-preinliner", FIELD(preinline), 1, 0, 1},
    {"use-context-cost-for-preinliner", FIELD(size_by_context), 1, 0, 1},
    {"sample-profile-hot-inline-threshold", FIELD(hot_inline_threshold), 1500, 0, INT32_MAX},
    {"sample-profile-cold-inline-threshold", FIELD(cold_inline_threshold), 0, 0, INT32_MAX},
    {"sample-profile-inline-growth-limit", FIELD(growth_limit), 12, 0, INT32_MAX},
    {"sample-profile-inline-limit-min", FIELD(least_size_limit), 100, 0, INT32_MAX},
    {"sample-profile-inline-limit-max", FIELD(greatest_size_limit), 50000, 0, INT32_MAX},
    {"csspgo-preinliner-multiplier-for-previous-inlining", FIELD(inlined_multiplier), 100, 0,
     INT32_MAX},
    {"csspgo-replay-preinline", FIELD(replay_inlining), 0, 0, 1},
    {"mark-all-context-preinlined", FIELD(mark_all_preinlined), 0, 0, 1},
    {"profile-summary-hot-count", FIELD(hot_count), -1, -1, INT64_MAX},
    {"profile-summary-cold-count", FIELD(cold_count), -1, -1, INT64_MAX},
    {"profile-summary-cutoff-hot", FIELD(hot_cutoff), SPROF_CUTOFF_HOT, 0, SPROF_CUTOFF_COLD},
    {"profile-summary-cutoff-cold", FIELD(cold_cutoff), SPROF_CUTOFF_COLD, 0, SPROF_CUTOFF_COLD},
    {"trim-cold-profile", FIELD(trim_cold), 0, 0, 1},
    {"csprof-merge-cold-context", FIELD(merge_cold), -1, -1, 1},
    {"csprof-max-cold-context-depth", FIELD(cold_context_depth), 1, 1, UINT32_MAX},
    {"gen-cs-nested-profile", FIELD(nest), 1, 0, 1},
    {"generate-merged-base-profiles", FIELD(keep_base_profiles), 0, 0, 1},
    {"populate-profile-symbol-list", FIELD(list_symbols), 0, 0, 1}};

_Static_assert(SPROF_COUNT_OF(table) * sizeof(uint64_t) == sizeof(sprof_settings),
               "every setting has a row");

static void store(sprof_settings *settings, size_t row, int64_t value) {
  memcpy((char *)settings + table[row].offset, &value, sizeof value);
}

sprof_settings sprof_settings_default(void) {
  sprof_settings settings = {0};
  for (size_t row = 0; row < SPROF_COUNT_OF(table); row++)
    store(&settings, row, table[row].initial);
  return settings;
}

sprof_error *sprof_settings_set(sprof_settings *settings, const char *name, int64_t value) {
  for (size_t row = 0; name && row < SPROF_COUNT_OF(table); row++) {
    if (strcmp(table[row].name, name) != 0)
      continue;
    if (value < table[row].least || value > table[row].greatest)
      return sprof_fail(SPROF_ERROR_ARGUMENT, "%s is from %" PRId64 " to %" PRId64 ", not %" PRId64,
                        name, table[row].least, table[row].greatest, value);
    store(settings, row, value);
    return NULL;
  }
  return sprof_fail(SPROF_ERROR_UNSUPPORTED, "there is no setting '%s'", name ? name : "");
}
