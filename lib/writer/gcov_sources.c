/* Fitting a profile that came from gcov files to the output. */
#include "writer/gcov_sources.h"

#include "format/gcov.h"
#include "model/combine/combine.h"

#include <stdlib.h>

static const char *const version_names[] = {"*704", "1", "2", "3"};
static_assert(SPROF_COUNT_OF(version_names) == SPROF_GCOV_LAST_VERSION + 1, "a name for each");

sprof_error *sprof_choose_gcov_version(const sprof_profile *profile, sprof_write_options *options) {
  if (options->format != SPROF_FORMAT_GCOV || options->gcov_version != SPROF_GCOV_AS_READ)
    return NULL;
  uint32_t versions = profile->gcov_versions ? profile->gcov_versions : 1;
  uint32_t earliest = (uint32_t)__builtin_ctz(versions);
  uint32_t latest = options->gcov_version = 31 - (uint32_t)__builtin_clz(versions);
  if (earliest == latest)
    return NULL;
  return sprof_warn(options->host,
                    sprof_fail(SPROF_ERROR_INCOMPATIBLE,
                               "the inputs mix gcov versions from %s to %s, so the output has "
                               "version %s; name the version that your compiler reads",
                               version_names[earliest], version_names[latest],
                               version_names[latest]));
}

/* Whether the table has a name `id` that is `symbol` with a source. */
static bool is_sourced(const sprof_strings *names, uint32_t id, sprof_span symbol) {
  sprof_span name = id < names->count ? sprof_strings_at(names, id) : (sprof_span){0};
  return symbol.size && name.size > symbol.size && !name.data[symbol.size] &&
         memcmp(name.data, symbol.data, symbol.size) == 0;
}

/* A symbol's sourced names follow it in the table, and first the one whose source is unknown. */
static uint32_t namesake_of(const sprof_strings *names, uint32_t id) {
  sprof_span symbol = sprof_strings_at(names, id);
  bool is_plain = is_sourced(names, id + 1, symbol) &&
                  (sprof_strings_at(names, id + 1).size == symbol.size + 1 ||
                   !is_sourced(names, id + 2, symbol));
  return is_plain ? id + 1 : id;
}

static sprof_error *warn_of_loss(const sprof_profile *profile, const sprof_profile *plain,
                                 const sprof_write_options *options) {
  bool lost = false;
  for (uint32_t id = 0; id < profile->names.count && !lost; id++) {
    sprof_name name = sprof_names_at(&profile->names, id);
    lost = sprof_symbol_size(name) + 1 < name.size || sprof_profile_timestamp(profile, id);
  }
  if (!lost)
    return NULL;
  return sprof_warn(options->host,
                    sprof_fail(SPROF_ERROR_LOSS,
                               "only gcov version 3 holds source files and timestamps; %u "
                               "functions were added to another of the same name",
                               profile->entry_count - plain->entry_count));
}

sprof_error *sprof_fit_sources(const sprof_profile *profile, const sprof_write_options *options,
                               sprof_profile **out) {
  bool keeps = options->format == SPROF_FORMAT_GCOV && options->gcov_version >= 3;
  const sprof_strings *old = &profile->names;
  uint64_t *offsets = sprof_allocate(old->count, 2 * sizeof *offsets);
  if (!offsets)
    return sprof_profile_deliver(NULL, sprof_no_memory(), out);
  uint64_t *ends = offsets + old->count;
  for (uint32_t id = 0; id < old->count; id++) {
    uint32_t from = keeps ? namesake_of(old, id) : id;
    sprof_name name = sprof_names_at(old, from);
    offsets[id] = old->starts[from];
    ends[id] = keeps || !name.text ? old->ends[from] : offsets[id] + sprof_symbol_size(name) + 1;
  }
  sprof_strings names = {old->bytes, offsets, ends, old->count};
  sprof_error *error = sprof_profile_rename(profile, &names, (sprof_rules){0}, options->host, out);
  free(offsets);
  if (error || keeps)
    return error;
  return sprof_profile_deliver(*out, warn_of_loss(profile, *out, options), out);
}
