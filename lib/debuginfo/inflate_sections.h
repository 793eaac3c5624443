/* Compressed DWARF sections. libdw would inflate them all, one after another, and knows zstd only
 * in later versions. */
#ifndef SPROF_DEBUGINFO_INFLATE_SECTIONS_H
#define SPROF_DEBUGINFO_INFLATE_SECTIONS_H

#include "debuginfo/elf_file.h"

/* Edits the file in memory: those that we read get their content, and the rest become empty.
 * Their names end in `suffix`, which is "" or ".dwo". */
sprof_error *sprof_inflate_dwarf_sections(sprof_elf *file, const char *suffix, uint32_t threads);

#endif
