/* Taking some functions out of a profile and putting others in. */
#include "model/profile/profile.h"

#include <inttypes.h>
#include <sampleprof/bulk.h>
#include <sampleprof/merge.h>
#include <stdlib.h>

static sprof_error *remove_functions(const sprof_profile *profile, const uint32_t *removed,
                                     size_t count, sprof_profile **out) {
  for (size_t i = 0; i < count; i++)
    if (removed[i] >= profile->entry_count)
      return sprof_fail(SPROF_ERROR_ARGUMENT, "there is no function number %" PRIu32, removed[i]);
  bool *keep = sprof_allocate(profile->entry_count, sizeof *keep);
  if (!keep)
    return sprof_no_memory();
  memset(keep, true, profile->entry_count * sizeof *keep);
  for (size_t i = 0; i < count; i++)
    keep[removed[i]] = false;
  sprof_error *error = sprof_profile_subset(profile, keep, out);
  free(keep);
  return error;
}

sprof_error *sprof_profile_replace_functions(const sprof_profile *profile, const uint32_t *removed,
                                             size_t count, const sprof_profile *added,
                                             const sprof_host *host, sprof_profile **out) {
  *out = NULL;
  sprof_profile *rest = NULL;
  SPROF_TRY(remove_functions(profile, removed, count, &rest));
  if (!added || !added->entry_count)
    return sprof_profile_deliver(rest, NULL, out);
  const sprof_input inputs[] = {{.path = "the profile", .profile = rest},
                                {.path = "what is added", .profile = added}};
  sprof_merge_options options = {.size = sizeof options, .host = host};
  sprof_error *error = sprof_merge(inputs, SPROF_COUNT_OF(inputs), &options, out);
  sprof_profile_release(rest);
  return error;
}
