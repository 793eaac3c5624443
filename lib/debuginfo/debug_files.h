/* A binary together with the separate file that holds its debug information, if it has one. */
#ifndef SPROF_DEBUGINFO_DEBUG_FILES_H
#define SPROF_DEBUGINFO_DEBUG_FILES_H

#include "debuginfo/elf_file.h"

/* It points into itself, and so must stay where it was opened. */
typedef struct sprof_debug_files {
  sprof_elf binary;
  sprof_elf separate;
  /* Which of the two has each part, or NULL. */
  sprof_elf *dwarf;
  const sprof_elf *probes;
  const sprof_elf *symbols; /* the binary, if neither has any */
  const char *package;      /* the path of its .dwp file, if the caller sets one */
} sprof_debug_files;

/* Without `debug_path`, a binary that lacks DWARF is followed to its debug file by build id and by
 * debug link. The debug file of another build is an error. Close `files` after a failure too. */
sprof_error *sprof_debug_files_open(sprof_debug_files *files, const char *path,
                                    const char *debug_path);
void sprof_debug_files_close(sprof_debug_files *files);

/* Whether the binary's discriminators are flow-sensitive. */
bool sprof_debug_files_are_fs(const sprof_debug_files *files);

#endif
