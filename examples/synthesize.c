/* A JIT under test asks for the profile of a method that has none, and is given a made-up one.
 *
 *   synthesize SEED */
#include <sampleprof/sampleprof.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static sprof_error *print_targets(sprof_set_match match, sprof_location call) {
  sprof_function *function = NULL;
  sprof_error *error = sprof_function_new(&function);
  if (!error)
    error = sprof_profile_decode(match.profile, match.index, function);
  const sprof_line *line = error ? NULL : sprof_function_find_line(function, 0, call);
  for (uint32_t i = 0; line && i < line->target_count; i++) {
    sprof_target target = sprof_function_targets(function, line)[i];
    sprof_name name = sprof_profile_name(match.profile, target.name);
    printf("%s target %.*s: %" PRIu64 " of %" PRIu64 " calls\n",
           match.synthetic ? "synthetic" : "real", (int)name.size, name.text, target.count,
           line->count);
  }
  sprof_function_free(function);
  return error;
}

/* The method has one virtual call, on its third line, with four possible receivers. */
static sprof_error *compile_draw(const sprof_set *set) {
  sprof_name receivers[] = {sprof_name_of("Circle_area"), sprof_name_of("Ring_area"),
                            sprof_name_of("Square_area"), sprof_name_of("Triangle_area")};
  sprof_module_site call = {.location = {2, 0},
                            .kind = SPROF_SITE_INDIRECT_CALL,
                            .candidates = receivers,
                            .candidate_count = sizeof receivers / sizeof *receivers};
  sprof_module_function method = {
      .name = sprof_name_of("Canvas_draw"), .sites = &call, .site_count = 1};
  sprof_set_match match;
  sprof_error *error = sprof_set_find_or_synthesize(set, &method, &match);
  return error ? error : print_targets(match, call.location);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: synthesize SEED\n", stderr);
    return 1;
  }
  /* With no inputs, every lookup is a miss. Any that were given would take precedence. */
  sprof_set_options options = {.size = sizeof options, .seed = strtoull(argv[1], NULL, 10)};
  sprof_set *set = NULL;
  sprof_error *error = sprof_set_open(NULL, 0, NULL, 0, &options, &set);
  if (!error)
    error = compile_draw(set);
  sprof_set_free(set);

  if (!error)
    return 0;
  fprintf(stderr, "synthesize: %s\n", sprof_error_message(error));
  sprof_error_free(error);
  return 1;
}
