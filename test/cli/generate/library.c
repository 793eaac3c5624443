/* The generator's calls, in and out of order, and with each allocation failing in turn.
 * generate-library.sh makes the files. */
#include "failing.h"
#include "testing.h"

#include <sampleprof/generate.h>

static const sprof_host one_thread = {.size = sizeof one_thread, .threads = 1};

static sprof_error *start(const char *binary, sprof_generator **out) {
  sprof_generate_options options = {.size = sizeof options, .host = &one_thread, .binary = binary};
  return sprof_generator_new(&options, out);
}

static void calls_come_in_order(void **state) {
  (void)state;
  sprof_generator *generator;
  sprof_profile *profile, *again;
  assert_ok(start("lines", &generator));
  assert_fails(sprof_generator_set(generator, "unheard-of", 1), SPROF_ERROR_UNSUPPORTED, "unheard");
  assert_fails(sprof_generator_set(generator, "kernel", 2), SPROF_ERROR_ARGUMENT, "from 0 to 1");
  assert_fails(sprof_generator_profile(generator, 0, &profile), SPROF_ERROR_ARGUMENT, "recording");
  assert_ok(sprof_generator_add(generator, "lines.stacks"));
  assert_int_equal(sprof_generator_totals(generator)->samples, 30);
  assert_fails(sprof_generator_set(generator, "pid", 1), SPROF_ERROR_ARGUMENT, "too late");
  assert_null(sprof_generator_binary(generator, 1));
  assert_fails(sprof_generator_profile(generator, 1, &profile), SPROF_ERROR_ARGUMENT, "number 1");
  assert_ok(sprof_generator_profile(generator, 0, &profile));
  assert_fails(sprof_generator_add(generator, "lines.stacks"), SPROF_ERROR_ARGUMENT, "too late");
  assert_ok(sprof_generator_profile(generator, 0, &again));
  sprof_generator_free(generator);
  assert_int_not_equal(sprof_profile_total_samples(profile), 0);
  assert_int_equal(sprof_profile_total_samples(again), sprof_profile_total_samples(profile));
  sprof_profile_release(profile);
  sprof_profile_release(again);
}

static void a_failed_recording_gives_no_partial_profile(void **state) {
  (void)state;
  sprof_generator *generator;
  sprof_profile *profile;
  assert_ok(start("lines", &generator));
  assert_ok(sprof_generator_add(generator, "lines.flat"));
  assert_fails(sprof_generator_add(generator, "missing"), SPROF_ERROR_IO, "missing");
  assert_fails(sprof_generator_profile(generator, 0, &profile), SPROF_ERROR_ARGUMENT, "too late");
  assert_null(profile);
  sprof_generator_free(generator);
}

/* Writes the counts and the profile of the first binary. */
static sprof_error *generate(const char *binary, const char *recording, sprof_output *output) {
  sprof_generator *generator;
  sprof_profile *profile = NULL;
  sprof_error *error = start(binary, &generator);
  if (!error)
    error = sprof_generator_set(generator, "populate-profile-symbol-list", 1);
  if (!error)
    error = sprof_generator_add(generator, recording);
  if (!error)
    error = sprof_generator_write_counts(generator, 0, output);
  if (!error)
    error = sprof_generator_profile(generator, 0, &profile);
  if (!error)
    error = sprof_profile_write(profile, output, NULL);
  sprof_profile_release(profile);
  sprof_generator_free(generator);
  return error;
}

static void sweep(const char *binary, const char *recording) {
  blob expected = {0};
  for (long allowed = -1; allowed < 1 || allocation_has_failed(); allowed++) {
    sprof_output *output;
    assert_ok(sprof_output_open_memory(&output));
    fail_allocation(allowed, allowed % 3 == 0);
    sprof_error *error = generate(binary, recording, output);
    stop_failing_allocations();
    blob result = blob_of_output(output);
    if (allowed < 0) {
      assert_ok(error);
      expected = result;
      continue;
    }
    if (error
            ? sprof_error_code(error) != SPROF_ERROR_NO_MEMORY
            : result.size != expected.size || memcmp(result.data, expected.data, result.size) != 0)
      fail_msg("%s, allocation %ld: %s", recording, allowed,
               error ? sprof_error_message(error) : "a different result and no error");
    assert_true(allowed || error);
    sprof_error_free(error);
    free(result.data);
  }
  free(expected.data);
}

static void any_allocation_may_fail(void **state) {
  (void)state;
  sweep("lines", "lines.flat");
  sweep("lines", "lines.stacks");
  sweep("lines", "lines.counts");
  sweep("probes", "probes.flat");
  sweep("probes", "probes.stacks");
  sweep(NULL, "branches.data");
  sweep("lines", "timer.data");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(calls_come_in_order),
                                     cmocka_unit_test(a_failed_recording_gives_no_partial_profile),
                                     cmocka_unit_test(any_allocation_may_fail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
