/* print_sources BINARY THREADS [DEBUG-FILE]: prints a source map, one fact to a line. */
#include <sampleprof/debuginfo.h>
#include <stdio.h>
#include <stdlib.h>

static bool print_warning(void *context, const sprof_error *warning) {
  (void)context;
  return fprintf(stderr, "warning: %s\n", sprof_error_message(warning)) > 0;
}

static const char *path_of(const sprof_sources *sources, uint32_t file) {
  return file == SPROF_NONE ? "?" : sources->files[file].path;
}

static void print_function(const sprof_sources *sources, const sprof_source_function *function) {
  printf("%s %s:%u%s%s%s\n", function->name.text, path_of(sources, function->file),
         function->first_line, function->flags & SPROF_SOURCE_OUT_OF_LINE ? " own" : "",
         function->flags & SPROF_SOURCE_INLINED ? " inlined" : "",
         function->namesake == SPROF_NONE ? "" : " namesake");
  for (size_t i = 0; i < function->line_count; i++) {
    const sprof_source_line *line = &function->lines[i];
    printf(" %s+%u.%u %s:%u %s\n", function->name.text, line->location.line,
           line->location.discriminator, path_of(sources, line->file), line->line,
           line->callee == SPROF_NONE ? "-" : sources->functions[line->callee].name.text);
  }
}

int main(int count, char **arguments) {
  sprof_host host = {sizeof host, strtoul(arguments[2], NULL, 10), print_warning, NULL, NULL};
  sprof_source_map_options options = {sizeof options, count > 3 ? arguments[3] : NULL, 0};
  sprof_source_map *map;
  sprof_error *error = sprof_source_map_open(arguments[1], &options, &host, &map);
  if (error) {
    (void)fprintf(stderr, "%s\n", sprof_error_message(error));
    sprof_error_free(error);
    return 1;
  }
  const sprof_sources *sources = sprof_source_map_sources(map);
  for (uint32_t i = 0; i < sources->function_count; i++)
    print_function(sources, &sources->functions[i]);
  for (uint32_t i = 0; i < sources->file_count; i++) {
    for (int at = 0; sources->files[i].md5 && at < 16; at++)
      printf(at ? "%02x" : "md5 %02x", sources->files[i].md5[at]);
    if (sources->files[i].md5)
      printf("  %s\n", sources->files[i].path);
  }
  sprof_source_map_free(map);
  return 0;
}
