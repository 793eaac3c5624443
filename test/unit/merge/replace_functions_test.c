/* Taking functions out of a profile and putting others in. */
#include "testing.h"

static void removes_and_adds(void **state) {
  (void)state;
  sprof_profile *profile = parse("a:30:1\n 1: 30\nb:20:1\n 1: 20\nc:10:1\n 1: 10\n"), *out;
  sprof_profile *added = parse("a:1:0\n 2: 1\nc:5:0\n 1: 5\n");
  const uint32_t removed[] = {0, 1, 0};
  assert_ok(sprof_profile_replace_functions(profile, removed, 3, added, NULL, &out));
  assert_text(out, "c:15:1\n 1: 15\na:1:0\n 2: 1\n");
  sprof_profile_release(out);
  assert_ok(sprof_profile_replace_functions(profile, removed, 1, NULL, NULL, &out));
  assert_text(out, "b:20:1\n 1: 20\nc:10:1\n 1: 10\n");
  sprof_profile_release(out);
  assert_fails(sprof_profile_replace_functions(profile, &(uint32_t){3}, 1, added, NULL, &out),
               SPROF_ERROR_ARGUMENT, "no function number 3");
  assert_null(out);
  sprof_profile_release(added);
  sprof_profile_release(profile);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(removes_and_adds)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
