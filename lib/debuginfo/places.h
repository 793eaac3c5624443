/* The inline stack and source line of each address, as two flat tables.
 *
 *   places:  | start scope line | start scope line | ...     ascending; each lasts until the next
 *                     |
 *   scopes:  main <-- foo, inlined at main:3 <-- bar, inlined at foo:1.2 */
#ifndef SPROF_DEBUGINFO_PLACES_H
#define SPROF_DEBUGINFO_PLACES_H

#include "base/strings.h"
#include "debuginfo/discriminator.h"
#include "debuginfo/elf_file.h"

/* One copy of a function's code: its own, or inlined into its parent. Parents come first. */
typedef struct sprof_scope {
  uint32_t parent; /* SPROF_NONE for a function's own code */
  uint32_t name;   /* an id, of the name as DWARF spells it */
  uint32_t depth;  /* how many parents it has; below SPROF_MAX_INLINE_DEPTH */
  /* In the parent: 16 bits of line offset, and the discriminator still packed. */
  sprof_location site;
} sprof_scope;

typedef struct sprof_place {
  uint64_t start;
  uint32_t scope;          /* the innermost, or SPROF_NONE where the stack is empty */
  sprof_location location; /* in that scope, in the form of a site */
} sprof_place;

typedef struct sprof_places {
  SPROF_ARRAY(sprof_scope) scopes;
  /* The first starts at 0 and the last at SPROF_NO_ADDRESS, both with no scope. */
  SPROF_ARRAY(sprof_place) places;
} sprof_places;

/* Some of a function's addresses, and where DWARF describes them. */
typedef struct sprof_described_extent {
  uint64_t start;
  uint64_t end;
  uint64_t position; /* of the function's entry in its unit */
  uint32_t unit;
} sprof_described_extent;

struct sprof_dwarf;

/* Reads the places of extents that ascend and do not overlap, and interns their names. Only the
 * functions and line tables that describe them are read. Free `places` after a failure too. */
sprof_error *sprof_places_read(sprof_places *places, struct sprof_dwarf *dwarf,
                               const sprof_described_extent *extents, size_t count,
                               sprof_string_set *names);
void sprof_places_release(sprof_places *places);

/* The place that holds an address. Never NULL. */
const sprof_place *sprof_place_at(const sprof_places *places, uint64_t address);

/* The same in a sweep, from a place that starts at or before the address. */
static inline const sprof_place *sprof_place_advance(const sprof_place *place, uint64_t address) {
  while (place[1].start <= address)
    place++;
  return place;
}

#endif
