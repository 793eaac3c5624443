/* Two profiles, made comparable. */
#include "profile_pair.h"

#include "demangle.h"

#include <inttypes.h>
#include <string.h>

sprof_error *check_two_paths(const char *first, const char *second) {
  if (strcmp(first, "-") == 0 && strcmp(second, "-") == 0)
    return cli_error(SPROF_ERROR_ARGUMENT, "only one of the profiles can be standard input");
  return NULL;
}

static sprof_error *flatten(sprof_profile **profile) {
  sprof_profile *given = *profile;
  sprof_error *error = sprof_profile_flatten(given, cli_host(), profile);
  sprof_profile_release(given);
  return error;
}

/* Gives the old profile's functions the names that they have in the new one. */
static sprof_error *follow_renames(sprof_profile *profiles[2]) {
  sprof_program program = {
      .size = sizeof program, .profile = profiles[SPROF_NEW], .base_name = demangle_base_name};
  sprof_refresh_options options = {.size = sizeof options, .host = cli_host(), .program = &program};
  sprof_refresh *refresh;
  sprof_error *error = sprof_refresh_new(profiles[SPROF_OLD], &options, &refresh);
  if (error)
    return error;
  uint64_t renamed = sprof_refresh_total(refresh, SPROF_REPAIR_RENAMED)->functions;
  uint64_t ambiguous = sprof_refresh_total(refresh, SPROF_REPAIR_AMBIGUOUS)->functions;
  if (renamed || ambiguous)
    cli_note("names followed: %" PRIu64 "; left as ambiguous: %" PRIu64, renamed, ambiguous);
  sprof_profile_release(profiles[SPROF_OLD]);
  profiles[SPROF_OLD] = sprof_profile_retain(sprof_refresh_profile(refresh));
  sprof_refresh_free(refresh);
  return NULL;
}

sprof_error *open_pair(const char *const paths[2], const sprof_read_options *read,
                       pair_settings settings, sprof_profile *out[2]) {
  out[SPROF_OLD] = out[SPROF_NEW] = NULL;
  sprof_error *error = check_two_paths(paths[SPROF_OLD], paths[SPROF_NEW]);
  for (size_t side = 0; !error && side < 2; side++) {
    error = sprof_profile_open(paths[side], read, NULL, &out[side]);
    if (!error && settings.ignore_inlining)
      error = flatten(&out[side]);
  }
  return error || !settings.follow_renames ? error : follow_renames(out);
}

void close_pair(sprof_profile *profiles[2]) {
  sprof_profile_release(profiles[SPROF_OLD]);
  sprof_profile_release(profiles[SPROF_NEW]);
}
