/* Opening a binary, and loading the places and probes of some of its functions. */
#include "debuginfo/search.h"
#include "generate/binary/sources.h"

#include <sampleprof/canon.h>
#include <stdlib.h>

static sprof_error *open_binary(sprof_binary *binary, const char *path,
                                const sprof_binary_options *options) {
  sprof_debug_files *files = &binary->sources->files;
  SPROF_TRY(sprof_debug_files_open(files, path, options->debug_path));
  files->package = options->dwp_path;
  const sprof_elf *file = binary->file = &files->binary;
  const sprof_segment *code = sprof_elf_first_code(file);
  if (!code || !code->file_size)
    return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                      "this file holds no code; if it is a debug file, name the binary that ran");
  binary->base = sprof_page_of(code->address);
  binary->base_offset = sprof_page_of(code->offset);
  for (size_t i = 0; i < file->segments.count && !binary->first_load; i++)
    binary->first_load = sprof_page_of(file->segments.items[i].address);
  binary->has_dwarf = files->dwarf != NULL;
  binary->has_symbols = files->symbols->symbol_count != 0;
  binary->fs = sprof_debug_files_are_fs(files);
  binary->uses_probes = files->probes && !options->ignore_probes;
  binary->sources->functions_from_symbols =
      binary->uses_probes && !options->no_functions_from_symbols;
  return sprof_code_init(&binary->code, file, files->symbols);
}

sprof_error *sprof_binary_open(const char *path, const sprof_binary_options *options,
                               const sprof_host *host, sprof_binary **out) {
  *out = NULL;
  sprof_binary *binary = calloc(1, sizeof *binary);
  if (!binary || !(binary->sources = calloc(1, sizeof *binary->sources))) {
    free(binary);
    return sprof_no_memory();
  }
  binary->sources->host = host;
  sprof_error *error = open_binary(binary, path, options);
  if (error)
    sprof_binary_free(binary);
  else
    *out = binary;
  return sprof_error_in_file(error, path);
}

void sprof_binary_free(sprof_binary *binary) {
  if (!binary)
    return;
  struct sprof_binary_sources *sources = binary->sources;
  sprof_dwarf_close(&sources->dwarf);
  sprof_debug_files_close(&sources->files);
  free(sources->parts.items);
  free(sources->owners.items);
  free(sources->sharers.items);
  free(sources->aliases.items);
  free(sources->extents);
  free(sources);
  sprof_code_free(&binary->code);
  sprof_places_release(&binary->places);
  sprof_probes_free(&binary->probes);
  sprof_string_set_free(&binary->names);
  free(binary->functions.items);
  free(binary->ranges.items);
  free(binary);
}

uint64_t sprof_binary_address_of_offset(const sprof_binary *binary, uint64_t offset) {
  uint64_t address = SPROF_NO_ADDRESS;
  /* Two segments may share a page, which then goes to the later. */
  for (size_t i = 0; i < binary->file->segments.count; i++) {
    const sprof_segment *segment = &binary->file->segments.items[i];
    if (segment->executable && offset >= sprof_page_of(segment->offset) &&
        sprof_page_of(offset) < segment->offset + segment->file_size)
      address = segment->address + (offset - segment->offset);
  }
  return address;
}

uint64_t sprof_binary_symbol(const sprof_binary *binary, const char *name) {
  return sprof_elf_find_symbol(binary->sources->files.symbols, name);
}

/* Several functions may have the same code, as aliases or folded by the linker. The first owns the
 * range, but as in LLVM, the last of that one's unit describes it. */
static sprof_described_extent describe(const struct sprof_binary_sources *sources, size_t range) {
  const sprof_pair *first = &sources->owners.items[range];
  sprof_described_extent own = sources->parts.items[first->value].extent;
  const sprof_pair *sharers = sources->sharers.items;
  for (size_t i = SPROF_COUNT_UP_TO(sharers, sources->sharers.count, key, first->key);
       i-- && sharers[i].key == first->key;) {
    const sprof_described_extent *other = &sources->parts.items[sharers[i].value].extent;
    if (other->unit == own.unit && other->end >= own.end) {
      own.position = other->position;
      break;
    }
  }
  return own;
}

sprof_error *sprof_binary_load_places(sprof_binary *binary, const uint64_t *functions) {
  struct sprof_binary_sources *sources = binary->sources;
  size_t range_count = binary->ranges.count;
  sprof_described_extent *extents = sprof_allocate(range_count, sizeof *extents);
  uint64_t *owners = sprof_bits_new(binary->functions.count);
  sprof_error *error = extents && owners ? NULL : sprof_no_memory();
  for (size_t i = 0; !error && i < sources->parts.count; i++) {
    const sprof_function_part *part = &sources->parts.items[i];
    if (sprof_bits_have(functions, part->function))
      sprof_binary_mark_functions(binary, part->extent.start, part->extent.end - 1, owners);
  }
  size_t count = 0;
  for (size_t i = 0; !error && i < range_count; i++) {
    const sprof_function_part *part = &sources->parts.items[sources->owners.items[i].value];
    if (!sprof_bits_have(owners, part->function) || part->extent.unit == SPROF_NONE)
      continue;
    extents[count] = describe(sources, i);
    if (i + 1 < range_count)
      extents[count].end = sprof_min(part->extent.end, binary->ranges.items[i + 1].start);
    count++;
  }
  if (!error)
    error = sprof_places_read(&binary->places, &sources->dwarf, extents, count, &binary->names);
  for (size_t i = 0; i < binary->places.places.count; i++)
    binary->has_discriminators |= binary->places.places.items[i].location.discriminator != 0;
  free(owners);
  free(extents);
  return error;
}

typedef SPROF_ARRAY(sprof_pair) pair_list;

static bool list_guids(const sprof_binary *binary, const uint64_t *functions, pair_list *guids,
                       pair_list *symbols) {
  const sprof_code_symbols *all = &binary->code.symbols;
  bool fits = true;
  for (uint32_t i = 0; fits && i < binary->functions.count; i++) {
    if (!sprof_bits_have(functions, i))
      continue;
    const sprof_binary_function *function = &binary->functions.items[i];
    sprof_name name = sprof_binary_name(binary, function->name);
    fits = SPROF_PUSH(*guids, (sprof_pair){sprof_name_guid(name), i});
    for (uint32_t part = 0; part < function->extent_count; part++) {
      uint64_t start = function->extents[part].start;
      for (size_t at = SPROF_COUNT_UP_TO(all->items, all->count, key, start);
           fits && at-- && all->items[at].key == start;) {
        name = sprof_binary_symbol_name(binary, all->items[at].value);
        fits = SPROF_PUSH(*symbols, (sprof_pair){sprof_name_guid(name), start});
      }
    }
  }
  for (size_t i = 0; fits && i < binary->sources->aliases.count; i++) {
    sprof_pair alias = binary->sources->aliases.items[i];
    if (sprof_bits_have(functions, alias.key))
      fits = SPROF_PUSH(*guids, (sprof_pair){alias.value, alias.key});
  }
  return fits && sprof_sort_pairs(guids->items, guids->count) &&
         sprof_sort_pairs(symbols->items, symbols->count);
}

/* Where DWARF and the symbols disagree about a function's name, its probes decide. */
static bool rename_callee(sprof_binary *binary, const sprof_binary_function *function) {
  const sprof_probes *probes = &binary->probes;
  uint32_t name = SPROF_NONE;
  for (uint32_t i = 0; i < function->extent_count && name == SPROF_NONE; i++) {
    sprof_extent extent = function->extents[i];
    const sprof_probe *probe = sprof_probes_from(probes, extent.start);
    if (probe->address >= extent.end || sprof_binary_callee(binary, extent.start) == SPROF_NONE)
      continue;
    name = probes->records.items[probes->records.items[probe->record].top].name;
    if ((name = sprof_binary_canonical(binary, name)) == SPROF_NONE)
      return false;
  }
  for (uint32_t i = 0; i < function->extent_count && name != SPROF_NONE; i++) {
    sprof_function_range *range =
        (sprof_function_range *)sprof_binary_range_at(binary, function->extents[i].start);
    if (range->callee != SPROF_NONE && &binary->functions.items[range->function] == function)
      range->callee = name;
  }
  return true;
}

sprof_error *sprof_binary_load_probes(sprof_binary *binary, const uint64_t *functions) {
  const sprof_elf *file = binary->sources->files.probes;
  pair_list guids = {0};
  pair_list symbols = {0};
  sprof_error *error = list_guids(binary, functions, &guids, &symbols) ? NULL : sprof_no_memory();
  sprof_probe_source source = {sprof_elf_section(file->elf, ".pseudo_probe"),
                               sprof_elf_section(file->elf, ".pseudo_probe_desc"),
                               guids.items,
                               guids.count,
                               symbols.items,
                               symbols.count};
  if (!error)
    error = sprof_probes_read(&binary->probes, &source, &binary->names);
  for (size_t i = 0; !error && i < binary->sources->aliases.count; i++) {
    size_t function = binary->sources->aliases.items[i].key;
    if (sprof_bits_have(functions, function) &&
        !rename_callee(binary, &binary->functions.items[function]))
      error = sprof_no_memory();
  }
  free(guids.items);
  free(symbols.items);
  return sprof_error_in_file(error, file->path);
}
