/* The parser and the printer of contexts. */
#include "format/context_text.h"

#include "format/context.h"
#include "format/extbinary.h"

enum {
  SEPARATOR_SIZE = sizeof SPROF_FRAME_SEPARATOR - 1,
  CALL_ROOM = 2 * (1 + SPROF_DECIMAL_MAX) + SEPARATOR_SIZE
};

/* What follows a caller's name, in `room`. */
static sprof_span spell_call(sprof_location site, uint8_t room[CALL_ROOM]) {
  uint8_t *at = room;
  *at++ = ':';
  at = sprof_write_decimal(at, site.line);
  if (site.discriminator) {
    *at++ = '.';
    at = sprof_write_decimal(at, site.discriminator);
  }
  for (size_t i = 0; i < SEPARATOR_SIZE; i++)
    *at++ = (uint8_t)SPROF_FRAME_SEPARATOR[i];
  return sprof_between(room, at);
}

void sprof_put_frame(sprof_buffer *out, sprof_context_frame frame, bool is_leaf) {
  sprof_put_name(out, frame.name);
  uint8_t *room = is_leaf ? NULL : sprof_buffer_reserve(out, CALL_ROOM);
  if (room)
    out->size += spell_call(frame.site, room).size;
}

/* Copies as much of `text` to out[length] as leaves room for a NUL, and returns the new length. */
static size_t copy_clipped(sprof_span text, char *out, size_t capacity, size_t length) {
  if (length + 1 < capacity)
    memcpy(out + length, text.data, sprof_min(text.size, capacity - length - 1));
  return length + text.size;
}

size_t sprof_context_format(const sprof_context_frame *frames, size_t count, char *out,
                            size_t capacity) {
  size_t length = 0;
  for (size_t i = 0; i < count; i++) {
    uint8_t room[CALL_ROOM];
    sprof_name name = frames[i].name;
    length = copy_clipped(name.text ? (sprof_span){(const uint8_t *)name.text, name.size}
                                    : sprof_between(room, sprof_write_decimal(room, name.guid)),
                          out, capacity, length);
    if (i + 1 < count)
      length = copy_clipped(spell_call(frames[i].site, room), out, capacity, length);
  }
  if (capacity)
    out[sprof_min(length, capacity - 1)] = 0;
  return length;
}

/* Takes ":LINE.DISCRIMINATOR" off a frame that ends in one. LLVM writes a line above the
 * function's first as a negative number here. */
static sprof_error *drop_site(sprof_span *frame, sprof_location *site) {
  const uint8_t *colon = memrchr(frame->data, ':', frame->size);
  if (!colon)
    return NULL;
  sprof_span rest = sprof_between(colon + 1, frame->data + frame->size);
  bool negative = sprof_take_word(&rest, "-");
  sprof_location found;
  if (!sprof_take_location(&rest, &found) || rest.size)
    return NULL;
  if (found.line > SPROF_MAX_LINE)
    return sprof_fail(SPROF_ERROR_MALFORMED, "line offset %u in a context is above %d", found.line,
                      SPROF_MAX_LINE);
  *site =
      (sprof_location){negative ? -found.line & SPROF_MAX_LINE : found.line, found.discriminator};
  *frame = sprof_between(frame->data, colon);
  return NULL;
}

/* The next " @ ", where a tab counts as a space, or NULL. */
static const uint8_t *find_separator(sprof_span text) {
  const uint8_t *end = text.data + text.size;
  for (const uint8_t *at = text.data; (at = memchr(at, '@', (size_t)(end - at))); at++)
    if (at != text.data && at + 1 != end && sprof_is_blank(at[-1]) && sprof_is_blank(at[1]))
      return at - 1;
  return NULL;
}

typedef struct frame_reader {
  sprof_span text; /* what is left */
  size_t length;   /* how many frames have been taken */
  sprof_span name; /* of the latest */
  sprof_location site;
  bool at_leaf;
} frame_reader;

static sprof_error *take_frame(frame_reader *in) {
  SPROF_TRY(sprof_context_check_length(++in->length));
  const uint8_t *separator = find_separator(in->text);
  sprof_span frame = separator ? sprof_between(in->text.data, separator) : in->text;
  sprof_skip(&in->text, frame.size + (separator ? SEPARATOR_SIZE : 0));
  sprof_skip_blanks(&frame);
  while (frame.size && sprof_is_blank(frame.data[frame.size - 1]))
    frame.size--;
  sprof_location site = {0};
  SPROF_TRY(drop_site(&frame, &site));
  in->name = frame;
  in->at_leaf = !separator;
  in->site = separator ? site : (sprof_location){0};
  return NULL;
}

sprof_error *sprof_parse_context(sprof_span text, sprof_spans *names, sprof_buffer *out) {
  out->size = 0;
  for (frame_reader in = {.text = text}; !in.at_leaf;) {
    uint32_t id = 0;
    SPROF_TRY(take_frame(&in));
    SPROF_TRY(sprof_spans_add_name(names, in.name, &id));
    sprof_context_put(out, id, in.site);
  }
  return sprof_buffer_error(out);
}

sprof_error *sprof_context_parse(const char *text, size_t size, sprof_context_frame *frames,
                                 size_t capacity, size_t *count) {
  *count = 0;
  if (!text)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the context has no text");
  sprof_span whole = {(const uint8_t *)text, size};
  frame_reader in = {.text = sprof_is_bracketed(whole) ? sprof_unbracket(whole) : whole};
  while (!in.at_leaf) {
    SPROF_TRY(take_frame(&in));
    if (in.length <= capacity)
      frames[in.length - 1] =
          (sprof_context_frame){{(const char *)in.name.data, in.name.size, 0}, in.site};
  }
  *count = in.length;
  return NULL;
}

int64_t sprof_location_offset(sprof_location location, uint32_t profile_flags) {
  bool is_negative = !(profile_flags & SPROF_PROFILE_PROBE) && location.line > SPROF_MAX_LINE / 2 &&
                     location.line <= SPROF_MAX_LINE;
  return (int64_t)location.line - (is_negative ? SPROF_MAX_LINE + 1 : 0);
}
