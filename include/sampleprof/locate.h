/* From a profile's names and locations to the files and lines of a binary's sources. */
#ifndef SAMPLEPROF_LOCATE_H
#define SAMPLEPROF_LOCATE_H

#include "function.h"
#include "source.h"

/* For one thread at a time. */
typedef struct sprof_locator sprof_locator;

/* Borrows both. A probe-based profile with sources that are not keyed by probe, or the reverse, is
 * SPROF_ERROR_INCOMPATIBLE. */
SPROF_API sprof_error *sprof_locator_new(const sprof_profile *profile, const sprof_sources *sources,
                                         sprof_locator **out);
SPROF_API void sprof_locator_free(sprof_locator *locator);

/* The index in the sources of the function with that name or GUID, or else with that canonical
 * name. SPROF_NONE if there is none, and SPROF_AMBIGUOUS if there are several. */
SPROF_API uint32_t sprof_locator_find(const sprof_locator *locator, sprof_name name);

/* The same for each frame of a decoded function of the profile. Namesakes are told apart by where
 * they are inlined and where they have code. `*out` is valid until the next call. */
SPROF_API sprof_error *sprof_locator_frames(sprof_locator *locator, const sprof_function *function,
                                            const uint32_t **out);

enum { SPROF_POSITION_NO_CODE = 1 /* the binary has no code there: it is only counted off */ };

typedef struct sprof_position {
  uint32_t file; /* SPROF_NONE if it is not known */
  uint32_t line; /* 0 if it is not known, or the code belongs to no one line */
  uint32_t flags;
  uint32_t reserved;
} sprof_position;

/* Where a location of the sources' function number `index` is. */
SPROF_API sprof_position sprof_locator_position(const sprof_locator *locator, uint32_t index,
                                                sprof_location location);
/* The same for a line of the profile, whose samples are noted for sprof_locator_judge(). */
SPROF_API sprof_position sprof_locator_place(sprof_locator *locator, uint32_t index,
                                             const sprof_line *line);
/* Warns of the samples so far that have no file, or lie where the binary has no code. If it has
 * the function of none of them, that is SPROF_ERROR_INCOMPATIBLE. */
SPROF_API sprof_error *sprof_locator_judge(const sprof_locator *locator, const sprof_host *host);

#endif
