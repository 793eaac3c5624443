/* An executable, shared object or debug file: 64-bit little-endian ELF for x86-64 or AArch64. */
#ifndef SPROF_DEBUGINFO_ELF_FILE_H
#define SPROF_DEBUGINFO_ELF_FILE_H

#include "base/array.h"
#include "base/bytes.h"
#include "base/error.h"

#include <libelf.h>

#define SPROF_NO_ADDRESS UINT64_MAX

/* The link-time addresses from `start` up to, and without, `end`. */
typedef struct sprof_extent {
  uint64_t start;
  uint64_t end;
} sprof_extent;

/* llvm-profgen takes pages to be of 4 KiB on every machine. */
static inline uint64_t sprof_page_of(uint64_t address) { return address & ~UINT64_C(4095); }

/* A PT_LOAD, as the file has it. */
typedef struct sprof_segment {
  uint64_t address;
  uint64_t offset;
  uint64_t file_size;
  bool executable;
} sprof_segment;

typedef struct sprof_elf {
  char *path;
  int fd;           /* -1 once it is mapped, unless libdw needs it */
  Elf *elf;         /* NULL if the file is not open */
  sprof_span bytes; /* all of it */
  uint16_t machine;
  bool fixed;          /* it loads at its link-time addresses */
  sprof_span build_id; /* empty if there is none */
  SPROF_ARRAY(sprof_segment) segments;
  const Elf64_Sym *symbols; /* .symtab */
  size_t symbol_count;
  sprof_span symbol_names; /* ends with a NUL */
  sprof_pool inflated;
} sprof_elf;

/* Any other kind of file is refused by name. Close `file` after a failure too. */
sprof_error *sprof_elf_open(sprof_elf *file, const char *path);
/* The same for a file that has not been linked, such as one of split DWARF. */
sprof_error *sprof_elf_open_object(sprof_elf *file, const char *path);
void sprof_elf_close(sprof_elf *file);

const char *sprof_elf_section_name(Elf *elf, Elf_Scn *section);
sprof_span sprof_elf_bytes(Elf_Scn *section);
/* Gives a section other bytes, which are borrowed and stay as they are. False without memory. */
bool sprof_elf_set_bytes(Elf_Scn *section, sprof_span bytes);
/* The bytes of the first section of that name that has any. */
sprof_span sprof_elf_section(Elf *elf, const char *name);
/* The first segment that is executable, or NULL. */
const sprof_segment *sprof_elf_first_code(const sprof_elf *file);

static inline const char *sprof_elf_symbol_name(const sprof_elf *file, const Elf64_Sym *symbol) {
  return symbol->st_name < file->symbol_names.size
             ? (const char *)file->symbol_names.data + symbol->st_name
             : "";
}

/* The value of the first defined symbol of that name, or SPROF_NO_ADDRESS. It tries them all. */
uint64_t sprof_elf_find_symbol(const sprof_elf *file, const char *name);

#endif
