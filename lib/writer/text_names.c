/* The mirror of the text reader's rules: for each, the names that it would take apart. */
#include "writer/text_names.h"

#include "base/parallel.h"
#include "canon/names.h"
#include "format/text_slips.h"

#include <stdlib.h>

enum {
  BATCH = 8192,
  EVERYWHERE = SPROF_HAZARD_HEADER | SPROF_HAZARD_FRAME | SPROF_HAZARD_INLINEE | SPROF_HAZARD_TARGET
};

static bool is_blank(uint8_t byte) { return byte == ' ' || byte == '\t'; }
static bool is_digit(uint8_t byte) { return byte >= '0' && byte <= '9'; }

/* Mangled names have no blank, control byte or colon. This loop vectorizes. */
static bool has_punctuation(sprof_span text) {
  uint8_t found = 0;
  for (size_t i = 0; i < text.size; i++)
    found |= (uint8_t)(((uint8_t)(text.data[i] - 1) < ' ') | (text.data[i] == ':'));
  return found;
}

static unsigned hazards_of_start(sprof_span name) {
  if (!name.size)
    return SPROF_HAZARD_TARGET;
  uint8_t first = name.data[0];
  uint64_t guid;
  if (is_blank(first))
    return EVERYWHERE;
  if (first == '#' || (first == '[' && name.data[name.size - 1] == ']') ||
      (name.size >= 3 && memcmp(name.data, "\xef\xbb\xbf", 3) == 0))
    return SPROF_HAZARD_HEADER;
  if (is_digit(first) &&
      !(sprof_name_spells_guid(sprof_name_from_span(name), &guid) && guid > UINT32_MAX))
    return SPROF_HAZARD_INLINEE;
  return first == ':' ? SPROF_HAZARD_TARGET : 0;
}

/* What follows a colon may pass for a count, or for the site of a frame. */
static unsigned hazards_of_colon(sprof_span name, size_t colon) {
  size_t end = colon + 1;
  while (end < name.size && is_digit(name.data[end]))
    end++;
  if (end > colon + 1 && end < name.size && is_blank(name.data[end]))
    return SPROF_HAZARD_TARGET;
  while (end < name.size &&
         (is_digit(name.data[end]) || name.data[end] == '.' || name.data[end] == '-'))
    end++;
  return end == name.size && is_digit(name.data[end - 1]) ? SPROF_HAZARD_FRAME : 0;
}

static unsigned hazards_of_punctuation(sprof_span name) {
  unsigned hazards = sprof_hides_a_count(name) ? SPROF_HAZARD_TARGET : 0;
  uint8_t last_mark = 0; /* the latest byte that is not blank */
  for (size_t i = 0; i < name.size; i++) {
    uint8_t byte = name.data[i];
    bool after_blank = i && is_blank(name.data[i - 1]);
    if (byte == '\n' || byte == '\r')
      return EVERYWHERE | SPROF_HAZARD_ANYWHERE;
    if (byte == ':')
      hazards |= hazards_of_colon(name, i);
    else if (byte == '#' && after_blank && is_digit(last_mark))
      hazards |= EVERYWHERE;
    else if (byte == '@' && (after_blank || !i) &&
             (i + 1 == name.size || is_blank(name.data[i + 1])))
      hazards |= SPROF_HAZARD_FRAME;
    else if (is_blank(byte) && name.data[0] == '#')
      hazards |= SPROF_HAZARD_TARGET;
    else if (is_blank(byte) && i == 7 && memcmp(name.data, "vtables", 7) == 0)
      hazards |= SPROF_HAZARD_INLINEE;
    last_mark = is_blank(byte) ? last_mark : byte;
  }
  return hazards | (is_blank(name.data[name.size - 1]) ? SPROF_HAZARD_FRAME : 0U);
}

typedef struct job {
  const sprof_strings *names;
  uint8_t *hazards;
} job;

static sprof_error *judge_batch(void *context, size_t first, size_t end) {
  const job *self = context;
  const sprof_strings *names = self->names;
  bool suspect = !sprof_strings_are_packed(names) ||
                 has_punctuation((sprof_span){names->bytes + names->starts[first],
                                              (size_t)(names->starts[end] - names->starts[first])});
  for (uint32_t id = (uint32_t)first; id < end; id++) {
    sprof_span name = sprof_strings_at(names, id);
    unsigned hazards = 0;
    if (!sprof_span_is_guid(name))
      hazards = hazards_of_start(name) |
                (suspect && has_punctuation(name) ? hazards_of_punctuation(name) : 0);
    self->hazards[id] = (uint8_t)hazards;
  }
  return NULL;
}

sprof_error *sprof_text_hazards(const sprof_strings *names, uint32_t threads, uint8_t **out) {
  job self = {names, sprof_allocate(names->count, 1)};
  *out = NULL;
  if (!self.hazards)
    return sprof_no_memory();
  (void)sprof_parallel_ranges(threads, names->count, BATCH, judge_batch, &self);
  uint8_t any = 0;
  for (uint32_t id = 0; id < names->count; id++)
    any |= self.hazards[id];
  if (any)
    *out = self.hazards;
  else
    free(self.hazards);
  return NULL;
}
