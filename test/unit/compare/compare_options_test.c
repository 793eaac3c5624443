/* What bindings ask of diffs, overlaps and show. */
#include "testing.h"

#include <math.h>

static const char week[] = "f:600:0\n 1: 600\ng:400:0\n 1: 400\n";
static const char shorter[] = "f:61:0\n 1: 61\ng:39:0\n 1: 39\n";

static bool differs(const char *before, const char *after, double threshold, uint64_t flags) {
  sprof_profile *profiles[] = {parse(before), parse(after)};
  sprof_diff_options options = {.size = sizeof options, .threshold = threshold, .flags = flags};
  sprof_diff *diff;
  assert_ok(sprof_diff_compare(profiles[0], profiles[1], &options, &diff));
  bool result = sprof_diff_differs(diff);
  sprof_diff_free(diff);
  sprof_profile_release(profiles[0]);
  sprof_profile_release(profiles[1]);
  return result;
}

static void shares_hide_the_scale_and_no_whole_sample(void **state) {
  (void)state;
  const char tenth[] = "f:60:0\n 1: 60\ng:40:0\n 1: 40\n";
  assert_false(differs(week, week, 0, 0));
  assert_true(differs(week, tenth, 0, 0));
  assert_false(differs(week, tenth, 0, SPROF_DIFF_SHARES));
  assert_true(differs(week, shorter, 0, SPROF_DIFF_SHARES));
  assert_false(differs(week, shorter, 0.011, 0));
  assert_true(differs(week, "f:0:0\n", 0.5, 0));
  assert_true(
      differs("f:9:0\n 1: 9\n !CFGChecksum: 1\n", "f:9:0\n 1: 9\n !CFGChecksum: 2\n", 0.5, 0));
}

static void what_is_out_of_range_is_harmless(void **state) {
  (void)state;
  sprof_profile *before = parse(week), *after = parse(shorter);
  sprof_diff *diff;
  sprof_diff_options options = {.size = sizeof options, .threshold = NAN};
  assert_fails(sprof_diff_compare(before, after, &options, &diff), SPROF_ERROR_ARGUMENT,
               "threshold");
  assert_ok(sprof_diff_new(before, before, NULL, &diff));
  assert_int_equal(sprof_diff_context_length(diff, 0), 0);
  assert_null(sprof_diff_context_frame(diff, 0, SPROF_NONE).name.text);
  assert_null(sprof_diff_profile(diff, SPROF_NONE));
  assert_null(sprof_diff_side_of(diff, 2));
  sprof_diff_free(diff);

  sprof_overlap *overlap;
  sprof_overlap_options named = {.size = sizeof named, .name = "g"};
  assert_ok(sprof_overlap_new(before, after, &named, &overlap));
  assert_int_equal(sprof_overlap_listed(overlap, 0, SPROF_OLD), 1);
  assert_int_equal(sprof_overlap_listed(overlap, 1, SPROF_NEW), SPROF_NONE);
  assert_int_equal(sprof_overlap_listed(overlap, 0, 2), SPROF_NONE);
  sprof_overlap_free(overlap);
  sprof_profile_release(before);
  sprof_profile_release(after);
}

static sprof_name spell(void *context, sprof_name name) {
  return name.text[0] == 'f' ? sprof_name_of(context) : name;
}

static void spell_in_place(void *context, sprof_name *name) { *name = spell(context, *name); }

static void both_callbacks_spell_names(void **state) {
  (void)state;
  sprof_profile *profile = parse(week);
  const sprof_show_options ways[] = {{.spell = spell}, {.spell_in_place = spell_in_place}};
  for (size_t i = 0; i < LENGTH_OF(ways); i++) {
    sprof_show_options options = ways[i];
    options.size = sizeof options;
    options.flags = SPROF_SHOW_FOLDED;
    options.spell_context = "first";
    sprof_output *output;
    assert_ok(sprof_output_open_memory(&output));
    assert_ok(sprof_profile_show(profile, output, &options));
    blob text = blob_of_output(output);
    assert_string_equal(text.data, "first 600\ng 400\n");
    free(text.data);
  }
  sprof_profile_release(profile);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(shares_hide_the_scale_and_no_whole_sample),
                                     cmocka_unit_test(what_is_out_of_range_is_harmless),
                                     cmocka_unit_test(both_callbacks_spell_names)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
