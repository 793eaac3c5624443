/* Annotated source for people. */
#include "annotate.h"
#include "changes.h"
#include "colour.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct printer {
  const annotated *view;
  const sprof_listing *listing;
  uint64_t peak;
  int count_width;
  int number_width;
} printer;

static void set_style(const annotated *view, const char *style) {
  if (view->coloured)
    fputs(style, stdout);
}

static void print_file(const annotated *view, const sprof_listing_file *file, uint32_t line) {
  static const char *const notes[] = {
      [SPROF_TEXT_SAME] = "",
      [SPROF_TEXT_UNCHECKED] = " (the binary has no checksum to check it by)",
      [SPROF_TEXT_NEWER] = " (newer than the binary: it may have changed)",
      [SPROF_TEXT_CHANGED] = " (changed since the binary was built)",
      [SPROF_TEXT_MISSING] = " (missing)"};
  cli_print_name(sprof_name_of(file->found ? file->found : file->path));
  if (line)
    printf(":%" PRIu32, line);
  set_style(view, file->state > SPROF_TEXT_UNCHECKED ? YELLOW : PLAIN);
  fputs(notes[file->state], stdout);
  set_style(view, PLAIN);
  putchar('\n');
}

/* GCC names no file for a lambda, though it does for its lines. */
static bool has_offsets(const sprof_listing *listing) {
  for (size_t i = 0; i < listing->line_count; i++)
    if (!listing->lines[i].file)
      return true;
  return false;
}

static void print_heading(const annotated *view, const sprof_listing *listing) {
  uint64_t all = sprof_annotation_samples(view->annotation);
  set_style(view, BOLD);
  cli_print_name(name_to_show(listing->name, view->demangled));
  set_style(view, PLAIN);
  printf(": %" PRIu64 " sample%s, %.2f%%", listing->samples, listing->samples == 1 ? "" : "s",
         all ? 100 * (double)listing->samples / (double)all : 0);
  if (listing->copy_count)
    printf(", %" PRIu64 " of them in %" PRIu64 " inlined cop%s", listing->inlined_samples,
           listing->copy_count, listing->copy_count == 1 ? "y" : "ies");
  putchar('\n');
  if (listing->file)
    print_file(view, listing->file, listing->first_line);
  else if (has_offsets(listing))
    printf("no source, as %s; these are %s\n",
           listing->flags & SPROF_LISTING_AMBIGUOUS ? "several functions have this name"
                                                    : "the binary names no file for it",
           sprof_profile_flags(view->profile) & SPROF_PROFILE_PROBE
               ? "probes"
               : "offsets from its first line");
}

/* Tabs stop as in an editor, whatever the width of the margin. */
static void print_source(const char *text, size_t size) {
  enum { TAB_SIZE = 8 };
  for (const char *end = text + size; text < end;) {
    const char *tab = memchr(text, '\t', (size_t)(end - text));
    size_t length = (size_t)((tab ? tab : end) - text), columns = 0;
    cli_print_name((sprof_name){text, length, 0});
    if (!tab)
      break;
    for (; text < tab; text++)
      columns += (*text & 0xC0) != 0x80;
    printf("%*s", (int)(TAB_SIZE - (columns % TAB_SIZE)), "");
    text++;
  }
}

static void print_calls(const printer *self, const sprof_listing_line *line) {
  for (const sprof_listing_call *call = line->calls; call < line->calls + line->call_count;
       call++) {
    printf("%*s |     ", self->count_width + 2 + self->number_width, "");
    set_style(self->view, CYAN);
    printf("-> %" PRIu64 " %s ", call->count,
           call->flags & SPROF_LISTING_CALL_INLINED ? "in inlined"
           : call->count == 1                       ? "call to"
                                                    : "calls to");
    cli_print_name(name_to_show(call->name, self->view->demangled));
    set_style(self->view, PLAIN);
    putchar('\n');
  }
}

static void print_line(const printer *self, const sprof_listing_line *line) {
  if (line->count)
    set_style(self->view, line->count >= self->peak - (self->peak / 2) ? BOLD RED
                          : line->count >= self->peak / 10             ? YELLOW
                                                                       : GREEN);
  if (line->flags & SPROF_LISTING_LINE_COUNTED)
    printf("%*" PRIu64 "  ", self->count_width, line->count);
  else
    printf("%*s  ", self->count_width, "");
  if (line->count)
    set_style(self->view, PLAIN);
  if (!line->file)
    printf("%+*" PRId64 " |", self->number_width, line->offsets[0]);
  else if (line->number)
    printf("%*" PRIu32 " |", self->number_width, line->number);
  else
    printf("%*s | (code without a line number)", self->number_width, "-");
  if (line->text_size) {
    putchar(' ');
    print_source(line->text, line->text_size);
  }
  puts(line->flags & SPROF_LISTING_LINE_NO_CODE ? "  (the binary has no code here)" : "");
  print_calls(self, line);
}

static bool has_samples(const sprof_listing_line *line) {
  return line->count || (line->call_count && line->calls[0].count);
}

static void print_lines(const printer *self) {
  const sprof_listing_line *lines = self->listing->lines, *last = NULL;
  size_t count = self->listing->line_count;
  uint64_t context = self->view->context;
  /* The nearest lines with samples, at or before this one and at or after it. */
  for (size_t i = 0, before = SIZE_MAX, after = 0; i < count; i++) {
    while (after < count && (after < i || !has_samples(&lines[after])))
      after++;
    before = after == i ? i : before;
    if (context < count && (before == SIZE_MAX || i - before > context) &&
        (after == count || after - i > context))
      continue;
    if (lines[i].file && lines[i].file != (last ? last->file : self->listing->file))
      print_file(self->view, lines[i].file, 0);
    else if (last && last->text && lines[i].number != last->number + 1)
      printf("%*s :\n", self->count_width + 2 + self->number_width, "");
    last = &lines[i];
    print_line(self, last);
  }
}

static int width_of(uint64_t number, int least) {
  int width = snprintf(NULL, 0, "%" PRIu64, number);
  return width > least ? width : least;
}

void print_annotated_text(const annotated *view) {
  size_t count = sprof_annotation_count(view->annotation);
  if (!count)
    cli_note("sprof annotate: note: the profile has no samples");
  for (size_t i = 0; i < count && !ferror(stdout); i++) {
    printer self = {view, sprof_annotation_listing(view->annotation, i), 0, 0, 5};
    for (size_t at = 0; at < self.listing->line_count; at++) {
      const sprof_listing_line *line = &self.listing->lines[at];
      self.peak = line->count > self.peak ? line->count : self.peak;
      self.number_width = width_of(line->number, self.number_width);
    }
    self.count_width = width_of(self.peak, 8);
    if (i)
      putchar('\n');
    print_heading(view, self.listing);
    print_lines(&self);
  }
}
