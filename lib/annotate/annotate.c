/* Setting out each function's marks beside its text. */
#include "annotate/tally.h"
#include "annotate/texts.h"
#include "base/sort.h"

#include <stdlib.h>

struct sprof_annotation {
  sprof_tallies tallies;
  sprof_texts texts;
  SPROF_ARRAY(sprof_pair) order; /* the complement of a listing's samples, and its tally */
  sprof_pool pool;
};

/* The listing in hand. Its calls and offsets go straight into the pool. */
typedef struct layout {
  sprof_annotation *annotation;
  SPROF_ARRAY(sprof_listing_line) lines;
  sprof_listing_call *calls;
  int64_t *offsets;
  uint32_t own_file;
  const sprof_text *own_text;
  uint64_t next_line; /* the lines of the body that are yet to be listed */
  uint64_t last_line;
} layout;

enum { MAX_TAIL_LINES = 100 }; /* of a body, after its last line with code */

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Marks of one row compare equal. Without a source, each offset has a row. */
static int compare_rows(const sprof_mark *a, const sprof_mark *b, uint32_t own_file) {
  if (a->file != b->file)
    return a->file == own_file || (b->file != own_file && a->file < b->file) ? -1 : 1;
  return a->file == SPROF_NONE ? COMPARE(a->offset, b->offset) : COMPARE(a->line, b->line);
}

static int compare_marks(const void *one, const void *other, void *own_file) {
  const sprof_mark *a = one, *b = other;
  int order = compare_rows(a, b, *(const uint32_t *)own_file);
  if (!order)
    order = a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->callee, b->callee);
  return order;
}

static int compare_calls(const void *one, const void *other) {
  const sprof_listing_call *a = one, *b = other;
  return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->reserved, b->reserved);
}

static sprof_listing_line line_of(const sprof_text *text, uint64_t number) {
  sprof_listing_line line = {.file = text ? &text->file : NULL, .number = (uint32_t)number};
  if (text && number && number <= text->lines.count) {
    line.text = (const char *)text->lines.items[number - 1].data;
    line.text_size = text->lines.items[number - 1].size;
  }
  return line;
}

static bool list_body_before(layout *self, uint64_t end) {
  for (; self->next_line < end && self->next_line <= self->last_line; self->next_line++)
    if (!SPROF_PUSH(self->lines, line_of(self->own_text, self->next_line)))
      return false;
  self->next_line += self->next_line == end;
  return true;
}

static void add_offset(layout *self, sprof_listing_line *line, int64_t offset) {
  for (uint32_t i = line->offset_count; i--;)
    if (self->offsets[i] == offset)
      return;
  self->offsets[line->offset_count++] = offset;
}

/* While a row's calls are sorted, `reserved` is their place, so that ties fall the same way. */
static void fill_row(layout *self, sprof_listing_line *line, const sprof_mark *marks,
                     size_t count) {
  bool overflowed;
  for (const sprof_mark *mark = marks; mark < marks + count; mark++) {
    add_offset(self, line, mark->offset);
    if (mark->kind == SPROF_MARK_LINE) {
      line->count = sprof_add(line->count, mark->count, &overflowed);
      line->flags |=
          SPROF_LISTING_LINE_COUNTED | (mark->has_no_code ? SPROF_LISTING_LINE_NO_CODE : 0U);
      continue;
    }
    if (mark == marks || mark->kind != mark[-1].kind || mark->callee != mark[-1].callee) {
      self->calls[line->call_count] = (sprof_listing_call){
          .name = self->annotation->tallies.items[mark->callee].listing.name,
          .flags = mark->kind == SPROF_MARK_INLINEE ? SPROF_LISTING_CALL_INLINED : 0,
          .reserved = line->call_count};
      line->call_count++;
    }
    sprof_listing_call *call = &self->calls[line->call_count - 1];
    call->count = sprof_add(call->count, mark->count, &overflowed);
  }
  qsort(self->calls, line->call_count, sizeof *self->calls, compare_calls);
  for (uint32_t i = 0; i < line->call_count; i++)
    self->calls[i].reserved = 0;
  line->calls = self->calls;
  line->offsets = self->offsets;
  self->calls += line->call_count;
  self->offsets += line->offset_count;
}

static bool add_row(layout *self, const sprof_mark *marks, size_t count) {
  const sprof_text *text = NULL;
  if (marks->file != SPROF_NONE) {
    text = sprof_texts_get(&self->annotation->texts, marks->file);
    if (!text)
      return false;
  }
  if (!list_body_before(self, marks->file == self->own_file ? marks->line : UINT64_MAX))
    return false;
  sprof_listing_line line = line_of(text, marks->line);
  fill_row(self, &line, marks, count);
  return SPROF_PUSH(self->lines, line);
}

/* DWARF does not say where a function ends. Its body goes to its last line with code, and on until
 * its braces are closed. One in a string or a comment may mislead, so a closing brace that is as
 * far out as the first line ends it too. */
static void find_body(layout *self, const sprof_source_function *source) {
  const sprof_span *text = self->own_text->lines.items;
  size_t count = self->own_text->lines.count;
  uint64_t last = source->first_line;
  for (size_t i = 0; i < source->line_count; i++)
    if (source->lines[i].file == source->file)
      last = sprof_max(last, source->lines[i].line);
  int64_t depth = 0;
  uint64_t first = source->first_line - 1;
  for (uint64_t line = first; line < sprof_min(count, last + MAX_TAIL_LINES); line++) {
    size_t indent = sprof_indent_of(text[line]);
    for (size_t at = indent; at < text[line].size; at++)
      depth += (text[line].data[at] == '{') - (text[line].data[at] == '}');
    self->last_line = line + 1;
    bool closes = indent < text[line].size && text[line].data[indent] == '}' &&
                  indent <= sprof_indent_of(text[first]);
    if (self->last_line >= last && (depth <= 0 || closes))
      break;
  }
  self->next_line = source->first_line;
}

static bool start_listing(layout *self, size_t index) {
  const sprof_sources *sources = self->annotation->texts.sources;
  sprof_listing *listing = &self->annotation->tallies.items[index].listing;
  self->lines.count = 0;
  self->own_file = SPROF_NONE;
  self->next_line = 1;
  self->last_line = 0;
  if (index >= sources->function_count || sources->functions[index].file >= sources->file_count)
    return true;
  const sprof_source_function *source = &sources->functions[index];
  self->own_file = source->file;
  self->own_text = sprof_texts_get(&self->annotation->texts, source->file);
  if (!self->own_text)
    return false;
  listing->file = &self->own_text->file;
  listing->first_line = source->first_line;
  if (source->first_line)
    find_body(self, source);
  return true;
}

static bool set_out(layout *self, size_t index) {
  sprof_tally *tally = &self->annotation->tallies.items[index];
  sprof_pool *pool = &self->annotation->pool;
  sprof_mark *marks = tally->marks.items;
  size_t count = tally->marks.count, call_count = 0;
  for (size_t i = 0; i < count; i++)
    call_count += marks[i].kind != SPROF_MARK_LINE;
  self->calls = sprof_pool_allocate(pool, call_count, sizeof *self->calls);
  self->offsets = sprof_pool_allocate(pool, count, sizeof *self->offsets);
  if (!self->calls || !self->offsets || !start_listing(self, index))
    return false;
  if (count)
    qsort_r(marks, count, sizeof *marks, compare_marks, &self->own_file);
  for (size_t start = 0, end = 0; start < count; start = end) {
    while (end < count && !compare_rows(&marks[start], &marks[end], self->own_file))
      end++;
    if (!add_row(self, marks + start, end - start))
      return false;
  }
  if (!list_body_before(self, UINT64_MAX))
    return false;
  sprof_listing_line *lines = sprof_pool_allocate(pool, self->lines.count, sizeof *lines);
  if (lines && self->lines.count)
    memcpy(lines, self->lines.items, self->lines.count * sizeof *lines);
  tally->listing.lines = lines;
  tally->listing.line_count = self->lines.count;
  tally->listing.names = tally->names.items;
  tally->listing.name_count = (uint32_t)tally->names.count;
  free(marks);
  tally->marks.items = NULL;
  return lines != NULL;
}

static bool set_out_hottest(sprof_annotation *self, uint64_t limit) {
  for (size_t i = 0; i < self->tallies.count; i++)
    if (self->tallies.items[i].is_listed &&
        !SPROF_PUSH(self->order, (sprof_pair){~self->tallies.items[i].listing.samples, i}))
      return false;
  bool is_well = sprof_sort_pairs(self->order.items, self->order.count);
  if (limit && limit < self->order.count)
    self->order.count = (size_t)limit;
  layout state = {.annotation = self};
  for (size_t i = 0; is_well && i < self->order.count; i++)
    is_well = set_out(&state, (size_t)self->order.items[i].value);
  free(state.lines.items);
  return is_well;
}

sprof_error *sprof_annotation_new(const sprof_profile *profile, const sprof_sources *sources,
                                  const sprof_annotate_options *given, sprof_annotation **out) {
  *out = NULL;
  sprof_annotate_options options;
  SPROF_TRY(sprof_options_copy(&options, sizeof options, given));
  sprof_annotation *self = calloc(1, sizeof *self);
  if (!self)
    return sprof_no_memory();
  sprof_error *error = sprof_texts_start(&self->texts, sources, &options);
  if (!error)
    error = sprof_tallies_fill(profile, sources, &options, &self->tallies);
  if (!error)
    error =
        set_out_hottest(self, options.limit) ? sprof_texts_judge(&self->texts) : sprof_no_memory();
  if (error)
    sprof_annotation_free(self);
  else
    *out = self;
  return error;
}

void sprof_annotation_free(sprof_annotation *annotation) {
  if (!annotation)
    return;
  sprof_tallies_free(&annotation->tallies);
  sprof_texts_free(&annotation->texts);
  sprof_pool_free(&annotation->pool);
  free(annotation->order.items);
  free(annotation);
}

size_t sprof_annotation_count(const sprof_annotation *annotation) {
  return annotation->order.count;
}

const sprof_listing *sprof_annotation_listing(const sprof_annotation *annotation, size_t index) {
  return index < annotation->order.count
             ? &annotation->tallies.items[annotation->order.items[index].value].listing
             : NULL;
}

uint64_t sprof_annotation_samples(const sprof_annotation *annotation) {
  return annotation->tallies.samples;
}
