/* Whether a profile applies to a program, and why part of it does not. */
#ifndef SAMPLEPROF_MATCH_H
#define SAMPLEPROF_MATCH_H

#include "module.h"
#include "profile.h"
#include "source.h"

enum {
  /* The modules are only part of the program, so a name that they lack may be another's. */
  SPROF_PROGRAM_PARTIAL = 1 << 0
};

/* What is known of the program that a profile is meant for. */
typedef struct sprof_program {
  size_t size; /* sizeof(sprof_program) */
  const sprof_module *modules;
  size_t module_count;
  /* NULL, or an item for each module: the lines of the binary that it lists, or NULL. */
  const sprof_sources *const *sources;
  /* A profile of the program, whose functions and calls count as the program's; or NULL. */
  const sprof_profile *profile;
  /* Stores the demangled name without parameters or hashes, as "ns::work<int>", and returns its
   * size; or returns 0. Without this, a changed signature is found only through calls or a diff. */
  size_t (*base_name)(void *context, const char *mangled, size_t size, char *out, size_t capacity);
  void *base_name_context;
  uint64_t flags;
} sprof_program;

typedef struct sprof_match sprof_match;

/* The causes of a miss. Later versions may add more. */
enum {
  SPROF_MISS_ABSENT = 0,        /* no module defines the function */
  SPROF_MISS_SUFFIX = 1,        /* one does, but for a suffix of the name */
  SPROF_MISS_AMBIGUOUS = 2,     /* two functions of one module have this canonical name */
  SPROF_MISS_CHECKSUM = 3,      /* the CFG checksum is not that of the probe descriptor */
  SPROF_MISS_CALL_SITES = 4,    /* the function matches, but some calls have left their lines */
  SPROF_MISS_LINES = 5,         /* it matches, but has no code at some of the profile's lines */
  SPROF_MISS_NO_DEBUG_INFO = 6, /* its code has no lines */
  SPROF_MISS_RENAMED = 7        /* it is probably `near` now */
};

/* Only the library makes these two structs; later versions may add fields at the end. */
typedef struct sprof_miss {
  sprof_name name;    /* the profile's */
  sprof_name near;    /* the program's function that comes closest, or zeroed */
  uint64_t samples;   /* lost to this cause, wherever the function is inlined as well */
  const char *detail; /* for people: what differs and what mends it, escaped for display */
  uint32_t cause;
  uint32_t module; /* the index of the one that has `near`, or SPROF_NONE */
  int32_t shift;   /* by how many lines the code moved down, if one shift explains the miss; or 0 */
  uint32_t reserved;
} sprof_miss;

typedef struct sprof_match_totals {
  uint64_t samples; /* the sum of the functions' totals */
  uint64_t matched_samples;
  uint64_t functions; /* all contexts of a function count as one */
  uint64_t matched_functions;
  /* Of the matched samples, those that the compiler does not read in a fresh profile either: they
   * are on jumps, on prologues, and on code that only its later passes make. */
  uint64_t unread_samples;
  uint64_t unchecked_samples; /* of the matched, those of functions that are known by name alone */
} sprof_match_totals;

/* Compares a profile with a program. Checksums, lines and call sites are checked for the functions
 * that are described with frames or sources. The result borrows the profile and the modules. */
SPROF_API sprof_error *sprof_match_program(const sprof_profile *profile,
                                           const sprof_program *program, sprof_match **out);
/* The same for a program that is only modules. */
SPROF_API sprof_error *sprof_match_new(const sprof_profile *profile, const sprof_module *modules,
                                       size_t count, sprof_match **out);
SPROF_API void sprof_match_free(sprof_match *match);

SPROF_API const sprof_match_totals *sprof_match_get_totals(const sprof_match *match);
/* Misses are numbered by samples, most first, then by name. NULL past the last. */
SPROF_API const sprof_miss *sprof_match_miss(const sprof_match *match, size_t index);
/* "not in the program", "suffix mismatch" and so on. */
SPROF_API const char *sprof_miss_cause_name(uint32_t cause);

#endif
