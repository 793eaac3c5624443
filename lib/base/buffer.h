/* A growing run of bytes. One that runs out of memory says so in `failed` and drops what it is
 * given, so one check at the end is enough. A zeroed buffer is empty. */
#ifndef SPROF_BASE_BUFFER_H
#define SPROF_BASE_BUFFER_H

#include "base/bytes.h"
#include "base/error.h"

#include <assert.h>

typedef struct sprof_buffer {
  uint8_t *data;
  size_t size;
  size_t capacity;
  bool failed;
} sprof_buffer;

uint8_t *sprof_buffer_grow(sprof_buffer *buffer, size_t more);
void sprof_buffer_free(sprof_buffer *buffer);

/* The end of the content, with room for `more` bytes, or NULL. */
static inline uint8_t *sprof_buffer_reserve(sprof_buffer *buffer, size_t more) {
  if (SPROF_LIKELY(more < buffer->capacity - buffer->size))
    return buffer->data + buffer->size;
  return sprof_buffer_grow(buffer, more);
}

/* Keeps what was written into the reserved room, up to `end`. */
static inline void sprof_buffer_commit(sprof_buffer *buffer, const uint8_t *end) {
  assert((size_t)(end - buffer->data) <= buffer->capacity);
  buffer->size = (size_t)(end - buffer->data);
}

static inline sprof_error *sprof_buffer_error(const sprof_buffer *buffer) {
  return buffer->failed ? sprof_no_memory() : NULL;
}

static inline sprof_span sprof_buffer_span(const sprof_buffer *buffer) {
  return (sprof_span){buffer->data, buffer->size};
}

static inline void sprof_put(sprof_buffer *buffer, const void *bytes, size_t size) {
  uint8_t *at = sprof_buffer_reserve(buffer, size);
  if (at && size) {
    memcpy(at, bytes, size);
    buffer->size += size;
  }
}

static inline void sprof_put_text(sprof_buffer *buffer, const char *text) {
  sprof_put(buffer, text, strlen(text));
}

static inline void sprof_put_byte(sprof_buffer *buffer, uint8_t byte) {
  sprof_put(buffer, &byte, 1);
}

void sprof_put_repeat(sprof_buffer *buffer, uint8_t byte, size_t count);
void sprof_put_uleb(sprof_buffer *buffer, uint64_t value);
void sprof_put_u32(sprof_buffer *buffer, uint32_t value);
void sprof_put_u64(sprof_buffer *buffer, uint64_t value);
void sprof_put_decimal(sprof_buffer *buffer, uint64_t value);
/* The text, or the GUID in decimal. */
void sprof_put_name(sprof_buffer *buffer, sprof_name name);
/* "LINE", or "LINE.DISCRIMINATOR" unless that is 0. */
void sprof_put_location(sprof_buffer *buffer, sprof_location location);
/* As printf in the C locale, whatever the host's is. */
void sprof_put_format(sprof_buffer *buffer, const char *format, ...) SPROF_PRINTF(2);

#endif
