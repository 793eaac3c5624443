/* The fast paths of the tools' JSON against the plain ones. */
#include "json.h"
#include "testing.h"

#include <inttypes.h>
#include <math.h>

typedef struct document {
  sprof_output *output;
  json *out;
} document;

static document start(bool indented) {
  document self;
  assert_ok(sprof_output_open_memory(&self.output));
  assert_ok(json_start(self.output, indented, &self.out));
  return self;
}

static blob finish(document self) {
  assert_ok(json_finish(self.out));
  return blob_of_output(self.output);
}

static void assert_document(document self, const char *expected) {
  blob actual = finish(self);
  assert_string_equal(actual.data, expected);
  free(actual.data);
}

static void numbers_are_valid_json(void **state) {
  (void)state;
  const double values[] = {0, -0.25, 1.0 / 3, 1e-20, NAN, -INFINITY};
  document self = start(false);
  json_begin_array(self.out, NULL);
  for (size_t i = 0; i < LENGTH_OF(values); i++)
    json_number(self.out, NULL, values[i]);
  json_end_array(self.out);
  assert_document(self, "[0,-0.25,0.333333333333333,1e-20,null,null]");
}

static void counts_equal_printf(void **state) {
  (void)state;
  for (uint32_t i = 0; i < 128; i++) {
    uint64_t value = (UINT64_MAX >> i / 2) + i % 2;
    char expected[24];
    (void)snprintf(expected, sizeof expected, "%" PRIu64, value);
    document self = start(false);
    json_count(self.out, NULL, value);
    assert_document(self, expected);
  }
}

static blob string_of(const char *text, size_t size, bool indented) {
  document self = start(indented);
  json_name(self.out, NULL, (sprof_name){text, size, 0});
  return finish(self);
}

/* In front, a letter past ASCII and a DEL turn both fast paths for strings off. */
static void ascii_strings_equal_the_plain_path(void **state) {
  (void)state;
  static const char front[] = "\"\xc3\xa9\\u007F";
  enum { FRONT = 3, SIZE = 3 };
  for (uint32_t round = 0; round < 2 * 256 * SIZE; round++) {
    char text[] = "\xc3\xa9\177abc";
    text[FRONT + round % SIZE] = (char)(round / SIZE);
    bool indented = round >= 256 * SIZE;
    blob fast = string_of(text + FRONT, SIZE, indented);
    blob plain = string_of(text, FRONT + SIZE, indented);
    assert_memory_equal(plain.data, front, strlen(front));
    assert_string_equal(fast.data + 1, plain.data + strlen(front));
    free(fast.data);
    free(plain.data);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(numbers_are_valid_json),
      cmocka_unit_test(counts_equal_printf),
      cmocka_unit_test(ascii_strings_equal_the_plain_path),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
