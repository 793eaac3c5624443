/* The checks of a cursor. */
#include "base/cursor.h"

#include "base/uleb.h"

#include <inttypes.h>

void sprof_cursor_fail_with(sprof_cursor *in, sprof_error *error) {
  if (in->error)
    sprof_error_free(error);
  else
    in->error = sprof_error_at_offset(error, in->section, sprof_cursor_offset(in));
  in->at = in->end;
}

void sprof_cursor_fail(sprof_cursor *in, const char *format, ...) {
  if (in->error) {
    in->at = in->end;
    return;
  }
  va_list arguments;
  va_start(arguments, format);
  sprof_cursor_fail_with(in, sprof_fail_va(SPROF_ERROR_MALFORMED, format, arguments));
  va_end(arguments);
}

sprof_error *sprof_cursor_error(sprof_cursor *in) {
  sprof_error *error = in->error;
  in->error = NULL;
  return error;
}

sprof_error *sprof_cursor_finish(sprof_cursor *in) {
  if (in->at != in->end)
    sprof_cursor_fail(in, "%zu bytes are left over after the last record", sprof_cursor_left(in));
  return sprof_cursor_error(in);
}

uint64_t sprof_cursor_long_uleb(sprof_cursor *in) {
  sprof_stream quick = {in->at, in->end, false};
  uint64_t value = sprof_stream_wide(&quick);
  if (!quick.failed) {
    in->at = quick.at;
    return value;
  }
  value = 0;
  unsigned shift = 0;
  for (const uint8_t *at = in->at; at != in->end; at++) {
    uint64_t bits = *at & 0x7fU;
    if (shift < 64 ? bits << shift >> shift != bits : bits != 0) {
      sprof_cursor_fail(in, "a number does not fit 64 bits");
      return 0;
    }
    if (shift < 64) {
      value |= bits << shift;
      shift += 7;
    }
    if (*at < 0x80) {
      in->at = at + 1;
      return value;
    }
  }
  sprof_cursor_fail(in, "the data is truncated in the middle of a record");
  return 0;
}

uint32_t sprof_cursor_below(sprof_cursor *in, uint64_t limit, const char *what) {
  const uint8_t *start = in->at;
  sprof_stream fast = {start, in->end, false};
  uint64_t value = sprof_stream_uleb(&fast);
  if (SPROF_LIKELY(!fast.failed))
    in->at = fast.at;
  else
    value = sprof_cursor_long_uleb(in);
  if (SPROF_LIKELY(value < limit))
    return (uint32_t)value;
  in->at = start;
  sprof_cursor_fail(in, "%s %" PRIu64 " is out of range: it must be below %" PRIu64, what, value,
                    limit);
  return 0;
}

uint32_t sprof_cursor_count(sprof_cursor *in, size_t item_size) {
  const uint8_t *start = in->at;
  uint64_t count = sprof_cursor_uleb(in);
  size_t left = sprof_cursor_left(in);
  if (SPROF_LIKELY(count <= INT32_MAX && count * item_size <= left))
    return (uint32_t)count;
  in->at = start;
  sprof_cursor_fail(in,
                    "%" PRIu64 " records cannot fit in the %zu bytes that are left; the data is "
                    "truncated or damaged",
                    count, left);
  return 0;
}

const uint8_t *sprof_cursor_bytes(sprof_cursor *in, uint64_t size) {
  if (size > sprof_cursor_left(in)) {
    sprof_cursor_fail(in, "the data is truncated: %" PRIu64 " bytes are needed and %zu are left",
                      size, sprof_cursor_left(in));
    return NULL;
  }
  const uint8_t *bytes = in->at;
  in->at += size;
  return bytes;
}

uint32_t sprof_cursor_u32(sprof_cursor *in) {
  const uint8_t *bytes = sprof_cursor_bytes(in, sizeof(uint32_t));
  return bytes ? sprof_load32(bytes) : 0;
}

uint64_t sprof_cursor_u64(sprof_cursor *in) {
  const uint8_t *bytes = sprof_cursor_bytes(in, sizeof(uint64_t));
  return bytes ? sprof_load64(bytes) : 0;
}
