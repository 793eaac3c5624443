/* Appending to a buffer. */
#include "base/buffer.h"

#include "base/array.h"
#include "base/printf.h"
#include "base/uleb.h"

#include <stdlib.h>

uint8_t *sprof_buffer_grow(sprof_buffer *buffer, size_t more) {
  if (more == SIZE_MAX ||
      !sprof_array_grow((void *)&buffer->data, &buffer->capacity, buffer->size, more + 1, 1)) {
    buffer->failed = true;
    return NULL;
  }
  return buffer->data + buffer->size;
}

void sprof_buffer_free(sprof_buffer *buffer) {
  free(buffer->data);
  *buffer = (sprof_buffer){0};
}

void sprof_put_repeat(sprof_buffer *buffer, uint8_t byte, size_t count) {
  uint8_t *at = sprof_buffer_reserve(buffer, count);
  if (at) {
    memset(at, byte, count);
    buffer->size += count;
  }
}

void sprof_put_uleb(sprof_buffer *buffer, uint64_t value) {
  uint8_t *at = sprof_buffer_reserve(buffer, SPROF_ULEB_MAX);
  if (at)
    sprof_buffer_commit(buffer, sprof_write_any_uleb(at, value));
}

void sprof_put_u32(sprof_buffer *buffer, uint32_t value) {
  value = htole32(value);
  sprof_put(buffer, &value, sizeof value);
}

void sprof_put_u64(sprof_buffer *buffer, uint64_t value) {
  value = htole64(value);
  sprof_put(buffer, &value, sizeof value);
}

void sprof_put_decimal(sprof_buffer *buffer, uint64_t value) {
  uint8_t *at = sprof_buffer_reserve(buffer, SPROF_DECIMAL_MAX);
  if (at)
    sprof_buffer_commit(buffer, sprof_write_decimal(at, value));
}

void sprof_put_name(sprof_buffer *buffer, sprof_name name) {
  if (name.text)
    sprof_put(buffer, name.text, name.size);
  else
    sprof_put_decimal(buffer, name.guid);
}

void sprof_put_location(sprof_buffer *buffer, sprof_location location) {
  sprof_put_decimal(buffer, location.line);
  if (location.discriminator) {
    sprof_put_byte(buffer, '.');
    sprof_put_decimal(buffer, location.discriminator);
  }
}

void sprof_put_format(sprof_buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t size = sprof_vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  uint8_t *at = sprof_buffer_reserve(buffer, size);
  if (!at)
    return;
  /* A reservation always has one byte to spare, which takes the NUL. */
  va_start(arguments, format);
  sprof_vsnprintf((char *)at, size + 1, format, arguments);
  va_end(arguments);
  buffer->size += size;
}
