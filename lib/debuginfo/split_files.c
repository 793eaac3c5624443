/* Finding the sections, and reading the index of a package. */
#include "debuginfo/split_files.h"

#include "debuginfo/encoding.h"
#include "debuginfo/inflate_sections.h"
#include "debuginfo/search.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>

static const struct {
  const char *name;
  uint32_t column; /* its kind in an index, or 0 if all units share it */
} sections[SPROF_SPLIT_SECTIONS] = {{".debug_info.dwo", DW_SECT_INFO},
                                    {".debug_abbrev.dwo", DW_SECT_ABBREV},
                                    {".debug_str_offsets.dwo", DW_SECT_STR_OFFSETS},
                                    {".debug_rnglists.dwo", DW_SECT_RNGLISTS},
                                    {".debug_str.dwo", 0}};

sprof_error *sprof_split_of_another_build(void) {
  return sprof_fail(SPROF_ERROR_INCOMPATIBLE,
                    "this split DWARF lacks a unit of the binary; it belongs to another build");
}

static sprof_error *read_index(sprof_split_file *split, sprof_span index) {
  sprof_cursor in = sprof_cursor_of(index, ".debug_cu_index", 0);
  uint32_t version = sprof_cursor_u32(&in);
  if (version != 2 && version != 5)
    sprof_cursor_fail(&in, "the index has the unknown version %" PRIu32, version);
  split->column_count = sprof_cursor_u32(&in);
  split->row_count = sprof_cursor_u32(&in);
  if (!split->column_count || split->column_count > 16)
    sprof_cursor_fail(&in, "the index has %" PRIu32 " columns", split->column_count);
  uint64_t slots = sprof_cursor_u32(&in);
  const uint8_t *ids = sprof_cursor_bytes(&in, 8 * slots);
  for (size_t i = 0; i < slots && !in.error; i++) {
    sprof_pair row = {sprof_load64(ids + (8 * i)), sprof_cursor_u32(&in)};
    if (row.value > split->row_count)
      sprof_cursor_fail(&in, "the index has no row %" PRIu64, row.value);
    else if (row.value && !SPROF_PUSH(split->rows, row))
      return sprof_no_memory();
  }
  split->columns.size = (1 + (2 * (size_t)split->row_count)) * split->column_count * 4;
  split->columns.data = sprof_cursor_bytes(&in, split->columns.size);
  SPROF_TRY(sprof_cursor_error(&in));
  return sprof_sort_pairs(split->rows.items, split->rows.count) ? NULL : sprof_no_memory();
}

static sprof_error *read_sections(sprof_split_file *split, uint32_t threads) {
  SPROF_TRY(sprof_inflate_dwarf_sections(&split->file, ".dwo", threads));
  /* GCC gives each unit of types a section of that name too, and puts the one of code last. */
  for (Elf_Scn *section = NULL; (section = elf_nextscn(split->file.elf, section));) {
    const char *name = sprof_elf_section_name(split->file.elf, section);
    for (size_t i = 0; i < SPROF_SPLIT_SECTIONS; i++)
      if (strcmp(name, sections[i].name) == 0)
        split->whole.of[i] = sprof_elf_bytes(section);
  }
  if (!split->whole.of[SPROF_SPLIT_INFO].size)
    return sprof_fail(SPROF_ERROR_UNRECOGNIZED, "this file holds no split DWARF");
  sprof_span index = sprof_elf_section(split->file.elf, ".debug_cu_index");
  return index.size ? read_index(split, index) : NULL;
}

sprof_error *sprof_split_file_open(sprof_split_file *split, const char *path, uint32_t threads) {
  *split = (sprof_split_file){0};
  SPROF_TRY(sprof_elf_open_object(&split->file, path));
  return sprof_error_in_file(read_sections(split, threads), path);
}

void sprof_split_file_close(sprof_split_file *split) {
  sprof_elf_close(&split->file);
  free(split->rows.items);
}

static uint32_t cell(const sprof_split_file *split, size_t row, size_t column) {
  return sprof_load32(split->columns.data + (4 * ((row * split->column_count) + column)));
}

sprof_error *sprof_split_file_find(const sprof_split_file *split, uint64_t id,
                                   sprof_split_sections *out) {
  *out = split->whole;
  if (!split->column_count)
    return NULL;
  size_t after = SPROF_COUNT_UP_TO(split->rows.items, split->rows.count, key, id);
  if (!after || split->rows.items[after - 1].key != id)
    return sprof_split_of_another_build();
  size_t row = split->rows.items[after - 1].value;
  for (size_t i = 0; i < SPROF_SPLIT_SECTIONS; i++) {
    sprof_span whole = split->whole.of[i];
    for (size_t column = 0; sections[i].column && whole.size && column < split->column_count;
         column++) {
      if (cell(split, 0, column) != sections[i].column)
        continue;
      uint64_t start = cell(split, row, column), size = cell(split, split->row_count + row, column);
      if (start + size > whole.size)
        return sprof_error_at_offset(
            sprof_fail(SPROF_ERROR_MALFORMED, "the index puts a unit past the section's end"),
            sections[i].name, start);
      out->of[i] = (sprof_span){whole.data + start, size};
    }
  }
  return NULL;
}
