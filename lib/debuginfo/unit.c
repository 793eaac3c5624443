/* From entries to copies: names, first lines, call sites and addresses. */
#include "debuginfo/unit.h"

#include <dwarf.h>
#include <stdlib.h>

/* A chain of origins and specifications has two or three links; this ends a circular one. */
enum { MAX_LINKS = 16 };
enum { CALL_DISCRIMINATOR = 0x2136 }; /* DW_AT_GNU_discriminator, which older libdw lacks */

const char *sprof_entry_text(Dwarf_Die *die, unsigned attribute) {
  Dwarf_Attribute found;
  const char *text = dwarf_formstring(dwarf_attr(die, attribute, &found));
  return text ? text : "";
}

bool sprof_entry_line_table(Dwarf_Die *root, uint64_t *offset) {
  Dwarf_Attribute found;
  return !dwarf_formudata(dwarf_attr(root, DW_AT_stmt_list, &found), offset);
}

/* What was remembered of it must go too, as its addresses will be used again. */
static void leave_split(sprof_unit *unit) {
  if (!unit->split.image)
    return;
  sprof_split_unit_close(&unit->split);
  unit->entries.table_owner = NULL;
  memset(unit->known, 0, sizeof unit->known);
}

sprof_error *sprof_unit_open(sprof_unit *unit, uint64_t root_offset) {
  unit->copies.count = unit->extents.count = 0;
  leave_split(unit);
  uint8_t type;
  if (!dwarf_offdie(unit->handle, root_offset, &unit->main_root) ||
      dwarf_cu_info(unit->main_root.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL))
    return sprof_error_at_offset(
        sprof_fail(SPROF_ERROR_MALFORMED, "cannot read a unit: %s", dwarf_errmsg(-1)),
        ".debug_info", root_offset);
  unit->is_skeleton = type == DW_UT_skeleton;
  return sprof_entries_open(&unit->entries, &unit->main_root);
}

sprof_error *sprof_unit_enter_split(sprof_unit *unit, const sprof_skeleton_sections *shared,
                                    const sprof_split_file *file) {
  sprof_error *error = sprof_split_unit_open(&unit->split, &unit->main_root, shared, file);
  if (!error)
    error = sprof_entries_open(&unit->entries, &unit->split.root);
  if (error)
    leave_split(unit);
  return sprof_error_in_file(error, file->file.path);
}

void sprof_unit_free(sprof_unit *unit) {
  sprof_split_unit_close(&unit->split);
  dwarf_end(unit->handle);
  sprof_entries_free(&unit->entries);
  sprof_line_table_free(&unit->lines);
  free(unit->copies.items);
  free(unit->extents.items);
  free(unit->open.items);
}

/* The attributes of one entry that matter. One that is absent has no `valp`. */
typedef struct attributes {
  Dwarf_Attribute linkage_name;
  Dwarf_Attribute name;
  Dwarf_Attribute first_line;
  Dwarf_Attribute file;
  Dwarf_Attribute link;
  Dwarf_Attribute low;
  Dwarf_Attribute high;
  Dwarf_Attribute ranges;
  Dwarf_Attribute call_file;
  Dwarf_Attribute call_line;
  Dwarf_Attribute call_discriminator;
} attributes;

static Dwarf_Attribute *slot_of(attributes *all, unsigned code) {
  switch (code) {
  case DW_AT_linkage_name:
  case DW_AT_MIPS_linkage_name:
    return &all->linkage_name;
  case DW_AT_name:
    return &all->name;
  case DW_AT_decl_line:
    return &all->first_line;
  case DW_AT_decl_file:
    return &all->file;
  case DW_AT_abstract_origin:
  case DW_AT_specification:
    return &all->link;
  case DW_AT_low_pc:
    return &all->low;
  case DW_AT_high_pc:
    return &all->high;
  case DW_AT_ranges:
    return &all->ranges;
  case DW_AT_call_file:
    return &all->call_file;
  case DW_AT_call_line:
    return &all->call_line;
  case CALL_DISCRIMINATOR:
    return &all->call_discriminator;
  default:
    return NULL;
  }
}

/* What an entry says itself comes before what those say that it refers to. */
static int keep_first(Dwarf_Attribute *attribute, void *context) {
  Dwarf_Attribute *slot = slot_of(context, attribute->code);
  if (slot && !slot->valp)
    *slot = *attribute;
  return DWARF_CB_OK;
}

static sprof_error *collect(Dwarf_Die *die, attributes *all) {
  return dwarf_getattrs(die, keep_first, all, 0) == 1 ? NULL : sprof_entry_error(die, "an entry");
}

static uint32_t number_of(Dwarf_Attribute *attribute) {
  Dwarf_Word value;
  return attribute->valp && !dwarf_formudata(attribute, &value) ? (uint32_t)value : 0;
}

static sprof_error *follow(Dwarf_Die *die, attributes *all, Dwarf_Die *out) {
  if (dwarf_formref_die(&all->link, out))
    return NULL;
  bool shared = all->link.form == DW_FORM_GNU_ref_alt || all->link.form == DW_FORM_ref_sup4;
  return sprof_entry_error(die, shared ? "an entry in the shared debug file that dwz made"
                                       : "the entry that this one refers to");
}

static sprof_error *read_origin(Dwarf_Die *die, attributes *all, sprof_origin *out) {
  for (int links = 0; all->link.valp && links < MAX_LINKS; links++) {
    Dwarf_Die next;
    SPROF_TRY(follow(die, all, &next));
    all->link.valp = NULL;
    SPROF_TRY(collect(&next, all));
  }
  Dwarf_Attribute *name = all->linkage_name.valp ? &all->linkage_name : &all->name;
  const char *text = name->valp ? dwarf_formstring(name) : "";
  if (!text)
    return sprof_entry_error(die, "a function's name");
  *out = (sprof_origin){*text ? text : NULL, number_of(&all->first_line), number_of(&all->file),
                        all->file.valp ? all->file.cu : NULL};
  return NULL;
}

/* Most inlined calls say nothing but where their origin is, and many have the same. */
static sprof_error *find_origin(sprof_unit *unit, Dwarf_Die *die, attributes *all,
                                sprof_origin *out) {
  if (!all->link.valp || all->linkage_name.valp || all->name.valp || all->first_line.valp ||
      all->file.valp)
    return read_origin(die, all, out);
  Dwarf_Die target;
  SPROF_TRY(follow(die, all, &target));
  uint64_t hash = (uintptr_t)target.addr * UINT64_C(0x9e3779b97f4a7c15) >> 32;
  sprof_known_origin *known = &unit->known[hash % SPROF_KNOWN_ORIGINS];
  if (known->entry != target.addr) {
    SPROF_TRY(read_origin(die, all, &known->origin));
    known->entry = target.addr;
  }
  *out = known->origin;
  return NULL;
}

static bool add_extent(void *context, uint64_t start, uint64_t end) {
  sprof_unit *unit = context;
  return start >= end || start < unit->lowest_address ||
         SPROF_PUSH(unit->extents, (sprof_copy_extent){start, end, (uint32_t)unit->copies.count});
}

/* Adds those of the copy that comes next. */
static sprof_error *read_extents(sprof_unit *unit, Dwarf_Die *die, attributes *all) {
  Dwarf_Addr start;
  Dwarf_Addr end;
  if (all->low.valp && all->high.valp) {
    if (dwarf_formaddr(&all->low, &start))
      return sprof_entry_error(die, "a function's address");
    /* The end is an address, or else a size. */
    if (dwarf_formaddr(&all->high, &end)) {
      if (dwarf_formudata(&all->high, &end))
        return sprof_entry_error(die, "a function's end");
      end += start;
    }
    return add_extent(unit, start, end) ? NULL : sprof_no_memory();
  }
  if (unit->split.handle)
    return all->ranges.valp ? sprof_split_unit_ranges(&unit->split, &all->ranges, add_extent, unit)
                            : NULL;
  Dwarf_Addr base;
  ptrdiff_t next = 0;
  while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0)
    if (!add_extent(unit, start, end))
      return sprof_no_memory();
  return next ? sprof_entry_error(die, "a function's address ranges") : NULL;
}

/* `*index` stays SPROF_NONE for a function that was discarded. */
static sprof_error *add_copy(sprof_unit *unit, sprof_entry *entry, uint32_t parent,
                             uint32_t *index) {
  attributes all = {0};
  SPROF_TRY(collect(&entry->die, &all));
  size_t extents = unit->extents.count;
  SPROF_TRY(read_extents(unit, &entry->die, &all));
  if (parent == SPROF_NONE && extents == unit->extents.count)
    return NULL;
  sprof_copy copy = {.position = entry->position,
                     .parent = parent,
                     .depth = parent == SPROF_NONE ? 0 : unit->copies.items[parent].depth + 1,
                     .call_file = number_of(&all.call_file),
                     .call_line = number_of(&all.call_line),
                     .call_discriminator = number_of(&all.call_discriminator)};
  if (copy.depth >= SPROF_MAX_INLINE_DEPTH)
    return sprof_error_at_offset(
        sprof_fail(SPROF_ERROR_LIMIT, "calls are inlined %d deep or more", SPROF_MAX_INLINE_DEPTH),
        ".debug_info", dwarf_dieoffset(&entry->die));
  SPROF_TRY(find_origin(unit, &entry->die, &all, &copy.origin));
  *index = (uint32_t)unit->copies.count;
  return *index != SPROF_NONE && SPROF_PUSH(unit->copies, copy) ? NULL : sprof_no_memory();
}

/* One function may be defined within another. A walk that begins at a function leaves those out. */
static sprof_error *walk(sprof_unit *unit, uint64_t position, uint32_t kinds) {
  sprof_entries_seek(&unit->entries, position);
  unit->open.count = 0;
  for (sprof_entry entry; sprof_entries_next(&unit->entries, kinds, &entry);) {
    while (unit->open.count &&
           unit->open.items[unit->open.count - 1].entry_depth >= entry.least_depth)
      unit->open.count--;
    uint32_t around = unit->open.count ? unit->open.items[unit->open.count - 1].copy : SPROF_NONE;
    sprof_open_copy opened = {entry.depth, SPROF_NONE};
    if (entry.kind == SPROF_ENTRY_FUNCTION && (!position || !entry.depth))
      SPROF_TRY(add_copy(unit, &entry, SPROF_NONE, &opened.copy));
    else if (entry.kind == SPROF_ENTRY_INLINED && around != SPROF_NONE)
      SPROF_TRY(add_copy(unit, &entry, around, &opened.copy));
    if (!SPROF_PUSH(unit->open, opened))
      return sprof_no_memory();
  }
  return sprof_cursor_error(&unit->entries.in);
}

sprof_error *sprof_unit_read_functions(sprof_unit *unit, bool with_inlined) {
  return walk(unit, 0, SPROF_ENTRY_FUNCTION | (with_inlined ? SPROF_ENTRY_INLINED : 0));
}

sprof_error *sprof_unit_read_function(sprof_unit *unit, uint64_t position) {
  return walk(unit, position, SPROF_ENTRY_FUNCTION | SPROF_ENTRY_INLINED);
}

sprof_error *sprof_unit_read_lines(sprof_unit *unit) {
  uint64_t offset;
  if (sprof_entry_line_table(&unit->main_root, &offset))
    return sprof_line_table_read(&unit->lines, unit->line_section, offset);
  sprof_line_table_clear(&unit->lines);
  return NULL;
}
