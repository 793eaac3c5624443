/* The search for culprits, and the mixes that it tries. */
#include "generate.h"
#include "testing.h"

enum { COUNT = 64, LOG_COUNT = 6 };

/* A set of changes is a mask. A mix is bad if it holds all of `culprits` and `parts`. */
typedef struct oracle {
  uint64_t culprits;
  uint32_t parts;
  uint64_t breaks_build; /* a mix with one of these is skipped */
  uint32_t skip_percent;
  uint32_t trials;
  uint32_t with_bad_summary;
} oracle;

static uint64_t mask_of(const sprof_mix *mix) {
  uint64_t mask = 0;
  for (size_t i = 0; i < mix->change_count; i++)
    mask |= UINT64_C(1) << mix->changes[i];
  return mask;
}

static sprof_error *judge(void *context, const sprof_trial *trial, uint32_t *verdict) {
  oracle *truth = context;
  uint64_t mask = mask_of(&trial->mix);
  uint64_t seed = trial->id;
  truth->trials++;
  if (trial->stage < SPROF_STAGE_SEARCH) {
    *verdict = trial->stage == SPROF_STAGE_BAD_END;
    return NULL;
  }
  truth->with_bad_summary += (trial->mix.parts & SPROF_MIX_SUMMARY) != 0;
  *verdict = !(truth->culprits & ~mask) && !(truth->parts & ~trial->mix.parts);
  if (mask & truth->breaks_build || random_below(&seed, 100) < truth->skip_percent)
    *verdict = SPROF_VERDICT_SKIP;
  return NULL;
}

static sprof_profile *numbered(uint32_t flags, uint64_t factor) {
  sprof_builder *builder = NULL;
  sprof_profile *profile = NULL;
  assert_ok(sprof_builder_new(flags, &builder));
  for (uint64_t i = 1; i <= COUNT; i++) {
    sprof_builder_begin_function(builder, (sprof_name){.guid = i}, i * factor, 0);
    sprof_builder_add_line(builder, (sprof_location){1, 0}, i * factor);
    sprof_builder_end(builder);
  }
  sprof_builder_add_symbol(builder, sprof_name_of(flags ? "bad" : "good"));
  assert_ok(sprof_builder_finish(builder, NULL, &profile));
  sprof_builder_free(builder);
  return profile;
}

static sprof_diff *compare(sprof_profile *good, sprof_profile *bad) {
  sprof_diff *diff = NULL;
  assert_ok(sprof_diff_new(good, bad, NULL, &diff));
  sprof_profile_release(good);
  sprof_profile_release(bad);
  return diff;
}

static int set_up(void **state) {
  *state = compare(numbered(0, 1), numbered(SPROF_PROFILE_PARTIAL, 3));
  return 0;
}

static int tear_down(void **state) {
  sprof_diff_free(*state);
  return 0;
}

/* Returns whether the result is minimal, in which case it must be exact. */
static bool finds(const sprof_diff *diff, oracle *truth) {
  sprof_bisection *result = NULL;
  assert_ok(sprof_diff_bisect(diff, judge, truth, &result));
  uint64_t found = mask_of(&result->culprits);
  bool is_minimal = result->is_minimal;
  assert_int_equal(is_minimal ? found : found & truth->culprits, truth->culprits);
  if (is_minimal)
    assert_int_equal(result->culprits.parts, truth->parts);
  sprof_bisection_free(result);
  return is_minimal;
}

static void one_culprit_takes_logarithmic_runs(void **state) {
  for (uint32_t i = 0; i < COUNT; i++) {
    oracle truth = {.culprits = UINT64_C(1) << i};
    assert_true(finds(*state, &truth));
    assert_in_range(truth.trials, LOG_COUNT, LOG_COUNT + 4);
    assert_int_equal(truth.with_bad_summary, 0);
  }
}

static void every_pair_is_found_together(void **state) {
  for (uint32_t i = 0; i < COUNT; i++) {
    for (uint32_t j = 0; j < i; j++) {
      oracle truth = {.culprits = UINT64_C(1) << i | UINT64_C(1) << j};
      assert_true(finds(*state, &truth));
      assert_in_range(truth.trials, 1, (2 * LOG_COUNT) + 6);
    }
  }
  assert_true(finds(*state, &(oracle){.culprits = UINT64_MAX}));
}

static void other_parts_are_blamed_alone_or_with_functions(void **state) {
  for (uint32_t parts = 1; parts < 2 * SPROF_MIX_SUMMARY; parts++) {
    assert_true(finds(*state, &(oracle){.parts = parts}));
    assert_true(finds(*state, &(oracle){.parts = parts, .culprits = 0x120}));
  }
}

static void a_function_that_breaks_the_build_is_stepped_around(void **state) {
  for (uint32_t i = 0; i < COUNT; i++)
    for (uint32_t j = 0; j < COUNT; j++)
      if (i != j)
        assert_true(finds(*state, &(oracle){UINT64_C(1) << i, .breaks_build = UINT64_C(1) << j}));
}

static void skips_never_give_a_wrong_answer(void **state) {
  uint32_t decided = 0;
  for (uint32_t i = 0; i < COUNT; i++) {
    decided += finds(*state, &(oracle){.culprits = UINT64_C(1) << i, .skip_percent = 25});
    finds(*state, &(oracle){.culprits = UINT64_C(1) << i | 4, .skip_percent = 60});
  }
  assert_true(decided > COUNT / 2);
  oracle hopeless = {.culprits = 1, .skip_percent = 100};
  assert_false(finds(*state, &hopeless));
  assert_in_range(hopeless.trials, 3, 20);
}

static sprof_error *always(void *context, const sprof_trial *trial, uint32_t *verdict) {
  (void)trial;
  *verdict = *(const uint32_t *)context;
  return NULL;
}

static void both_ends_are_confirmed(void **state) {
  static const char *const causes[] = {"passes with the bad", "fails with the good",
                                       "skipped with the good", "no verdict"};
  for (uint32_t verdict = 0; verdict < LENGTH_OF(causes); verdict++) {
    sprof_bisection *result = NULL;
    assert_fails(sprof_diff_bisect(*state, always, &verdict, &result), SPROF_ERROR_ARGUMENT,
                 causes[verdict]);
  }
}

static blob stored(sprof_profile *profile) {
  sprof_write_options options = {.size = sizeof options};
  assert_ok(sprof_profile_summary(profile, &options.summary));
  return encode_with(profile, &options);
}

static void assert_mix_is(const sprof_diff *diff, sprof_mix mix, uint32_t side) {
  sprof_profile *profile = NULL;
  assert_ok(sprof_diff_mix(diff, &mix, NULL, &profile));
  assert_same_blob(stored(profile),
                   encode(sprof_diff_profile(diff, side), SPROF_FORMAT_EXTBINARY, 0));
  sprof_profile_release(profile);
}

static void the_ends_are_the_two_profiles(void **state) {
  (void)state;
  enum { FUNCTIONS = 50 };
  uint32_t all[8 * FUNCTIONS];
  for (uint32_t i = 0; i < LENGTH_OF(all); i++)
    all[i] = i;
  for (size_t kind = 0; kind < profile_kind_count; kind++) {
    sprof_profile *sides[2];
    for (uint32_t side = 0; side < 2; side++)
      assert_ok(generate_profile(
          &(profile_shape){.seed = side,
                           .flags = profile_kinds[kind].flags ^
                                    (kind % 2 == side ? SPROF_PROFILE_VTABLES : 0U),
                           .function_count = FUNCTIONS,
                           .symbol_list = side},
          &sides[side]));
    sprof_diff *diff = compare(sides[0], sides[1]);
    assert_in_range(sprof_diff_count(diff), 1, LENGTH_OF(all));
    assert_mix_is(diff, (sprof_mix){0}, SPROF_OLD);
    assert_mix_is(diff, (sprof_mix){all, sprof_diff_count(diff), .parts = UINT32_MAX}, SPROF_NEW);
    sprof_diff_free(diff);
  }
}

static void a_mix_takes_functions_under_the_good_summary(void **state) {
  (void)state;
  sprof_diff *diff = compare(parse("gone:80:0\n 1: 80\nf:15:0\n 1: 15\ng:5:0\n 1: 5\n"),
                             parse("f:750:0\n 1: 750\nnew:240:0\n 1: 240\ng:10:0\n 1: 10\n"));
  sprof_profile *profile = NULL;
  const sprof_summary *summary = NULL;
  assert_ok(
      sprof_diff_mix(diff, &(sprof_mix){(uint32_t[]){0, 1, 2}, .change_count = 3}, NULL, &profile));
  assert_text(profile, "f:750:0\n 1: 750\nnew:240:0\n 1: 240\ng:5:0\n 1: 5\n");
  assert_ok(sprof_profile_summary(profile, &summary));
  assert_int_equal(summary->total, 100);
  sprof_profile_release(profile);
  assert_fails(
      sprof_diff_mix(diff, &(sprof_mix){(uint32_t[]){4}, .change_count = 1}, NULL, &profile),
      SPROF_ERROR_ARGUMENT, "no change number 4");
  sprof_diff_free(diff);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_culprit_takes_logarithmic_runs),
      cmocka_unit_test(every_pair_is_found_together),
      cmocka_unit_test(other_parts_are_blamed_alone_or_with_functions),
      cmocka_unit_test(a_function_that_breaks_the_build_is_stepped_around),
      cmocka_unit_test(skips_never_give_a_wrong_answer),
      cmocka_unit_test(both_ends_are_confirmed),
      cmocka_unit_test(the_ends_are_the_two_profiles),
      cmocka_unit_test(a_mix_takes_functions_under_the_good_summary)};
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
