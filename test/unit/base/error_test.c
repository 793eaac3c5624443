/* Errors, sized options and the host. */
#include "testing.h"

#include "base/error.h"

static const char text[] = "f:7:1\n 1: 5 g:5\n 2.3: g:2\n  0: 2\n";

static void errors_name_the_place(void **state) {
  (void)state;
  sprof_profile *profile;
  assert_fails(sprof_profile_open("absent", NULL, NULL, &profile), SPROF_ERROR_IO, "absent");
  assert_fails(sprof_profile_open(".", NULL, NULL, &profile), SPROF_ERROR_IO, "directory");
  sprof_output *output;
  assert_fails(sprof_output_open("absent/file", &output), SPROF_ERROR_IO, "absent/file");
  save_string("bad\033", "f:1:1\n 1: 1\n oops\n");
  sprof_error *error = sprof_profile_open("bad\033", NULL, NULL, &profile);
  assert_null(profile);
  assert_string_equal(sprof_error_path(error), "bad\033");
  assert_int_equal(sprof_error_line(error), 3);
  assert_null(sprof_error_section(error));
  assert_int_equal(sprof_error_offset(error), UINT64_MAX);
  assert_non_null(strstr(sprof_error_message(error), sprof_error_cause(error)));
  assert_fails(error, SPROF_ERROR_MALFORMED, "bad\\x1b:3");
  assert_fails(sprof_error_new(SPROF_ERROR_LOSS, "100%s"), SPROF_ERROR_LOSS, "100%s");
}

static void options_are_sized(void **state) {
  (void)state;
  struct {
    sprof_read_options known;
    uint64_t later;
  } options = {.known.size = sizeof options};
  sprof_reader *reader;
  assert_ok(sprof_reader_open_memory(text, strlen(text), NULL, &options.known, &reader));
  sprof_reader_free(reader);
  options.later = 1;
  assert_fails(sprof_reader_open_memory(text, strlen(text), NULL, &options.known, &reader),
               SPROF_ERROR_UNSUPPORTED, "option");
  assert_null(reader);
}

static bool count_warning(void *context, const sprof_error *warning) {
  (void)warning;
  return ++*(int *)context;
}

static void a_host_has_the_fields_that_its_size_covers(void **state) {
  (void)state;
  int warnings = 0;
  sprof_host host = {.threads = 3, .on_warning = count_warning, .context = &warnings};
  const size_t sizes[] = {0, sizeof host, offsetof(sprof_host, on_warning)};
  for (size_t i = 0; i < LENGTH_OF(sizes); i++) {
    host.size = sizes[i];
    assert_ok(sprof_warn(&host, sprof_error_new(SPROF_ERROR_LOSS, "lost")));
    assert_int_equal(sprof_host_threads(&host), 3);
  }
  assert_int_equal(warnings, 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_SCRATCH(errors_name_the_place),
      IN_SCRATCH(options_are_sized),
      IN_SCRATCH(a_host_has_the_fields_that_its_size_covers),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
