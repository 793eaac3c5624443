/* Calling contexts as text, "main:3 @ parse:2.1 @ skip", and finding the functions that a user
 * names. */
#ifndef SAMPLEPROF_CONTEXT_H
#define SAMPLEPROF_CONTEXT_H

#include "profile.h"

/* Spells the frames as LLVM does, without brackets, and a GUID in decimal. Like snprintf, it stores
 * at most `capacity` bytes, NUL included, and returns the length of the whole result. */
SPROF_API size_t sprof_context_format(const sprof_context_frame *frames, size_t count, char *out,
                                      size_t capacity);

/* Reads a context, in square brackets or not, as the text format does: "main:3.0 @ f" is
 * "main:3 @ f". It stores the first `capacity` frames, whose names borrow from `text`, and sets
 * `*count` to the number that there are. */
SPROF_API sprof_error *sprof_context_parse(const char *text, size_t size,
                                           sprof_context_frame *frames, size_t capacity,
                                           size_t *count);

typedef struct sprof_query {
  size_t size; /* sizeof(sprof_query) */
  /* A name or a decimal GUID, which finds that function or each context that ends in it; or one
   * context, of such names. */
  const char *text;
  /* Whether `typed` is another way to write `stored`, such as its demangled form. It is asked only
   * if nothing matches as it is stored, and may be NULL. */
  bool (*is_alias)(void *context, const sprof_name *stored, const sprof_name *typed);
  void *alias_context;
} sprof_query;

/* Sets marks[i], for each function i of the profile, to whether the query finds it, and `*count` to
 * how many it finds. */
SPROF_API sprof_error *sprof_profile_query(const sprof_profile *profile, const sprof_query *query,
                                           bool *marks, uint32_t *count);

/* The same for the profile's names, those of inlinees and call targets too: `marks` is by name id,
 * and the text is one name or GUID. */
SPROF_API sprof_error *sprof_profile_query_names(const sprof_profile *profile,
                                                 const sprof_query *query, bool *marks,
                                                 uint32_t *count);

/* A location's line for people to read, given the flags of its profile. Lines are stored in 16
 * bits, so that 64780 is -756: a line above the function's first. A context may be spelled so. */
SPROF_API int64_t sprof_location_offset(sprof_location location, uint32_t profile_flags);

#endif
