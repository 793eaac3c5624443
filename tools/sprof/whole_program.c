/* The names of a program's files, the lines of its IR, and those of its binaries' DWARF. */
#include "whole_program.h"

#include "demangle.h"

#include <stdlib.h>

static sprof_error *open_file(const char *path, uint32_t policy, bool has_probes, program *file,
                              binary_sources *lines) {
  program_kind kind = program_kind_of(path);
  sprof_error *error =
      program_open(path, kind, policy, has_probes ? IR_PROBES : IR_ALL_SITES, file);
  if (!error && kind == PROGRAM_LIST && !file->module.function_count)
    cli_note("%s names no function", path);
  if (error || kind != PROGRAM_OBJECT)
    return error;
  error = binary_sources_open((binary_settings){.path = path}, NULL, lines);
  if (!error || sprof_error_code(error) != SPROF_ERROR_UNSUPPORTED)
    return error;
  sprof_error_free(error); /* its names will do */
  return NULL;
}

sprof_error *whole_program_open(cli_list paths, uint32_t policy, const sprof_profile *profile,
                                whole_program *out) {
  *out = (whole_program){.files = calloc(paths.count, sizeof *out->files),
                         .lines = calloc(paths.count, sizeof *out->lines),
                         .modules = calloc(paths.count, sizeof *out->modules),
                         .sources = (const sprof_sources **)calloc(paths.count, sizeof(void *))};
  if (!out->files || !out->lines || !out->modules || !out->sources)
    return cli_no_memory();
  out->view = (sprof_program){.size = sizeof out->view,
                              .modules = out->modules,
                              .module_count = paths.count,
                              .sources = out->sources,
                              .base_name = demangle_base_name};
  sprof_error *error = NULL;
  for (size_t i = 0; !error && i < paths.count; i++) {
    error = open_file(paths.items[i], policy, sprof_profile_flags(profile) & SPROF_PROFILE_PROBE,
                      &out->files[i], &out->lines[i]);
    out->modules[i] = out->files[i].module;
    out->sources[i] = out->lines[i].sources;
  }
  return error;
}

void whole_program_close(whole_program *whole) {
  for (size_t i = 0; i < whole->view.module_count; i++) {
    program_close(&whole->files[i]);
    binary_sources_close(&whole->lines[i]);
  }
  free(whole->files);
  free(whole->lines);
  free(whole->modules);
  free((void *)whole->sources);
}
