/* Which summary is written, and what the host hears. */
#include "testing.h"

static const char contexts[] = "[a:1 @ f]:5:1\n 1: 5\n[b:1 @ f]:3:1\n 1: 3\n[g]:2:1\n 1: 2\n";

/* The total and the number of functions that the written summary has. */
static void assert_summary(const sprof_profile *profile, uint32_t flags, uint64_t total,
                           uint64_t functions) {
  sprof_profile *written = recode(profile, SPROF_FORMAT_EXTBINARY, flags);
  const sprof_summary *summary;
  assert_ok(sprof_profile_summary(written, &summary));
  assert_int_equal(summary->total, total);
  assert_int_equal(summary->function_count, functions);
  sprof_profile_release(written);
}

static void by_context_prevails_over_contextless(void **state) {
  (void)state;
  sprof_profile *profile = parse(contexts);
  assert_summary(profile, 0, 10, 2);
  assert_summary(profile, SPROF_WRITE_SUMMARY_CONTEXTLESS, 10, 2);
  assert_summary(profile, SPROF_WRITE_SUMMARY_BY_CONTEXT, 10, 3);
  assert_summary(profile, SPROF_WRITE_SUMMARY_BY_CONTEXT | SPROF_WRITE_SUMMARY_CONTEXTLESS, 10, 3);
  sprof_profile_release(profile);
}

static void a_slice_keeps_its_summary_unless_a_contextless_one_is_asked_for(void **state) {
  (void)state;
  sprof_profile *whole = parse(contexts);
  blob bytes = encode(whole, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_SUMMARY_BY_CONTEXT);
  sprof_symbols *module = symbols_of("f", NULL);
  sprof_profile *slice =
      decode(bytes, &(sprof_selection){.size = sizeof(sprof_selection), .symbols = module});
  assert_summary(slice, 0, 10, 3);
  assert_summary(slice, SPROF_WRITE_SUMMARY_BY_CONTEXT | SPROF_WRITE_SUMMARY_CONTEXTLESS, 10, 3);
  assert_summary(slice, SPROF_WRITE_SUMMARY_CONTEXTLESS, 8, 1);
  sprof_profile_release(slice);
  sprof_symbols_free(module);
  sprof_profile_release(whole);
  free(bytes.data);
}

static bool count_warning(void *context, const sprof_error *warning) {
  (void)warning;
  ++*(int *)context;
  return true;
}

static void a_host_without_a_size_is_warned(void **state) {
  (void)state;
  int warnings = 0;
  sprof_host host = {.on_warning = count_warning, .context = &warnings};
  sprof_write_options options = {
      .size = sizeof options, .host = &host, .format = SPROF_FORMAT_TEXT, .flags = SPROF_WRITE_MD5};
  sprof_profile *profile = parse(contexts);
  free(encode_with(profile, &options).data);
  assert_int_equal(warnings, 1);
  sprof_profile_release(profile);
}

static void each_loss_is_told_by_itself(void **state) {
  (void)state;
  static const char *const lossy[] = {
      "f:1:1\n 1: 1\n !Attributes: 1\n", "f:1:1\n 1: g:1\n  1: 1\n  !Attributes: 2\n",
      "f:1:1\n 1: 1\n 1: vtables _ZTV1A:1\n", "15822663052811949562:1:1\n 1: 1\n"};
  static const uint32_t formats[] = {SPROF_FORMAT_EXTBINARY, SPROF_FORMAT_TEXT, SPROF_FORMAT_RAW};
  for (size_t i = 0; i < LENGTH_OF(lossy); i++) {
    sprof_profile *profile = parse(lossy[i]);
    for (size_t k = 0; k < LENGTH_OF(formats); k++) {
      int warnings = 0;
      sprof_host host = {.size = sizeof host, .on_warning = count_warning, .context = &warnings};
      sprof_write_options options = {.size = sizeof options, .host = &host, .format = formats[k]};
      free(encode_with(profile, &options).data);
      assert_int_equal(warnings, formats[k] == SPROF_FORMAT_RAW);
    }
    sprof_profile_release(profile);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(by_context_prevails_over_contextless),
      cmocka_unit_test(a_slice_keeps_its_summary_unless_a_contextless_one_is_asked_for),
      cmocka_unit_test(a_host_without_a_size_is_warned),
      cmocka_unit_test(each_loss_is_told_by_itself),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
