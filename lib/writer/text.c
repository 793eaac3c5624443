/* Writing the text format. */
#include "base/cursor.h"
#include "base/io/input.h"
#include "base/io/other_formats.h"
#include "base/parallel.h"
#include "format/context.h"
#include "format/extbinary.h"
#include "model/combine/each_function.h"
#include "writer/text_names.h"
#include "writer/writer.h"

#include <stdlib.h>

typedef struct job {
  const sprof_profile *profile;
  const uint8_t *hazards; /* for each name, or NULL if none has any */
  bool split;
  atomic_uint_least32_t sized_name; /* the least id that needed its size given */
} job;

/* What a line can take besides its indent and names. */
enum { LINE_ROOM = 96 };

typedef struct printer {
  job *job;
  sprof_function *function;
  sprof_buffer *out;
} printer;

SPROF_INLINE uint8_t *write_indent(uint8_t *at, size_t depth) {
  enum { STRIDE = 16 };
  memset(at, ' ', STRIDE);
  for (size_t done = STRIDE; SPROF_UNLIKELY(done < depth); done += STRIDE)
    memset(at + done, ' ', STRIDE);
  return at + depth;
}

SPROF_INLINE uint8_t *write_small(uint8_t *at, uint32_t value) {
  if (SPROF_UNLIKELY(value >= SPROF_COUNT_OF(sprof_four_digits)))
    return sprof_write_decimal(at, value);
  uint32_t digits = sprof_four_digits[value];
  unsigned skipped = (unsigned)__builtin_ctz(digits | 1U << 24) / 8;
  sprof_store32(at, (digits | (uint32_t)SPROF_ZERO_DIGITS) >> 8 * skipped);
  return at + 4 - skipped;
}

/* "LINE.DISCRIMINATOR: " after an indent. There is no telling which lines have a discriminator, so
 * one is always written, and may be written over. */
SPROF_INLINE uint8_t *write_location(uint8_t *at, size_t depth, sprof_location location) {
  at = write_small(write_indent(at, depth), location.line);
  *at = '.';
  at += (size_t)(write_small(at + 1, location.discriminator) - at) &
        -(size_t)(location.discriminator != 0);
  at[0] = ':';
  at[1] = ' ';
  return at + 2;
}

/* Starts a line with its location, and leaves room for `more` bytes and a count. The caller commits
 * it. NULL without memory. */
SPROF_INLINE uint8_t *start_line(sprof_buffer *out, size_t depth, sprof_location location,
                                 size_t more) {
  uint8_t *at = sprof_buffer_reserve(out, depth + more + LINE_ROOM);
  return at ? write_location(at, depth, location) : NULL;
}

/* Needs room for the stored name and SPROF_DECIMAL_MAX bytes. */
SPROF_INLINE uint8_t *write_name(uint8_t *at, sprof_span stored) {
  if (sprof_span_is_guid(stored))
    return sprof_write_decimal(at, sprof_name_from_span(stored).guid);
  memcpy(at, stored.data, stored.size);
  return at + stored.size;
}

SPROF_INLINE void put_count(sprof_buffer *out, uint64_t count) {
  uint8_t *at = sprof_buffer_reserve(out, LINE_ROOM);
  if (at) {
    *at++ = ':';
    sprof_buffer_commit(out, sprof_write_decimal(at, count));
  }
}

static sprof_name name_of(const printer *self, uint32_t id) {
  return sprof_names_at(&self->job->profile->names, id);
}

static sprof_error *check_name(const printer *self, uint32_t id, unsigned hazard,
                               const char *role) {
  if (!self->job->hazards || !(self->job->hazards[id] & hazard))
    return NULL;
  return sprof_fail(SPROF_ERROR_LOSS,
                    "text cannot hold the name '%s' as %s: it would not read back; write extbinary",
                    sprof_label_of(name_of(self, id)).text, role);
}

/* Before a line whose `count` names, `stride` bytes apart, would be split in the wrong places,
 * says how long each is. */
static sprof_error *put_name_sizes(const printer *self, size_t depth, const uint32_t *first,
                                   size_t stride, uint32_t count) {
  uint32_t needy = SPROF_NONE;
  for (size_t i = 0; i < count; i++) {
    uint32_t id = first[i * stride / sizeof *first];
    SPROF_TRY(check_name(self, id, SPROF_HAZARD_ANYWHERE, "a call target"));
    needy = self->job->hazards[id] & SPROF_HAZARD_TARGET && id < needy ? id : needy;
  }
  if (needy == SPROF_NONE)
    return NULL;
  uint_least32_t least = atomic_load(&self->job->sized_name);
  while (needy < least && !atomic_compare_exchange_weak(&self->job->sized_name, &least, needy)) {
  }
  sprof_put_repeat(self->out, ' ', depth);
  sprof_put_text(self->out, SPROF_TEXT_NAME_SIZES);
  for (size_t i = 0; i < count; i++) {
    sprof_name name = name_of(self, first[i * stride / sizeof *first]);
    sprof_put_format(self->out, " %zu", name.text ? name.size : strlen(sprof_label_of(name).text));
  }
  sprof_put_byte(self->out, '\n');
  return NULL;
}

/* Prints the vtable counts of the site of number `first`. */
static sprof_error *put_vtables(const printer *self, const sprof_frame *frame, uint32_t first) {
  const sprof_vtable *vtables = self->function->vtables.items;
  uint32_t end = sprof_vtables_site_end(vtables, first, frame->first_vtable + frame->vtable_count);
  if (self->job->hazards)
    SPROF_TRY(
        put_name_sizes(self, frame->depth + 1, &vtables[first].name, sizeof *vtables, end - first));
  uint8_t *at = start_line(self->out, frame->depth + 1, vtables[first].location, 0);
  if (!at)
    return sprof_no_memory();
  sprof_buffer_commit(self->out, at);
  sprof_put_text(self->out, "vtables ");
  for (uint32_t i = first; i < end; i++) {
    sprof_put_name(self->out, name_of(self, vtables[i].name));
    put_count(self->out, vtables[i].count);
    sprof_put_byte(self->out, ' ');
  }
  sprof_put_byte(self->out, '\n');
  return NULL;
}

/* Prints the sites from `*next` on that come before `before`, and with `lineless` only those that
 * have no line. LLVM prints a site after its line and again after its inlinees, which doubles the
 * counts, and loses one that has neither; here each is printed once. */
static sprof_error *put_vtables_before(const printer *self, uint32_t index, uint32_t *next,
                                       sprof_u128 before, bool lineless) {
  const sprof_frame *frame = &self->function->frames.items[index];
  const sprof_vtable *vtables = self->function->vtables.items;
  uint32_t end = frame->first_vtable + frame->vtable_count;
  for (; *next < end && sprof_location_key(vtables[*next].location) < before;
       *next = sprof_vtables_site_end(vtables, *next, end))
    if (lineless == !sprof_function_find_line(self->function, index, vtables[*next].location))
      SPROF_TRY(put_vtables(self, frame, *next));
  return NULL;
}

static sprof_error *put_line(const printer *self, size_t depth, const sprof_line *line) {
  const sprof_strings *names = &self->job->profile->names;
  const sprof_target *targets =
      line->target_count ? self->function->targets.items + line->first_target : NULL;
  if (self->job->hazards && line->target_count)
    SPROF_TRY(put_name_sizes(self, depth, &targets->name, sizeof *targets, line->target_count));
  size_t room = 0;
  for (uint32_t i = 0; i < line->target_count; i++)
    room += sprof_strings_at(names, targets[i].name).size + 2 * (SPROF_DECIMAL_MAX + 1);
  uint8_t *at = start_line(self->out, depth, line->location, room);
  if (!at)
    return sprof_no_memory();
  at = sprof_write_decimal(at, line->count);
  for (uint32_t i = 0; i < line->target_count; i++) {
    *at++ = ' ';
    at = write_name(at, sprof_strings_at(names, targets[i].name));
    *at++ = ':';
    at = sprof_write_decimal(at, targets[i].count);
  }
  *at++ = '\n';
  sprof_buffer_commit(self->out, at);
  return NULL;
}

/* Prints lines up to `end` or to one with targets, and returns where it stopped. */
SPROF_INLINE const sprof_line *put_bare_lines(sprof_buffer *out, size_t depth,
                                              const sprof_line *line, const sprof_line *end) {
  uint8_t *at = out->data + out->size;
  const uint8_t *limit = out->data + out->capacity;
  for (; line != end && !line->target_count && depth + LINE_ROOM < (size_t)(limit - at); line++) {
    at = sprof_write_decimal(write_location(at, depth, line->location), line->count);
    *at++ = '\n';
  }
  sprof_buffer_commit(out, at);
  return line;
}

static sprof_error *put_lines(const printer *self, uint32_t index) {
  const sprof_frame *frame = &self->function->frames.items[index];
  uint32_t vtable = frame->first_vtable;
  const sprof_line *line = sprof_frame_lines(self->function, frame);
  for (const sprof_line *end = line + frame->line_count; line != end; line++) {
    if (!frame->vtable_count &&
        (line = put_bare_lines(self->out, frame->depth + 1, line, end)) == end)
      break;
    SPROF_TRY(put_line(self, frame->depth + 1, line));
    if (frame->vtable_count)
      SPROF_TRY(put_vtables_before(self, index, &vtable,
                                   (sprof_u128)sprof_location_key(line->location) + 1, false));
  }
  return NULL;
}

static void put_metadata(sprof_buffer *out, size_t depth, const char *label, uint64_t value) {
  sprof_put_repeat(out, ' ', depth);
  sprof_put_text(out, label);
  sprof_put_decimal(out, value);
  sprof_put_byte(out, '\n');
}

static sprof_error *put_inlinee_line(const printer *self, const sprof_frame *frame) {
  bool bracketed = sprof_profile_has_contexts(self->job->profile);
  SPROF_TRY(check_name(self, frame->name, bracketed ? SPROF_HAZARD_FRAME : SPROF_HAZARD_INLINEE,
                       "an inlinee"));
  if (frame->site.line > SPROF_MAX_LINE)
    return sprof_fail(SPROF_ERROR_LOSS, "text cannot hold the line offset %u of the inlinee '%s'",
                      frame->site.line, sprof_label_of(name_of(self, frame->name)).text);
  sprof_span name = sprof_strings_at(&self->job->profile->names, frame->name);
  uint8_t *at = start_line(self->out, frame->depth, frame->site, name.size);
  if (!at)
    return sprof_no_memory();
  *at = '[';
  at = write_name(at + bracketed, name);
  *at = ']';
  at += bracketed;
  *at++ = ':';
  at = sprof_write_decimal(at, frame->total);
  *at++ = '\n';
  sprof_buffer_commit(self->out, at);
  return NULL;
}

/* Prints the frame's sites without a line that come before `before`, and takes them from it. */
static sprof_error *put_lineless_vtables(const printer *self, uint32_t index, sprof_u128 before) {
  sprof_frame *frame = &self->function->frames.items[index];
  uint32_t next = frame->first_vtable;
  SPROF_TRY(put_vtables_before(self, index, &next, before, true));
  frame->vtable_count -= next - frame->first_vtable;
  frame->first_vtable = next;
  return NULL;
}

/* What follows a frame's last inlinee. */
static sprof_error *close_frame(const printer *self, uint32_t index) {
  const sprof_frame *frame = &self->function->frames.items[index];
  if (frame->vtable_count)
    SPROF_TRY(put_lineless_vtables(self, index, ~(sprof_u128)0));
  if (self->job->profile->flags & SPROF_PROFILE_PROBE)
    put_metadata(self->out, frame->depth + 1, "!CFGChecksum: ", frame->checksum);
  if (frame->attributes)
    put_metadata(self->out, frame->depth + 1, "!Attributes: ", frame->attributes);
  return NULL;
}

static sprof_error *put_frames(const printer *self) {
  const sprof_frame *frames = self->function->frames.items;
  bool closes = self->job->profile->flags & SPROF_PROFILE_PROBE || self->function->vtables.count;
  for (uint32_t i = 0; i < self->function->frames.count; i++) {
    if (i && frames[frames[i].parent].vtable_count)
      SPROF_TRY(put_lineless_vtables(self, frames[i].parent, sprof_location_key(frames[i].site)));
    if (i)
      SPROF_TRY(put_inlinee_line(self, &frames[i]));
    SPROF_TRY(put_lines(self, i));
    closes |= frames[i].attributes != 0;
    for (uint32_t open = i; closes && open != SPROF_NONE && frames[open].end == i + 1;
         open = frames[open].parent)
      SPROF_TRY(close_frame(self, open));
  }
  return NULL;
}

/* A first name that starts like a file of another format gets a comment line before it. */
static void disguise_magic(sprof_buffer *out, size_t start) {
  static const char comment[] = "#\n";
  enum { SIZE = sizeof comment - 1 };
  if (!sprof_buffer_reserve(out, SIZE))
    return;
  sprof_span name = {out->data + start, out->size - start};
  sprof_cursor in = sprof_cursor_of(name, NULL, 0);
  bool is_ours = sprof_cursor_uleb(&in) >> 8 == SPROF_MAGIC_RAW >> 8;
  sprof_error_free(in.error);
  if (!is_ours && !sprof_compressor_of(name) && !sprof_describe_other_format(name))
    return;
  memmove(out->data + start + SIZE, name.data, name.size);
  memcpy(out->data + start, comment, SIZE);
  out->size += SIZE;
}

static sprof_error *put_header(const printer *self) {
  const sprof_profile *profile = self->job->profile;
  const sprof_function *function = self->function;
  bool bracketed = sprof_profile_has_contexts(profile);
  if (bracketed && self->job->hazards) {
    sprof_span context = sprof_strings_at(&profile->contexts, function->key);
    for (uint32_t i = 0; i < sprof_context_length(context); i++)
      SPROF_TRY(check_name(self, sprof_context_name(context, i), SPROF_HAZARD_FRAME,
                           "a frame of a context"));
  } else if (!bracketed) {
    SPROF_TRY(check_name(self, function->key, SPROF_HAZARD_HEADER, "a function"));
  }
  size_t start = self->out->size;
  sprof_put(self->out, "[", bracketed);
  sprof_put_key(self->out, profile, function->key);
  if (function->key == profile->entries[0].key)
    disguise_magic(self->out, start);
  sprof_put(self->out, "]", bracketed);
  put_count(self->out, function->frames.items[0].total);
  put_count(self->out, function->head);
  sprof_put_byte(self->out, '\n');
  return NULL;
}

/* Uses up the function's vtable counts. */
static sprof_error *put_function(void *context, uint32_t index, sprof_function *function,
                                 sprof_buffer *out) {
  (void)index;
  printer self = {context, function, out};
  const sprof_profile *profile = self.job->profile;
  SPROF_TRY(put_header(&self));
  SPROF_TRY(sprof_buffer_error(out));
  SPROF_TRY(put_frames(&self));
  if (self.job->split ? function->frames.count == 1 : profile->is_slice && function->flat)
    sprof_put_text(out, " !Flat\n");
  return NULL;
}

sprof_error *sprof_write_text(const sprof_profile *profile, const sprof_write_options *options,
                              sprof_output *output) {
  uint8_t *hazards;
  SPROF_TRY(sprof_text_hazards(&profile->names, sprof_host_threads(options->host), &hazards));
  job self = {profile, hazards, options->flags & SPROF_WRITE_SPLIT, SPROF_NONE};
  sprof_error *error = sprof_profile_print(profile, options->host, put_function, &self, output);
  free(hazards);
  uint32_t sized = atomic_load(&self.sized_name);
  if (error || sized == SPROF_NONE)
    return error;
  return sprof_warn(options->host,
                    sprof_fail(SPROF_ERROR_LOSS,
                               "LLVM's text cannot hold the call target name '%s'; a comment "
                               "lets sampleprof read it back, but LLVM will not",
                               sprof_label_of(sprof_names_at(&profile->names, sized)).text));
}
