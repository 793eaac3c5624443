/* Opens several profiles for two modules, as a compiler would, and says where each function lives.
 *
 *   profile_set 3,monday.afdo 0.5,tuesday.afdo */
#include <sampleprof/sampleprof.h>

#include <inttypes.h>
#include <stdio.h>

enum { MODULE_COUNT = 2, MAX_FUNCTIONS = 2 };

/* Both define cart_total, as modules do that include one inline function. */
static const struct {
  const char *name;
  uint64_t flags;
  const char *functions[MAX_FUNCTIONS];
} program[MODULE_COUNT] = {{"checkout", SPROF_SET_MODULE_INLINE_ONLY, {"main", "cart_total"}},
                           {"cart", 0, {"cart_add", "cart_total"}}};

static sprof_error *map_module(size_t module, sprof_symbols **out) {
  sprof_error *error = sprof_symbols_new(out);
  for (size_t i = 0; i < MAX_FUNCTIONS && !error; i++) {
    sprof_symbol symbol = {.name = sprof_name_of(program[module].functions[i])};
    error = sprof_symbols_add(*out, &symbol);
  }
  return error;
}

static void print_name(sprof_name name) {
  if (name.text)
    printf("  %.*s", (int)name.size, name.text);
  else
    printf("  %" PRIu64, name.guid);
}

static sprof_error *print_homes(const sprof_set *set) {
  size_t count = 0;
  for (uint32_t module = 0; module < MODULE_COUNT; module++) {
    printf("%s:\n", program[module].name);
    const sprof_set_function *functions = sprof_set_functions(set, module, &count);
    for (size_t i = 0; i < count; i++) {
      print_name(functions[i].name);
      if (functions[i].index != SPROF_NONE)
        printf(", %" PRIu64 " samples",
               sprof_profile_function_total(sprof_set_profile(set), functions[i].index));
      printf(", at home in %s\n", program[functions[i].home].name);
    }
  }
  const sprof_name *homeless = NULL;
  sprof_error *error = sprof_set_homeless(set, &homeless, &count);
  puts("in no module:");
  for (size_t i = 0; i < count; i++) {
    print_name(homeless[i]);
    putchar('\n');
  }
  return error;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    fputs("usage: profile_set WEIGHT,PROFILE...\n", stderr);
    return 1;
  }
  sprof_inputs *inputs = NULL;
  sprof_error *error = sprof_inputs_new(&inputs);
  for (int i = 1; i < argc && !error; i++)
    error = sprof_inputs_add_weighted(inputs, argv[i]);

  sprof_symbols *symbols[MODULE_COUNT] = {0};
  sprof_set_module modules[MODULE_COUNT];
  for (size_t i = 0; i < MODULE_COUNT && !error; i++) {
    error = map_module(i, &symbols[i]);
    modules[i] = (sprof_set_module){symbols[i], program[i].flags};
  }

  sprof_set *set = NULL;
  if (!error) {
    size_t count = 0;
    const sprof_input *items = sprof_inputs_items(inputs, &count);
    error = sprof_set_open(items, count, modules, MODULE_COUNT, NULL, &set);
  }
  if (!error)
    error = print_homes(set);
  sprof_set_free(set);
  for (size_t i = 0; i < MODULE_COUNT; i++)
    sprof_symbols_free(symbols[i]);
  sprof_inputs_free(inputs);

  if (!error)
    return 0;
  fprintf(stderr, "profile_set: %s\n", sprof_error_message(error));
  sprof_error_free(error);
  return 1;
}
