/* Trimming a slice. test/llvm/ holds slices against the compiler. */
#include "testing.h"

#define NEEDED                                                                                     \
  "defined:90:1\n 1: 90 aside:90\n"                                                                \
  "caller:80:1\n 1: 80 between:80\n"                                                               \
  "holder:70:1\n 1: between:70\n  1: 70 defined:70\n"

static const char all[] = NEEDED "aside:60:1\n 1: 60 elsewhere:60\n";

static void assert_trimmed(uint32_t flags, const char *expected) {
  const sprof_module_function functions[] = {
      {.name = sprof_name_of("defined")},
      {.name = sprof_name_of("caller"), .flags = SPROF_SYMBOL_DECLARATION},
      {.name = sprof_name_of("holder"), .flags = SPROF_SYMBOL_DECLARATION},
      {.name = sprof_name_of("aside"), .flags = SPROF_SYMBOL_DECLARATION}};
  sprof_module module = {functions, LENGTH_OF(functions), 0};
  sprof_profile *slice = parse(all), *trimmed;
  assert_ok(sprof_slice_trim(slice, &module, flags, &trimmed));
  assert_text(trimmed, expected);
  sprof_profile_release(trimmed);
  sprof_profile_release(slice);
}

static void declarations_stay_if_their_calls_lead_to_a_definition(void **state) {
  (void)state;
  assert_trimmed(0, NEEDED);
}

static void stale_matching_keeps_them_all(void **state) {
  (void)state;
  assert_trimmed(SPROF_SLICE_STALE, all);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(declarations_stay_if_their_calls_lead_to_a_definition),
      cmocka_unit_test(stale_matching_keeps_them_all),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
