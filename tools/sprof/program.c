/* The files that stand for a program, each read into one description. */
#include "program.h"

#include "cli.h"

#include <stdlib.h>

sprof_error *program_open_list(const char *path, uint32_t policy, program *out) {
  *out = (program){0};
  sprof_error *error = sprof_list_read(path, true, &out->list);
  if (error)
    return error;
  size_t count = sprof_list_count(out->list);
  if (count >= SPROF_AMBIGUOUS || !(out->functions = calloc(count + 1, sizeof *out->functions)))
    return cli_error(SPROF_ERROR_NO_MEMORY, "%s: out of memory", path);
  for (size_t i = 0; i < count; i++)
    out->functions[i] = (sprof_module_function){
        .name = sprof_name_of(sprof_list_item(out->list, i)), .policy = policy};
  out->module = (sprof_module){.functions = out->functions, .function_count = (uint32_t)count};
  return NULL;
}

void program_close(program *file) {
  free(file->functions);
  sprof_list_free(file->list);
}
