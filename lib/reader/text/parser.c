/* The lines of the text format. Each function is built in preorder as its lines come, which is
 * already canonical for a file that a tool wrote. */
#include "reader/text/parser.h"

#include "base/io/input.h"
#include "base/simd/cpu.h"
#include "base/simd/find_lines.h"
#include "format/context.h"
#include "format/context_text.h"
#include "format/extbinary.h"
#include "model/function/scratch.h"

typedef struct parser {
  sprof_text_part *part;
  sprof_keeper *keeper;
  sprof_parsed *current;
  sprof_span line;       /* the one in hand, for messages */
  sprof_span name_sizes; /* what is left of a SPROF_TEXT_NAME_SIZES comment on the line before */
  bool plain_block;      /* it has no '#' and no control byte */
  bool numeric_name;     /* the function is named by a number */
  uint8_t indent_byte;   /* the function's; 0 until it has an indented line */
  size_t first_indent;
  uint32_t frame; /* the innermost open one, or SPROF_NONE before any header */
  uint32_t depth;
  uint32_t sibling;    /* its latest inlinee, or SPROF_NONE */
  uint64_t least_line; /* the least key with which its next line would be in order */
  size_t indents[SPROF_MAX_INLINE_DEPTH + 1]; /* of the line that opened each open frame */
} parser;

static sprof_error *syntax_error(const parser *self, const char *cause) {
  return sprof_fail(
      SPROF_ERROR_MALFORMED, "%s, found '%s'", cause,
      sprof_label_of((sprof_name){(const char *)self->line.data, self->line.size, 0}).text);
}

static sprof_error *bad_record(const parser *self) {
  return syntax_error(self, "Expected 'NUM[.NUM]: NUM[ mangled_name:NUM]*' or "
                            "'NUM[.NUM]: mangled_name:NUM'");
}

SPROF_INLINE void close_frames(parser *self, uint32_t depth) {
  sprof_frame *frames = self->current->function.frames.items;
  for (; self->depth > depth; self->depth--) {
    frames[self->frame].end = (uint32_t)self->current->function.frames.count;
    self->sibling = self->frame;
    self->frame = frames[self->frame].parent;
    self->least_line = UINT64_MAX;
  }
}

static sprof_error *finish_function(parser *self) {
  if (self->frame == SPROF_NONE)
    return NULL;
  close_frames(self, 0);
  sprof_function *function = &self->current->function;
  sprof_frame *frames = function->frames.items;
  frames[0].end = (uint32_t)function->frames.count;
  /* These counts are ignored if some frame's lines are not together. */
  for (uint32_t i = frames[0].end, end = (uint32_t)function->lines.count; i--;
       end = frames[i].first_line)
    frames[i].line_count = end - frames[i].first_line;
  SPROF_TRY(sprof_keeper_take(self->keeper));
  self->current = &self->keeper->functions[self->keeper->count];
  return NULL;
}

/* Ties between records are broken by name. */
static bool is_spelled_before(const parser *self, uint32_t first, uint32_t second) {
  const sprof_span *names = self->keeper->names.items;
  return sprof_span_compare(names[first], names[second]) < 0;
}

static sprof_error *open_frame(parser *self, sprof_location site, uint32_t name, uint64_t total) {
  sprof_function *function = &self->current->function;
  uint32_t parent = self->frame;
  self->frame = sprof_function_add_frame(function, parent, site, name, total);
  if (self->frame == SPROF_NONE)
    return sprof_no_memory();
  function->frames.items[self->frame].first_line = (uint32_t)function->lines.count;
  if (parent != SPROF_NONE)
    function->frames.items[parent].inlinee_count++;
  self->sibling = SPROF_NONE;
  self->least_line = 0;
  return NULL;
}

static bool is_number(sprof_span text, uint64_t *value) {
  return sprof_take_number(&text, value) && !text.size;
}

static sprof_error *parse_header(parser *self, sprof_span text) {
  uint64_t total;
  uint64_t head;
  if (!sprof_drop_count(&text, &head) || !sprof_drop_count(&text, &total))
    return syntax_error(self, "Expected 'mangled_name:NUM:NUM'");
  SPROF_TRY(finish_function(self));
  sprof_function *function = &self->current->function;
  sprof_function_clear(function);
  self->current->context.size = 0;
  function->head = head;
  bool is_context = sprof_is_bracketed(text);
  if (!self->part->first_header[is_context])
    self->part->first_header[is_context] = self->line.data;

  uint32_t name = 0;
  if (is_context) {
    self->keeper->draft.flags |= SPROF_PROFILE_CONTEXT;
    SPROF_TRY(
        sprof_parse_context(sprof_unbracket(text), &self->keeper->names, &self->current->context));
    name = sprof_context_leaf(sprof_buffer_span(&self->current->context));
  } else {
    SPROF_TRY(sprof_spans_add_name(&self->keeper->names, text, &name));
  }
  uint64_t number;
  self->numeric_name = is_number(text, &number);
  self->current->disordered = self->current->has_lists = false;
  self->indent_byte = 0;
  self->frame = SPROF_NONE;
  return open_frame(self, (sprof_location){0}, name, total);
}

/* Closes the frames that a line with this indent lies outside of. LLVM counts spaces as levels,
 * which differs from what the eye sees once an inlinee is indented by more than one. */
static sprof_error *follow_indent(parser *self, sprof_span blanks) {
  if (self->frame == SPROF_NONE)
    return syntax_error(self, "Expected 'mangled_name:NUM:NUM' at the start of the line");
  if (!self->indent_byte) {
    self->indent_byte = *blanks.data;
    self->first_indent = blanks.size;
  }
  if ((!self->plain_block || self->indent_byte != ' ') &&
      memchr(blanks.data, self->indent_byte == ' ' ? '\t' : ' ', blanks.size))
    return syntax_error(self, "the function is indented with both tabs and spaces, so its nesting "
                              "is ambiguous");
  close_frames(self, (uint32_t)sprof_min(blanks.size - 1, self->depth));
  if (self->indents[self->depth] < blanks.size)
    return NULL;
  if (self->first_indent > 1)
    return syntax_error(self, "the nesting is ambiguous: indent each level by exactly one space");
  if (!self->part->odd_indent)
    self->part->odd_indent = self->line.data;
  return NULL;
}

static sprof_error *parse_metadata(parser *self, sprof_span text) {
  sprof_frame *frame = &self->current->function.frames.items[self->frame];
  bool is_flat = sprof_take_word(&text, "!Flat");
  bool is_checksum = !is_flat && sprof_take_word(&text, "!CFGChecksum:");
  bool is_attributes = !is_flat && !is_checksum && sprof_take_word(&text, "!Attributes:");
  sprof_skip_blanks(&text);
  uint64_t value;
  if (is_flat && !text.size && self->depth == 0)
    self->current->function.flat = true;
  else if (is_checksum && is_number(text, &value))
    frame->checksum = value ? value : frame->checksum;
  else if (is_attributes && is_number(text, &value) && value <= UINT32_MAX)
    frame->attributes |= (uint32_t)value;
  else
    return syntax_error(self, "Cannot parse metadata");
  return NULL;
}

/* Takes NAME:COUNT by the size that a comment gave, if one did. */
static bool take_callee(parser *self, sprof_span *text, sprof_span *name, uint64_t *count) {
  uint64_t size;
  sprof_skip_blanks(&self->name_sizes);
  if (!self->name_sizes.size || !sprof_take_number(&self->name_sizes, &size)) {
    sprof_skip_blanks(text);
    return sprof_take_counted_name(text, name, count);
  }
  if (size >= text->size)
    return false;
  *name = (sprof_span){text->data + 1, (size_t)size};
  sprof_skip(text, name->size + 1);
  return sprof_take_word(text, ":") && sprof_take_number(text, count) &&
         (!text->size || sprof_is_blank(*text->data));
}

/* Moves the latest target to its place in the line, unless that is far. */
static void place_last_target(parser *self) {
  enum { FAR = 16 };
  sprof_function *function = &self->current->function;
  uint32_t before = function->lines.items[function->lines.count - 1].target_count - 1;
  if (!before)
    return;
  self->current->has_lists = true;
  sprof_target *at = &function->targets.items[function->targets.count - 1];
  sprof_target last = *at;
  uint32_t passed = 0;
  for (; passed < before && passed < FAR &&
         (at[-1].count == last.count ? is_spelled_before(self, last.name, at[-1].name)
                                     : at[-1].count < last.count);
       passed++, at--)
    *at = at[-1];
  *at = last;
  self->current->disordered |= passed == FAR;
}

/* Call targets, or with `site` vtable counts. The text is empty or starts with a blank. */
static sprof_error *parse_callees(parser *self, sprof_span text, const sprof_location *site) {
  while (text.size) {
    sprof_span name;
    uint64_t count;
    uint32_t id = 0;
    if (!take_callee(self, &text, &name, &count))
      return site ? syntax_error(self, "Expected 'vtables [mangled_vtable:NUM]+'")
                  : bad_record(self);
    SPROF_TRY(sprof_spans_add_name(&self->keeper->names, name, &id));
    if (site ? !sprof_function_add_vtable(&self->current->function, self->frame, *site, id, count)
             : !sprof_function_add_target(&self->current->function, id, count))
      return sprof_no_memory();
    if (!site)
      place_last_target(self);
  }
  return NULL;
}

SPROF_INLINE sprof_error *add_line(parser *self, sprof_location location, uint64_t count) {
  sprof_function *function = &self->current->function;
  if (function->lines.count >= INT32_MAX || !SPROF_RESERVE(function->lines, 1U))
    return sprof_no_memory();
  function->lines.items[function->lines.count++] =
      (sprof_line){.location = location,
                   .count = count,
                   .first_target = (uint32_t)function->targets.count,
                   .frame = self->frame};
  uint64_t key = sprof_location_key(location);
  self->current->disordered |= key < self->least_line;
  self->least_line = key + 1;
  return NULL;
}

SPROF_INLINE sprof_error *open_inlinee(parser *self, sprof_span text, sprof_location site,
                                       size_t indent, uint64_t total) {
  if (self->depth == SPROF_MAX_INLINE_DEPTH)
    return sprof_too_deep();
  /* LLVM brackets the inlinees of a context too. */
  if (self->current->context.size && sprof_is_bracketed(text))
    text = sprof_unbracket(text);
  uint32_t name = 0;
  SPROF_TRY(sprof_spans_add_name(&self->keeper->names, text, &name));
  if (self->sibling != SPROF_NONE) {
    const sprof_frame *sibling = &self->current->function.frames.items[self->sibling];
    uint64_t before = sprof_location_key(sibling->site);
    uint64_t key = sprof_location_key(site);
    self->current->disordered |=
        before == key ? !is_spelled_before(self, sibling->name, name) : before > key;
  }
  self->indents[++self->depth] = indent;
  return open_frame(self, site, name, total);
}

static sprof_error *parse_inlinee(parser *self, sprof_span text, sprof_location site,
                                  size_t indent) {
  uint64_t total;
  uint64_t guid;
  /* Only a GUID starts with a digit; anything else is a count with a slip in it. */
  if (!sprof_drop_count(&text, &total) ||
      (text.size && sprof_is_digit(*text.data) &&
       !(is_number(text, &guid) && (guid > UINT32_MAX || self->numeric_name))))
    return bad_record(self);
  return open_inlinee(self, text, site, indent, total);
}

/* What follows a location, its colon and any blanks. */
static sprof_error *parse_located(parser *self, sprof_span text, sprof_location location,
                                  size_t indent) {
  sprof_span rest = text;
  uint64_t count;
  bool counted = sprof_take_number(&rest, &count);
  if (!(counted || sprof_take_word(&rest, "vtables")) || (rest.size && !sprof_is_blank(*rest.data)))
    return parse_inlinee(self, text, location, indent);
  self->current->disordered |= !counted;
  if (counted)
    SPROF_TRY(add_line(self, location, count));
  return parse_callees(self, rest, counted ? NULL : &location);
}

static sprof_error *parse_record(parser *self, sprof_span text, size_t indent) {
  if (*text.data == '!')
    return parse_metadata(self, text);
  sprof_location location;
  bool located = sprof_take_location(&text, &location);
  sprof_skip_blanks(&text);
  if (!located || !sprof_take_word(&text, ":"))
    return bad_record(self);
  if (location.line > SPROF_MAX_LINE)
    return syntax_error(self, "a line offset must be at most 65535");
  sprof_skip_blanks(&text);
  return parse_located(self, text, location, indent);
}

static bool is_trailing(uint8_t byte) { return sprof_is_blank(byte) || byte == '\r'; }

static sprof_error *parse_line(parser *self, sprof_span line) {
  while (line.size && is_trailing(line.data[line.size - 1]))
    line.size--;
  self->line = line = sprof_skip_bom(line);
  if (!self->plain_block && memchr(line.data, 0, line.size))
    return sprof_fail(SPROF_ERROR_MALFORMED, "found a NUL byte, which text cannot hold");
  if (!self->plain_block && memchr(line.data, '\r', line.size))
    return sprof_fail(SPROF_ERROR_MALFORMED,
                      "found a carriage return inside a line; lines must end in LF or CRLF");
  sprof_span text = line;
  sprof_skip_blanks(&text);
  if (!text.size || *text.data == '#') {
    self->name_sizes = sprof_take_word(&text, SPROF_TEXT_NAME_SIZES) ? text : (sprof_span){0};
    return NULL;
  }
  sprof_span blanks = sprof_between(line.data, text.data);
  if (!self->plain_block && !self->name_sizes.size)
    text = sprof_drop_comment(text);
  sprof_error *error = blanks.size ? follow_indent(self, blanks) : parse_header(self, text);
  if (!error && blanks.size)
    error = parse_record(self, text, blanks.size);
  self->name_sizes = (sprof_span){0};
  return error;
}

/* The next three may load the eight bytes before a line's newline, and those from there on. */

SPROF_INLINE const uint8_t *pass_spaces(const uint8_t *at) {
  for (;; at += sizeof(uint64_t)) {
    uint64_t others = sprof_load64(at) ^ UINT64_C(0x2020202020202020);
    if (others)
      return at + (unsigned)__builtin_ctzll(others) / 8;
  }
}

/* Most parts of a location have one digit or two, and no telling which. No digit, or more than
 * ten, gives UINT64_MAX. */
SPROF_INLINE uint64_t scan_number(const uint8_t **at) {
  const uint8_t *start = *at;
  if (!sprof_is_digit(start[0]))
    return UINT64_MAX;
  uint64_t value = start[0] & 15U;
  uint64_t has_second = sprof_is_digit(start[1]);
  value += (9 * value + (start[1] & 15U)) & -has_second;
  for (*at += 1 + has_second; SPROF_UNLIKELY(sprof_is_digit(**at)); ++*at)
    value = *at - start < 10 ? 10 * value + (**at & 15U) : UINT64_MAX;
  return value;
}

/* How many digits the text before `end` ends in, up to eight, and their value. Each step joins
 * pairs of lanes. */
SPROF_INLINE size_t scan_back(const uint8_t *end, uint64_t *value) {
  const uint64_t tops = UINT64_C(0x8080808080808080);
  uint64_t lanes = sprof_load64(end - sizeof lanes) ^ SPROF_ZERO_DIGITS;
  uint64_t others = (((lanes & ~tops) + UINT64_C(0x7676767676767676)) | lanes) & tops;
  size_t size = others ? (unsigned)__builtin_clzll(others) / 8 : sizeof lanes;
  lanes &= ~(UINT64_MAX >> 4 * size >> 4 * size);
  lanes = (lanes * (1 + (10 << 8)) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
  lanes = (lanes * (1 + (100 << 16)) >> 16) & UINT64_C(0x0000ffff0000ffff);
  *value = lanes * (1 + (UINT64_C(10000) << 32)) >> 32;
  return size;
}

/* The fast path of parse_line(), for a line of a plain block. It takes a record that is spaced as
 * tools space it, and passes any other on. */
SPROF_INLINE sprof_error *parse_plain_line(parser *self, sprof_span line) {
  const uint8_t *end = line.data + line.size;
  const uint8_t *at = pass_spaces(line.data);
  size_t indent = (size_t)(at - line.data);
  uint64_t offset = scan_number(&at);
  uint64_t discriminator = 0;
  if (*at == '.') {
    at++;
    discriminator = scan_number(&at);
  }
  if (!indent || offset > SPROF_MAX_LINE || discriminator > UINT32_MAX ||
      memcmp(at, ": ", 2) != 0 || self->indent_byte != ' ' || self->name_sizes.size)
    return parse_line(self, line);
  close_frames(self, (uint32_t)sprof_min(indent - 1, self->depth));
  if (self->indents[self->depth] >= indent)
    return parse_line(self, line);

  sprof_location location = {(uint32_t)offset, (uint32_t)discriminator};
  sprof_span text = sprof_between(at + 2, end);
  uint64_t count;
  size_t digits = scan_back(end, &count);
  if (digits == text.size && digits)
    return add_line(self, location, count);
  if (*text.data == ' ' || end[-1] == ' ')
    return parse_line(self, line);
  self->line = line;
  /* NAME:COUNT is an inlinee, unless it may start with a count, a GUID or "vtables". */
  if (digits && end[-1 - (ptrdiff_t)digits] == ':' && !sprof_is_digit(*text.data) &&
      *text.data != 'v')
    return open_inlinee(self, (sprof_span){text.data, text.size - digits - 1}, location, indent,
                        count);
  return parse_located(self, text, location, indent);
}

static const uint8_t *after_line(const uint8_t *at, const uint8_t *end) {
  const uint8_t *newline = memchr(at, '\n', (size_t)(end - at));
  return newline ? newline + 1 : end;
}

/* Takes the lines that end in the next block, or if none does, one line. The last bytes of the text
 * are in no block, so that whole words can be loaded. A failure leaves `*at` at its line. */
static sprof_error *parse_block(parser *self, const uint8_t **at, const uint8_t *end) {
  const uint8_t *block = *at;
  size_t size = (size_t)(end - block) - (size_t)sprof_min((size_t)(end - block), sizeof(uint64_t));
  sprof_lines lines;
  sprof_find_lines(sprof_cpu_level(),
                   (sprof_span){block, (size_t)sprof_min(size, SPROF_LINES_SIZE)}, &lines);
  self->plain_block = lines.plain && lines.count;
  if (!lines.count) {
    const uint8_t *next = after_line(block, end);
    SPROF_TRY(parse_line(self, sprof_between(block, next - (next[-1] == '\n'))));
    *at = next;
  }
  for (size_t i = 0; i < lines.count; i++) {
    sprof_span line = sprof_between(*at, block + lines.ends[i]);
    SPROF_TRY(lines.plain ? parse_plain_line(self, line) : parse_line(self, line));
    *at = line.data + line.size + 1;
  }
  return NULL;
}

sprof_error *sprof_parse_text(sprof_text_part *part, sprof_keeper *keeper) {
  parser self = {.part = part, .keeper = keeper, .current = keeper->functions, .frame = SPROF_NONE};
  part->draft = &keeper->draft;
  part->first = keeper->draft.store.entries.count;
  const uint8_t *at = part->text.data;
  const uint8_t *end = at + part->text.size;
  sprof_error *error = NULL;
  while (at != end && !error && !sprof_keeper_gave_up(keeper))
    error = parse_block(&self, &at, end);
  if (!error)
    error = finish_function(&self);
  if (!error)
    error = sprof_keeper_flush(keeper);
  part->end = keeper->draft.store.entries.count;
  part->error_place = error ? at : NULL;
  return error;
}

const uint8_t *sprof_next_header(const uint8_t *at, const uint8_t *limit, const uint8_t *end) {
  while ((at = memchr(at, '\n', (size_t)(limit - at)))) {
    sprof_span line = sprof_skip_bom(sprof_between(++at, end));
    if (line.size && !is_trailing(*line.data) && *line.data != '\n' && *line.data != '#')
      break;
  }
  return at;
}
