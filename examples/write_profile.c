/* Makes a profile from nothing and saves it as extbinary, for clang -fprofile-sample-use.
 *
 *   write_profile made.afdo */
#include <sampleprof/sampleprof.h>

#include <stdio.h>

/* The builder keeps its first error for sprof_builder_finish(), so these calls need no checks. */
static void describe_program(sprof_builder *builder) {
  const sprof_location loop = {2, 0};
  const sprof_location call = {3, 0};
  const sprof_location inlined_call = {5, 0};

  sprof_builder_begin_function(builder, sprof_name_of("draw_all"), 2900, 10);
  sprof_builder_add_line(builder, loop, 1000);
  sprof_builder_add_line(builder, call, 1000);
  sprof_builder_add_target(builder, call, sprof_name_of("draw_circle"), 800);
  sprof_builder_add_target(builder, call, sprof_name_of("draw_square"), 200);

  sprof_builder_begin_inlinee(builder, inlined_call, sprof_name_of("is_visible"), 900);
  sprof_builder_add_line(builder, (sprof_location){1, 0}, 900);
  sprof_builder_end(builder);

  sprof_builder_end(builder);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("usage: write_profile OUTPUT\n", stderr);
    return 1;
  }
  sprof_builder *builder = NULL;
  sprof_profile *profile = NULL;
  sprof_error *error = sprof_builder_new(0, &builder);
  if (!error) {
    describe_program(builder);
    error = sprof_builder_finish(builder, NULL, &profile);
  }
  if (!error)
    error = sprof_profile_save(profile, argv[1], NULL);
  sprof_profile_release(profile);
  sprof_builder_free(builder);

  if (!error)
    return 0;
  fprintf(stderr, "write_profile: %s\n", sprof_error_message(error));
  sprof_error_free(error);
  return 1;
}
