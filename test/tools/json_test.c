/* The fast paths of the tools' JSON against the plain ones. */
#include "generate.h"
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

static void check_number(double value) {
  char expected[32];
  (void)snprintf(expected, sizeof expected, "%.15g", value);
  document self = start(false);
  json_number(self.out, NULL, value);
  assert_document(self, isfinite(value) ? expected : "null");
}

static void numbers_equal_printf(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (uint32_t i = 0; i < 20000; i++)
    check_number(ldexp((double)(int64_t)random_next(&seed), -60 - (int)random_below(&seed, 60)));
  /* These end in a 5, and some of them are ties. */
  for (int odd = 1; odd < 100; odd += 2)
    for (int power = 0; power < 60; power++)
      check_number(ldexp(odd, -power));
  /* Around these, rounding carries into the next place. */
  for (int power = 0; power < 18; power++)
    for (int step = -30; step <= 30; step++)
      check_number(pow(10, -power) * (1 + step * 0x1p-52));
  check_number(0);
  check_number(NAN);
  check_number(-INFINITY);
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
      cmocka_unit_test(numbers_equal_printf),
      cmocka_unit_test(counts_equal_printf),
      cmocka_unit_test(ascii_strings_equal_the_plain_path),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
