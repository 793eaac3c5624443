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
    assert_same_extbinary(fast, plain);
    sprof_profile_release(fast);
    sprof_profile_release(plain);
    sprof_profile_release(profile);
    free(padded.data);
    free(text.data);
  }
}

static sprof_error *read_text(const char *text, sprof_profile **out) {
  sprof_reader *reader;
  assert_ok(sprof_reader_open_memory(text, strlen(text), NULL, NULL, &reader));
  sprof_error *error = sprof_reader_load(reader, NULL, out);
  sprof_reader_free(reader);
  return error;
}

/* A comment at the top takes the whole block off the fast path, where a blank line does not. */
static void assert_read_alike(const char *line) {
  char text[256];
  (void)snprintf(text, sizeof text, "#\nf:9:1\n 1: g:5\n  2: 3\n%s\n 7: 4\nlast_function:1:1\n",
                 line);
  sprof_profile *plain, *fast;
  sprof_error *plain_error = read_text(text, &plain);
  sprof_error *fast_error = read_text(text + 1, &fast);
  assert_int_equal(!fast_error, !plain_error);
  if (fast_error)
    assert_string_equal(sprof_error_message(fast_error), sprof_error_message(plain_error));
  else
    assert_same_extbinary(fast, plain);
  sprof_error_free(plain_error);
  sprof_error_free(fast_error);
  sprof_profile_release(plain);
  sprof_profile_release(fast);
}

static void a_line_with_any_one_slip_reads_alike_on_both_paths(void **state) {
  (void)state;
  static const char *const lines[] = {" 3: 5",
                                      "  65535.4294967295: 9999999",
                                      "  12.34: h:56",
                                      " 100.0000000001: 12345678 h:1 i:2",
                                      "         1: 1",
                                      " 4: vtables v:1",
                                      " 3: 18446744073709551615"};
  for (size_t i = 0; i < LENGTH_OF(lines); i++) {
    assert_read_alike(lines[i]);
    for (size_t at = 0; at <= strlen(lines[i]); at++)
      for (const char *slip = " .:/069x!\xb0";; slip++) {
        char line[64];
        for (size_t replaced = 0; replaced <= (lines[i][at] != 0); replaced++) {
          (void)snprintf(line, sizeof line, "%.*s%.1s%s", (int)at, lines[i], slip,
                         lines[i] + at + replaced);
          assert_read_alike(line);
        }
        if (!*slip)
          break;
      }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(simple_text_lines_read_like_any_other),
      cmocka_unit_test(a_line_with_any_one_slip_reads_alike_on_both_paths),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
