/* Making that file, and reading lists of ranges, whose base libdw cannot be told. */
#include "debuginfo/split_unit.h"

#include "debuginfo/encoding.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>

#define NAMES "\0.shstrtab\0.debug_info\0.debug_abbrev\0.debug_str_offsets\0.debug_str\0.debug_addr"
enum { NAME_SECTION = 1, FIRST_SECTION, SECTION_COUNT = FIRST_SECTION + 5 };

typedef struct image {
  Elf64_Ehdr header;
  Elf64_Shdr sections[SECTION_COUNT];
  char names[sizeof NAMES];
} image;

/* Every section starts out as the names. */
static Elf *open_image(image *out) {
  *out = (image){.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                                        EV_CURRENT},
                            .e_version = htole32(EV_CURRENT),
                            .e_shoff = htole64(offsetof(image, sections)),
                            .e_shentsize = htole16(sizeof(Elf64_Shdr)),
                            .e_shnum = htole16(SECTION_COUNT),
                            .e_shstrndx = htole16(NAME_SECTION)},
                 .names = NAMES};
  uint32_t name = 1;
  for (size_t i = NAME_SECTION; i < SECTION_COUNT; i++) {
    out->sections[i] =
        (Elf64_Shdr){.sh_name = htole32(name),
                     .sh_type = htole32(i == NAME_SECTION ? SHT_STRTAB : SHT_PROGBITS),
                     .sh_offset = htole64(offsetof(image, names)),
                     .sh_size = htole64(sizeof NAMES)};
    name += (uint32_t)strlen(out->names + name) + 1;
  }
  return elf_memory((char *)out, sizeof *out);
}

/* A section from where either attribute of the skeleton says. */
static sprof_span share_of(sprof_span section, Dwarf_Die *skeleton, unsigned name, unsigned older) {
  Dwarf_Attribute found;
  Dwarf_Word start = 0;
  if ((dwarf_attr(skeleton, name, &found) || dwarf_attr(skeleton, older, &found)) &&
      dwarf_formudata(&found, &start))
    return (sprof_span){0};
  return start < section.size ? (sprof_span){section.data + start, section.size - start}
                              : (sprof_span){0};
}

static sprof_error *cannot_read(void) {
  return sprof_fail(SPROF_ERROR_MALFORMED, "cannot read this split DWARF: %s", dwarf_errmsg(-1));
}

static sprof_error *find_root(sprof_split_unit *unit, uint64_t wanted) {
  int status;
  uint8_t type;
  for (Dwarf_CU *one = NULL; !(status = dwarf_get_units(unit->handle, one, &one, &unit->version,
                                                        &type, &unit->root, NULL));) {
    uint64_t id;
    if (dwarf_cu_info(one, NULL, NULL, NULL, NULL, &id, NULL, &unit->offset_size))
      return cannot_read();
    if (id == wanted && (type == DW_UT_split_compile || type == DW_UT_skeleton))
      return NULL;
  }
  return status < 0 ? cannot_read() : sprof_split_of_another_build();
}

sprof_error *sprof_split_unit_open(sprof_split_unit *unit, Dwarf_Die *skeleton,
                                   const sprof_skeleton_sections *shared,
                                   const sprof_split_file *file) {
  uint64_t id;
  sprof_split_sections own;
  if (dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL))
    return cannot_read();
  SPROF_TRY(sprof_split_file_find(file, id, &own));
  if (dwarf_lowpc(skeleton, &unit->base))
    unit->base = 0;
  unit->addresses = share_of(shared->addresses, skeleton, DW_AT_addr_base, DW_AT_GNU_addr_base);
  if (!(unit->image = malloc(sizeof(image))) || !(unit->elf = open_image(unit->image)))
    return sprof_no_memory();
  const sprof_span contents[] = {own.of[SPROF_SPLIT_INFO], own.of[SPROF_SPLIT_ABBREVIATIONS],
                                 own.of[SPROF_SPLIT_STRING_OFFSETS], own.of[SPROF_SPLIT_STRINGS],
                                 unit->addresses};
  for (size_t i = 0; i < SPROF_COUNT_OF(contents); i++)
    if (!sprof_elf_set_bytes(elf_getscn(unit->elf, FIRST_SECTION + i), contents[i]))
      return sprof_no_memory();
  if (!(unit->handle = dwarf_begin_elf(unit->elf, DWARF_C_READ, NULL)))
    return cannot_read();
  SPROF_TRY(find_root(unit, id));
  unit->ranges = unit->version >= 5 ? own.of[SPROF_SPLIT_RANGES]
                                    : share_of(shared->ranges, skeleton, DW_AT_GNU_ranges_base,
                                               DW_AT_GNU_ranges_base);
  return NULL;
}

void sprof_split_unit_close(sprof_split_unit *unit) {
  dwarf_end(unit->handle);
  elf_end(unit->elf);
  free(unit->image);
  *unit = (sprof_split_unit){0};
}

static uint64_t read_indexed_address(const sprof_split_unit *unit, sprof_cursor *in) {
  uint64_t index = sprof_cursor_uleb(in);
  if (index < unit->addresses.size / 8)
    return sprof_load64(unit->addresses.data + (8 * index));
  sprof_cursor_fail(in, "a range has address number %" PRIu64 ", which there is not", index);
  return 0;
}

/* Each reads one entry of a list, which may be an empty range. False at its end. */
static bool read_old_range(sprof_cursor *in, uint64_t *base, sprof_extent *out) {
  uint64_t start = sprof_cursor_u64(in), end = sprof_cursor_u64(in);
  if (start == UINT64_MAX)
    *base = end;
  else
    *out = (sprof_extent){*base + start, *base + end};
  return start || end;
}

static bool read_range(const sprof_split_unit *unit, sprof_cursor *in, uint64_t *base,
                       sprof_extent *out) {
  uint8_t kind = sprof_read_byte(in);
  switch (kind) {
  case DW_RLE_end_of_list:
    return false;
  case DW_RLE_base_addressx:
    *base = read_indexed_address(unit, in);
    return true;
  case DW_RLE_startx_endx:
    out->start = read_indexed_address(unit, in);
    out->end = read_indexed_address(unit, in);
    return true;
  case DW_RLE_startx_length:
    out->start = read_indexed_address(unit, in);
    out->end = out->start + sprof_cursor_uleb(in);
    return true;
  case DW_RLE_offset_pair:
    out->start = *base + sprof_cursor_uleb(in);
    out->end = *base + sprof_cursor_uleb(in);
    return true;
  default: /* the rest hold addresses, which no linker has filled in here */
    sprof_cursor_fail(in, "a range is of kind %u, which a split unit cannot have", kind);
    return false;
  }
}

/* libdw has checked that the value lies within the unit. */
static sprof_cursor find_list(const sprof_split_unit *unit, const Dwarf_Attribute *list) {
  sprof_cursor in =
      sprof_cursor_of(unit->ranges, unit->version < 5 ? ".debug_ranges" : ".debug_rnglists.dwo", 0);
  Dwarf_Attribute number = *list;
  if (list->form == DW_FORM_rnglistx)
    number.form = DW_FORM_udata;
  else if (list->form == DW_FORM_sec_offset)
    number.form = unit->offset_size == 8 ? DW_FORM_data8 : DW_FORM_data4;
  /* As a plain number, or libdw would look for the section. */
  number.code = DW_AT_const_value;
  Dwarf_Word value = 0;
  if (dwarf_formudata(&number, &value))
    sprof_cursor_fail(&in, "cannot read where a list of ranges is: %s", dwarf_errmsg(-1));
  if (list->form == DW_FORM_rnglistx) {
    sprof_cursor_bytes(&in, unit->offset_size == 8 ? 20 : 12); /* the header */
    const uint8_t *offsets = in.at;
    sprof_cursor_bytes(&in, sprof_min(value, UINT32_MAX) * unit->offset_size);
    value = sprof_read_fixed(&in, unit->offset_size);
    if (!in.error)
      in.at = offsets;
  }
  sprof_cursor_bytes(&in, value);
  return in;
}

sprof_error *sprof_split_unit_ranges(const sprof_split_unit *unit, const Dwarf_Attribute *list,
                                     bool (*add)(void *context, uint64_t start, uint64_t end),
                                     void *context) {
  sprof_cursor in = find_list(unit, list);
  uint64_t base = unit->base;
  for (sprof_extent range = {0}; unit->version < 5 ? read_old_range(&in, &base, &range)
                                                   : read_range(unit, &in, &base, &range);
       range = (sprof_extent){0})
    if (!add(context, range.start, range.end))
      sprof_cursor_fail_with(&in, sprof_no_memory());
  return sprof_cursor_error(&in);
}
