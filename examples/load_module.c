/* Loads the functions of one module, as a compiler would, and prints their hot lines.
 *
 *   load_module examples/shop.prof cart_add cart_total */
#include <sampleprof/sampleprof.h>

#include <inttypes.h>
#include <stdio.h>

static sprof_error *map_symbols(char **names, int count, sprof_symbols **out) {
  sprof_error *error = sprof_symbols_new(out);
  for (int i = 0; i < count && !error; i++) {
    /* The handle is ours to choose. A compiler would point it at its own function. */
    sprof_symbol symbol = {sprof_name_of(names[i]), names[i], SPROF_POLICY_SELECTED, 0};
    error = sprof_symbols_add(*out, &symbol);
  }
  return error;
}

static void print_hot_lines(const char *name, const sprof_function *function, uint64_t threshold) {
  /* Frame 0 is the function itself, and later frames were inlined into it. */
  const sprof_frame *frame = sprof_function_frame(function, 0);
  const sprof_line *lines = sprof_function_lines(function, 0);
  printf("%s: %" PRIu64 " samples\n", name, frame->total);
  for (uint32_t i = 0; i < frame->line_count; i++)
    if (lines[i].count >= threshold)
      printf("  line +%" PRIu32 " is hot: %" PRIu64 "\n", lines[i].location.line, lines[i].count);
}

static sprof_error *print_module(const sprof_profile *profile, const sprof_symbols *symbols) {
  const sprof_summary *summary = NULL;
  sprof_function *function = NULL;
  sprof_error *error = sprof_profile_summary(profile, &summary);
  if (!error)
    error = sprof_function_new(&function);
  for (uint32_t i = 0; i < sprof_symbols_count(symbols) && !error; i++) {
    sprof_symbol symbol = sprof_symbols_at(symbols, i);
    sprof_name name =
        sprof_name_canonical(symbol.name, symbol.policy, sprof_profile_keeps_uniq(profile));
    uint32_t index = sprof_profile_find(profile, name);
    if (index == SPROF_NONE)
      continue;
    error = sprof_profile_decode(profile, index, function);
    if (!error)
      print_hot_lines((const char *)symbol.handle, function,
                      sprof_summary_threshold(summary, SPROF_CUTOFF_HOT));
  }
  sprof_function_free(function);
  return error;
}

int main(int argc, char **argv) {
  if (argc < 3) {
    fputs("usage: load_module PROFILE SYMBOL...\n", stderr);
    return 1;
  }
  sprof_symbols *symbols = NULL;
  sprof_profile *profile = NULL;
  sprof_error *error = map_symbols(argv + 2, argc - 2, &symbols);
  if (!error) {
    sprof_selection selection = {.size = sizeof selection, .symbols = symbols};
    error = sprof_profile_open(argv[1], NULL, &selection, &profile);
  }
  if (!error)
    error = print_module(profile, symbols);
  sprof_profile_release(profile);
  sprof_symbols_free(symbols);

  if (!error)
    return 0;
  fprintf(stderr, "load_module: %s\n", sprof_error_message(error));
  sprof_error_free(error);
  return 1;
}
