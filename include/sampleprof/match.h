/* Whether a profile applies to a program, and why part of it does not. */
#ifndef SAMPLEPROF_MATCH_H
#define SAMPLEPROF_MATCH_H

#include "module.h"
#include "profile.h"

typedef struct sprof_match sprof_match;

/* The causes of a miss. Later versions may add more. */
enum {
  SPROF_MISS_ABSENT = 0,    /* no module defines the function */
  SPROF_MISS_SUFFIX = 1,    /* one does, but for a suffix of the name */
  SPROF_MISS_AMBIGUOUS = 2, /* two functions of one module have this canonical name */
  SPROF_MISS_CHECKSUM = 3,  /* the CFG checksum is not that of the probe descriptor */
  SPROF_MISS_CALL_SITES = 4 /* the function matches, but some of its calls have left their lines */
};

/* Only the library makes these two structs; later versions may add fields at the end. */
typedef struct sprof_miss {
  sprof_name name;    /* the profile's */
  sprof_name near;    /* the program's function that comes closest, or zeroed */
  uint64_t samples;   /* lost to this cause, wherever the function is inlined as well */
  const char *detail; /* for people: what differs and what mends it, escaped for display */
  uint32_t cause;
  uint32_t module; /* the index of the one that has `near`, or SPROF_NONE */
} sprof_miss;

typedef struct sprof_match_totals {
  uint64_t samples; /* the sum of the functions' totals */
  uint64_t matched_samples;
  uint64_t functions; /* all contexts of a function count as one */
  uint64_t matched_functions;
} sprof_match_totals;

/* Compares a profile with the modules of a program. Checksums and call sites are checked for the
 * functions that are described with frames. The result borrows the profile and the modules. */
SPROF_API sprof_error *sprof_match_new(const sprof_profile *profile, const sprof_module *modules,
                                       size_t count, sprof_match **out);
SPROF_API void sprof_match_free(sprof_match *match);

SPROF_API const sprof_match_totals *sprof_match_get_totals(const sprof_match *match);
/* Misses are numbered by samples, most first, then by name. NULL past the last. */
SPROF_API const sprof_miss *sprof_match_miss(const sprof_match *match, size_t index);
/* "not in the program", "suffix mismatch" and so on. */
SPROF_API const char *sprof_miss_cause_name(uint32_t cause);

#endif
