/* Opening a file for inspection, and finding what each of its sections needs in order to be read.
 */
#include "inspect/inspect.h"

#include <stdlib.h>

const char *sprof_section_flag_name(uint64_t type, uint32_t bit) {
  static const struct {
    uint64_t type;
    uint64_t flag;
    const char *name;
  } flags[] = {
      {SPROF_SECTION_SUMMARY, SPROF_SUMMARY_PARTIAL, "partial"},
      {SPROF_SECTION_SUMMARY, SPROF_SUMMARY_CONTEXT, "context"},
      {SPROF_SECTION_SUMMARY, SPROF_SUMMARY_FS, "fs-discriminator"},
      {SPROF_SECTION_SUMMARY, SPROF_SUMMARY_PREINLINED, "preInlined"},
      {SPROF_SECTION_SUMMARY, SPROF_SUMMARY_VTABLES, "vtables"},
      {SPROF_SECTION_NAMES, SPROF_NAMES_MD5, "md5"},
      {SPROF_SECTION_NAMES, SPROF_NAMES_FIXED, "fixlenmd5"},
      {SPROF_SECTION_NAMES, SPROF_NAMES_UNIQ, "uniq"},
      {SPROF_SECTION_NAMES, SPROF_NAMES_EYTZINGER, "eytzinger"},
      {SPROF_SECTION_SYMBOLS, SPROF_SYMBOLS_MD5, "md5"},
      {SPROF_SECTION_OFFSETS, SPROF_OFFSETS_ORDERED, "ordered"},
      {SPROF_SECTION_OFFSETS, SPROF_OFFSETS_EYTZINGER, "eytzinger"},
      {SPROF_SECTION_METADATA, SPROF_METADATA_PROBE, "probe"},
      {SPROF_SECTION_METADATA, SPROF_METADATA_ATTRIBUTES, "attr"},
  };
  uint64_t flag = bit < 64 ? SPROF_BIT(bit) : 0;
  if (flag & (SPROF_ANY_COMPRESSED | SPROF_ANY_FLAT))
    return flag == SPROF_ANY_FLAT ? "flat" : "compressed";
  for (size_t i = 0; i < SPROF_COUNT_OF(flags); i++)
    if (flags[i].type == type && flags[i].flag == flag)
      return flags[i].name;
  return NULL;
}

const sprof_section *sprof_inspector_find(const sprof_inspector *inspector, uint64_t type) {
  for (size_t i = 0; i < inspector->info.section_count; i++)
    if (inspector->info.sections[i].type == type && inspector->info.sections[i].size)
      return &inspector->info.sections[i];
  return NULL;
}

static sprof_error *open_content(sprof_inspector *inspector, const sprof_section *section,
                                 sprof_cursor *out) {
  if (section->flags & SPROF_ANY_COMPRESSED || section->offset >= inspector->info.size)
    return sprof_section_open(inspector->reader, section, out);
  sprof_section present = *section;
  present.size = sprof_min(section->size, inspector->info.size - section->offset);
  return sprof_section_open(inspector->reader, &present, out);
}

static sprof_error *unless_damage(sprof_error *error) {
  if (error && sprof_error_code(error) == SPROF_ERROR_NO_MEMORY)
    return error;
  sprof_error_free(error);
  return NULL;
}

/* Reads a table for another section's sake. Its own damage is reported when its turn comes. */
static sprof_error *read_table(sprof_inspector *inspector, const sprof_section *table) {
  sprof_scan scan = {.inspector = inspector, .section = table};
  sprof_error *error = open_content(inspector, table, &scan.in);
  if (error)
    return unless_damage(error);
  sprof_scan_run(&scan);
  return unless_damage(sprof_scan_end(&scan));
}

static sprof_error *read_tables(sprof_inspector *inspector, const sprof_section *user) {
  if (user->type < SPROF_SECTION_OFFSETS)
    return NULL;
  const sprof_section *names = sprof_inspector_find(inspector, SPROF_SECTION_NAMES);
  if (names && !inspector->names.section) {
    inspector->names = (sprof_stored_names){.section = names, .damaged = true};
    SPROF_TRY(read_table(inspector, names));
  }
  const sprof_section *contexts = sprof_inspector_find(inspector, SPROF_SECTION_CONTEXTS);
  if (contexts && !inspector->contexts.section && contexts != user) {
    inspector->contexts = (sprof_stored_contexts){.section = contexts, .damaged = true};
    SPROF_TRY(read_table(inspector, contexts));
  }
  return NULL;
}

sprof_error *sprof_scan_begin(sprof_inspector *inspector, const sprof_section *section,
                              sprof_scan *scan) {
  const sprof_section *summary = sprof_inspector_find(inspector, SPROF_SECTION_SUMMARY);
  *scan = (sprof_scan){
      .inspector = inspector, .section = section, .summary_flags = summary ? summary->flags : 0};
  SPROF_TRY(read_tables(inspector, section));
  return open_content(inspector, section, &scan->in);
}

sprof_error *sprof_scan_end(sprof_scan *scan) {
  sprof_buffer_free(&scan->key_text);
  return sprof_cursor_finish(&scan->in);
}

/* Adds a part that runs from `*offset` to `end`, and moves on. */
static sprof_section *add_part(sprof_inspector *inspector, uint64_t type, uint64_t *offset,
                               uint64_t end) {
  sprof_section *part = &inspector->parts[inspector->info.section_count++];
  *part = (sprof_section){.type = type, .offset = *offset, .size = end - *offset};
  *offset = end;
  return part;
}

/* Adds a part whose end is found by reading it. A damaged one takes the rest of the file. */
static sprof_error *measure_part(sprof_inspector *inspector, uint64_t type, uint64_t flags,
                                 uint64_t *offset) {
  sprof_section *part = add_part(inspector, type, offset, inspector->info.size);
  part->flags = flags;
  sprof_scan scan;
  sprof_error *error = sprof_scan_begin(inspector, part, &scan);
  if (!error) {
    sprof_scan_run(&scan);
    error = sprof_cursor_error(&scan.in);
  }
  if (!error) {
    *offset = sprof_cursor_offset(&scan.in);
    part->size = *offset - part->offset;
  }
  return unless_damage(error);
}

/* Raw and compact files have no table, so their parts are found by reading. */
static sprof_error *find_parts(sprof_inspector *inspector) {
  bool compact = inspector->info.format == SPROF_FORMAT_COMPACT;
  uint64_t size = inspector->info.size;
  uint64_t offset = inspector->info.header_size;
  inspector->info.sections = inspector->parts;
  SPROF_TRY(measure_part(inspector, SPROF_SECTION_SUMMARY, 0, &offset));
  SPROF_TRY(measure_part(inspector, SPROF_SECTION_NAMES, compact ? SPROF_NAMES_MD5 : 0, &offset));
  uint64_t table = size;
  if (compact && size - offset >= sizeof table) {
    sprof_span word;
    SPROF_TRY(sprof_source_view(inspector->reader->source, offset, sizeof table, &word));
    offset += sizeof table;
    table = sprof_max(offset, sprof_min(size, sprof_load64(word.data)));
  }
  add_part(inspector, SPROF_SECTION_BODIES, &offset, table);
  if (compact)
    add_part(inspector, SPROF_SECTION_OFFSETS, &offset, size);
  return NULL;
}

static sprof_error *describe(sprof_inspector *inspector) {
  const sprof_reader *reader = inspector->reader;
  inspector->info = (sprof_file_info){.compression = sprof_source_compression(reader->source),
                                      .size = sprof_source_size(reader->source),
                                      .version = reader->layout.version,
                                      .header_size = reader->layout.header_size,
                                      .sections = reader->layout.sections,
                                      .section_count = reader->layout.section_count,
                                      .format = reader->format};
  if (reader->format == SPROF_FORMAT_EXTBINARY)
    SPROF_TRY(unless_damage(sprof_roles_read(reader, &inspector->roles)));
  bool has_parts = reader->format == SPROF_FORMAT_RAW || reader->format == SPROF_FORMAT_COMPACT;
  return has_parts && !inspector->damage ? find_parts(inspector) : NULL;
}

/* Takes over the reader and the damage. */
static sprof_error *adopt(sprof_reader *reader, sprof_error *damage, sprof_inspector **out) {
  int32_t code = damage ? sprof_error_code(damage) : SPROF_ERROR_MALFORMED;
  if (code != SPROF_ERROR_MALFORMED && code != SPROF_ERROR_UNSUPPORTED) {
    sprof_reader_free(reader);
    return damage;
  }
  sprof_inspector *inspector = calloc(1, sizeof *inspector);
  if (!inspector) {
    sprof_reader_free(reader);
    sprof_error_free(damage);
    return sprof_no_memory();
  }
  inspector->reader = reader;
  inspector->damage = damage;
  sprof_error *error = sprof_error_in_file(describe(inspector), reader->label);
  if (error)
    sprof_inspector_free(inspector);
  else
    *out = inspector;
  return error;
}

sprof_error *sprof_inspector_open(const char *path, const sprof_read_options *options,
                                  sprof_inspector **out) {
  sprof_reader *reader;
  sprof_error *damage;
  *out = NULL;
  SPROF_TRY(sprof_reader_open_damaged(path, options, &reader, &damage));
  return adopt(reader, damage, out);
}

sprof_error *sprof_inspector_open_memory(const void *bytes, size_t size, const char *label,
                                         const sprof_read_options *options, sprof_inspector **out) {
  sprof_reader *reader;
  sprof_error *damage;
  *out = NULL;
  SPROF_TRY(sprof_reader_open_damaged_memory(bytes, size, label, options, &reader, &damage));
  return adopt(reader, damage, out);
}

void sprof_inspector_free(sprof_inspector *inspector) {
  if (!inspector)
    return;
  free(inspector->names.names.items);
  free(inspector->contexts.contexts.items);
  sprof_error_free(inspector->damage);
  sprof_reader_free(inspector->reader);
  free(inspector);
}

const sprof_file_info *sprof_inspector_info(const sprof_inspector *inspector) {
  return &inspector->info;
}

static sprof_error *require_section(const sprof_inspector *inspector, size_t index) {
  if (index < inspector->info.section_count)
    return NULL;
  return sprof_fail(SPROF_ERROR_ARGUMENT, "there is no section number %zu", index);
}

sprof_error *sprof_inspector_content(sprof_inspector *inspector, size_t index, const void **bytes,
                                     size_t *size, uint64_t *offset) {
  sprof_cursor in = {0};
  sprof_error *error = require_section(inspector, index);
  if (!error)
    error = open_content(inspector, &inspector->info.sections[index], &in);
  *bytes = in.start;
  *size = error ? 0 : sprof_cursor_left(&in);
  *offset = in.origin;
  return sprof_error_in_file(error, inspector->reader->label);
}

sprof_error *sprof_inspector_decode(sprof_inspector *inspector, size_t index,
                                    sprof_record_fn report, void *context) {
  SPROF_TRY(require_section(inspector, index));
  sprof_scan scan;
  sprof_error *error = sprof_scan_begin(inspector, &inspector->info.sections[index], &scan);
  if (!error) {
    scan.report = report;
    scan.context = context;
    sprof_scan_run(&scan);
    error = sprof_scan_end(&scan);
  }
  return sprof_error_in_file(error, inspector->reader->label);
}
