/* What the steps of loading a binary share, and nothing else sees. */
#ifndef SPROF_GENERATE_BINARY_SOURCES_H
#define SPROF_GENERATE_BINARY_SOURCES_H

#include "debuginfo/dwarf_file.h"
#include "generate/binary/binary.h"

/* Some of a function's addresses. Its unit is SPROF_NONE if only a symbol tells of them. */
typedef struct sprof_function_part {
  sprof_described_extent extent;
  uint32_t function;
} sprof_function_part;

struct sprof_binary_sources {
  sprof_debug_files files;
  sprof_dwarf dwarf;
  const sprof_host *host;
  bool functions_from_symbols;

  SPROF_ARRAY(sprof_function_part) parts; /* in the order in which they claim their starts */
  SPROF_ARRAY(sprof_pair) owners;         /* for each of `ranges`: its start, then its part */
  SPROF_ARRAY(sprof_pair) sharers;        /* the same for the parts that own no range */
  SPROF_ARRAY(sprof_pair) aliases; /* a function, then the GUID of a symbol of another name in it */
  sprof_extent *extents;           /* of all functions */
};

static inline sprof_name sprof_binary_symbol_name(const sprof_binary *binary, size_t index) {
  const sprof_elf *file = binary->sources->files.symbols;
  return sprof_name_of(sprof_elf_symbol_name(file, &file->symbols[index]));
}

/* The id of the canonical form of a name, or SPROF_NONE without memory. */
uint32_t sprof_binary_canonical(sprof_binary *binary, uint32_t name);

#endif
