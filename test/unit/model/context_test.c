/* Contexts as text, and what a user can ask of a whole profile. */
#include "testing.h"

static void a_context_is_printed_in_one_form(void **state) {
  (void)state;
  static const char text[] = "[main:3.0  @ ns::f(int, char):02.1 @ g]";
  sprof_context_frame frames[3];
  size_t count;
  assert_ok(sprof_context_parse(text, strlen(text), frames, 1, &count));
  assert_int_equal(count, 3);
  assert_ok(sprof_context_parse(text, strlen(text), frames, 3, &count));
  frames[2].name = (sprof_name){.guid = UINT64_MAX};
  static const char expected[] = "main:3 @ ns::f(int, char):2.1 @ 18446744073709551615";
  assert_int_equal(sprof_context_format(frames, 3, NULL, 0), strlen(expected));
  for (size_t capacity = 1; capacity <= sizeof expected; capacity++) {
    char *out = malloc(capacity);
    assert_int_equal(sprof_context_format(frames, 3, out, capacity), strlen(expected));
    assert_int_equal(strlen(out), capacity - 1);
    assert_memory_equal(out, expected, capacity - 1);
    free(out);
  }
  assert_fails(sprof_context_parse("f:65536 @ g", 11, NULL, 0, &count), SPROF_ERROR_MALFORMED,
               "65536");
}

static bool is_uppercase_of(void *context, const sprof_name *stored, const sprof_name *typed) {
  (void)context;
  return stored->size == 1 && typed->size == 1 && *typed->text == *stored->text - 'a' + 'A';
}

/* The functions found, as bits. */
static unsigned found(const sprof_profile *profile, const char *text) {
  sprof_query query = {.size = sizeof query, .text = text, .is_alias = is_uppercase_of};
  bool marks[8];
  uint32_t count;
  assert_ok(sprof_profile_query(profile, &query, marks, &count));
  unsigned bits = 0;
  for (uint32_t i = 0; i < sprof_profile_function_count(profile); i++)
    bits |= (unsigned)marks[i] << i;
  assert_int_equal(count, __builtin_popcount(bits));
  return bits;
}

static void a_query_takes_names_guids_contexts_and_aliases(void **state) {
  (void)state;
  sprof_profile *profile = parse("[m:3 @ f]:50:0\n[m:3.1 @ f]:40:0\n[f]:30:0\n[m]:20:0\n[M]:1:0\n");
  char guid[32];
  snprintf(guid, sizeof guid, "%llu", (unsigned long long)sprof_name_guid(sprof_name_of("f")));
  assert_int_equal(found(profile, "f"), 7);
  assert_int_equal(found(profile, guid), 7);
  assert_int_equal(found(profile, "F"), 7);
  assert_int_equal(found(profile, "M"), 16);
  assert_int_equal(found(profile, "[f]"), 4);
  assert_int_equal(found(profile, "m:3.0 @ f"), 1);
  assert_int_equal(found(profile, "[M:3.1 @ F]"), 2);
  assert_int_equal(found(profile, "m:4 @ f"), 0);
  assert_int_equal(found(profile, ""), 0);
  assert_int_equal(sprof_profile_total_samples(profile), 141);
  sprof_profile *hashed = recode(profile, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_MD5);
  assert_int_equal(found(hashed, "m:3.1 @ f"), 2);
  sprof_profile_release(hashed);
  sprof_profile_release(profile);
}

static bool stop(void *context, const sprof_error *warning) {
  (void)context;
  (void)warning;
  return false;
}

static sprof_error *check_density(const char *text, double expected) {
  sprof_profile *profile = parse(text);
  double density;
  sprof_error *error = sprof_profile_check_density(
      profile, &(sprof_host){.size = sizeof(sprof_host), .on_warning = stop}, &density);
  assert_true(density == expected);
  sprof_profile_release(profile);
  return error;
}

static void density_is_that_of_the_hot_functions(void **state) {
  (void)state;
  assert_ok(check_density("f:0:0\n 1: 100\n 2: g:0\n  1: 0\ncold:0:0\n 1: 1\n", 50));
  assert_fails(check_density("f:0:0\n 1: 100\nwarm:0:0\n 1: 3\n", 3), SPROF_ERROR_LOSS,
               "16.7 times");
  assert_fails(check_density("f:9:9\n", 0), SPROF_ERROR_LOSS, "no samples");
}

static void flags_and_passes_have_their_values(void **state) {
  (void)state;
  assert_string_equal(sprof_profile_flag_name(3), "fs-discriminator");
  assert_null(sprof_profile_flag_name(8));
  assert_int_equal(sprof_fs_pass_mask(SPROF_FS_PASS_BASE), 0xff);
  assert_int_equal(sprof_fs_pass_mask(SPROF_FS_PASS_3), 0x3ffffff);
  assert_int_equal(sprof_fs_pass_mask(SPROF_NONE), 0);
}

static void names_and_negative_lines_are_found(void **state) {
  (void)state;
  sprof_profile *profile = parse("[m:64780 @ f]:5:0\n 1: 5 g:5\n");
  assert_int_equal(found(profile, "m:-756 @ f"), 1);
  assert_true(sprof_location_offset((sprof_location){64780, 0}, 0) == -756);
  assert_int_equal(sprof_location_offset((sprof_location){64780, 0}, SPROF_PROFILE_PROBE), 64780);
  sprof_query query = {.size = sizeof query, .text = "G", .is_alias = is_uppercase_of};
  bool marks[3];
  uint32_t count;
  assert_ok(sprof_profile_query_names(profile, &query, marks, &count));
  assert_int_equal(count, 1);
  assert_true(marks[sprof_profile_find_name(profile, sprof_name_of("g"))]);
  sprof_profile_release(profile);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(names_and_negative_lines_are_found),
      cmocka_unit_test(a_context_is_printed_in_one_form),
      cmocka_unit_test(a_query_takes_names_guids_contexts_and_aliases),
      cmocka_unit_test(density_is_that_of_the_hot_functions),
      cmocka_unit_test(flags_and_passes_have_their_values)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
