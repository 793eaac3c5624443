/* Fitting listings into a report. */
#include "sources.h"

#include "binary_sources.h"
#include "changes.h"
#include "values.h"

#include <stdlib.h>
#include <string.h>

static sprof_name path_of(const sprof_listing_file *file) {
  return sprof_name_of(file->found ? file->found : file->path);
}

static sprof_name text_of(const sprof_listing_line *line) {
  return shorten((sprof_name){line->text ? line->text : "", line->text_size, 0});
}

static bool starts_file(const sprof_listing *listing, size_t at) {
  return listing->lines[at].file && (!at || listing->lines[at].file != listing->lines[at - 1].file);
}

/* The binary's name for a callee may lack a suffix that the profile's has. */
static bool is_in_profile(const source_list *list, sprof_name name) {
  return sprof_profile_find_name(list->profile, name) != SPROF_NONE;
}

static uint64_t line_size(const source_list *list, const sprof_listing_line *line) {
  uint64_t size = strlen("[null,[],[]],") + count_size(line->number) + count_size(line->count) +
                  text_size(text_of(line));
  for (uint32_t i = 0; i < line->offset_count; i++)
    size += strlen("-") + count_size((uint64_t)llabs(line->offsets[i]));
  for (uint32_t i = 0; i < line->call_count; i++) {
    sprof_name name = line->calls[i].name;
    size += strlen("[0],") + count_size(line->calls[i].count) +
            (is_in_profile(list, name) ? count_size(UINT32_MAX)
                                       : text_size(shorten(name_to_show(name, list->demangled))));
  }
  return size;
}

static bool add_names_of(const source_list *list, const sprof_listing *listing, uint64_t *room) {
  for (uint32_t i = 0; i < listing->name_count; i++)
    if (name_list_add(list->names, sprof_profile_name(list->profile, listing->names[i]), room) ==
        SPROF_NONE)
      return false;
  for (size_t at = 0; at < listing->line_count; at++) {
    for (uint32_t i = 0; i < listing->lines[at].call_count; i++) {
      sprof_name name = listing->lines[at].calls[i].name;
      if (is_in_profile(list, name) && name_list_add(list->names, name, room) == SPROF_NONE)
        return false;
    }
  }
  return true;
}

static bool keep(const source_list *list, const sprof_listing *listing, uint64_t *room) {
  uint64_t size = strlen("[[],[]],") + (listing->name_count * count_size(UINT32_MAX));
  for (size_t at = 0; at < listing->line_count && size <= *room; at++) {
    if (starts_file(listing, at))
      size += strlen("{\"file\":\"state\":\"unchecked\"},") +
              text_size(path_of(listing->lines[at].file));
    size += line_size(list, &listing->lines[at]);
  }
  if (size > *room)
    return false;
  *room -= size;
  bool fits = add_names_of(list, listing, room);
  *room += fits ? 0 : size;
  return fits;
}

sprof_error *source_list_fill(source_list *list, uint64_t *room) {
  size_t count = sprof_annotation_count(list->annotation);
  list->is_kept = calloc(count + 1, sizeof *list->is_kept);
  if (!list->is_kept)
    return cli_no_memory();
  for (size_t i = 0; i < count; i++) {
    const sprof_listing *listing = sprof_annotation_listing(list->annotation, i);
    list->is_kept[i] = listing->file && keep(list, listing, room);
  }
  return NULL;
}

static void add_name(json *out, const source_list *list, sprof_name name) {
  if (is_in_profile(list, name))
    json_count(out, NULL, name_list_add(list->names, name, &(uint64_t){0}));
  else
    json_name(out, NULL, shorten(name_to_show(name, list->demangled)));
}

static void add_line(json *out, const source_list *list, const sprof_listing_line *line) {
  json_begin_array(out, NULL);
  json_count(out, NULL, line->number);
  add_count_if(out, line->flags & SPROF_LISTING_LINE_COUNTED, line->count);
  json_name(out, NULL, text_of(line));
  json_begin_array(out, NULL);
  for (uint32_t i = 0; i < line->offset_count; i++)
    add_offset(out, line->offsets[i]);
  json_end_array(out);
  json_begin_array(out, NULL);
  for (uint32_t i = 0; i < line->call_count; i++) {
    json_begin_array(out, NULL);
    add_name(out, list, line->calls[i].name);
    add_count(out, NULL, line->calls[i].count);
    json_count(out, NULL, line->calls[i].flags & SPROF_LISTING_CALL_INLINED);
    json_end_array(out);
  }
  json_end_array(out);
  json_end_array(out);
}

static void add_listing(json *out, const source_list *list, const sprof_listing *listing) {
  json_begin_array(out, NULL);
  json_begin_array(out, NULL);
  for (uint32_t i = 0; i < listing->name_count; i++)
    add_name(out, list, sprof_profile_name(list->profile, listing->names[i]));
  json_end_array(out);
  json_begin_array(out, NULL);
  for (size_t at = 0; at < listing->line_count; at++) {
    if (starts_file(listing, at)) {
      json_begin_object(out, NULL);
      json_name(out, "file", path_of(listing->lines[at].file));
      json_text(out, "state", text_state_word(listing->lines[at].file->state));
      json_end_object(out);
    }
    add_line(out, list, &listing->lines[at]);
  }
  json_end_array(out);
  json_end_array(out);
}

void add_sources(json *out, const source_list *list) {
  size_t left_out = 0;
  json_begin_array(out, "sources");
  for (size_t i = 0; i < sprof_annotation_count(list->annotation); i++) {
    const sprof_listing *listing = sprof_annotation_listing(list->annotation, i);
    if (list->is_kept[i])
      add_listing(out, list, listing);
    else
      left_out += listing->file != NULL;
  }
  json_end_array(out);
  json_count(out, "sources_left_out", left_out);
}
