/* One decoded function: its tree of inlined frames, their lines and the lines' call targets.
 *
 * A profile stays encoded. A sprof_function is a buffer, owned by one thread, that holds one
 * function at a time. Pointers into it are valid until the next decode, while the profile lives.
 * Names are ids for sprof_profile_name(). */
#ifndef SAMPLEPROF_FUNCTION_H
#define SAMPLEPROF_FUNCTION_H

#include "profile.h"

typedef struct sprof_function sprof_function;

enum {
  SPROF_ATTRIBUTE_WAS_INLINED = 1,
  SPROF_ATTRIBUTE_SHOULD_INLINE = 2,
  SPROF_ATTRIBUTE_DUPLICATED = 4 /* the samples are in the callee's own profile as well */
};

/* The function itself, frame 0, or a call inlined into it. Frames are numbered in preorder, with
 * siblings by site and then name, so the inlinees of frame f are
 *
 *   for (uint32_t i = f + 1; i < frame(f)->end; i = frame(i)->end)
 *
 * Later versions may add fields at the end, so take each frame from sprof_function_frame(). */
typedef struct sprof_frame {
  sprof_location site; /* in the parent */
  uint64_t total;
  uint64_t checksum; /* of the CFG, in a probe profile */
  uint32_t name;
  uint32_t attributes;
  uint32_t parent; /* SPROF_NONE for frame 0 */
  uint32_t end;    /* one past the last frame of the subtree */
  uint32_t depth;
  uint32_t inlinee_count;
  uint32_t first_line;
  uint32_t line_count;
  uint32_t first_vtable;
  uint32_t vtable_count;
} sprof_frame;

enum { SPROF_LINE_INCOMPLETE = 1 /* a selection removed the call targets */ };

/* The next three structs come in arrays and never change. */
typedef struct sprof_line {
  sprof_location location;
  uint64_t count;
  uint32_t first_target;
  uint32_t target_count;
  uint32_t frame;
  uint32_t flags;
} sprof_line;

typedef struct sprof_target {
  uint64_t count;
  uint32_t name;
  uint32_t reserved;
} sprof_target;

typedef struct sprof_vtable {
  sprof_location location;
  uint64_t count;
  uint32_t name;
  uint32_t frame;
} sprof_vtable;

SPROF_API sprof_error *sprof_function_new(sprof_function **out);
SPROF_API void sprof_function_free(sprof_function *function);

/* Decodes the profile's function number `index` into `function`. */
SPROF_API sprof_error *sprof_profile_decode(const sprof_profile *profile, uint32_t index,
                                            sprof_function *function);

SPROF_API uint32_t sprof_function_frame_count(const sprof_function *function);
/* NULL if there is no such frame. */
SPROF_API const sprof_frame *sprof_function_frame(const sprof_function *function, uint32_t frame);
/* A frame's `line_count` lines, by location. */
SPROF_API const sprof_line *sprof_function_lines(const sprof_function *function, uint32_t frame);
/* A line's `target_count` call targets, hottest first, then by name. */
SPROF_API const sprof_target *sprof_function_targets(const sprof_function *function,
                                                     const sprof_line *line);
/* A frame's `vtable_count` vtable counts, by location, then by name. */
SPROF_API const sprof_vtable *sprof_function_vtables(const sprof_function *function,
                                                     uint32_t frame);

/* The lookups below accept SPROF_NONE as `frame`, and miss, so that they can be chained. */

/* The line at `location`, or NULL. */
SPROF_API const sprof_line *sprof_function_find_line(const sprof_function *function, uint32_t frame,
                                                     sprof_location location);

/* An inlined call: where it is, and what it calls. An indirect call has a zeroed callee. */
typedef struct sprof_call {
  sprof_location site;
  sprof_name callee;
} sprof_call;

/* Follows `count` inlined calls down from `frame`, outermost first, and returns the frame that the
 * last one reaches, or SPROF_NONE. Callees go through sprof_symbols_canonical(), and `symbols` may
 * be NULL. An indirect call takes the inlinee with the most samples at its site. */
SPROF_API uint32_t sprof_function_find_inlinee(const sprof_function *function, uint32_t frame,
                                               const sprof_call *calls, size_t count,
                                               const sprof_symbols *symbols);

/* How often the frame was entered, as LLVM estimates it. */
SPROF_API uint64_t sprof_function_head_estimate(const sprof_function *function, uint32_t frame);

/* Receives GUIDs, possibly more than once each. */
typedef void (*sprof_guid_fn)(void *context, uint64_t guid);

/* Reports what ThinLTO should import for `frame`: the inlinees and call targets with more than
 * `threshold` samples that the module does not define. */
SPROF_API void sprof_function_imports(const sprof_function *function, uint32_t frame,
                                      const sprof_symbols *symbols, uint64_t threshold,
                                      sprof_guid_fn report, void *context);

/* The same for a context-sensitive profile: context `index` and the contexts that continue it. */
SPROF_API sprof_error *sprof_profile_context_imports(const sprof_profile *profile, uint32_t index,
                                                     const sprof_symbols *symbols,
                                                     uint64_t threshold, sprof_guid_fn report,
                                                     void *context);

#endif
