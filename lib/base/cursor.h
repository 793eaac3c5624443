/* Bounded reading of binary input. A failed cursor keeps its first error and yields zeros, so a
 * parser reads like its format and checks once, with sprof_cursor_error() or _finish(). */
#ifndef SPROF_BASE_CURSOR_H
#define SPROF_BASE_CURSOR_H

#include "base/bytes.h"
#include "base/error.h"

typedef struct sprof_cursor {
  const uint8_t *at;
  const uint8_t *end;
  const uint8_t *start;
  uint64_t origin;     /* the offset of `start` that errors give */
  const char *section; /* static text, or NULL */
  sprof_error *error;
} sprof_cursor;

static inline sprof_cursor sprof_cursor_of(sprof_span bytes, const char *section, uint64_t origin) {
  const uint8_t *start = bytes.data ? bytes.data : (const uint8_t *)"";
  return (sprof_cursor){start, start + bytes.size, start, origin, section, NULL};
}

/* A cursor over some of another's bytes, whose errors give the same offsets. */
static inline sprof_cursor sprof_cursor_within(const sprof_cursor *whole, sprof_span part) {
  return sprof_cursor_of(part, whole->section,
                         whole->origin + (uint64_t)(part.data - whole->start));
}

static inline size_t sprof_cursor_left(const sprof_cursor *in) {
  return (size_t)(in->end - in->at);
}

static inline sprof_span sprof_cursor_rest(const sprof_cursor *in) {
  return (sprof_span){in->at, sprof_cursor_left(in)};
}

static inline uint64_t sprof_cursor_offset(const sprof_cursor *in) {
  return in->origin + (uint64_t)(in->at - in->start);
}

/* Fails at the current position: as malformed input, or with a ready-made error. */
void sprof_cursor_fail(sprof_cursor *in, const char *format, ...) SPROF_PRINTF(2);
void sprof_cursor_fail_with(sprof_cursor *in, sprof_error *error);

/* Hands over the error, if any. _finish() also fails if bytes are left. */
sprof_error *sprof_cursor_error(sprof_cursor *in);
sprof_error *sprof_cursor_finish(sprof_cursor *in);

uint64_t sprof_cursor_long_uleb(sprof_cursor *in);

static inline uint64_t sprof_cursor_uleb(sprof_cursor *in) {
  if (SPROF_LIKELY(in->at != in->end && *in->at < 0x80))
    return *in->at++;
  return sprof_cursor_long_uleb(in);
}

/* A ULEB below `limit`. `what` names it in the error, as in "name index". */
uint32_t sprof_cursor_below(sprof_cursor *in, uint64_t limit, const char *what);
/* A ULEB count of items that take at least `item_size` bytes each, so that a forged count cannot
 * outgrow the input. */
uint32_t sprof_cursor_count(sprof_cursor *in, size_t item_size);
uint32_t sprof_cursor_u32(sprof_cursor *in);
uint64_t sprof_cursor_u64(sprof_cursor *in);
/* The next `size` bytes, or NULL. */
const uint8_t *sprof_cursor_bytes(sprof_cursor *in, uint64_t size);

#endif
