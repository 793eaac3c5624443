/* Merging: what the bytes may depend on, and weights. */
#include "generate.h"
#include "testing.h"

enum { INPUT_COUNT = 11 };

static sprof_profile *merged(const sprof_input *inputs, size_t count, size_t threads,
                             uint32_t flags) {
  sprof_host host = {.size = sizeof host, .threads = threads};
  sprof_merge_options options = {.size = sizeof options, .host = &host, .flags = flags};
  sprof_profile *sum;
  assert_ok(sprof_merge(inputs, count, &options, &sum));
  return sum;
}

static blob bytes_of(sprof_profile *profile) {
  blob bytes = encode(profile, SPROF_FORMAT_EXTBINARY, 0);
  sprof_profile_release(profile);
  return bytes;
}

static void release_all(sprof_input *inputs, size_t count) {
  for (size_t i = 0; i < count; i++)
    sprof_profile_release((sprof_profile *)inputs[i].profile);
}

/* Runs of one program, of which every third has only GUIDs if `mixed`. */
static void generate_inputs(sprof_input *inputs, uint32_t flags, bool mixed, uint64_t *random) {
  for (size_t i = 0; i < INPUT_COUNT; i++) {
    profile_shape shape = {.seed = random_next(random),
                           .program = 1,
                           .flags = flags | (mixed && i % 3 == 0 ? SPROF_PROFILE_MD5 : 0),
                           .function_count = 40,
                           .symbol_list = i % 4 == 1};
    sprof_profile *profile;
    assert_ok(generate_profile(&shape, &profile));
    inputs[i] = (sprof_input){NULL, profile, {1 + random_below(random, 3), 1}};
  }
}

static void shuffle(sprof_input *inputs, uint64_t *random) {
  for (uint32_t i = 1; i < INPUT_COUNT; i++) {
    uint32_t other = random_below(random, i + 1);
    sprof_input moved = inputs[i];
    inputs[i] = inputs[other];
    inputs[other] = moved;
  }
}

static void order_and_threads_never_change_the_bytes(void **state) {
  (void)state;
  uint64_t random = 1;
  for (size_t round = 0; round < 3 * profile_kind_count; round++) {
    sprof_input inputs[INPUT_COUNT];
    generate_inputs(inputs, profile_kinds[round / 3].flags, round % 2, &random);
    for (size_t i = 0; round % 3 == 1 && i < INPUT_COUNT; i++)
      inputs[i].weight.denominator = 1 + random_below(&random, 40);
    uint32_t flags = round % 3 == 2 ? SPROF_MERGE_NORMALIZE : 0;
    blob first = bytes_of(merged(inputs, INPUT_COUNT, 1, flags));
    shuffle(inputs, &random);
    assert_same_blob(bytes_of(merged(inputs, INPUT_COUNT, 3, flags)), first);
    release_all(inputs, INPUT_COUNT);
  }
}

/* Each partial merge passes through a file's bytes, as it would between machines. */
static sprof_profile *merged_as_tree(const sprof_input *inputs, uint32_t count, uint64_t *random) {
  if (count < 3)
    return merged(inputs, count, 1, 0);
  uint32_t split = 1 + random_below(random, count - 1);
  sprof_input halves[2] = {0};
  for (uint32_t i = 0; i < 2; i++) {
    sprof_profile *half = merged_as_tree(inputs + (i * split), i ? count - split : split, random);
    halves[i].profile = recode(half, SPROF_FORMAT_EXTBINARY, 0);
    sprof_profile_release(half);
  }
  sprof_profile *sum = merged(halves, 2, 1, 0);
  release_all(halves, 2);
  return sum;
}

static void merges_of_partial_merges_equal_one_merge(void **state) {
  (void)state;
  uint64_t random = 2;
  for (size_t round = 0; round < 3 * profile_kind_count; round++) {
    sprof_input inputs[INPUT_COUNT];
    generate_inputs(inputs, profile_kinds[round / 3].flags, false, &random);
    assert_same_blob(bytes_of(merged_as_tree(inputs, INPUT_COUNT, &random)),
                     bytes_of(merged(inputs, INPUT_COUNT, 1, 0)));
    release_all(inputs, INPUT_COUNT);
  }
}

static void parts_of_a_profile_make_the_whole(void **state) {
  (void)state;
  sprof_profile *whole;
  assert_ok(generate_profile(&(profile_shape){.seed = 3, .function_count = 60}, &whole));
  sprof_input parts[INPUT_COUNT];
  for (size_t i = 0; i < INPUT_COUNT; i++)
    parts[i] = (sprof_input){NULL, whole, {1, INPUT_COUNT}};
  blob sum = bytes_of(merged(parts, INPUT_COUNT, 1, 0));
  assert_same_blob(sum, bytes_of(whole));
}

static void fractions_of_huge_counts_do_not_overflow(void **state) {
  (void)state;
  sprof_profile *profile = parse("f:18000000000000000000:1000\n");
  sprof_input inputs[] = {{NULL, profile, {1, 1000}}, {NULL, profile, {999, 1000}}};
  sprof_profile *sum = merged(inputs, 2, 1, 0);
  assert_text(sum, "f:18000000000000000000:1000\n");
  sprof_profile_release(sum);
  sprof_profile_release(profile);
}

static void one_input_passes_through(void **state) {
  (void)state;
  sprof_profile *profile = parse("f:1:1\n");
  sprof_profile *sum = merged(&(sprof_input){.profile = profile}, 1, 1, SPROF_MERGE_NORMALIZE);
  assert_ptr_equal(sum, profile);
  sprof_profile_release(sum);
  sprof_profile_release(profile);
}

static bool refuse(void *context, const sprof_error *warning) {
  (void)context, (void)warning;
  return false;
}

static void a_conflict_gives_the_weighted_samples_dropped(void **state) {
  (void)state;
  sprof_input inputs[] = {{"old", parse("f:10:1\n 1: 10\n !CFGChecksum: 1\n"), {1, 4}},
                          {"new", parse("f:700:1\n 1: 700\n !CFGChecksum: 2\n"), {1, 2}}};
  sprof_host host = {.size = sizeof host, .on_warning = refuse};
  sprof_merge_options options = {.size = sizeof options, .host = &host};
  sprof_profile *sum;
  assert_fails(sprof_merge(inputs, 2, &options, &sum), SPROF_ERROR_CONFLICT, " 350 samples");
  assert_null(sum);
  release_all(inputs, 2);
}

static void mistakes_of_the_caller_are_errors(void **state) {
  (void)state;
  sprof_profile *sum;
  assert_fails(sprof_merge(&(sprof_input){0}, 1, NULL, &sum), SPROF_ERROR_ARGUMENT, "neither");
  assert_fails(sprof_merge(&(sprof_input){"a", NULL, {1, 0}}, 1, NULL, &sum), SPROF_ERROR_ARGUMENT,
               "weight");
  assert_ok(sprof_merge(NULL, 0, NULL, &sum));
  assert_int_equal(sprof_profile_function_count(sum), 0);
  sprof_profile_release(sum);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(order_and_threads_never_change_the_bytes),
      cmocka_unit_test(merges_of_partial_merges_equal_one_merge),
      cmocka_unit_test(parts_of_a_profile_make_the_whole),
      cmocka_unit_test(fractions_of_huge_counts_do_not_overflow),
      cmocka_unit_test(one_input_passes_through),
      cmocka_unit_test(a_conflict_gives_the_weighted_samples_dropped),
      cmocka_unit_test(mistakes_of_the_caller_are_errors),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
