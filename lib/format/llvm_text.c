/* Each line is cut up as the text reader does it, and then held against the rules of LLVM's. */
#include "format/llvm_text.h"

#include "canon/names.h"
#include "format/context_text.h"
#include "format/extbinary.h"

#include <assert.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

const char *sprof_quirk_consequence(sprof_text_quirk quirk) {
  static const char *const clauses[] = {
      [SPROF_QUIRK_BYTE_ORDER_MARK] = "LLVM takes the byte-order mark for a part of the line",
      [SPROF_QUIRK_TRAILING_BLANK] = "LLVM refuses a line that ends in a blank",
      [SPROF_QUIRK_TAB] = "LLVM does not take a tab for a blank",
      [SPROF_QUIRK_END_COMMENT] = "LLVM knows no comment at the end of a line",
      [SPROF_QUIRK_BEFORE_HEADER] = "LLVM refuses a file with an indented line before its first "
                                    "function",
      [SPROF_QUIRK_NO_SPACE] = "LLVM skips the character after a location's colon, which should be "
                               "a space",
      [SPROF_QUIRK_EXTRA_BLANK] = "LLVM refuses an extra blank between fields, or takes it for a "
                                  "part of a name",
      [SPROF_QUIRK_REPEATED_TARGET] =
          "LLVM keeps only the last count of a name that is repeated on "
          "one line",
      [SPROF_QUIRK_AFTER_METADATA] = "LLVM refuses a record that follows its function's metadata",
      [SPROF_QUIRK_ERASED_ATTRIBUTES] = "LLVM lets this line erase the !Attributes before it",
      [SPROF_QUIRK_CONTEXT_SITE] = "LLVM misreads a context with a negative line, or with a site "
                                   "on its last frame",
      [SPROF_QUIRK_UNKNOWN_LINE] = "LLVM cannot parse the line",
      [SPROF_QUIRK_GUID] = "LLVM takes decimal GUIDs for names, and matches no function to them",
      [SPROF_QUIRK_COLON_IN_NAME] = "LLVM ends the name of a vtable, or of a context's frame, at "
                                    "its first colon",
      [SPROF_QUIRK_BRACKET] = "LLVM takes a function that starts with '[' for a context, and keeps "
                              "the brackets of an inlinee in its name",
      [SPROF_QUIRK_NAME_SIZES] = "LLVM ignores the sizes of names, and misreads the next line",
      [SPROF_QUIRK_INLINEE_CHECKSUM] = "LLVM does not take the profile for probe-based, since only "
                                       "inlinees have checksums"};
  static_assert(SPROF_COUNT_OF(clauses) == SPROF_QUIRK_COUNT, "a clause for each quirk");
  assert(quirk != SPROF_QUIRK_NONE && quirk < SPROF_QUIRK_COUNT);
  return clauses[quirk];
}

typedef struct judge {
  sprof_quirk_lines *found;
  uint64_t line;
  bool failed; /* for lack of memory */
  bool has_header;
  bool has_contexts;
  bool has_spelled_name;
  bool has_function_checksum;
  sprof_quirk_lines small_numbers;     /* names, which are GUIDs if no name is spelled */
  sprof_quirk_lines inlinee_checksums; /* which matter if no function has one */
  size_t metadata_indent;              /* of the latest metadata line, until a frame opens */
  sprof_spans names;                   /* of the line in hand */
  /* A hash of the path to each open frame, by which a frame is known when it comes again. */
  uint64_t paths[SPROF_MAX_INLINE_DEPTH + 1];
  size_t depth;
  sprof_string_set attributed;      /* the paths of the frames that have had attributes */
  SPROF_ARRAY(uint64_t) attributes; /* of each of those */
} judge;

static void count_line(const judge *self, sprof_quirk_lines *lines) {
  if (!lines->count++)
    lines->first = self->line;
}

static void note(judge *self, sprof_text_quirk quirk) {
  if (quirk != SPROF_QUIRK_NONE)
    count_line(self, &self->found[quirk]);
}

static bool has(sprof_span text, uint8_t byte) { return memchr(text.data, byte, text.size); }

static bool starts_with(sprof_span text, uint8_t byte) { return text.size && *text.data == byte; }

static bool ends_with(sprof_span text, uint8_t byte) {
  return text.size && text.data[text.size - 1] == byte;
}

static sprof_text_quirk judge_name(judge *self, sprof_span name) {
  uint64_t guid;
  if (!name.size || !sprof_is_digit(*name.data) ||
      !sprof_name_spells_guid((sprof_name){(const char *)name.data, name.size, 0}, &guid)) {
    self->has_spelled_name = true;
    return SPROF_QUIRK_NONE;
  }
  count_line(self, &self->small_numbers);
  return guid > UINT32_MAX ? SPROF_QUIRK_GUID : SPROF_QUIRK_NONE;
}

/* Removes ":COUNT" from the back of the text. */
static sprof_text_quirk drop_count(sprof_span *text) {
  sprof_span whole = *text;
  uint64_t count;
  if (!sprof_drop_count(text, &count))
    return SPROF_QUIRK_UNKNOWN_LINE;
  return whole.data[text->size + 1] == ' ' ? SPROF_QUIRK_EXTRA_BLANK : SPROF_QUIRK_NONE;
}

/* LLVM trims nothing, and takes all that follows the first colon for the site. */
static sprof_text_quirk judge_frame(judge *self, sprof_span frame, bool is_leaf) {
  if (starts_with(frame, ' ') || ends_with(frame, ' '))
    return SPROF_QUIRK_EXTRA_BLANK;
  const uint8_t *colon = memchr(frame.data, ':', frame.size);
  if (!colon)
    return judge_name(self, frame);
  sprof_span rest = sprof_between(colon + 1, frame.data + frame.size);
  bool is_negative = sprof_take_word(&rest, "-");
  sprof_location site;
  if (!sprof_take_location(&rest, &site) || rest.size)
    return SPROF_QUIRK_COLON_IN_NAME;
  if (is_negative || (is_leaf && (site.line || site.discriminator)))
    return SPROF_QUIRK_CONTEXT_SITE;
  return judge_name(self, sprof_between(frame.data, colon));
}

static sprof_text_quirk judge_context(judge *self, sprof_span text) {
  static const char separator[] = SPROF_FRAME_SEPARATOR;
  for (;;) {
    const uint8_t *end = memmem(text.data, text.size, separator, sizeof separator - 1);
    sprof_span frame = end ? sprof_between(text.data, end) : text;
    sprof_text_quirk quirk = text.size ? judge_frame(self, frame, !end) : SPROF_QUIRK_UNKNOWN_LINE;
    if (quirk || !end)
      return quirk;
    sprof_skip(&text, frame.size + sizeof separator - 1);
  }
}

static sprof_text_quirk judge_header(judge *self, sprof_span text) {
  self->has_header = true;
  self->depth = self->metadata_indent = 0;
  sprof_text_quirk head = drop_count(&text);
  sprof_text_quirk total = drop_count(&text);
  self->paths[0] = XXH3_64bits(text.data, text.size);
  if (head || total)
    return head ? head : total;
  self->has_contexts |= sprof_is_bracketed(text);
  if (sprof_is_bracketed(text))
    return judge_context(self, sprof_unbracket(text));
  return starts_with(text, '[') ? SPROF_QUIRK_BRACKET : judge_name(self, text);
}

/* In LLVM every metadata line sets its frame's attributes, to 0 unless it gives them. */
static sprof_text_quirk set_attributes(judge *self, uint64_t value) {
  if (!value && !self->attributes.count)
    return SPROF_QUIRK_NONE;
  sprof_span path = {(const uint8_t *)&self->paths[self->depth], sizeof *self->paths};
  uint32_t id = value ? sprof_string_set_intern(&self->attributed, path)
                      : sprof_string_set_find(&self->attributed, path);
  if (id >= self->attributes.count) {
    self->failed |= value && (id == SPROF_NONE || !SPROF_PUSH(self->attributes, value));
    return SPROF_QUIRK_NONE;
  }
  uint64_t erased = self->attributes.items[id] & ~value;
  self->attributes.items[id] = value;
  return erased ? SPROF_QUIRK_ERASED_ATTRIBUTES : SPROF_QUIRK_NONE;
}

static sprof_text_quirk judge_metadata(judge *self, sprof_span text, size_t indent) {
  self->metadata_indent = indent;
  if (sprof_take_word(&text, "!Flat"))
    return indent == 1 ? set_attributes(self, 0) : SPROF_QUIRK_EXTRA_BLANK;
  bool is_checksum = sprof_take_word(&text, "!CFGChecksum:");
  bool is_known = is_checksum || sprof_take_word(&text, "!Attributes:");
  sprof_skip_blanks(&text);
  uint64_t value;
  if (!is_known || !sprof_take_number(&text, &value) || text.size)
    return SPROF_QUIRK_UNKNOWN_LINE;
  if (is_checksum && value && indent == 1)
    self->has_function_checksum = true;
  else if (is_checksum && value)
    count_line(self, &self->inlinee_checksums);
  return set_attributes(self, is_checksum ? 0 : value);
}

static int compare_spans(const void *a, const void *b) {
  return sprof_span_compare(*(const sprof_span *)a, *(const sprof_span *)b);
}

static sprof_text_quirk judge_callees(judge *self, sprof_span text, bool are_vtables) {
  sprof_spans *names = &self->names;
  for (names->count = 0; text.size;) {
    sprof_span name;
    uint64_t count;
    sprof_skip_blanks(&text);
    if (!sprof_take_counted_name(&text, &name, &count))
      return SPROF_QUIRK_UNKNOWN_LINE;
    sprof_text_quirk quirk =
        are_vtables && has(name, ':') ? SPROF_QUIRK_COLON_IN_NAME : judge_name(self, name);
    if (quirk)
      return quirk;
    self->failed |= !SPROF_PUSH(*names, name);
  }
  if (names->count < 2)
    return SPROF_QUIRK_NONE;
  qsort(names->items, names->count, sizeof *names->items, compare_spans);
  for (size_t i = 1; i < names->count; i++)
    if (sprof_span_equal(names->items[i - 1], names->items[i]))
      return SPROF_QUIRK_REPEATED_TARGET;
  return SPROF_QUIRK_NONE;
}

static sprof_text_quirk judge_inlinee(judge *self, sprof_span text, sprof_location site) {
  sprof_text_quirk quirk = drop_count(&text);
  if (self->depth == SPROF_MAX_INLINE_DEPTH)
    return SPROF_QUIRK_UNKNOWN_LINE;
  uint64_t seed = self->paths[self->depth] ^ ((uint64_t)site.line << 32 | site.discriminator);
  self->paths[++self->depth] = XXH3_64bits_withSeed(text.data, text.size, seed);
  self->metadata_indent = 0;
  if (quirk)
    return quirk;
  if (text.size && sprof_is_digit(*text.data))
    return SPROF_QUIRK_GUID;
  return self->has_contexts && sprof_is_bracketed(text) ? SPROF_QUIRK_BRACKET
                                                        : judge_name(self, text);
}

/* What follows a record's location. */
static sprof_text_quirk judge_content(judge *self, sprof_span text, sprof_location site) {
  sprof_span rest = text;
  uint64_t count;
  bool counted = sprof_take_number(&rest, &count);
  if (!(counted || sprof_take_word(&rest, "vtables")) || (rest.size && *rest.data != ' '))
    return judge_inlinee(self, text, site);
  return counted || rest.size ? judge_callees(self, rest, !counted) : SPROF_QUIRK_UNKNOWN_LINE;
}

static sprof_text_quirk judge_record(judge *self, sprof_span text, size_t indent) {
  self->depth = (size_t)sprof_min(self->depth, indent - 1);
  if (*text.data == '!')
    return judge_metadata(self, text, indent);
  sprof_location site;
  if (!self->has_header || !sprof_take_location(&text, &site) || site.line > SPROF_MAX_LINE)
    return SPROF_QUIRK_UNKNOWN_LINE;
  if (indent == self->metadata_indent)
    note(self, SPROF_QUIRK_AFTER_METADATA);
  if (!sprof_take_word(&text, ":"))
    return starts_with(text, ' ') ? SPROF_QUIRK_EXTRA_BLANK : SPROF_QUIRK_UNKNOWN_LINE;
  if (!sprof_take_word(&text, " "))
    note(self, SPROF_QUIRK_NO_SPACE);
  return starts_with(text, ' ') ? SPROF_QUIRK_EXTRA_BLANK : judge_content(self, text, site);
}

/* LLVM trims metadata, and itself ends a line of vtables with a space. */
static bool takes_trailing(sprof_span text, sprof_span trailing) {
  static const char vtables[] = ": vtables ";
  if (starts_with(text, '!'))
    return true;
  return !has(trailing, '\t') && !has(trailing, '\r') &&
         (!text.size || memmem(text.data, text.size, vtables, sizeof vtables - 1));
}

static sprof_text_quirk judge_line(judge *self, sprof_span line) {
  if (sprof_take_word(&line, "\xef\xbb\xbf"))
    note(self, SPROF_QUIRK_BYTE_ORDER_MARK);
  sprof_span text = line;
  while (starts_with(text, ' '))
    sprof_skip(&text, 1);
  size_t indent = line.size - text.size;
  if (starts_with(text, '#') && (self->has_header || !indent))
    return sprof_take_word(&text, SPROF_TEXT_NAME_SIZES) ? SPROF_QUIRK_NAME_SIZES
                                                         : SPROF_QUIRK_NONE;
  if (indent && !self->has_header)
    return SPROF_QUIRK_BEFORE_HEADER;

  while (ends_with(text, ' ') || ends_with(text, '\t') || ends_with(text, '\r'))
    text.size--;
  sprof_span trailing = sprof_between(text.data + text.size, line.data + line.size);
  if (trailing.size && !((indent || !text.size) && takes_trailing(text, trailing)))
    note(self, SPROF_QUIRK_TRAILING_BLANK);
  if (!text.size)
    return SPROF_QUIRK_NONE;
  if (has(text, '\t')) {
    self->has_header = true;
    return SPROF_QUIRK_TAB;
  }
  sprof_span bare = sprof_drop_comment(text);
  if (bare.size != text.size)
    note(self, SPROF_QUIRK_END_COMMENT);
  return indent ? judge_record(self, bare, indent) : judge_header(self, bare);
}

sprof_error *sprof_find_text_quirks(sprof_span text, sprof_quirk_lines found[SPROF_QUIRK_COUNT]) {
  memset(found, 0, SPROF_QUIRK_COUNT * sizeof *found);
  judge self = {.found = found};
  while (text.size && !self.failed) {
    const uint8_t *newline = memchr(text.data, '\n', text.size);
    sprof_span line = newline ? sprof_between(text.data, newline) : text;
    sprof_skip(&text, line.size + (newline != NULL));
    line.size -= newline && ends_with(line, '\r');
    self.line++;
    note(&self, judge_line(&self, line));
  }
  if (!self.has_spelled_name && !found[SPROF_QUIRK_GUID].count)
    found[SPROF_QUIRK_GUID] = self.small_numbers;
  if (!self.has_function_checksum)
    found[SPROF_QUIRK_INLINEE_CHECKSUM] = self.inlinee_checksums;
  free(self.names.items);
  free(self.attributes.items);
  sprof_string_set_free(&self.attributed);
  return self.failed ? sprof_no_memory() : NULL;
}
