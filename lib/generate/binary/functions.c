/* The address ranges of functions, from DWARF and from symbols, and which of them a call enters. */
#include "debuginfo/search.h"
#include "generate/binary/sources.h"

#include <sampleprof/canon.h>
#include <stdlib.h>

typedef struct named_extent {
  sprof_described_extent extent;
  const char *name;
} named_extent;

typedef struct unit_functions {
  named_extent *items;
  size_t count;
  bool split;
} unit_functions;

static sprof_span span_of(sprof_name name) {
  return (sprof_span){(const uint8_t *)name.text, name.size};
}

static sprof_error *list_unit(void *context, sprof_unit *unit, uint32_t index, uint32_t worker) {
  (void)worker;
  SPROF_TRY(sprof_unit_read_functions(unit, false));
  unit_functions made = {sprof_allocate(unit->extents.count, sizeof *made.items), 0,
                         unit->entries.root.cu != unit->main_root.cu};
  if (!made.items)
    return sprof_no_memory();
  for (size_t i = 0; i < unit->extents.count; i++) {
    const sprof_copy_extent *extent = &unit->extents.items[i];
    const sprof_copy *copy = &unit->copies.items[extent->copy];
    if (copy->origin.name)
      made.items[made.count++] =
          (named_extent){{extent->start, extent->end, copy->position, index}, copy->origin.name};
  }
  ((unit_functions *)context)[index] = made;
  return NULL;
}

/* The names of functions are the first to be interned, so a function's index is its name's id. */
static bool add_part(sprof_binary *binary, sprof_described_extent extent, sprof_name name) {
  uint32_t id = sprof_string_set_intern(&binary->names, span_of(name));
  if (id == SPROF_NONE || (id == binary->functions.count &&
                           !SPROF_PUSH(binary->functions, (sprof_binary_function){.name = id})))
    return false;
  binary->functions.items[id].extent_count++;
  return SPROF_PUSH(binary->sources->parts, (sprof_function_part){extent, id});
}

static sprof_error *read_dwarf(sprof_binary *binary) {
  sprof_dwarf *dwarf = &binary->sources->dwarf;
  SPROF_TRY(sprof_dwarf_open(dwarf, &binary->sources->files, binary->sources->host));
  size_t count = dwarf->roots.count;
  unit_functions *units = sprof_allocate_zeroed(count, sizeof *units);
  if (!units)
    return sprof_no_memory();
  sprof_error *error = sprof_dwarf_visit(dwarf, NULL, list_unit, units);
  for (int split = 0; split < 2; split++)
    for (const unit_functions *unit = units; unit != units + count; unit++)
      for (size_t i = 0; !error && unit->split == split && i < unit->count; i++)
        if (!add_part(binary, unit->items[i].extent, sprof_name_of(unit->items[i].name)))
          error = sprof_no_memory();
  for (size_t i = 0; i < count; i++)
    free(units[i].items);
  free(units);
  return error;
}

/* Of the parts with one start, the first owns it. */
static bool make_ranges(sprof_binary *binary) {
  struct sprof_binary_sources *sources = binary->sources;
  size_t count = sources->parts.count;
  binary->ranges.count = sources->owners.count = sources->sharers.count = 0;
  if (!SPROF_RESERVE_EMPTY(sources->owners, count) || !SPROF_RESERVE_EMPTY(binary->ranges, count))
    return false;
  sprof_pair *owners = sources->owners.items;
  for (size_t i = 0; i < count; i++)
    owners[i] = (sprof_pair){sources->parts.items[i].extent.start, i};
  if (!sprof_sort_pairs(owners, count))
    return false;
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (kept && owners[kept - 1].key == owners[i].key) {
      if (!SPROF_PUSH(sources->sharers, owners[i]))
        return false;
      continue;
    }
    const sprof_function_part *part = &sources->parts.items[owners[i].value];
    binary->ranges.items[kept] =
        (sprof_function_range){part->extent.start, part->extent.end, part->function, SPROF_NONE};
    owners[kept++] = owners[i];
  }
  binary->ranges.count = sources->owners.count = kept;
  return true;
}

/* Cuts each suffix that is the last part of the name, with its number if it ends in a dot. */
static sprof_name without_suffixes(sprof_name name) {
  static const char *const suffixes[] = {".cleanup",    ".destroy",  ".resume", ".cold",
                                         ".warm",       ".llvm.",    ".part.",  ".isra.",
                                         ".constprop.", ".lto_priv."};
  for (size_t i = 0; i < SPROF_COUNT_OF(suffixes); i++) {
    const char *dot = memrchr(name.text, '.', name.size);
    if (!dot)
      break;
    size_t size = strlen(suffixes[i]);
    size_t before = suffixes[i][size - 1] == '.' ? size - 1 : 0;
    size_t at = (size_t)(dot - name.text);
    if (at >= before && at - before + size <= name.size &&
        memcmp(dot - before, suffixes[i], size) == 0)
      name.size = at - before;
  }
  return name;
}

/* Adds to `unmatched` each function that DWARF lacks or knows by another name. */
static bool read_symbols(sprof_binary *binary, uint64_t *unmatched) {
  struct sprof_binary_sources *sources = binary->sources;
  sprof_function_range added = {0};
  for (size_t i = 0; i < binary->code.symbols.count; i++) {
    size_t index = binary->code.symbols.items[i].value;
    const Elf64_Sym *symbol = &sources->files.symbols->symbols[index];
    uint64_t start = symbol->st_value;
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || start + symbol->st_size <= start)
      continue;
    sprof_name name = without_suffixes(sprof_binary_symbol_name(binary, index));
    const sprof_function_range *range = sprof_binary_range_at(binary, start);
    if (!range && start < added.end)
      range = &added;
    if (!range) {
      sprof_described_extent extent = {start, start + symbol->st_size, 0, SPROF_NONE};
      if (!add_part(binary, extent, name))
        return false;
      added.end = extent.end;
      added.function = sources->parts.items[sources->parts.count - 1].function;
      sprof_bits_add(unmatched, added.function);
    } else if (!sprof_span_equal(span_of(name),
                                 span_of(sprof_binary_name(binary, range->function)))) {
      if (!SPROF_PUSH(sources->aliases, (sprof_pair){range->function, sprof_name_guid(name)}))
        return false;
      sprof_bits_add(unmatched, range->function);
    }
  }
  return make_ranges(binary);
}

static bool deal_extents(sprof_binary *binary) {
  struct sprof_binary_sources *sources = binary->sources;
  sprof_extent *room = sources->extents = sprof_allocate(sources->parts.count, sizeof *room);
  if (!room)
    return false;
  for (size_t i = 0; i < binary->functions.count; i++)
    binary->functions.items[i].extents = room += binary->functions.items[i].extent_count;
  for (size_t i = sources->parts.count; i--;) {
    const sprof_function_part *part = &sources->parts.items[i];
    const sprof_extent *slot = --binary->functions.items[part->function].extents;
    *(sprof_extent *)slot = (sprof_extent){part->extent.start, part->extent.end};
  }
  return true;
}

uint32_t sprof_binary_canonical(sprof_binary *binary, uint32_t name) {
  sprof_name whole = sprof_binary_name(binary, name);
  sprof_name cut = sprof_name_canonical(whole, SPROF_POLICY_SELECTED, true);
  if (cut.size == whole.size)
    return name;
  /* The set may move its text as it grows. */
  char *copy = strndup(cut.text, cut.size);
  uint32_t id =
      copy ? sprof_string_set_intern(&binary->names, span_of(sprof_name_of(copy))) : SPROF_NONE;
  free(copy);
  return id;
}

static bool find_entries(sprof_binary *binary, const uint64_t *unmatched) {
  for (size_t i = 0; i < binary->code.symbols.count; i++) {
    sprof_pair symbol = binary->code.symbols.items[i];
    sprof_function_range *range = (sprof_function_range *)sprof_binary_range_at(binary, symbol.key);
    if (!range || range->callee != SPROF_NONE)
      continue;
    uint32_t function = range->function;
    if (binary->functions.items[function].extent_count > 1 &&
        !sprof_bits_have(unmatched, function)) {
      sprof_name name = sprof_name_canonical(sprof_binary_symbol_name(binary, symbol.value),
                                             SPROF_POLICY_SELECTED, true);
      if (!sprof_span_equal(span_of(name), span_of(sprof_binary_name(binary, function))))
        continue;
    }
    if ((range->callee = sprof_binary_canonical(binary, function)) == SPROF_NONE)
      return false;
  }
  return true;
}

sprof_error *sprof_binary_load_functions(sprof_binary *binary) {
  assert(!binary->names.offsets.count);
  if (binary->has_dwarf)
    SPROF_TRY(read_dwarf(binary));
  uint64_t *unmatched = sprof_bits_new(binary->functions.count + binary->code.symbols.count);
  bool fits = unmatched && make_ranges(binary) &&
              (!binary->sources->functions_from_symbols || read_symbols(binary, unmatched)) &&
              deal_extents(binary) && find_entries(binary, unmatched);
  free(unmatched);
  return fits ? NULL : sprof_no_memory();
}

static size_t ranges_up_to(const sprof_binary *binary, uint64_t address) {
  return SPROF_COUNT_UP_TO(binary->ranges.items, binary->ranges.count, start, address);
}

const sprof_function_range *sprof_binary_range_at(const sprof_binary *binary, uint64_t address) {
  size_t after = ranges_up_to(binary, address);
  return after && address < binary->ranges.items[after - 1].end ? &binary->ranges.items[after - 1]
                                                                : NULL;
}

void sprof_binary_mark_functions(const sprof_binary *binary, uint64_t first, uint64_t last,
                                 uint64_t *functions) {
  const sprof_function_range *ranges = binary->ranges.items;
  for (size_t i = sprof_max(ranges_up_to(binary, first), 1) - 1;
       i < binary->ranges.count && ranges[i].start <= last; i++)
    if (ranges[i].end > first)
      sprof_bits_add(functions, ranges[i].function);
}
