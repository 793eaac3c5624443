/* GCC's AutoFDO format. */
#include "base/buffer.h"
#include "format/gcov.h"
#include "generate.h"
#include "testing.h"

static const char example[] = "f:12:1\n 1: 5 g:4 h:1\n 2.3: g:7\n  0: 7\ng:4:4\n 0: 4\n";

static blob encode_gcov(const sprof_profile *profile, uint32_t version) {
  sprof_write_options options = {
      .size = sizeof options, .format = SPROF_FORMAT_GCOV, .gcov_version = version};
  return encode_with(profile, &options);
}

static void what_was_read_is_written_back_the_same(void **state) {
  (void)state;
  sprof_profile *profile;
  assert_ok(generate_profile(&(profile_shape){.seed = 1, .function_count = 200}, &profile));
  for (uint32_t version = 0; version <= SPROF_GCOV_LAST_VERSION; version++) {
    blob first = encode_gcov(profile, version);
    sprof_profile *read = decode(first, NULL);
    assert_same_blob(encode_gcov(read, version), first);
    sprof_profile_release(read);
  }
  sprof_profile_release(profile);
}

static void a_file_cut_before_its_last_sample_is_refused(void **state) {
  (void)state;
  enum { TRAILER_SIZE = 20 + (12 * SPROF_GCOV_WORKING_SET_COUNT) };
  sprof_profile *profile = parse(example), *read;
  for (uint32_t version = 0; version <= SPROF_GCOV_LAST_VERSION; version++) {
    blob whole = encode_gcov(profile, version);
    for (size_t size = 1; size < whole.size - TRAILER_SIZE; size++) {
      sprof_error *error = try_decode((blob){whole.data, size}, NULL, NULL, &read);
      assert_non_null(error);
      sprof_error_free(error);
    }
    read = decode((blob){whole.data, whole.size - TRAILER_SIZE}, NULL);
    assert_text(read, example);
    sprof_profile_release(read);
    free(whole.data);
  }
  sprof_profile_release(profile);
}

static void put_words(sprof_buffer *out, const uint32_t *words, size_t count) {
  for (size_t i = 0; i < count; i++)
    sprof_put_u32(out, words[i]);
}

#define PUT_WORDS(out, ...)                                                                        \
  put_words(out, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

/* Version 3, with two functions named "abc", of source files 0 and `second_file`. */
static blob namesakes(uint32_t second_file, uint32_t second_index) {
  enum { ABC = 0x636261 };
  sprof_buffer out = {0};
  PUT_WORDS(&out, SPROF_GCOV_MAGIC, 3, 0, SPROF_GCOV_TAG_SUMMARY);
  sprof_put_repeat(&out, 0, 6 * sizeof(uint64_t));
  PUT_WORDS(&out, SPROF_GCOV_TAG_NAMES, 0, 2, 4, 'x', 4, 'y', 2, 4, ABC, 0, 4, ABC, second_file);
  PUT_WORDS(&out, SPROF_GCOV_TAG_FUNCTIONS, 0, 2);
  PUT_WORDS(&out, 1, 0, 99, 0, 0, 1, 0, 1 << 16, 0, 10, 0);
  PUT_WORDS(&out, 2, 0, 99, 0, second_index, 1, 0, 1 << 16, 0, 20, 0);
  blob bytes = blob_of(out.data, out.size);
  sprof_buffer_free(&out);
  return bytes;
}

static bool refuse(void *context, const sprof_error *warning) {
  (void)context, (void)warning;
  return false;
}

static void check_namesakes(uint32_t second_file, const char *text, const char *warning) {
  blob bytes = namesakes(second_file, 1);
  sprof_profile *profile = decode(bytes, NULL);
  assert_text(profile, text);
  sprof_profile_release(profile);
  sprof_host strict = {.size = sizeof strict, .on_warning = refuse};
  assert_fails(try_decode(bytes, &strict, NULL, &profile), SPROF_ERROR_LOSS, warning);
  free(bytes.data);
}

static void a_repeated_function_is_an_alias_unless_its_file_differs(void **state) {
  (void)state;
  check_namesakes(0, "abc:10:3\n 1: 10\n", "20 samples");
  check_namesakes(1, "abc:30:3\n 1: 30\n", "another source file");
}

static void a_name_index_is_checked(void **state) {
  (void)state;
  blob bytes = namesakes(0, 2);
  sprof_profile *profile;
  assert_fails(try_decode(bytes, NULL, NULL, &profile), SPROF_ERROR_MALFORMED, "name index 2");
  free(bytes.data);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(what_was_read_is_written_back_the_same),
      cmocka_unit_test(a_file_cut_before_its_last_sample_is_refused),
      cmocka_unit_test(a_repeated_function_is_an_alias_unless_its_file_differs),
      cmocka_unit_test(a_name_index_is_checked),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
