/* Listing the units, giving each thread a reader, and accounting for split units. */
#include "debuginfo/dwarf_file.h"

#include "base/parallel.h"
#include "debuginfo/inflate_sections.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static sprof_error *cannot_read(void) {
  return sprof_fail(SPROF_ERROR_MALFORMED, "cannot read the DWARF: %s", dwarf_errmsg(-1));
}

/* libdw stops without a word at a unit that runs past the section's end. */
static sprof_error *list_units(sprof_dwarf *dwarf, Dwarf *handle, size_t section_size) {
  for (Dwarf_Off offset = 0, next; offset < section_size; offset = next) {
    size_t header_size;
    Dwarf_Half version = 0;
    if (dwarf_next_unit(handle, offset, &next, &header_size, &version, NULL, NULL, NULL, NULL,
                        NULL) ||
        next > section_size || next < offset + header_size || version < 2 || version > 5)
      return sprof_error_at_offset(
          sprof_fail(SPROF_ERROR_MALFORMED,
                     "a unit is truncated or damaged, or is not of DWARF 2 to 5"),
          ".debug_info", offset);
    if (next > offset + header_size && !SPROF_PUSH(dwarf->roots, offset + header_size))
      return sprof_no_memory();
  }
  return NULL;
}

static sprof_error *open_readers(sprof_dwarf *dwarf, sprof_debug_files *files) {
  uint32_t threads = sprof_host_threads(dwarf->host);
  Elf *elf = files->dwarf->elf;
  if (sprof_elf_section(elf, ".zdebug_info").size)
    return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                      "its DWARF is in the obsolete .zdebug sections; objcopy "
                      "--decompress-debug-sections converts them");
  SPROF_TRY(sprof_inflate_dwarf_sections(files->dwarf, threads));
  if (!(dwarf->readers = calloc(threads, sizeof *dwarf->readers)))
    return sprof_no_memory();
  const sprof_segment *code = sprof_elf_first_code(&files->binary);
  do {
    sprof_unit *reader = &dwarf->readers[dwarf->reader_count++];
    reader->lowest_address = sprof_max(code ? sprof_page_of(code->address) : 0, 1);
    reader->line_section = sprof_elf_section(elf, ".debug_line");
    if (!(reader->handle = dwarf_begin_elf(elf, DWARF_C_READ, NULL)))
      return cannot_read();
    if (dwarf->reader_count == 1)
      SPROF_TRY(list_units(dwarf, reader->handle, sprof_elf_section(elf, ".debug_info").size));
  } while (dwarf->reader_count < sprof_min(threads, dwarf->roots.count));
  dwarf->missing = (char **)sprof_allocate_zeroed(dwarf->roots.count, sizeof *dwarf->missing);
  return dwarf->missing ? NULL : sprof_no_memory();
}

sprof_error *sprof_dwarf_open(sprof_dwarf *dwarf, sprof_debug_files *files,
                              const sprof_host *host) {
  *dwarf = (sprof_dwarf){.path = files->dwarf->path, .host = host};
  return sprof_error_in_file(open_readers(dwarf, files), dwarf->path);
}

void sprof_dwarf_close(sprof_dwarf *dwarf) {
  for (uint32_t i = 0; i < dwarf->reader_count; i++)
    sprof_unit_free(&dwarf->readers[i]);
  for (size_t i = 0; dwarf->missing && i < dwarf->roots.count; i++)
    free(dwarf->missing[i]);
  free((void *)dwarf->missing);
  free(dwarf->readers);
  free(dwarf->roots.items);
}

/* A split unit that is there but cannot be read is an error, as the result would differ from what
 * other tools make of the same files. */
static sprof_error *note_missing(sprof_dwarf *dwarf, sprof_unit *unit, size_t index) {
  const char *name = sprof_entry_text(&unit->main_root, DW_AT_dwo_name);
  if (!*name)
    name = sprof_entry_text(&unit->main_root, DW_AT_GNU_dwo_name);
  const char *folder = *name == '/' ? "" : sprof_entry_text(&unit->main_root, DW_AT_comp_dir);
  char *path;
  if (asprintf(&path, "%s%s%s", folder, *folder ? "/" : "", name) < 0)
    return sprof_no_memory();
  dwarf->missing[index] = path;
  if (access(path, F_OK))
    return NULL;
  return sprof_error_in_file(
      sprof_fail(SPROF_ERROR_UNSUPPORTED,
                 "cannot read this part of the DWARF of %s: it is damaged, from another build, or "
                 "made by -gsplit-dwarf=single, for which plain -gsplit-dwarf can stand",
                 dwarf->path),
      path);
}

static sprof_error *report_missing(sprof_dwarf *dwarf) {
  size_t count = 0;
  const char *first = NULL;
  for (size_t i = dwarf->roots.count; i--;) {
    count += dwarf->missing[i] != NULL;
    first = dwarf->missing[i] ? dwarf->missing[i] : first;
  }
  if (!count || dwarf->warned)
    return NULL;
  dwarf->warned = true;
  char package[PATH_MAX];
  (void)snprintf(package, sizeof package, "%s.dwp", dwarf->path);
  if (!access(package, F_OK))
    return sprof_error_in_file(sprof_refuse_package(), package);
  sprof_error *warning = sprof_fail(SPROF_ERROR_LOSS,
                                    "%zu of its split DWARF files cannot be found, such as %s; "
                                    "their functions are left out",
                                    count, first);
  return sprof_warn(dwarf->host, sprof_error_in_file(warning, dwarf->path));
}

sprof_error *sprof_refuse_package(void) {
  return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                    "cannot read this DWARF package; keep the .dwo files, or use libdw 0.191 or "
                    "later, which reads BINARY.dwp of the same build");
}

typedef struct visit_job {
  sprof_dwarf *dwarf;
  const uint64_t *units;
  sprof_unit_fn visit;
  void *context;
} visit_job;

static sprof_error *visit_unit(void *context, size_t index, uint32_t worker) {
  visit_job *job = context;
  if (job->units && !sprof_bits_have(job->units, index))
    return NULL;
  sprof_unit *unit = &job->dwarf->readers[worker];
  SPROF_TRY(sprof_unit_open(unit, job->dwarf->roots.items[index]));
  if (unit->split_missing && !job->dwarf->missing[index])
    SPROF_TRY(note_missing(job->dwarf, unit, index));
  return job->visit(job->context, unit, (uint32_t)index, worker);
}

sprof_error *sprof_dwarf_visit(sprof_dwarf *dwarf, const uint64_t *units, sprof_unit_fn visit,
                               void *context) {
  visit_job job = {dwarf, units, visit, context};
  sprof_error *error =
      sprof_parallel_for(dwarf->reader_count, dwarf->roots.count, visit_unit, &job);
  return error ? sprof_error_in_file(error, dwarf->path) : report_missing(dwarf);
}
