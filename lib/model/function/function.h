/* The inside of a function buffer, and how to build and combine functions in one.
 *
 * A buffer is in one of two states. Canonical is what <sampleprof/function.h> describes. In a
 * draft, records lie in any order and may repeat, and only these fields count:
 *
 *   frame    site, name, total, checksum, attributes, and parent, which is an earlier frame.
 *            Frames without a parent are all the function itself. SPROF_REMOVED drops a subtree.
 *   line     location, count, flags, its run of targets, and frame. SPROF_REMOVED drops it.
 *   vtable   location, name, count, and frame. SPROF_REMOVED drops it.
 *
 * Every canonical function is a valid draft: edit one in place, then normalize it. */
#ifndef SPROF_MODEL_FUNCTION_FUNCTION_H
#define SPROF_MODEL_FUNCTION_FUNCTION_H

#include "base/array.h"
#include "base/bytes.h"
#include "base/error.h"

#include <assert.h>
#include <sampleprof/function.h>

#define SPROF_REMOVED (UINT32_MAX - 1)

static_assert(SPROF_REMOVED > INT32_MAX, "no index, all of which fit 31 bits, is taken for a mark");
static_assert(sizeof(sprof_line) == 32 && sizeof(sprof_target) == 16 && sizeof(sprof_vtable) == 24,
              "callers step through arrays of these");

struct sprof_function {
  SPROF_ARRAY(sprof_frame) frames;
  SPROF_ARRAY(sprof_line) lines;
  SPROF_ARRAY(sprof_target) targets;
  SPROF_ARRAY(sprof_vtable) vtables;
  uint64_t head;
  uint32_t key;    /* the id of its name or, in a context-sensitive profile, of its context */
  bool flat;       /* from the flat part of a split layout, or marked !Flat */
  bool overflowed; /* a count was cut to UINT64_MAX */
  bool disordered; /* as it was decoded, it may be a draft; see sprof_function_tidy() */
  const sprof_profile *profile;  /* whose ids these are; borrowed, and NULL while building */
  SPROF_ARRAY(uint64_t) numbers; /* the decoder's own */
  struct sprof_scratch *scratch;
};

/* A zeroed struct is an empty buffer. _clear() empties one and keeps its memory; _destroy() frees
 * the memory but not the struct. */
static inline void sprof_function_clear(sprof_function *function) {
  function->frames.count = function->lines.count = 0;
  function->targets.count = function->vtables.count = 0;
  function->head = 0;
  function->key = 0;
  function->flat = function->overflowed = function->disordered = false;
}
void sprof_function_destroy(sprof_function *function);

/* Orders locations. This spelling makes one load and a rotation, where compilers spoil the obvious.
 */
static inline uint64_t sprof_location_key(sprof_location location) {
  uint64_t both;
  memcpy(&both, &location, sizeof both);
  return BYTE_ORDER == LITTLE_ENDIAN ? both << 32 | both >> 32 : both;
}

/* Orders siblings. */
static inline sprof_u128 sprof_frame_key(const sprof_frame *frame) {
  return (sprof_u128)sprof_location_key(frame->site) << 64 | frame->name;
}

/* Appending to a draft. Without memory they return SPROF_NONE or false. A target belongs to the
 * line added last. */
uint32_t sprof_function_add_frame(sprof_function *function, uint32_t parent, sprof_location site,
                                  uint32_t name, uint64_t total);
bool sprof_function_add_line(sprof_function *function, uint32_t frame, sprof_location location,
                             uint64_t count);
bool sprof_function_add_target(sprof_function *function, uint32_t name, uint64_t count);
bool sprof_function_add_vtable(sprof_function *function, uint32_t frame, sprof_location location,
                               uint32_t name, uint64_t count);

/* Appends the subtree of `frame` in canonical `from`, as an inlinee of `parent` at `site`, or as
 * one more root if `parent` is SPROF_NONE. Returns the new frame, or SPROF_NONE without memory. */
uint32_t sprof_function_graft(sprof_function *function, uint32_t parent, sprof_location site,
                              const sprof_function *from, uint32_t frame);

/* How frames that are the same node combine. Counts always add up. Zeroed rules unite the
 * attributes and keep the last checksum that is not 0, as reading repeated records does. */
typedef struct sprof_rules {
  bool first_attributes; /* the first frame's attributes stand */
  bool check_checksums;  /* a frame whose checksum conflicts with an earlier one is dropped */
} sprof_rules;

/* What `check_checksums` dropped. */
typedef struct sprof_conflict {
  uint64_t samples;
  uint32_t count;
  uint32_t name; /* of the first frame dropped */
  uint64_t kept_checksum;
  uint64_t dropped_checksum;
} sprof_conflict;

/* Whether a draft that is laid out in preorder, as decoding leaves one, is in order and has no
 * repeats, and so is canonical. */
bool sprof_function_is_ordered(const sprof_function *function);

/* Whether the targets of one line are so. It may say no to a long list that is. */
bool sprof_targets_are_ordered(const sprof_target *targets, uint32_t count);

/* Whether no two of them have one name. It may say no to a long list too. */
bool sprof_targets_are_distinct(const sprof_target *targets, uint32_t count);

/* Makes a draft with at least one root canonical. `conflict`, which may be NULL, is added to. */
sprof_error *sprof_function_normalize(sprof_function *function, sprof_rules rules,
                                      sprof_conflict *conflict);

/* Normalizes such a draft only if it is out of order. */
sprof_error *sprof_function_tidy(sprof_function *function, sprof_rules rules,
                                 sprof_conflict *conflict);

/* `into` += `from`, both canonical and with the same ids. If the roots' checksums conflict, the
 * head is dropped along with the rest. */
sprof_error *sprof_function_merge(sprof_function *into, const sprof_function *from,
                                  sprof_rules rules, sprof_conflict *conflict);

/* A factor for counts. The product is rounded to the nearest, halves up. */
typedef struct sprof_ratio {
  uint64_t numerator;
  uint64_t denominator;
} sprof_ratio;

/* Multiplies every count of a canonical function, which stays canonical. */
sprof_error *sprof_function_scale(sprof_function *function, sprof_ratio factor);

/* Replaces each name id by map[id] in a canonical function, and normalizes it if that upsets the
 * order. The key is left alone. */
sprof_error *sprof_function_rename(sprof_function *function, const uint32_t *map);

/* The same for a map that keeps the order, or a caller that restores it. */
void sprof_function_map_names(sprof_function *function, const uint32_t *map);

/* The end of the vtable counts, below `end`, that have the location of number `first`. */
static inline uint32_t sprof_vtables_site_end(const sprof_vtable *vtables, uint32_t first,
                                              uint32_t end) {
  uint64_t site = sprof_location_key(vtables[first].location);
  while (first < end && sprof_location_key(vtables[first].location) == site)
    first++;
  return first;
}

/* The first line of a canonical frame. It is never NULL, so that a count can be added to it. */
static inline const sprof_line *sprof_frame_lines(const sprof_function *function,
                                                  const sprof_frame *frame) {
  static const sprof_line none;
  return function->lines.items ? function->lines.items + frame->first_line : &none;
}

/* The lines of a canonical frame and of all its inlinees are contiguous, and end here. */
static inline uint32_t sprof_function_subtree_line_end(const sprof_function *function,
                                                       uint32_t frame) {
  const sprof_frame *last = &function->frames.items[function->frames.items[frame].end - 1];
  return last->first_line + last->line_count;
}

#endif
