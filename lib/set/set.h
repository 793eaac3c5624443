/* The inside of a profile set. All is fixed once it is open, but for what `late` points to. */
#ifndef SPROF_SET_SET_H
#define SPROF_SET_SET_H

#include "set/held_inputs.h"

#include <sampleprof/set.h>

/* What the set knows of one name of its merged profile. */
typedef struct sprof_resident {
  uint32_t index; /* as in sprof_set_match */
  uint32_t home;
  bool profiled; /* it is a function, or the leaf of a context, and all its samples are loaded */
  bool defined;
} sprof_resident;

typedef struct sprof_set_member {
  sprof_set_module module;
  SPROF_ARRAY(sprof_set_function) functions;
} sprof_set_member;

/* Made on first use, and published by compare-and-swap. */
typedef struct sprof_set_late {
  _Atomic(struct sprof_set_roster *) roster;
  _Atomic(struct sprof_synthetic *) synthetics;
} sprof_set_late;

struct sprof_set {
  sprof_profile *merged;
  sprof_held_inputs held;
  sprof_symbols *wanted; /* every spelling of every module's symbols, as it stands */
  bool is_whole;         /* `merged` holds all functions, wanted or not */
  uint64_t seed;
  sprof_set_member *members;
  size_t member_count;
  sprof_resident *residents;      /* by the names of `merged` */
  sprof_string_set originals;     /* the names of the modules' symbols */
  SPROF_ARRAY(uint32_t) meanings; /* for each of those, its profiled name in `merged`, if any */
  sprof_set_late *late;
};

/* Fills the residents, the originals and each member's functions. `shelter` is the module that
 * houses the homeless, or SPROF_NONE. */
sprof_error *sprof_set_assign_homes(sprof_set *set, uint32_t shelter);

/* The id in `merged` of a profiled function with exactly this name or GUID, or SPROF_NONE. */
uint32_t sprof_set_resident(const sprof_set *set, sprof_name name);

/* The merge of all functions, wanted or not, under the set's summary. `inputs` are those that the
 * set was opened from. */
sprof_error *sprof_set_merge_whole(const sprof_set *set, const sprof_input *inputs,
                                   const sprof_host *host, sprof_profile **out);

void sprof_set_late_free(sprof_set_late *late);

#endif
