/* sprof-dump for scripts. */
#include "dump.h"

#include "json.h"

#include <stdlib.h>

static void put_record(void *out, const sprof_record *record) {
  json_begin_object(out, NULL);
  json_text(out, "kind", record->kind);
  json_count(out, "offset", record->offset);
  json_count(out, "depth", record->depth);
  for (size_t i = 0; i < record->field_count; i++) {
    const sprof_field *field = &record->fields[i];
    if (field->name)
      json_name(out, field->key, *field->name);
    else
      json_count(out, field->key, field->number);
  }
  json_end_object(out);
}

static sprof_error *put_hex(json *out, dump_content content) {
  static const char digits[] = "0123456789abcdef";
  char *hex = calloc(content.size + 1, 2);
  if (!hex)
    return sprof_error_new(SPROF_ERROR_NO_MEMORY, "out of memory");
  for (size_t i = 0; i < content.size; i++) {
    hex[2 * i] = digits[content.bytes[i] >> 4];
    hex[(2 * i) + 1] = digits[content.bytes[i] & 0xf];
  }
  json_text(out, "hex", hex);
  free(hex);
  return NULL;
}

static sprof_error *put_section(json *out, const dump *file, size_t index) {
  const sprof_section *section = &file->info->sections[index];
  dump_content content;
  sprof_error *error = dump_read(file, index, &content);
  json_begin_object(out, NULL);
  json_text(out, "name", sprof_section_name(section->type));
  json_count(out, "type", section->type);
  json_count(out, "offset", section->offset);
  json_count(out, "size", section->size);
  if (content.readable)
    json_count(out, "inflated_size", content.size);
  else
    json_text(out, "inflated_size", NULL);
  json_number(out, "share", (double)section->size / (double)file->info->size);
  json_count(out, "flag_bits", section->flags);
  json_begin_array(out, "flags");
  for (uint32_t bit = 0; bit < 64; bit++)
    if (section->flags >> bit & 1)
      json_text(out, NULL, dump_flag_label(section->type, bit).text);
  json_end_array(out);
  if (!error && dump_selects(file, index) && file->set->hex)
    error = put_hex(out, content);
  if (!error && dump_selects(file, index) && file->set->sections.count) {
    json_begin_array(out, "records");
    error = dump_decode(file, index, put_record, out);
    json_end_array(out);
  }
  json_end_object(out);
  return error;
}

typedef struct fault_list {
  dump *file;
  json *out;
} fault_list;

static void put_fault(void *context, uint32_t severity, const sprof_error *fault) {
  fault_list *list = context;
  dump_report(list->file, severity, fault);
  if (severity != SPROF_FINDING_FAULT)
    return;
  json_begin_object(list->out, NULL);
  json_text(list->out, "section", sprof_error_section(fault));
  if (sprof_error_offset(fault) != UINT64_MAX)
    json_count(list->out, "offset", sprof_error_offset(fault));
  if (sprof_error_line(fault))
    json_count(list->out, "line", sprof_error_line(fault));
  json_text(list->out, "cause", sprof_error_cause(fault));
  json_end_object(list->out);
}

static sprof_error *put_file(json *out, dump *file) {
  const sprof_file_info *info = file->info;
  sprof_error *error = NULL;
  json_begin_object(out, NULL);
  json_text(out, "file", file->path);
  json_text(out, "format", sprof_format_name(info->format));
  json_count(out, "version", info->version);
  json_text(out, "compression", info->compression);
  json_count(out, "size", info->size);
  json_count(out, "header_size", info->header_size);
  json_begin_array(out, "sections");
  for (size_t i = 0; !error && i < info->section_count; i++)
    error = put_section(out, file, i);
  json_end_array(out);
  json_begin_array(out, "faults");
  if (!error)
    error = sprof_inspector_check(file->inspector, put_fault, &(fault_list){file, out});
  json_end_array(out);
  json_end_object(out);
  return error;
}

sprof_error *dump_json(dump *file) {
  sprof_output *output;
  json *out = NULL;
  sprof_error *error = sprof_output_open("-", &output);
  if (!error)
    error = json_start(output, true, &out);
  if (!error) {
    error = put_file(out, file);
    sprof_error *unwritten = json_finish(out);
    if (error)
      sprof_error_free(unwritten);
    else
      error = unwritten ? unwritten : sprof_output_commit(output);
  }
  sprof_output_free(output);
  return error;
}
