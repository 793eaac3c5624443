/* Annotated source for scripts. */
#include "annotate.h"
#include "binary_sources.h"
#include "changes.h"

static void add_name(json *out, const annotated *view, sprof_name name) {
  json_name(out, "name", name);
  if (view->demangled)
    json_name(out, "demangled", name_to_show(name, true));
}

static void add_file(json *out, const sprof_listing_file *file) {
  json_text(out, "file", file ? file->path : NULL);
  json_text(out, "found", file ? file->found : NULL);
  json_text(out, "source", file ? text_state_word(file->state) : NULL);
}

static void add_calls(json *out, const char *key, const annotated *view,
                      const sprof_listing_line *line, uint32_t flags) {
  json_begin_array(out, key);
  for (uint32_t i = 0; i < line->call_count; i++) {
    if ((line->calls[i].flags & SPROF_LISTING_CALL_INLINED) != flags)
      continue;
    json_begin_object(out, NULL);
    add_name(out, view, line->calls[i].name);
    json_count(out, "samples", line->calls[i].count);
    json_end_object(out);
  }
  json_end_array(out);
}

static void add_count_or_null(json *out, const char *key, bool is_known, uint64_t count) {
  if (is_known)
    json_count(out, key, count);
  else
    json_text(out, key, NULL);
}

static void add_line(json *out, const annotated *view, const sprof_listing *listing,
                     const sprof_listing_line *line) {
  json_begin_object(out, NULL);
  if (line->file != listing->file)
    add_file(out, line->file);
  add_count_or_null(out, "line", line->number, line->number);
  if (!line->file)
    json_number(out, "offset", (double)line->offsets[0]);
  add_count_or_null(out, "samples", line->flags & SPROF_LISTING_LINE_COUNTED, line->count);
  if (line->text)
    json_name(out, "text", (sprof_name){line->text, line->text_size, 0});
  else
    json_text(out, "text", NULL);
  if (line->flags & SPROF_LISTING_LINE_NO_CODE)
    json_bool(out, "no_code", true);
  add_calls(out, "calls", view, line, 0);
  add_calls(out, "inlinees", view, line, SPROF_LISTING_CALL_INLINED);
  json_end_object(out);
}

static sprof_error *add_all(json *out, const void *context) {
  const annotated *view = context;
  json_begin_object(out, NULL);
  json_count(out, "samples", sprof_annotation_samples(view->annotation));
  json_begin_array(out, "functions");
  for (size_t i = 0; i < sprof_annotation_count(view->annotation); i++) {
    const sprof_listing *listing = sprof_annotation_listing(view->annotation, i);
    json_begin_object(out, NULL);
    add_name(out, view, listing->name);
    add_file(out, listing->file);
    add_count_or_null(out, "first_line", listing->first_line, listing->first_line);
    json_count(out, "samples", listing->samples);
    json_count(out, "inlined_samples", listing->inlined_samples);
    json_count(out, "inlined_copies", listing->copy_count);
    json_begin_array(out, "lines");
    for (size_t at = 0; at < listing->line_count; at++)
      add_line(out, view, listing, &listing->lines[at]);
    json_end_array(out);
    json_end_object(out);
  }
  json_end_array(out);
  json_end_object(out);
  return NULL;
}

sprof_error *print_annotated_json(const annotated *view) { return save_json("-", add_all, view); }
