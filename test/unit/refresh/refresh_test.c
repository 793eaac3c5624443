/* Refreshing through the library, along whole and damaged diffs. */
#include "exercise.h"
#include "stale_example.h"
#include "testing.h"

static const char edits[] = INPUTS_DIR "/diffs/edits.diff";
static const char renames[] = INPUTS_DIR "/diffs/renames.diff";
static const char split[] = INPUTS_DIR "/diffs/split.diff";

static void assert_refreshed(const char *path, bool has_contexts, bool has_program,
                             const char *expected) {
  blob diff = blob_of_file(path);
  sprof_profile *old = parse(stale_example_profile(has_contexts));
  sprof_refresh *refresh;
  assert_ok(stale_example_refresh(old, diff.data, diff.size, has_program, &refresh));
  /* The result borrows nothing. */
  free(diff.data);
  sprof_profile_release(old);
  assert_text(sprof_refresh_profile(refresh), expected);
  sprof_refresh_free(refresh);
}

/* Line 0 counts back from the head, which is one lower; "spare" has moved to a new file. */
static void records_follow_lines_discriminators_and_signatures(void **state) {
  (void)state;
  assert_refreshed(edits, false, true,
                   "work:810:1\n 1: 100 _Z3putl:90 spare:10\n 4: 50\n 12: 150\n 65529: 10\n"
                   " 3.4: twice:500\n  2: 300\n  3: 200\n"
                   "spare:30:1\n 1: 10\n 2: 20\n_Z3putl:9:9\n 2: 9\n");
}

static void a_context_goes_with_its_call(void **state) {
  (void)state;
  assert_refreshed(edits, true, false,
                   "[work:2.2 @ twice]:500:1\n 2: 300\n 3: 200\n[work]:100:1\n 1: 100\n");
}

static void a_diff_alone_renames_and_deletes(void **state) {
  (void)state;
  assert_refreshed(renames, false, false,
                   "work:1010:1\n 3: 100 spare:10\n 4: 200\n 7: 50\n 15: 150\n 65530: 10\n"
                   " 5.2: double_it:500\n  1: 300\n  2: 200\nspare:30:1\n 1: 10\n 2: 20\n");
}

static void extracted_lines_make_a_function(void **state) {
  (void)state;
  assert_refreshed(split, false, true,
                   "start:550:150\n 1: 200\n 2.2: twice:500\n  1: 300\n  2: 200\n"
                   "work:460:1\n 1: 100 _Z3putl:90 spare:10\n 2: 150 start:150\n 4: 50\n 10: 150\n"
                   " 65525: 10\nspare:30:1\n 1: 10\n 2: 20\n_Z3putl:9:9\n 1: 9\n");
}

static void damage_is_refused_or_accounted_for(void **state) {
  (void)state;
  const char *const paths[] = {edits, renames, split};
  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
    blob diff = blob_of_file(paths[i]);
    size_t refused = 0;
    assert_true(exercise_patch(diff.data, diff.size));
    for (size_t at = 0; at < diff.size; at++) {
      refused += !exercise_patch(diff.data, at);
      char old = diff.data[at];
      diff.data[at] = "\n-+9{\"\0"[at % 7];
      exercise_patch(diff.data, diff.size);
      diff.data[at] = old;
    }
    assert_true(refused > diff.size / 2);
    free(diff.data);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(records_follow_lines_discriminators_and_signatures),
      cmocka_unit_test(a_context_goes_with_its_call),
      cmocka_unit_test(a_diff_alone_renames_and_deletes),
      cmocka_unit_test(extracted_lines_make_a_function),
      cmocka_unit_test(damage_is_refused_or_accounted_for)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
