/* A program's code, by the names that the compiler looks up in a profile. IR, binaries and lists
 * all come down to this. All copies of a function, inlined or not, count as one. */
#ifndef SPROF_MATCH_CODE_H
#define SPROF_MATCH_CODE_H

#include "canon/names.h"
#include "match/sites.h"

#include <sampleprof/match.h>

enum {
  SPROF_CODE_DEFINED = 1 << 0,
  SPROF_CODE_HAS_BODY = 1 << 1,     /* its IR is known */
  SPROF_CODE_HAS_SITES = 1 << 2,    /* in the terms of the profile: lines, or probes */
  SPROF_CODE_HAS_CHECKSUM = 1 << 3, /* or is known to lack probes, which `checksum` 0 says */
  SPROF_CODE_IS_OPTIMIZED =
      1 << 4 /* it is known from a binary or a profile, with only some calls */
};

typedef struct sprof_code_function {
  sprof_name name;                     /* borrowed from the program */
  const sprof_source_function *source; /* in the sources of `module`, or NULL */
  uint64_t checksum;
  uint32_t id; /* of its name in the profile, or SPROF_NONE */
  uint32_t module;
  uint32_t flags;
} sprof_code_function;

typedef struct sprof_code {
  const sprof_profile *profile;
  sprof_program program;
  bool keeps_uniq;
  bool failed; /* out of memory */
  sprof_string_set names;
  SPROF_ARRAY(sprof_code_function) functions; /* in the order of `names` */
  uint32_t *function_of_id;                   /* SPROF_NONE for a name that the program lacks */
  /* These three are empty until sprof_code_read_sites(). */
  sprof_sites sites;
  sprof_sites callees;   /* function and callee */
  sprof_sites checksums; /* function and checksum; static functions may share a name */
  bool has_sites;
} sprof_code;

/* Checks the caller's program and enters its names in a zeroed `code`. Free that in any case. */
sprof_error *sprof_code_index(sprof_code *code, const sprof_profile *profile,
                              const sprof_program *program);
/* Does nothing the second time. */
sprof_error *sprof_code_read_sites(sprof_code *code);
void sprof_code_release(sprof_code *code);

/* The function with exactly this name, or SPROF_NONE. */
uint32_t sprof_code_find(const sprof_code *code, sprof_name name);

/* 0 for SPROF_NONE. */
static inline uint32_t sprof_code_flags(const sprof_code *code, uint32_t function) {
  return function < code->functions.count ? code->functions.items[function].flags : 0;
}

/* The least SPROF_SITE_* at the location, or SPROF_NONE if there is no code. */
uint32_t sprof_code_at(const sprof_code *code, uint32_t function, sprof_location location);
/* Whether the function is known to call `callee`: there, or anywhere. */
bool sprof_code_calls_at(const sprof_code *code, uint32_t function, sprof_location location,
                         uint32_t callee);
bool sprof_code_calls(const sprof_code *code, uint32_t function, uint32_t callee);
/* Whether a call of `callee`, which may be SPROF_NONE, could be made there. */
bool sprof_code_may_call(const sprof_code *code, uint32_t function, sprof_location location,
                         uint32_t callee);
/* Whether the call there is of a constructor's or destructor's alias for `callee`. */
bool sprof_code_calls_alias_at(const sprof_code *code, uint32_t function, sprof_location location,
                               uint32_t callee);
/* The last line on which the function has a site of at most that kind, or 0. */
uint32_t sprof_code_last_line(const sprof_code *code, uint32_t function, uint32_t kind);
/* The function's call of `callee` that is closest to `location`, or NULL. */
const sprof_pair *sprof_code_nearest_call(const sprof_code *code, uint32_t function,
                                          sprof_location location, uint32_t callee);
/* Whether a record of the profile would be in its place at `location`. */
bool sprof_code_fits(const sprof_code *code, uint32_t function, sprof_location location,
                     const sprof_pair *record);

#endif
