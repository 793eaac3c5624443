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
  SPROF_TRY(sprof_inflate_dwarf_sections(files->dwarf, "", threads));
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
  dwarf->shared = (sprof_skeleton_sections){sprof_elf_section(elf, ".debug_addr"),
                                            sprof_elf_section(elf, ".debug_ranges")};
  dwarf->splits = sprof_allocate_zeroed(dwarf->roots.count, sizeof *dwarf->splits);
  return dwarf->splits ? NULL : sprof_no_memory();
}

static sprof_error *open_package(sprof_dwarf *dwarf, const sprof_debug_files *files) {
  uint32_t threads = sprof_host_threads(dwarf->host);
  if (files->package)
    return sprof_split_file_open(&dwarf->package, files->package, threads);
  const char *stems[] = {files->binary.path, dwarf->path};
  for (size_t i = 0; i < SPROF_COUNT_OF(stems); i++) {
    char path[PATH_MAX + sizeof ".dwp"];
    (void)snprintf(path, sizeof path, "%s.dwp", stems[i]);
    if (!access(path, F_OK))
      return sprof_split_file_open(&dwarf->package, path, threads);
  }
  return NULL;
}

sprof_error *sprof_dwarf_open(sprof_dwarf *dwarf, sprof_debug_files *files,
                              const sprof_host *host) {
  *dwarf = (sprof_dwarf){.path = files->dwarf->path, .host = host};
  SPROF_TRY(sprof_error_in_file(open_readers(dwarf, files), dwarf->path));
  return open_package(dwarf, files);
}

static void close_split(sprof_split_source *source) {
  if (source->file)
    sprof_split_file_close(source->file);
  free(source->file);
  source->file = NULL;
}

void sprof_dwarf_close(sprof_dwarf *dwarf) {
  for (uint32_t i = 0; i < dwarf->reader_count; i++)
    sprof_unit_free(&dwarf->readers[i]);
  for (size_t i = 0; dwarf->splits && i < dwarf->roots.count; i++) {
    close_split(&dwarf->splits[i]);
    free(dwarf->splits[i].missing);
  }
  free(dwarf->splits);
  sprof_split_file_close(&dwarf->package);
  free(dwarf->readers);
  free(dwarf->roots.items);
}

/* Puts where the skeleton says its file is, and then the same beside the binary, for a build that
 * has moved or that keeps its paths relative. Each has a NUL after it. */
static void list_split_paths(const char *binary, Dwarf_Die *skeleton, sprof_buffer *paths) {
  const char *name = sprof_entry_text(skeleton, DW_AT_dwo_name);
  if (!*name)
    name = sprof_entry_text(skeleton, DW_AT_GNU_dwo_name);
  const char *folder = *name == '/' ? "" : sprof_entry_text(skeleton, DW_AT_comp_dir);
  const char *slash = strrchr(binary, '/');
  int beside = slash ? (int)(slash + 1 - binary) : 0;
  sprof_put_format(paths, "%s%s%s%c", folder, *folder ? "/" : "", name, 0);
  if (*folder && *folder != '/')
    sprof_put_format(paths, "%.*s%s/%s%c", beside, binary, folder, name, 0);
  sprof_put_format(paths, "%.*s%s%c", beside, binary, *name == '/' ? strrchr(name, '/') + 1 : name,
                   0);
}

static sprof_error *try_split(const sprof_dwarf *dwarf, sprof_unit *unit,
                              sprof_split_source *source, const char *path) {
  if (!(source->file = malloc(sizeof *source->file)))
    return sprof_no_memory();
  sprof_error *error = sprof_split_file_open(source->file, path, 1);
  if (!error)
    error = sprof_unit_enter_split(unit, &dwarf->shared, source->file);
  if (error)
    close_split(source);
  return error;
}

/* A split unit that is there but cannot be read is an error, as the result would differ from what
 * other tools make of the same files. */
static sprof_error *find_split(const sprof_dwarf *dwarf, sprof_unit *unit,
                               sprof_split_source *source) {
  sprof_buffer paths = {0};
  list_split_paths(dwarf->path, &unit->main_root, &paths);
  sprof_error *first = sprof_buffer_error(&paths);
  for (size_t at = 0, end = first ? 0 : paths.size; at < end && !source->file;) {
    const char *path = (const char *)paths.data + at;
    sprof_error *error = access(path, F_OK) ? NULL : try_split(dwarf, unit, source, path);
    if (first)
      sprof_error_free(error);
    else
      first = error;
    at += strlen(path) + 1;
  }
  if (source->file) {
    sprof_error_free(first);
    first = NULL;
  } else if (!first && !(source->missing = strdup((const char *)paths.data))) {
    first = sprof_no_memory();
  }
  sprof_buffer_free(&paths);
  return first;
}

static sprof_error *report_missing(sprof_dwarf *dwarf) {
  size_t count = 0;
  const char *first = NULL;
  for (size_t i = dwarf->roots.count; i--;) {
    count += dwarf->splits[i].missing != NULL;
    first = dwarf->splits[i].missing ? dwarf->splits[i].missing : first;
  }
  if (!count || dwarf->warned)
    return NULL;
  dwarf->warned = true;
  sprof_error *warning = sprof_fail(SPROF_ERROR_LOSS,
                                    "%zu of its split DWARF files cannot be found, such as %s; "
                                    "their functions are left out",
                                    count, first);
  return sprof_warn(dwarf->host, sprof_error_in_file(warning, dwarf->path));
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
  const sprof_dwarf *dwarf = job->dwarf;
  sprof_split_source *source = &dwarf->splits[index];
  const sprof_split_file *split = dwarf->package.file.elf ? &dwarf->package : source->file;
  if (unit->is_skeleton && !source->missing)
    SPROF_TRY(split ? sprof_unit_enter_split(unit, &dwarf->shared, split)
                    : find_split(dwarf, unit, source));
  sprof_error *error = job->visit(job->context, unit, (uint32_t)index, worker);
  return unit->split.handle ? sprof_error_in_file(error, (split ? split : source->file)->file.path)
                            : error;
}

sprof_error *sprof_dwarf_visit(sprof_dwarf *dwarf, const uint64_t *units, sprof_unit_fn visit,
                               void *context) {
  visit_job job = {dwarf, units, visit, context};
  sprof_error *error =
      sprof_parallel_for(dwarf->reader_count, dwarf->roots.count, visit_unit, &job);
  return error ? sprof_error_in_file(error, dwarf->path) : report_missing(dwarf);
}
