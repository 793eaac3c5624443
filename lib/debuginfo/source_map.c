/* The source map: the threads' findings, united and sorted, so that their number does not show. */
#include "debuginfo/dwarf_file.h"
#include "debuginfo/source_scan.h"

#include <sampleprof/debuginfo.h>
#include <stdlib.h>

struct sprof_source_map {
  sprof_sources sources;
  sprof_pool memory;
};

typedef struct job {
  sprof_source_map *map;
  sprof_scan_settings settings;
  sprof_all_probes probes;
  uint32_t scan_count;
  sprof_source_scan scans[SPROF_MAX_THREADS];
  /* For each scan, the map's numbers for its own. */
  uint32_t *file_ids[SPROF_MAX_THREADS];
  uint32_t *function_ids[SPROF_MAX_THREADS];
  sprof_pool scratch;
} job;

static sprof_error *scan_unit(void *context, sprof_unit *unit, uint32_t index, uint32_t worker) {
  (void)index;
  job *all = context;
  return sprof_source_scan_unit(&all->scans[worker], unit, &all->settings);
}

static const void *keep(sprof_source_map *map, const void *bytes, size_t size) {
  uint8_t *room = sprof_pool_reserve(&map->memory, size);
  if (!room)
    return NULL;
  sprof_pool_commit(&map->memory, size);
  return memcpy(room, bytes, size);
}

static uint32_t renumber(const uint32_t *ids, uint32_t id) {
  return id == SPROF_NONE ? id : ids[id];
}

static sprof_error *unite(job *all, bool of_files, sprof_strings *out) {
  sprof_strings tables[SPROF_MAX_THREADS];
  uint32_t **ids = of_files ? all->file_ids : all->function_ids;
  for (uint32_t i = 0; i < all->scan_count; i++) {
    sprof_source_scan *scan = &all->scans[i];
    tables[i] = sprof_string_set_view(of_files ? &scan->paths : &scan->function_keys);
    if (!(ids[i] = sprof_pool_allocate(&all->scratch, tables[i].count, sizeof *ids[i])))
      return sprof_no_memory();
  }
  return sprof_strings_union(tables, ids, all->scan_count, 1, &all->map->memory, out);
}

static sprof_error *join_files(job *all) {
  sprof_strings paths;
  SPROF_TRY(unite(all, true, &paths));
  sprof_source_map *map = all->map;
  sprof_source_file *files = sprof_pool_allocate(&map->memory, paths.count, sizeof *files);
  sprof_found_file *found = sprof_pool_allocate(&all->scratch, paths.count, sizeof *found);
  if (!files || !found)
    return sprof_no_memory();
  memset(found, 0, paths.count * sizeof *found);
  for (uint32_t i = 0; i < all->scan_count; i++)
    for (size_t id = 0; id < all->scans[i].files.count; id++)
      sprof_found_file_merge(&found[all->file_ids[i][id]], all->scans[i].files.items[id]);
  for (uint32_t i = 0; i < paths.count; i++) {
    files[i] = (sprof_source_file){(const char *)sprof_strings_at(&paths, i).data,
                                   keep(map, found[i].directory, strlen(found[i].directory) + 1),
                                   found[i].md5 ? keep(map, found[i].md5, 16) : NULL};
    if (!files[i].directory || (found[i].md5 && !files[i].md5))
      return sprof_no_memory();
  }
  map->sources.files = files;
  map->sources.file_count = paths.count;
  return NULL;
}

static int compare_lines(const void *left, const void *right) {
  const sprof_source_line *a = left;
  const sprof_source_line *b = right;
  /* Instructions, whose callee is SPROF_NONE, come before calls. */
  const uint32_t fields[][2] = {{a->location.line, b->location.line},
                                {a->location.discriminator, b->location.discriminator},
                                {a->callee + 1, b->callee + 1},
                                {a->file, b->file},
                                {a->line, b->line}};
  for (size_t i = 0; i < SPROF_COUNT_OF(fields); i++)
    if (fields[i][0] != fields[i][1])
      return fields[i][0] < fields[i][1] ? -1 : 1;
  return 0;
}

/* Adds each line to its function's count, and stores it too once there is room. */
static void deal_lines(const job *all, sprof_source_function *functions) {
  for (uint32_t i = 0; i < all->scan_count; i++) {
    for (size_t at = 0; at < all->scans[i].lines.count; at++) {
      sprof_found_line found = all->scans[i].lines.items[at];
      found.line.file = renumber(all->file_ids[i], found.line.file);
      found.line.callee = renumber(all->function_ids[i], found.line.callee);
      sprof_source_function *function = &functions[all->function_ids[i][found.function]];
      if (function->lines)
        ((sprof_source_line *)function->lines)[function->line_count] = found.line;
      function->line_count++;
    }
  }
}

static sprof_error *join_lines(job *all, sprof_source_function *functions, uint32_t count) {
  deal_lines(all, functions);
  size_t total = 0;
  for (uint32_t i = 0; i < count; i++)
    total += functions[i].line_count;
  sprof_source_line *room = sprof_pool_allocate(&all->map->memory, total, sizeof *room);
  if (!room)
    return sprof_no_memory();
  for (uint32_t i = 0; i < count; i++) {
    functions[i].lines = room;
    room += functions[i].line_count;
    functions[i].line_count = 0;
  }
  deal_lines(all, functions);
  for (uint32_t i = 0; i < count; i++) {
    sprof_source_line *lines = (sprof_source_line *)functions[i].lines;
    qsort(lines, functions[i].line_count, sizeof *lines, compare_lines);
    size_t kept = 0;
    for (size_t at = 0; at < functions[i].line_count; at++)
      if (!kept || compare_lines(&lines[kept - 1], &lines[at]))
        lines[kept++] = lines[at];
    functions[i].line_count = kept;
  }
  return NULL;
}

static sprof_error *join_functions(job *all) {
  sprof_strings keys;
  SPROF_TRY(unite(all, false, &keys));
  sprof_source_function *functions =
      sprof_pool_allocate(&all->map->memory, keys.count, sizeof *functions);
  if (!functions)
    return sprof_no_memory();
  for (uint32_t i = 0; i < keys.count; i++) {
    const char *name = (const char *)sprof_strings_at(&keys, i).data;
    functions[i] = (sprof_source_function){.name = sprof_name_of(name), .namesake = SPROF_NONE};
    if (i && strcmp(name, functions[i - 1].name.text) == 0)
      functions[i - 1].namesake = i;
  }
  for (uint32_t i = 0; i < all->scan_count; i++) {
    for (size_t id = 0; id < all->scans[i].functions.count; id++) {
      sprof_found_function found = all->scans[i].functions.items[id];
      sprof_source_function *function = &functions[all->function_ids[i][id]];
      function->file = renumber(all->file_ids[i], found.file);
      function->first_line = found.first_line;
      function->flags |= found.flags;
    }
  }
  all->map->sources.functions = functions;
  all->map->sources.function_count = keys.count;
  return join_lines(all, functions, keys.count);
}

static sprof_error *read_map(job *all, sprof_debug_files *files, sprof_dwarf *dwarf,
                             const sprof_host *host) {
  const char *path = files->binary.path;
  if (!files->dwarf)
    return sprof_error_in_file(
        sprof_fail(
            SPROF_ERROR_UNSUPPORTED,
            "this binary has no debug information; build it with -g, or name the file that has it"),
        path);
  sprof_sources *sources = &all->map->sources;
  if (!(sources->label = keep(all->map, path, strlen(path) + 1)))
    return sprof_no_memory();
  all->settings.fs = sprof_debug_files_are_fs(files);
  sources->flags = (all->settings.fs ? SPROF_SOURCES_FS : 0U) |
                   (files->probes ? SPROF_SOURCES_PROBES : 0U) |
                   (all->settings.probes ? SPROF_SOURCES_BY_PROBE : 0U);
  if (all->settings.probes)
    SPROF_TRY(sprof_all_probes_read(&all->probes, files));
  SPROF_TRY(sprof_dwarf_open(dwarf, files, host));
  all->scan_count = dwarf->reader_count;
  SPROF_TRY(sprof_dwarf_visit(dwarf, NULL, scan_unit, all));
  SPROF_TRY(join_files(all));
  return join_functions(all);
}

sprof_error *sprof_source_map_open(const char *path, const sprof_source_map_options *options,
                                   const sprof_host *host, sprof_source_map **out) {
  *out = NULL;
  sprof_source_map_options settings;
  SPROF_TRY(sprof_check_path(path));
  SPROF_TRY(sprof_options_copy(&settings, sizeof settings, options));
  SPROF_TRY(sprof_check_flags(settings.flags, SPROF_SOURCE_MAP_NO_LINES | SPROF_SOURCE_MAP_BY_PROBE,
                              "source map"));
  job all = {.map = calloc(1, sizeof *all.map),
             .settings.with_lines = !(settings.flags & SPROF_SOURCE_MAP_NO_LINES)};
  if (!all.map)
    return sprof_no_memory();
  if (settings.flags & SPROF_SOURCE_MAP_BY_PROBE)
    all.settings.probes = &all.probes;

  sprof_debug_files files;
  sprof_dwarf dwarf = {0};
  sprof_error *error = sprof_debug_files_open(&files, path, settings.debug_path);
  if (!error)
    error = read_map(&all, &files, &dwarf, host);
  for (uint32_t i = 0; i < all.scan_count; i++)
    sprof_source_scan_free(&all.scans[i]);
  sprof_pool_free(&all.scratch);
  sprof_all_probes_free(&all.probes);
  sprof_dwarf_close(&dwarf);
  sprof_debug_files_close(&files);
  if (error)
    sprof_source_map_free(all.map);
  else
    *out = all.map;
  return error;
}

void sprof_source_map_free(sprof_source_map *map) {
  if (map)
    sprof_pool_free(&map->memory);
  free(map);
}

const sprof_sources *sprof_source_map_sources(const sprof_source_map *map) { return &map->sources; }
