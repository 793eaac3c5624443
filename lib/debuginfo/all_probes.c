/* Reading the probes of all functions that have a symbol. */
#include "debuginfo/all_probes.h"

#include <sampleprof/canon.h>
#include <stdlib.h>

typedef SPROF_ARRAY(sprof_pair) pair_list;

/* A function's probes are filed under its name from before any suffix was added. */
static bool list_symbols(const sprof_elf *file, pair_list *out) {
  for (size_t i = 0; i < file->symbol_count; i++) {
    const Elf64_Sym *symbol = &file->symbols[i];
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF)
      continue;
    sprof_name name = sprof_name_of(sprof_elf_symbol_name(file, symbol));
    sprof_name stem = sprof_name_canonical(name, SPROF_POLICY_SELECTED, true);
    if (!SPROF_PUSH(*out, (sprof_pair){sprof_name_guid(name), symbol->st_value}) ||
        (stem.size != name.size &&
         !SPROF_PUSH(*out, (sprof_pair){sprof_name_guid(stem), symbol->st_value})))
      return false;
  }
  return sprof_sort_pairs(out->items, out->count);
}

sprof_error *sprof_all_probes_read(sprof_all_probes *all, const sprof_debug_files *files) {
  if (!files->probes)
    return sprof_error_in_file(
        sprof_fail(SPROF_ERROR_INCOMPATIBLE,
                   "the profile counts pseudo probes, and this binary has none; name one that was "
                   "built with -fpseudo-probe-for-profiling"),
        files->binary.path);
  pair_list symbols = {0};
  sprof_error *error = list_symbols(files->symbols, &symbols) ? NULL : sprof_no_memory();
  sprof_probe_source source = {.records = sprof_elf_section(files->probes->elf, ".pseudo_probe"),
                               .descriptors =
                                   sprof_elf_section(files->probes->elf, ".pseudo_probe_desc"),
                               .functions = symbols.items,
                               .function_count = symbols.count,
                               .symbols = symbols.items,
                               .symbol_count = symbols.count};
  if (!error)
    error = sprof_probes_read(&all->probes, &source, &all->names);
  free(symbols.items);
  return sprof_error_in_file(error, files->probes->path);
}

void sprof_all_probes_free(sprof_all_probes *all) {
  sprof_probes_free(&all->probes);
  sprof_string_set_free(&all->names);
}

static sprof_span stem_of(sprof_span text) {
  sprof_name name = {(const char *)text.data, text.size, 0};
  return (sprof_span){text.data, sprof_name_canonical(name, SPROF_POLICY_SELECTED, true).size};
}

bool sprof_probe_is_of(const sprof_all_probes *all, const sprof_probe *probe, const char *name) {
  sprof_strings names = sprof_string_set_view(&all->names);
  sprof_span owner = sprof_strings_at(&names, all->probes.records.items[probe->record].name);
  return name && sprof_span_equal(stem_of(owner),
                                  stem_of((sprof_span){(const uint8_t *)name, strlen(name)}));
}
