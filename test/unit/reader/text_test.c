/* The text reader's fast path against its plain one. */
#include "generate.h"
#include "testing.h"

/* A blank at the end of each line keeps the text reader off its fast path. */
static void simple_text_lines_read_like_any_other(void **state) {
  (void)state;
  for (size_t kind = 0; kind < profile_kind_count; kind++) {
    sprof_profile *profile;
    profile_shape shape = {.seed = kind, .flags = profile_kinds[kind].flags, .function_count = 100};
    assert_ok(generate_profile(&shape, &profile));
    blob text = encode(profile, SPROF_FORMAT_TEXT, 0);
    blob padded = {malloc(2 * text.size), 0};
    for (size_t i = 0; i < text.size; i++) {
      padded.data[padded.size] = '\t';
      padded.size += text.data[i] == '\n';
      padded.data[padded.size++] = text.data[i];
    }
    sprof_profile *fast = decode(text, NULL);
    sprof_profile *plain = decode(padded, NULL);
    assert_same_blob(encode(fast, SPROF_FORMAT_EXTBINARY, 0),
                     encode(plain, SPROF_FORMAT_EXTBINARY, 0));
    sprof_profile_release(fast);
    sprof_profile_release(plain);
    sprof_profile_release(profile);
    free(padded.data);
    free(text.data);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(simple_text_lines_read_like_any_other)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
