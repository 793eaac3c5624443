/* Turning abbreviations into steps, and taking them. */
#include "debuginfo/entries.h"

#include "debuginfo/encoding.h"

#include <assert.h>
#include <dwarf.h>
#include <inttypes.h>
#include <stdlib.h>

/* Compilers number abbreviations from 1 up. */
enum { MAX_CODE = 1 << 20, VARIES = -1 };

sprof_error *sprof_entry_error(Dwarf_Die *die, const char *what) {
  sprof_error *error =
      sprof_fail(SPROF_ERROR_MALFORMED, "cannot read %s: %s", what, dwarf_errmsg(-1));
  return sprof_error_at_offset(error, ".debug_info", dwarf_dieoffset(die));
}

static int size_of_form(const sprof_entries *entries, uint64_t form) {
  switch (form) {
  case DW_FORM_flag_present:
  case DW_FORM_implicit_const:
    return 0;
  case DW_FORM_data1:
  case DW_FORM_ref1:
  case DW_FORM_flag:
  case DW_FORM_strx1:
  case DW_FORM_addrx1:
    return 1;
  case DW_FORM_data2:
  case DW_FORM_ref2:
  case DW_FORM_strx2:
  case DW_FORM_addrx2:
    return 2;
  case DW_FORM_strx3:
  case DW_FORM_addrx3:
    return 3;
  case DW_FORM_data4:
  case DW_FORM_ref4:
  case DW_FORM_ref_sup4:
  case DW_FORM_strx4:
  case DW_FORM_addrx4:
    return 4;
  case DW_FORM_data8:
  case DW_FORM_ref8:
  case DW_FORM_ref_sup8:
  case DW_FORM_ref_sig8:
    return 8;
  case DW_FORM_data16:
    return 16;
  case DW_FORM_addr:
    return entries->address_size;
  case DW_FORM_ref_addr:
    return entries->reference_size;
  case DW_FORM_strp:
  case DW_FORM_line_strp:
  case DW_FORM_strp_sup:
  case DW_FORM_sec_offset:
  case DW_FORM_GNU_ref_alt:
  case DW_FORM_GNU_strp_alt:
    return entries->offset_size;
  default:
    return VARIES;
  }
}

SPROF_INLINE void skip(sprof_cursor *in, uint64_t size) {
  if (SPROF_LIKELY(size <= sprof_cursor_left(in)))
    in->at += size;
  else
    sprof_cursor_bytes(in, size);
}

static void skip_value(sprof_entries *entries, uint64_t form) {
  sprof_cursor *in = &entries->in;
  while (form == DW_FORM_indirect)
    form = sprof_cursor_uleb(in);
  switch (form) {
  case DW_FORM_exprloc:
  case DW_FORM_block:
    skip(in, sprof_cursor_uleb(in));
    break;
  case DW_FORM_block1:
    skip(in, sprof_read_byte(in));
    break;
  case DW_FORM_block2:
    skip(in, sprof_read_fixed(in, 2));
    break;
  case DW_FORM_block4:
    skip(in, sprof_cursor_u32(in));
    break;
  case DW_FORM_string:
    sprof_read_string(in);
    break;
  case DW_FORM_sdata:
  case DW_FORM_udata:
  case DW_FORM_ref_udata:
  case DW_FORM_strx:
  case DW_FORM_addrx:
  case DW_FORM_loclistx:
  case DW_FORM_rnglistx:
  case DW_FORM_GNU_addr_index:
  case DW_FORM_GNU_str_index:
    while (sprof_read_byte(in) & 0x80) {
    }
    break;
  default:
    if (size_of_form(entries, form) == VARIES)
      sprof_cursor_fail(in, "an attribute has the unknown form 0x%" PRIx64, form);
    else
      skip(in, (uint64_t)size_of_form(entries, form));
  }
}

/* False without memory. */
static bool add_abbreviation(sprof_entries *entries, Dwarf_Abbrev *source, uint32_t code) {
  size_t first = entries->steps.count;
  sprof_entry_step step = {0};
  bool has_addresses = false;
  unsigned name;
  unsigned form;
  for (size_t i = 0; !dwarf_getabbrevattr(source, i, &name, &form, NULL); i++) {
    has_addresses |= name == DW_AT_low_pc || name == DW_AT_ranges;
    int size = size_of_form(entries, form);
    if (size != VARIES) {
      step.size += (uint32_t)size;
      continue;
    }
    step.form = form ? form : UINT32_MAX;
    if (!SPROF_PUSH(entries->steps, step))
      return false;
    step = (sprof_entry_step){0};
  }
  if (!SPROF_PUSH(entries->steps, step))
    return false;
  while (entries->abbreviations.count <= code)
    if (!SPROF_PUSH(entries->abbreviations, (sprof_abbreviation){0}))
      return false;

  sprof_abbreviation *made = &entries->abbreviations.items[code];
  *made = (sprof_abbreviation){.first = entries->steps.items[first],
                               .steps = (uint32_t)first,
                               .has_children = dwarf_abbrevhaschildren(source) > 0,
                               .defined = true};
  unsigned tag = dwarf_getabbrevtag(source);
  if (tag == DW_TAG_subprogram && has_addresses)
    made->kind = SPROF_ENTRY_FUNCTION;
  else if (tag == DW_TAG_inlined_subroutine)
    made->kind = SPROF_ENTRY_INLINED;
  return true;
}

static sprof_error *read_abbreviations(sprof_entries *entries) {
  entries->abbreviations.count = entries->steps.count = 0;
  size_t size = 0;
  for (Dwarf_Off offset = 0;; offset += size) {
    Dwarf_Abbrev *source = dwarf_getabbrev(&entries->root, offset, &size);
    if (source == DWARF_END_ABBREV)
      return NULL;
    if (!source || dwarf_getabbrevcode(source) >= MAX_CODE)
      return sprof_entry_error(&entries->root, "the unit's abbreviations");
    if (!add_abbreviation(entries, source, dwarf_getabbrevcode(source)))
      return sprof_no_memory();
  }
}

sprof_error *sprof_entries_open(sprof_entries *entries, Dwarf_Die *root) {
  Dwarf *owner = dwarf_cu_getdwarf(root->cu);
  Dwarf_Half version;
  Dwarf_Off table;
  uint8_t address_size;
  uint8_t offset_size;
  Dwarf_Off start = dwarf_dieoffset(root);
  Dwarf_Off end;
  Dwarf_Die last;
  if (!dwarf_cu_die(root->cu, &entries->root, &version, &table, &address_size, &offset_size, NULL,
                    NULL) ||
      dwarf_nextcu(owner, start - dwarf_cuoffset(root), &end, NULL, NULL, NULL, NULL) ||
      end <= start || !dwarf_offdie(owner, end - 1, &last))
    return sprof_entry_error(root, "a unit, which is truncated or damaged");
  entries->in = sprof_cursor_of((sprof_span){root->addr, end - start}, ".debug_info", start);

  uint8_t reference_size = version == 2 ? address_size : offset_size;
  if (owner == entries->table_owner && table == entries->table_offset &&
      address_size == entries->address_size && offset_size == entries->offset_size &&
      reference_size == entries->reference_size)
    return NULL;
  entries->address_size = address_size;
  entries->offset_size = offset_size;
  entries->reference_size = reference_size;
  entries->table_owner = NULL;
  SPROF_TRY(read_abbreviations(entries));
  entries->table_owner = owner;
  entries->table_offset = table;
  return NULL;
}

void sprof_entries_free(sprof_entries *entries) {
  free(entries->abbreviations.items);
  free(entries->steps.items);
}

void sprof_entries_seek(sprof_entries *entries, uint64_t position) {
  assert(position < (uint64_t)(entries->in.end - entries->in.start));
  entries->in.at = entries->in.start + position;
  entries->depth = 0;
}

bool sprof_entries_next(sprof_entries *entries, uint32_t kinds, sprof_entry *out) {
  sprof_cursor *in = &entries->in;
  int64_t depth = entries->depth;
  int64_t least = depth;
  while (in->at != in->end) {
    const uint8_t *start = in->at;
    uint64_t code = sprof_cursor_uleb(in);
    if (!code) {
      if (--depth <= 0)
        return false;
      least = depth < least ? depth : least;
      continue;
    }
    const sprof_abbreviation *abbreviation = entries->abbreviations.items;
    if (code >= entries->abbreviations.count || !(abbreviation += code)->defined) {
      in->at = start;
      sprof_cursor_fail(in, "an entry has the undefined abbreviation %" PRIu64, code);
      return false;
    }
    skip(in, abbreviation->first.size);
    if (abbreviation->first.form) {
      const sprof_entry_step *step = &entries->steps.items[abbreviation->steps];
      for (; step->form; step++) {
        skip_value(entries, step->form);
        skip(in, step[1].size);
      }
    }
    int64_t own_depth = depth;
    depth += abbreviation->has_children;
    bool found = abbreviation->kind & kinds && !in->error;
    if (!depth)
      in->at = in->end;
    if (found) {
      *out = (sprof_entry){{.addr = (void *)start, .cu = entries->root.cu},
                           abbreviation->kind,
                           (uint64_t)(start - in->start),
                           own_depth,
                           least};
      entries->depth = depth;
      return true;
    }
  }
  return false;
}
