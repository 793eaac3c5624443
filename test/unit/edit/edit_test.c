/* Edits and overlap, where llvm-profdata is no guide. */
#include "generate.h"
#include "testing.h"

/* Applies an edit to the profile of some text, and compares the result with `expected`. */
#define assert_edit(expected, text, edit, ...)                                                     \
  do {                                                                                             \
    sprof_profile *before = parse(text), *after;                                                   \
    assert_ok(edit(before, __VA_ARGS__, &after));                                                  \
    sprof_profile_release(before);                                                                 \
    assert_text(after, expected);                                                                  \
    sprof_profile_release(after);                                                                  \
  } while (0)

static void filtered_inlinees_leave_every_callers_total(void **state) {
  (void)state;
  assert_edit("f:7:1\n 1: 2\n 2: g:5\n  1: 5\n",
              "f:20:1\n 1: 2\n 2: g:12\n  1: 5\n  2: h:7\n   1: h:7\n    1: 7\n 3: h:6\n  1: 6\n"
              "h:9:9\n",
              sprof_profile_filter, NULL, "^h$", SPROF_FILTER_INLINEES, NULL);
}

static void the_frames_of_a_context_are_filtered_like_inlinees(void **state) {
  (void)state;
  const char *text = "[f:1 @ g:2 @ h]:3:0\n[f:1 @ g]:2:0\n[f:2 @ h]:1:0\n";
  assert_edit(text, text, sprof_profile_filter, NULL, "^g$", 0, NULL);
  assert_edit("[f:2 @ h]:1:0\n", text, sprof_profile_filter, NULL, "^g$", SPROF_FILTER_INLINEES,
              NULL);
}

static void a_pattern_finds_a_name_by_its_guid(void **state) {
  (void)state;
  assert_edit("main:2:0\n", "main:2:0\nf:1:0\n", sprof_profile_filter, "^15822663052811949562$",
              NULL, 0, NULL);
  assert_edit("15822663052811949562:2:0\n", "15822663052811949562:2:0\n7:1:0\n",
              sprof_profile_filter, "^(absent|main)$", NULL, 0, NULL);
  assert_edit("[15822663052811949562:1 @ 7]:2:0\n", "[15822663052811949562:1 @ 7]:2:0\n[7]:1:0\n",
              sprof_profile_filter, "main:1 @ ", NULL, 0, NULL);
}

static void a_windows_name_is_literal(void **state) {
  (void)state;
  assert_edit("?f@@YA$X:2:0\n", "?f@@YA$X:2:0\nf@@YA:1:0\n", sprof_profile_filter, "?f@@YA$X", NULL,
              0, NULL);
}

static void only_whole_groups_of_equal_functions_are_folded(void **state) {
  (void)state;
  assert_edit("c:5:1\n 1: 5 y:5\ne:5:2\n 1: 5 x:5\nf:5:1\n 1: 5 y:5\n",
              "a:5:1\n 1: 5 x:5\nb:5:1\n 1: 5 x:5\nc:5:1\n 1: 5 y:5\nd:5:1\n 1: 5 x:5\n"
              "e:5:2\n 1: 5 x:5\nf:5:1\n 1: 5 y:5\n",
              sprof_profile_drop_folded, 3);
}

static void a_share_that_is_met_exactly_needs_no_more(void **state) {
  (void)state;
  const char *text = "a:571:0\nb:429:0\nc:0:0\n";
  assert_edit("a:571:0\n", text, sprof_profile_keep_share, 57.1);
  assert_edit("a:571:0\nb:429:0\n", text, sprof_profile_keep_share, 57.11);
  assert_edit(text, text, sprof_profile_keep_share, 100);
  assert_edit("", text, sprof_profile_keep_share, 0);
}

static void stripped_names_merge_and_keep_their_metadata(void **state) {
  (void)state;
  assert_edit("[f:1 @ g.__uniq.5]:3:2\n 1: 3 h:3\n !CFGChecksum: 9\n !Attributes: 2\n",
              "[f.llvm.1:1 @ g.__uniq.5.llvm.2]:2:1\n 1: 2 h.part.0:2\n !CFGChecksum: 9\n"
              "[f:1 @ g.__uniq.5]:1:1\n 1: 1 h:1\n !CFGChecksum: 9\n !Attributes: 2\n",
              sprof_profile_strip_suffixes, NULL);
}

static void remapping_reaches_guids_and_is_applied_once(void **state) {
  (void)state;
  sprof_remapping *swap;
  assert_ok(sprof_remapping_new(&swap));
  assert_ok(sprof_remapping_add(swap, sprof_name_of("f"), sprof_name_of("main")));
  assert_ok(sprof_remapping_add(swap, sprof_name_of("main"), (sprof_name){.guid = 7}));
  assert_ok(sprof_remapping_add(swap, (sprof_name){.guid = 7}, sprof_name_of("main")));
  assert_edit("7:2:0\n15822663052811949562:1:0\n", "15822663052811949562:2:0\n7:1:0\n",
              sprof_profile_remap, swap, NULL);
  sprof_remapping_free(swap);
}

static void nesting_past_the_depth_limit_is_refused(void **state) {
  (void)state;
  static sprof_context_frame frames[SPROF_MAX_INLINE_DEPTH + 2];
  sprof_builder *builder;
  assert_ok(sprof_builder_new(0, &builder));
  for (size_t i = 0; i < LENGTH_OF(frames); i++) {
    frames[i].name = sprof_name_of("f");
    sprof_builder_begin_context(builder, frames, i + 1, 1, 1);
    sprof_builder_end(builder);
  }
  sprof_profile *deep, *nested;
  assert_ok(sprof_builder_finish(builder, NULL, &deep));
  assert_fails(sprof_profile_nest(deep, 0, NULL, &nested), SPROF_ERROR_LIMIT, "1000");
  sprof_profile_release(deep);
  sprof_builder_free(builder);
}

static blob overlap_report(const sprof_profile *base, const sprof_profile *test, size_t threads) {
  sprof_host host = {.size = sizeof host, .threads = threads};
  sprof_overlap_options options = {.size = sizeof options, .host = &host};
  sprof_overlap *overlap;
  sprof_output *output;
  assert_ok(sprof_overlap_new(base, test, &options, &overlap));
  assert_true(sprof_overlap_total(overlap)->functions.shared > 0);
  assert_null(sprof_overlap_function(overlap, sprof_profile_function_count(test)));
  assert_ok(sprof_output_open_memory(&output));
  assert_ok(sprof_overlap_write(overlap, output));
  sprof_overlap_free(overlap);
  return blob_of_output(output);
}

static void overlap_is_the_same_after_hashing_and_with_threads(void **state) {
  (void)state;
  for (size_t kind = 0; kind < profile_kind_count; kind++) {
    profile_shape shape = {.seed = 1, .flags = profile_kinds[kind].flags, .function_count = 400};
    sprof_profile *base, *test;
    assert_ok(generate_profile(&shape, &base));
    shape.seed++;
    assert_ok(generate_profile(&shape, &test));
    sprof_profile *sum;
    assert_ok(sprof_merge((sprof_input[]){{.profile = base}, {.profile = test}}, 2, NULL, &sum));
    sprof_profile *hashed = recode(sum, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_MD5);
    assert_same_blob(overlap_report(base, hashed, 3), overlap_report(base, sum, 1));
    sprof_profile *profiles[] = {base, test, sum, hashed};
    for (size_t i = 0; i < LENGTH_OF(profiles); i++)
      sprof_profile_release(profiles[i]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(filtered_inlinees_leave_every_callers_total),
      cmocka_unit_test(the_frames_of_a_context_are_filtered_like_inlinees),
      cmocka_unit_test(a_pattern_finds_a_name_by_its_guid),
      cmocka_unit_test(a_windows_name_is_literal),
      cmocka_unit_test(only_whole_groups_of_equal_functions_are_folded),
      cmocka_unit_test(a_share_that_is_met_exactly_needs_no_more),
      cmocka_unit_test(stripped_names_merge_and_keep_their_metadata),
      cmocka_unit_test(remapping_reaches_guids_and_is_applied_once),
      cmocka_unit_test(nesting_past_the_depth_limit_is_refused),
      cmocka_unit_test(overlap_is_the_same_after_hashing_and_with_threads),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
