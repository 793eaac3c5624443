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

static sprof_profile *open_with_sources(const char *path) {
  sprof_profile *profile;
  sprof_read_options read = {.size = sizeof read, .flags = SPROF_READ_GCOV_SOURCES};
  assert_ok(sprof_profile_open(path, &read, NULL, &profile));
  return profile;
}

static sprof_error *write_strictly(const sprof_profile *profile, uint32_t version) {
  sprof_host host = {.size = sizeof host, .on_warning = refuse};
  return sprof_profile_save(profile, "/dev/null",
                            &(sprof_write_options){.size = sizeof(sprof_write_options),
                                                   .host = &host,
                                                   .format = SPROF_FORMAT_GCOV,
                                                   .gcov_version = version});
}

/* The file has `step` of hot.c, with a head of 900 and timestamp 11, and `step` of cold.c, with 3
 * and 25. Names are written in order, after the empty one. */
static void sources_timestamps_and_the_version_are_kept(void **state) {
  (void)state;
  sprof_profile *statics = open_with_sources(INPUTS_DIR "/gcov/statics.gcov"), *sum;
  sprof_input inputs[] = {{.profile = statics}, {.profile = statics}};
  assert_ok(sprof_merge(inputs, 2, NULL, &sum));
  assert_ok(write_strictly(sum, SPROF_GCOV_AS_READ));
  blob bytes = encode_gcov(sum, SPROF_GCOV_AS_READ);
  static const char names[] = "\7\0\0\0cold.c\0\6\0\0\0hot.c\0\3\0\0\0\1\0\0\0\0\xff\xff\xff\xff"
                              "\5\0\0\0step\0\0\0\0\0\5\0\0\0step\0\1\0\0\0";
  assert_non_null(memmem(bytes.data, bytes.size, names, sizeof names - 1));
  assert_non_null(memmem(bytes.data, bytes.size, "\6\0\0\0\0\0\0\0\x19\0\0\0\0\0\0\0\1\0\0\0", 20));
  assert_non_null(
      memmem(bytes.data, bytes.size, "\x08\7\0\0\0\0\0\0\x0b\0\0\0\0\0\0\0\2\0\0\0", 20));
  free(bytes.data);

  assert_fails(write_strictly(statics, 2), SPROF_ERROR_LOSS, "source files and timestamps");
  assert_text(statics, "step:90933:903\n 1: 903\n 2: 90030\n");
  sprof_profile_release(sum);
  sprof_profile_release(statics);
}

static void mixed_versions_are_reported(void **state) {
  (void)state;
  sprof_profile *padded = open_with_sources(INPUTS_DIR "/gcov/v2-padded.gcov"), *sum;
  sprof_profile *plain = open_with_sources(INPUTS_DIR "/gcov/v2.gcov");
  assert_same_blob(encode_gcov(padded, SPROF_GCOV_AS_READ), encode_gcov(plain, 2));

  /* The functions of version 2 join their namesakes of version 3. */
  blob later = encode_gcov(plain, 3);
  sprof_read_options read = {.size = sizeof read, .flags = SPROF_READ_GCOV_SOURCES};
  sprof_reader *reader;
  sprof_profile *sourced;
  assert_ok(sprof_reader_open_memory(later.data, later.size, NULL, &read, &reader));
  assert_ok(sprof_reader_load(reader, NULL, &sourced));
  assert_ok(sprof_merge((sprof_input[]){{.profile = plain}, {.profile = sourced}}, 2, NULL, &sum));
  assert_fails(write_strictly(sum, SPROF_GCOV_AS_READ), SPROF_ERROR_INCOMPATIBLE, "from 2 to 3");
  sprof_profile *twice;
  assert_ok(sprof_merge(&(sprof_input){.profile = plain, .weight = {2, 1}}, 1, NULL, &twice));
  assert_same_blob(encode_gcov(sum, SPROF_GCOV_AS_READ), encode_gcov(twice, 3));
  sprof_profile *const profiles[] = {padded, plain, sourced, sum, twice};
  for (size_t i = 0; i < LENGTH_OF(profiles); i++)
    sprof_profile_release(profiles[i]);
  sprof_reader_free(reader);
  free(later.data);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(mixed_versions_are_reported),
      cmocka_unit_test(sources_timestamps_and_the_version_are_kept),
      cmocka_unit_test(what_was_read_is_written_back_the_same),
      cmocka_unit_test(a_file_cut_before_its_last_sample_is_refused),
      cmocka_unit_test(a_repeated_function_is_an_alias_unless_its_file_differs),
      cmocka_unit_test(a_name_index_is_checked),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
