/* The one way to a canonical profile: merge the names and contexts of some profiles, loose or not,
 * and add up the functions that then share a key. Merging, renaming, finishing a draft and tidying
 * a disorderly file are all this. */
#ifndef SPROF_MODEL_COMBINE_COMBINE_H
#define SPROF_MODEL_COMBINE_COMBINE_H

#include "model/profile/profile.h"

typedef struct sprof_part {
  const sprof_profile *profile;
  sprof_ratio weight; /* zeroed means 1 */
  const char *label;  /* the path that warnings give, or NULL */
  uint64_t unit;      /* for warnings: a weighted count of this much is one sample; 0 means 1 */
  /* Its names are spelled as when its entries were marked, so those need only be renumbered. The
   * result then has no computed summary. Not with a weight. */
  bool marks_hold;
  sprof_string_set *spent; /* NULL, or what holds its names, to be emptied once they are copied */
} sprof_part;

/* The parts must agree on SPROF_PROFILE_CONTEXT. Functions combine in the order of the parts, and
 * of the entries within one. Flags and symbol lists are united, and there is no stored summary.
 * The host is warned of each overflow and checksum conflict. The result shares nothing with the
 * parts. If an `unchecked` part is not as it should be, the error is SPROF_ERROR_MALFORMED or
 * SPROF_ERROR_LIMIT, and comes before any warning. */
sprof_error *sprof_combine(const sprof_part *parts, size_t count, sprof_rules rules,
                           const sprof_host *host, sprof_profile **out);

/* Takes over a new profile and makes it canonical: by combining if it is loose or repeats a key,
 * and else by sealing. */
sprof_error *sprof_profile_settle(sprof_profile *profile, sprof_rules rules, const sprof_host *host,
                                  sprof_profile **out);

/* The profile with name i replaced by string i of `names`. Names that coincide become one. */
sprof_error *sprof_profile_rename(const sprof_profile *profile, const sprof_strings *names,
                                  sprof_rules rules, const sprof_host *host, sprof_profile **out);

/* The profile without the names whose bit in `used` is clear, which no function may have, and
 * without contexts that have no function. */
sprof_error *sprof_profile_prune(const sprof_profile *profile, const uint64_t *used,
                                 const sprof_host *host, sprof_profile **out);

#endif
