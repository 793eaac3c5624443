/* The lines and calls of many functions, as one sorted set. It holds either a program's code or a
 * profile's records, and "function" is a number in the table of names that goes with it.
 *
 *   key    function:32  line:16  discriminator:16
 *   value  kind:32      callee:32                     kind is SPROF_SITE_* */
#ifndef SPROF_MATCH_SITES_H
#define SPROF_MATCH_SITES_H

#include "base/array.h"
#include "base/bytes.h"
#include "base/sort.h"

#include <sampleprof/module.h>
#include <sampleprof/profile.h>

/* A zeroed set is empty. It keeps a failure to allocate for sprof_sites_sort(). */
typedef struct sprof_sites {
  SPROF_ARRAY(sprof_pair) pairs;
  bool failed;
} sprof_sites;

typedef struct sprof_site_run {
  const sprof_pair *at;
  const sprof_pair *end;
} sprof_site_run;

/* The bits of a flow-sensitive discriminator that IR has. */
enum { SPROF_BASE_DISCRIMINATOR_MASK = 0xff };
/* No base discriminator is as large as these. */
enum { SPROF_UNKNOWN_DISCRIMINATOR = 0xfffe, SPROF_ANY_DISCRIMINATOR = 0xffff };

static inline uint64_t sprof_site_key(uint32_t function, sprof_location location) {
  return (uint64_t)function << 32 | (location.line & 0xffff) << 16 |
         sprof_min(location.discriminator, SPROF_UNKNOWN_DISCRIMINATOR);
}

static inline uint64_t sprof_site_value(uint32_t kind, uint32_t callee) {
  return (uint64_t)kind << 32 | callee;
}

static inline uint32_t sprof_site_function(const sprof_pair *site) {
  return (uint32_t)(site->key >> 32);
}

static inline sprof_location sprof_site_location(const sprof_pair *site) {
  uint32_t discriminator = site->key & 0xffff;
  return (sprof_location){site->key >> 16 & 0xffff,
                          discriminator == SPROF_ANY_DISCRIMINATOR ? 0 : discriminator};
}

static inline uint32_t sprof_site_kind(const sprof_pair *site) {
  return (uint32_t)(site->value >> 32);
}

/* SPROF_NONE unless the site is a direct call. */
static inline uint32_t sprof_site_callee(const sprof_pair *site) { return (uint32_t)site->value; }

/* An offset that counts back from the function's first line: of line 0, or of another file's. */
static inline bool sprof_is_above_function(uint32_t line) { return line & 0x8000; }

/* What the compiler keeps of a profile's location when it annotates IR. */
sprof_location sprof_location_for_ir(const sprof_profile *profile, sprof_location location);

static inline void sprof_sites_add(sprof_sites *sites, uint64_t key, uint64_t value) {
  sites->failed |= !SPROF_PUSH(sites->pairs, (sprof_pair){key, value});
}

/* Sorts by key and value, and drops repeats. The lookups below need this. */
sprof_error *sprof_sites_sort(sprof_sites *sites);
void sprof_sites_free(sprof_sites *sites);

/* The sites whose keys are from `first` to `last`. */
sprof_site_run sprof_sites_between(const sprof_sites *sites, uint64_t first, uint64_t last);
sprof_site_run sprof_sites_of(const sprof_sites *sites, uint32_t function);
bool sprof_sites_have(const sprof_sites *sites, uint64_t key, uint64_t value);

/* Fills an empty set with the profile's records in, and calls of, the names in the bit set
 * `wanted`, or all names for NULL. `samples`, unless NULL, gets the total of each wanted name's
 * frames. */
sprof_error *sprof_sites_of_profile(const sprof_profile *profile, const uint64_t *wanted,
                                    uint64_t *samples, sprof_sites *out);

#endif
