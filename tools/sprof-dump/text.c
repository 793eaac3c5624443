/* sprof-dump for people. */
#include "dump.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void print_heading(const dump *file) {
  const sprof_file_info *info = file->info;
  cli_print_name(sprof_name_of(file->path));
  printf(": %s", sprof_format_name(info->format));
  if (info->version)
    printf(", version %" PRIu64, info->version);
  printf(", %" PRIu64 " bytes", info->size);
  if (info->compression)
    printf(" inside %s", info->compression);
  if (info->section_count)
    printf(", %zu section%s", info->section_count, info->section_count == 1 ? "" : "s");
  printf("\n");
}

static void print_share(uint64_t size, uint64_t file_size, bool padded) {
  static const char bar[] = "####################";
  enum { WIDTH = sizeof bar - 1 };
  double share = size < file_size ? (double)size / (double)file_size : 1;
  int length = (int)lround(share * (double)WIDTH);
  printf(" %5.1f%%", 100 * share);
  if (padded || length)
    printf(" %-*.*s", padded ? WIDTH : 0, length, bar);
}

static sprof_error *print_row(const dump *file, size_t index) {
  const sprof_section *section = &file->info->sections[index];
  dump_content content;
  sprof_error *error = dump_read(file, index, &content);
  char type[24];
  (void)snprintf(type, sizeof type, section->type > UINT16_MAX ? "%#" PRIx64 : "%" PRIu64,
                 section->type);
  printf("%-26s %10s %10" PRIu64 " %10" PRIu64, sprof_section_name(section->type), type,
         section->offset, section->size);
  if (content.readable)
    printf(" %10zu", content.size);
  else
    printf(" %10s", "?");
  print_share(section->size, file->info->size, section->flags);
  const char *separator = " ";
  for (uint32_t bit = 0; bit < 64; bit++) {
    if (section->flags >> bit & 1) {
      printf("%s%s", separator, dump_flag_label(section->type, bit).text);
      separator = ",";
    }
  }
  printf("\n");
  return error;
}

static sprof_error *print_table(const dump *file) {
  const sprof_file_info *info = file->info;
  if (!info->section_count)
    return NULL;
  printf("\n%-26s %10s %10s %10s %10s %6s %20s %s\n", "Section", "Type", "Offset", "Stored",
         "Inflated", "Share", "", "Flags");
  printf("%-26s %10s %10d %10" PRIu64 " %10" PRIu64, "(header)", "", 0, info->header_size,
         info->header_size);
  print_share(info->header_size, info->size, false);
  printf("\n");
  sprof_error *error = NULL;
  for (size_t i = 0; !error && i < info->section_count; i++)
    error = print_row(file, i);
  return error;
}

static void print_record(void *context, const sprof_record *record) {
  (void)context;
  printf("%10" PRIu64 "  %*s%s", record->offset, (int)record->depth * 2, "", record->kind);
  for (size_t i = 0; i < record->field_count; i++) {
    const sprof_field *field = &record->fields[i];
    printf(" %s=", field->key);
    cli_print_name(field->name ? *field->name : (sprof_name){.guid = field->number});
  }
  printf("\n");
}

static void print_hex(dump_content content) {
  enum { ROW = 16 };
  static const char digits[] = "0123456789abcdef";
  for (size_t start = 0; start < content.size; start += ROW) {
    char hex[(3 * ROW) + 1] = {0};
    char text[ROW + 1] = {0};
    for (size_t i = 0; i < ROW && start + i < content.size; i++) {
      uint8_t byte = content.bytes[start + i];
      hex[3 * i] = digits[byte >> 4];
      hex[(3 * i) + 1] = digits[byte & 0xf];
      hex[(3 * i) + 2] = ' ';
      text[i] = (char)(byte >= ' ' && byte <= '~' ? byte : '.');
    }
    printf("%10" PRIu64 "  %-*s |%s|\n", content.offset + start, 3 * ROW, hex, text);
  }
}

static sprof_error *print_section(const dump *file, size_t index) {
  const sprof_section *section = &file->info->sections[index];
  dump_content content;
  sprof_error *error = dump_read(file, index, &content);
  printf("\n%s, %" PRIu64 " bytes at offset %" PRIu64, sprof_section_name(section->type),
         section->size, section->offset);
  if (content.size && content.offset != section->offset)
    printf("; the offsets below are within its %zu inflated bytes", content.size);
  printf("\n");
  if (error || !file->set->hex)
    return error ? error : dump_decode(file, index, print_record, NULL);
  print_hex(content);
  return NULL;
}

sprof_error *dump_text(dump *file) {
  print_heading(file);
  sprof_error *error = file->set->sections.count ? NULL : print_table(file);
  for (size_t i = 0; !error && i < file->info->section_count; i++)
    if (dump_selects(file, i))
      error = print_section(file, i);
  return error ? error : sprof_inspector_check(file->inspector, dump_report, file);
}
