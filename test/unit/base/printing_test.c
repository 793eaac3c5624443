/* Numbers and names as text. */
#include "generate.h"
#include "testing.h"

#include "base/buffer.h"
#include "base/escape.h"

#include <inttypes.h>
#include <locale.h>
#include <wchar.h>

static void decimals_equal_printf(void **state) {
  (void)state;
  uint64_t seed = 4;
  uint64_t power = 1;
  for (uint32_t i = 0; i < 100000; i++) {
    uint64_t value = i < 40 ? power - i % 2 : random_width(&seed, 64);
    power *= i % 2 ? 10 : 1;
    char expected[SPROF_DECIMAL_MAX + 1];
    uint8_t actual[SPROF_DECIMAL_MAX + 1];
    (void)snprintf(expected, sizeof expected, "%" PRIu64, value);
    *sprof_write_decimal(actual, value) = 0;
    assert_string_equal((char *)actual, expected);
  }
}

static void the_table_of_digits_equals_printf(void **state) {
  (void)state;
  for (unsigned value = 0; value < LENGTH_OF(sprof_four_digits); value++) {
    char expected[8];
    char actual[8] = {0};
    (void)snprintf(expected, sizeof expected, "%04u", value);
    sprof_store32(actual, sprof_four_digits[value] | (uint32_t)SPROF_ZERO_DIGITS);
    assert_string_equal(actual, expected);
  }
}

static void escaping_works_like_snprintf(void **state) {
  (void)state;
  char out[16];
  assert_int_equal(sprof_escape("a\n\xff\xc3\xa9", 5, out, sizeof out), 11);
  assert_string_equal(out, "a\\x0a\\xff\xc3\xa9");
  assert_int_equal(sprof_escape("abcdef", 6, out, 4), 6);
  assert_string_equal(out, "abc");
  assert_int_equal(sprof_escape("\x7f", 1, NULL, 0), 4);
}

/* A control byte in front turns the fast path off, and adds four bytes to the result. */
static void escaping_ascii_equals_the_plain_path(void **state) {
  (void)state;
  enum { SIZE = 5, ADDED = 4, ROOM = 16 };
  for (uint32_t round = 0; round < 256 * SIZE; round++) {
    char name[] = "\001a ~\xc3\xa9";
    name[1 + round % SIZE] = (char)(round / SIZE);
    for (size_t capacity = 1; capacity <= ROOM; capacity++) {
      char fast[ROOM + 1] = {0};
      char plain[ADDED + ROOM + 1] = {0};
      assert_int_equal(sprof_escape(name + 1, SIZE, fast, capacity) + ADDED,
                       sprof_escape(name, SIZE + 1, plain, capacity + ADDED));
      assert_memory_equal(fast, plain + ADDED, sizeof fast);
    }
  }
}

/* The first two bytes decide all that is particular, so each pair is tried. */
static void utf8_is_what_the_c_library_decodes(void **state) {
  (void)state;
  if (!setlocale(LC_CTYPE, "C.UTF-8"))
    skip_because("there is no locale C.UTF-8");
  for (uint32_t pair = 0x100; pair <= UINT16_MAX; pair++) {
    const uint8_t text[] = {(uint8_t)(pair >> 8), (uint8_t)pair, 0x80, 0xbf};
    for (size_t size = 1; size <= sizeof text; size++) {
      wchar_t character;
      size_t expected = mbrtowc(&character, (const char *)text, size, &(mbstate_t){0});
      bool valid;
      size_t length = sprof_utf8_length(text, size, &valid);
      assert_int_equal(valid, expected <= size && character <= 0x10ffff);
      assert_in_range(length, valid ? expected : 1, valid ? expected : size);
    }
  }
  assert_non_null(setlocale(LC_CTYPE, "C"));
}

static void repair_replaces_each_broken_character_once(void **state) {
  (void)state;
  static const char text[] = "\n\xc2\x9b\xe2\x82!\xed\xa0";
  char out[16];
  assert_int_equal(sprof_repair_utf8(text, strlen(text), out, sizeof out), 13);
  assert_string_equal(out, "\n\xc2\x9b\xef\xbf\xbd!\xef\xbf\xbd\xef\xbf\xbd");
  assert_int_equal(sprof_repair_utf8(text, strlen(text), out, 4), 13);
  assert_string_equal(out, "\n\xc2\x9b");
  assert_int_equal(sprof_repair_utf8(NULL, 0, NULL, 0), 0);
}

static void numbers_are_alike_in_every_locale(void **state) {
  setenv("LOCPATH", *state, 1);
  /* NOLINTNEXTLINE(bugprone-command-processor): the command is a constant */
  if (system("localedef -i de_DE ./comma") != 0 || !setlocale(LC_NUMERIC, "comma") ||
      *localeconv()->decimal_point != ',')
    skip_because("there is no locale with a decimal comma");
  sprof_buffer text = {0};
  sprof_put_format(&text, "%.2f", 0.5);
  assert_string_equal(text.data, "0.50");
  sprof_buffer_free(&text);
  assert_fails(sprof_fail(SPROF_ERROR_LOSS, "%g", 0.5), SPROF_ERROR_LOSS, "0.5");
  assert_string_equal(localeconv()->decimal_point, ",");
  assert_non_null(setlocale(LC_NUMERIC, "C"));
  unsetenv("LOCPATH");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_SCRATCH(decimals_equal_printf),
      IN_SCRATCH(the_table_of_digits_equals_printf),
      IN_SCRATCH(escaping_works_like_snprintf),
      IN_SCRATCH(escaping_ascii_equals_the_plain_path),
      IN_SCRATCH(utf8_is_what_the_c_library_decodes),
      IN_SCRATCH(repair_replaces_each_broken_character_once),
      IN_SCRATCH(numbers_are_alike_in_every_locale),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
