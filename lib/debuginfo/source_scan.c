/* From a unit's copies and line rows to files, functions and lines. */
#include "debuginfo/source_scan.h"

#include "debuginfo/discriminator.h"

#include <dwarf.h>
#include <stdlib.h>

/* Appends the parts of `path` to another, without "." and "x/..". */
static void join_path(sprof_buffer *out, const char *path) {
  if (*path == '/') {
    out->size = 0;
    sprof_put_byte(out, '/');
  }
  for (size_t size; *path && !out->failed; path += size + (path[size] == '/')) {
    size = strcspn(path, "/");
    size_t last = out->size;
    while (last && out->data[last - 1] != '/')
      last--;
    bool up = size == 2 && memcmp(path, "..", 2) == 0;
    if (up && out->size && (out->size - last != 2 || memcmp(out->data + last, "..", 2) != 0)) {
      out->size = last > 1 ? last - 1 : last;
    } else if (size > 1 || (size && *path != '.')) {
      if (last != out->size)
        sprof_put_byte(out, '/');
      sprof_put(out, path, size);
    }
  }
}

void sprof_found_file_merge(sprof_found_file *kept, sprof_found_file other) {
  if (other.md5 && (!kept->md5 || memcmp(other.md5, kept->md5, 16) < 0))
    kept->md5 = other.md5;
  if (!kept->directory || strcmp(other.directory, kept->directory) < 0)
    kept->directory = other.directory;
}

/* `*id` becomes SPROF_NONE for a file without a name. False without memory. */
static bool add_file(sprof_source_scan *scan, const sprof_line_file *file, const char *directory,
                     uint32_t *id) {
  *id = SPROF_NONE;
  if (!file->name)
    return true;
  scan->key.size = 0;
  join_path(&scan->key, directory);
  join_path(&scan->key, file->folder);
  join_path(&scan->key, file->name);
  if (scan->key.failed || !scan->key.size)
    return !scan->key.failed;
  *id = sprof_string_set_intern(&scan->paths, sprof_buffer_span(&scan->key));
  if (*id == SPROF_NONE ||
      (*id == scan->files.count && !SPROF_PUSH(scan->files, (sprof_found_file){0})))
    return false;
  sprof_found_file_merge(&scan->files.items[*id], (sprof_found_file){directory, file->md5});
  return true;
}

/* The files of the unit with that root, as a row of `tables`. */
static sprof_error *find_table(sprof_source_scan *scan, Dwarf_Die *root, sprof_pair *out) {
  *out = (sprof_pair){0};
  uint64_t offset;
  if (!sprof_entry_line_table(root, &offset))
    return NULL;
  Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(root->cu));
  uint64_t key[] = {(uintptr_t)elf, offset};
  uint32_t id = sprof_string_set_intern(&scan->table_keys, (sprof_span){(void *)key, sizeof key});
  if (id == SPROF_NONE || (id == scan->tables.count && !SPROF_PUSH(scan->tables, *out)) ||
      id >= scan->tables.count)
    return sprof_no_memory();
  sprof_pair *table = &scan->tables.items[id];
  if (!table->value) {
    sprof_line_sections sections = {sprof_elf_section(elf, ".debug_line"),
                                    sprof_elf_section(elf, ".debug_line_str"),
                                    sprof_elf_section(elf, ".debug_str")};
    SPROF_TRY(sprof_line_files_read(&scan->listed, &sections, offset));
    const char *directory = sprof_entry_text(root, DW_AT_comp_dir);
    size_t first = scan->table_files.count;
    for (size_t i = 0; i < scan->listed.count; i++) {
      uint32_t file;
      if (!add_file(scan, &scan->listed.items[i], directory, &file) ||
          !SPROF_PUSH(scan->table_files, file))
        return sprof_no_memory();
    }
    *table = (sprof_pair){first, scan->listed.count};
  }
  *out = *table;
  return NULL;
}

static uint32_t file_in(const sprof_source_scan *scan, sprof_pair table, uint32_t number) {
  return number < table.value ? scan->table_files.items[table.key + number] : SPROF_NONE;
}

static sprof_error *add_function(sprof_source_scan *scan, const sprof_unit *unit, sprof_pair table,
                                 const sprof_origin *origin, uint32_t *id) {
  Dwarf_Die root;
  if (origin->file_unit && origin->file_unit != unit->entries.root.cu &&
      dwarf_cu_die(origin->file_unit, &root, NULL, NULL, NULL, NULL, NULL, NULL))
    SPROF_TRY(find_table(scan, &root, &table));
  sprof_found_function found = {origin->file_unit ? file_in(scan, table, origin->file) : SPROF_NONE,
                                origin->first_line, 0};
  sprof_buffer *key = &scan->key;
  key->size = 0;
  sprof_put(key, origin->name, strlen(origin->name) + 1);
  if (found.file != SPROF_NONE) {
    sprof_strings paths = sprof_string_set_view(&scan->paths);
    sprof_span path = sprof_strings_at(&paths, found.file);
    sprof_put(key, path.data, path.size);
  }
  sprof_put_byte(key, 0);
  sprof_put_u32(key, __builtin_bswap32(found.first_line));
  SPROF_TRY(sprof_buffer_error(key));
  *id = sprof_string_set_intern(&scan->function_keys, sprof_buffer_span(key));
  return *id < scan->functions.count ||
                 (*id == scan->functions.count && SPROF_PUSH(scan->functions, found))
             ? NULL
             : sprof_no_memory();
}

/* Each copy of a function repeats its lines. A table that fits the processor's cache catches most
 * of that, and the sort in the end catches the rest. False without memory. */
static bool keep_line(sprof_source_scan *scan, uint32_t copy, sprof_source_line line) {
  enum { BITS = 16 };
  sprof_found_line found = {scan->function_of_copy.items[copy], line};
  if (found.function == SPROF_NONE)
    return true;
  if (!scan->recent && !(scan->recent = sprof_allocate_zeroed(1 << BITS, sizeof *scan->recent)))
    return false;
  uint64_t key = ((uint64_t)found.function << 32 | line.line) ^
                 (uint64_t)(line.location.discriminator + 64 * line.callee) << 14;
  uint32_t *slot = &scan->recent[key * 0x9e3779b97f4a7c15 >> (64 - BITS)];
  if (*slot < scan->lines.count && memcmp(&scan->lines.items[*slot], &found, sizeof found) == 0)
    return true;
  *slot = (uint32_t)scan->lines.count;
  return SPROF_PUSH(scan->lines, found);
}

static bool add_line(sprof_source_scan *scan, const sprof_unit *unit, uint32_t copy,
                     sprof_source_line line) {
  line.location.line = sprof_line_offset(&unit->copies.items[copy], line.line);
  return keep_line(scan, copy, line);
}

static bool add_inlined_calls(sprof_source_scan *scan, const sprof_unit *unit, sprof_pair table,
                              bool fs) {
  for (size_t i = 0; i < unit->copies.count; i++) {
    const sprof_copy *copy = &unit->copies.items[i];
    sprof_source_line line = {{0, sprof_discriminator_base(copy->call_discriminator, fs)},
                              file_in(scan, table, copy->call_file),
                              copy->call_line,
                              scan->function_of_copy.items[i],
                              SPROF_SOURCE_LINE_INLINED};
    if (copy->depth && line.callee != SPROF_NONE && !add_line(scan, unit, copy->parent, line))
      return false;
  }
  return true;
}

static bool add_instructions(sprof_source_scan *scan, const sprof_unit *unit, sprof_pair table,
                             bool fs) {
  if (!sprof_sweep_begin(&scan->sweep, unit))
    return false;
  for (uint64_t address = 0; address != SPROF_NO_ADDRESS;) {
    sprof_stretch stretch = sprof_sweep_at(&scan->sweep, address);
    sprof_source_line line = {{0, sprof_discriminator_base(stretch.row->discriminator, fs)},
                              file_in(scan, table, stretch.row->file),
                              stretch.row->line,
                              SPROF_NONE,
                              0};
    if (stretch.copy != SPROF_NONE && !add_line(scan, unit, stretch.copy, line))
      return false;
    address = stretch.end;
  }
  return true;
}

/* The code at a probe may be that of a call that was inlined there, or of another function. */
static bool add_probe(sprof_source_scan *scan, const sprof_unit *unit, sprof_pair table,
                      const sprof_all_probes *all, const sprof_probe *probe,
                      sprof_stretch stretch) {
  sprof_source_line line = {
      {probe->index, 0}, file_in(scan, table, stretch.row->file), stretch.row->line, SPROF_NONE, 0};
  for (uint32_t at = stretch.copy; at != SPROF_NONE; at = unit->copies.items[at].parent) {
    const sprof_copy *copy = &unit->copies.items[at];
    if (sprof_probe_is_of(all, probe, copy->origin.name))
      return keep_line(scan, at, line);
    line.file = file_in(scan, table, copy->call_file);
    line.line = copy->call_line;
  }
  return true;
}

static bool add_probes(sprof_source_scan *scan, const sprof_unit *unit, sprof_pair table,
                       const sprof_all_probes *all) {
  for (size_t i = 0; i < unit->copies.count; i++) {
    const sprof_copy *copy = &unit->copies.items[i];
    sprof_source_line line = {{sprof_discriminator_probe(copy->call_discriminator), 0},
                              file_in(scan, table, copy->call_file),
                              copy->call_line,
                              scan->function_of_copy.items[i],
                              SPROF_SOURCE_LINE_INLINED};
    if (copy->depth && sprof_discriminator_is_probe(copy->call_discriminator) &&
        line.callee != SPROF_NONE && !keep_line(scan, copy->parent, line))
      return false;
  }
  if (!sprof_sweep_begin(&scan->sweep, unit))
    return false;
  for (uint64_t address = 0; address != SPROF_NO_ADDRESS;) {
    sprof_stretch stretch = sprof_sweep_at(&scan->sweep, address);
    for (const sprof_probe *probe = sprof_probes_from(&all->probes, address);
         stretch.copy != SPROF_NONE && probe->address < stretch.end; probe++)
      if (!add_probe(scan, unit, table, all, probe, stretch))
        return false;
    address = stretch.end;
  }
  return true;
}

sprof_error *sprof_source_scan_unit(sprof_source_scan *scan, sprof_unit *unit,
                                    const sprof_scan_settings *settings) {
  SPROF_TRY(sprof_unit_read_functions(unit, true));
  if (!unit->copies.count)
    return NULL;
  sprof_pair table;
  SPROF_TRY(find_table(scan, &unit->main_root, &table));
  if (!SPROF_RESERVE_EMPTY(scan->function_of_copy, unit->copies.count))
    return sprof_no_memory();
  for (size_t i = 0; i < unit->copies.count; i++) {
    const sprof_copy *copy = &unit->copies.items[i];
    uint32_t *id = &scan->function_of_copy.items[i];
    *id = SPROF_NONE;
    if (!copy->origin.name)
      continue;
    SPROF_TRY(add_function(scan, unit, table, &copy->origin, id));
    scan->functions.items[*id].flags |=
        copy->depth ? SPROF_SOURCE_INLINED : SPROF_SOURCE_OUT_OF_LINE;
  }
  if (!settings->with_lines)
    return NULL;
  SPROF_TRY(sprof_unit_read_lines(unit));
  bool fits = settings->probes ? add_probes(scan, unit, table, settings->probes)
                               : add_inlined_calls(scan, unit, table, settings->fs) &&
                                     add_instructions(scan, unit, table, settings->fs);
  return fits ? NULL : sprof_no_memory();
}

void sprof_source_scan_free(sprof_source_scan *scan) {
  sprof_string_set_free(&scan->paths);
  sprof_string_set_free(&scan->function_keys);
  free(scan->lines.items);
  free(scan->recent);
  sprof_string_set_free(&scan->table_keys);
  sprof_buffer_free(&scan->key);
  sprof_sweep_free(&scan->sweep);
  free(scan->files.items);
  free(scan->functions.items);
  free(scan->tables.items);
  free(scan->table_files.items);
  free(scan->listed.items);
  free(scan->function_of_copy.items);
}
