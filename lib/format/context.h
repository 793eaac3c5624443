/* Calling contexts as byte strings: for each frame its name id, line and discriminator, as three
 * big-endian words. With ascending names, bytewise order is then LLVM's context order, in which a
 * context is directly followed by those that continue it. The leaf's site is always zero. */
#ifndef SPROF_FORMAT_CONTEXT_H
#define SPROF_FORMAT_CONTEXT_H

#include "base/strings.h"

#include <assert.h>

enum { SPROF_CONTEXT_FRAME_SIZE = 12, SPROF_CONTEXT_SITE_SIZE = 8 };
static_assert(SPROF_CONTEXT_FRAME_SIZE == sizeof(uint32_t) + SPROF_CONTEXT_SITE_SIZE,
              "a frame is a name id and a site");

static inline uint32_t sprof_context_length(sprof_span context) {
  return (uint32_t)(context.size / SPROF_CONTEXT_FRAME_SIZE);
}

static inline uint32_t sprof_context_name(sprof_span context, uint32_t position) {
  return __builtin_bswap32(
      sprof_load32(context.data + (size_t)position * SPROF_CONTEXT_FRAME_SIZE));
}

static inline uint32_t sprof_context_leaf(sprof_span context) {
  assert(context.size && context.size % SPROF_CONTEXT_FRAME_SIZE == 0);
  return sprof_context_name(context, sprof_context_length(context) - 1);
}

static inline sprof_location sprof_context_site(sprof_span context, uint32_t position) {
  const uint8_t *frame = context.data + (size_t)position * SPROF_CONTEXT_FRAME_SIZE;
  return (sprof_location){__builtin_bswap32(sprof_load32(frame + 4)),
                          __builtin_bswap32(sprof_load32(frame + 8))};
}

static inline void sprof_context_store(uint8_t *frame, uint32_t name, sprof_location site) {
  sprof_store32(frame, __builtin_bswap32(name));
  sprof_store32(frame + 4, __builtin_bswap32(site.line));
  sprof_store32(frame + 8, __builtin_bswap32(site.discriminator));
}

static inline void sprof_context_put(sprof_buffer *context, uint32_t name, sprof_location site) {
  uint8_t frame[SPROF_CONTEXT_FRAME_SIZE];
  sprof_context_store(frame, name, site);
  sprof_put(context, frame, sizeof frame);
}

static inline void sprof_context_map_names(uint8_t *context, size_t size, const uint32_t *map) {
  for (size_t at = 0; at < size; at += SPROF_CONTEXT_FRAME_SIZE)
    sprof_store32(context + at,
                  __builtin_bswap32(map[__builtin_bswap32(sprof_load32(context + at))]));
}

static inline sprof_error *sprof_context_check_length(size_t length) {
  if (length == 0)
    return sprof_fail(SPROF_ERROR_MALFORMED, "a context has no frames");
  if (length > SPROF_MAX_CONTEXT_LENGTH)
    return sprof_fail(SPROF_ERROR_LIMIT, "a context has more frames than the limit of %d",
                      SPROF_MAX_CONTEXT_LENGTH);
  return NULL;
}

/* Whether `context` is `prefix` or continues it. */
static inline bool sprof_context_continues(sprof_span context, sprof_span prefix) {
  return context.size >= prefix.size &&
         memcmp(context.data, prefix.data, prefix.size - SPROF_CONTEXT_SITE_SIZE) == 0;
}

#endif
