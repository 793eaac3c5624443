/* sprof-dump: a profile as it is stored. */
#include "dump.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_PRINTED_FAULTS = 20 };

static const struct {
  const char *name;
  uint64_t type;
} short_names[] = {{"summary", 1},    {"names", 2},          {"symbols", 3},
                   {"offsets", 4},    {"metadata", 5},       {"contexts", 6},
                   {"functions", 32}, {"index", 0x53500001}, {"checksums", 0x53500002}};

static bool is_named(const sprof_section *section, const char *name) {
  for (size_t i = 0; i < sizeof short_names / sizeof *short_names; i++)
    if (strcasecmp(name, short_names[i].name) == 0)
      return section->type == short_names[i].type;
  char *end;
  uint64_t type = strtoull(name, &end, 0);
  if (*name && !*end)
    return type == section->type;
  const char *stored = sprof_section_name(section->type);
  size_t size = strlen(name);
  return strcmp(name, "all") == 0 || (strncasecmp(name, stored, size) == 0 &&
                                      (!stored[size] || strcmp(stored + size, "Section") == 0));
}

bool dump_selects(const dump *file, size_t index) {
  cli_list names = file->set->sections;
  for (size_t i = 0; i < names.count; i++)
    if (is_named(&file->info->sections[index], names.items[i]))
      return true;
  return !names.count && file->set->hex;
}

static sprof_error *unless_damage(sprof_error *error) {
  if (error && sprof_error_code(error) == SPROF_ERROR_NO_MEMORY)
    return error;
  sprof_error_free(error);
  return NULL;
}

sprof_error *dump_read(const dump *file, size_t index, dump_content *out) {
  const void *bytes;
  sprof_error *error =
      sprof_inspector_content(file->inspector, index, &bytes, &out->size, &out->offset);
  out->bytes = bytes;
  out->readable = !error;
  return unless_damage(error);
}

sprof_error *dump_decode(const dump *file, size_t index, sprof_record_fn report, void *context) {
  return unless_damage(sprof_inspector_decode(file->inspector, index, report, context));
}

dump_label dump_flag_label(uint64_t type, uint32_t bit) {
  dump_label label;
  const char *name = sprof_section_flag_name(type, bit);
  if (name)
    (void)snprintf(label.text, sizeof label.text, "%s", name);
  else
    (void)snprintf(label.text, sizeof label.text, "bit%" PRIu32, bit);
  return label;
}

void dump_report(void *file, uint32_t severity, const sprof_error *finding) {
  if (severity == SPROF_FINDING_FAULT && ((dump *)file)->fault_count++ < MAX_PRINTED_FAULTS)
    cli_report(sprof_error_new(sprof_error_code(finding), sprof_error_message(finding)));
}

/* The first name that no section has, or NULL. */
static const char *find_missing(const dump *file) {
  for (size_t i = 0; i < file->set->sections.count; i++) {
    const char *name = file->set->sections.items[i];
    size_t index = 0;
    while (index < file->info->section_count && !is_named(&file->info->sections[index], name))
      index++;
    if (index == file->info->section_count)
      return name;
  }
  return NULL;
}

static sprof_error *print_file(dump *file) {
  const char *missing = find_missing(file);
  if (!missing)
    return file->set->json ? dump_json(file) : dump_text(file);
  /* Damage may be the reason. */
  sprof_error_free(sprof_inspector_check(file->inspector, dump_report, file));
  if (!file->info->section_count)
    return cli_error(SPROF_ERROR_ARGUMENT, "%s: this %s file has no sections", file->path,
                     sprof_format_name(file->info->format));
  return cli_error(SPROF_ERROR_ARGUMENT,
                   "%s: there is no section '%s'; without --section they are listed", file->path,
                   missing);
}

static int run(const void *settings, cli_list operands) {
  dump file = {.set = settings, .path = operands.items[0]};
  sprof_read_options options = {.size = sizeof options, .host = cli_host()};
  sprof_error *error = sprof_inspector_open(file.path, &options, &file.inspector);
  if (!error) {
    file.info = sprof_inspector_info(file.inspector);
    error = print_file(&file);
  }
  sprof_inspector_free(file.inspector);
  if (file.fault_count > MAX_PRINTED_FAULTS)
    cli_note("sprof-dump: %" PRIu64 " more faults; sprof check --max-faults=0 lists all",
             file.fault_count - MAX_PRINTED_FAULTS);
  return cli_report(error) || file.fault_count;
}

static const cli_flag flags[] = {
    {"section", 's', CLI_LIST, offsetof(dump_settings, sections), "NAME",
     "Decode this section, named as in the table, by its type, or as summary, names, contexts, "
     "offsets, functions, symbols, metadata, index, checksums or all; may be repeated",
     0},
    {"hex", 'x', CLI_SWITCH, offsetof(dump_settings, hex), NULL,
     "Show the bytes of those sections, or of all, inflated if they are compressed", 0},
    {"json", 0, CLI_SWITCH, offsetof(dump_settings, json), NULL, "Print one JSON object", 0},
    {0}};

static const cli_command command = {
    .name = "sprof-dump",
    .summary = "Show a sample profile as it is stored",
    .usage = "[FLAG...] FILE",
    .description = "Prints the header and the section table, with each section's flags, stored and "
                   "inflated size, and share of the file. Of a damaged file it shows what it can, "
                   "then says where the damage is and exits with 1.",
    .example = "sprof-dump app.afdo\n"
               "sprof-dump --section=summary app.afdo\n"
               "sprof-dump --section=names --hex app.afdo",
    .flags = flags,
    .settings_size = sizeof(dump_settings),
    .min_operands = 1,
    .max_operands = 1,
    .run = run};

int main(int argc, char **argv) { return cli_run(command.name, &command, argc, argv); }
