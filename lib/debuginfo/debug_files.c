/* Finding a debug file where GDB would. */
#include "debuginfo/debug_files.h"

#include "base/strings.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <unistd.h>

#define SYSTEM_FOLDER "/usr/lib/debug"

static bool has_dwarf(const sprof_elf *file) {
  return file->elf && (sprof_elf_section(file->elf, ".debug_info").size ||
                       sprof_elf_section(file->elf, ".zdebug_info").size);
}

static bool has_probes(const sprof_elf *file) {
  return file->elf && sprof_elf_section(file->elf, ".pseudo_probe").size &&
         sprof_elf_section(file->elf, ".pseudo_probe_desc").size;
}

static bool belong_together(const sprof_elf *binary, const sprof_elf *separate) {
  if (binary->build_id.size && separate->build_id.size)
    return sprof_span_equal(binary->build_id, separate->build_id);
  GElf_Word checksum;
  return dwelf_elf_gnu_debuglink(binary->elf, &checksum) &&
         checksum == libdeflate_crc32(0, separate->bytes.data, separate->bytes.size);
}

static sprof_error *of_another_build(const sprof_debug_files *files) {
  return sprof_error_in_file(sprof_fail(SPROF_ERROR_INCOMPATIBLE,
                                        "this debug file belongs to another build than %s",
                                        files->binary.path),
                             files->separate.path);
}

/* The user's word is taken, unless the build ids speak against it. */
static sprof_error *open_named(sprof_debug_files *files, const char *path) {
  SPROF_TRY(sprof_elf_open(&files->separate, path));
  if (files->binary.build_id.size && files->separate.build_id.size &&
      !belong_together(&files->binary, &files->separate))
    return of_another_build(files);
  if (has_dwarf(&files->separate))
    return NULL;
  return sprof_error_in_file(sprof_fail(SPROF_ERROR_UNSUPPORTED, "this debug file has no DWARF"),
                             path);
}

/* Puts the paths at which the debug file may be, each with a NUL after it. */
static sprof_error *list_candidates(const sprof_elf *binary, sprof_buffer *paths) {
  if (binary->build_id.size) {
    sprof_put_text(paths, SYSTEM_FOLDER "/.build-id/");
    for (size_t i = 0; i < binary->build_id.size; i++)
      sprof_put_format(paths, i ? "%02x" : "%02x/", binary->build_id.data[i]);
    sprof_put(paths, ".debug", sizeof ".debug");
  }
  GElf_Word checksum;
  const char *link = dwelf_elf_gnu_debuglink(binary->elf, &checksum);
  if (link) {
    char *folder = realpath(binary->path, NULL);
    if (!folder)
      return sprof_fail_errno(binary->path, "find the folder");
    *strrchr(folder, '/') = 0;
    sprof_put_format(paths, "%s/%s%c", folder, link, 0);
    sprof_put_format(paths, "%s/.debug/%s%c", folder, link, 0);
    sprof_put_format(paths, SYSTEM_FOLDER "%s/%s%c", folder, link, 0);
    free(folder);
  }
  return sprof_buffer_error(paths);
}

/* Leaves the file open only if it will do. A link may name the binary itself, which will not. */
static sprof_error *try_candidate(sprof_debug_files *files, const char *path) {
  if (access(path, F_OK))
    return NULL;
  sprof_error *error = sprof_elf_open(&files->separate, path);
  bool usable = !error && has_dwarf(&files->separate);
  if (usable && !belong_together(&files->binary, &files->separate))
    error = of_another_build(files);
  if (error || !usable)
    sprof_elf_close(&files->separate);
  return error;
}

/* What is wrong with one candidate matters only if no other will do. */
static sprof_error *search(sprof_debug_files *files) {
  sprof_buffer paths = {0};
  sprof_error *first = list_candidates(&files->binary, &paths);
  size_t end = first ? 0 : paths.size;
  for (size_t at = 0; at < end && !files->separate.elf;) {
    const char *path = (const char *)paths.data + at;
    sprof_error *error = try_candidate(files, path);
    if (first)
      sprof_error_free(error);
    else
      first = error;
    at += strlen(path) + 1;
  }
  sprof_buffer_free(&paths);
  if (!files->separate.elf)
    return first;
  sprof_error_free(first);
  return NULL;
}

sprof_error *sprof_debug_files_open(sprof_debug_files *files, const char *path,
                                    const char *debug_path) {
  *files = (sprof_debug_files){0};
  sprof_elf *binary = &files->binary;
  sprof_elf *separate = &files->separate;
  SPROF_TRY(sprof_elf_open(binary, path));
  if (debug_path)
    SPROF_TRY(open_named(files, debug_path));
  else if (has_dwarf(binary))
    files->dwarf = binary;
  else
    SPROF_TRY(search(files));

  if (separate->elf)
    files->dwarf = separate;
  if (has_probes(binary))
    files->probes = binary;
  else if (has_probes(separate))
    files->probes = separate;
  files->symbols = !binary->symbol_count && separate->symbol_count ? separate : binary;
  return NULL;
}

void sprof_debug_files_close(sprof_debug_files *files) {
  sprof_elf_close(&files->binary);
  sprof_elf_close(&files->separate);
}

bool sprof_debug_files_are_fs(const sprof_debug_files *files) {
  return sprof_elf_find_symbol(files->symbols, "__llvm_fs_discriminator__") != SPROF_NO_ADDRESS;
}
