/* Loading part of a profile: by module, by filter and by samples. */
#include "testing.h"

static const char flat[] = "a:40:1\n 1: 30 b:20 c:10\n 2: 5 b:5\n 3: c:5\n  1: 5 c:5\n"
                           "b:30:2\n 1: 30\n"
                           "c:20:3\n 1: 20\n";
static const char only_b[] = "b:30:2\n 1: 30\n";

typedef struct encoding {
  uint32_t format;
  uint32_t flags;
} encoding;

/* Raw binary is last, because it cannot hold contexts. */
static const encoding encodings[] = {{SPROF_FORMAT_TEXT, 0},
                                     {SPROF_FORMAT_EXTBINARY, 0},
                                     {SPROF_FORMAT_EXTBINARY, SPROF_WRITE_COMPRESS},
                                     {SPROF_FORMAT_EXTBINARY, SPROF_WRITE_INDEX},
                                     {SPROF_FORMAT_RAW, 0}};

static sprof_profile *load(const char *text, encoding form, sprof_selection selection) {
  sprof_profile *whole = parse(text);
  blob bytes = encode(whole, form.format, form.flags);
  selection.size = sizeof selection;
  sprof_profile *part = decode(bytes, &selection);
  free(bytes.data);
  sprof_profile_release(whole);
  return part;
}

/* Frees the selection's symbols. */
static void assert_selects(const char *text, sprof_selection selection, const char *expected) {
  for (size_t i = 0; i < LENGTH_OF(encodings) - (text[0] == '['); i++) {
    sprof_profile *part = load(text, encodings[i], selection);
    assert_text(part, expected);
    sprof_profile_release(part);
  }
  sprof_symbols_free((sprof_symbols *)selection.symbols);
}

static void a_module_gets_its_own_functions(void **state) {
  (void)state;
  assert_selects(flat, (sprof_selection){.symbols = symbols_of("b.llvm.1", "x", NULL)}, only_b);
  assert_selects(flat, (sprof_selection){.symbols = symbols_of(NULL, NULL)}, "");
  assert_selects(flat, (sprof_selection){.symbols = symbols_of("b.part.1", "b.part.2", NULL)},
                 only_b);
  sprof_symbols *symbols = symbols_of("renamed", NULL);
  assert_ok(sprof_symbols_add_alias(symbols, sprof_name_of("b"), sprof_name_of("renamed")));
  assert_selects(flat, (sprof_selection){.symbols = symbols}, only_b);
}

static void an_md5_profile_is_searched_by_guid(void **state) {
  (void)state;
  sprof_symbols *symbols = symbols_of("b.llvm.1", NULL);
  const uint32_t tables[] = {SPROF_WRITE_MD5, SPROF_WRITE_MD5_ULEB};
  for (size_t i = 0; i < LENGTH_OF(tables); i++) {
    sprof_profile *part = load(flat, (encoding){SPROF_FORMAT_EXTBINARY, tables[i]},
                               (sprof_selection){.symbols = symbols});
    assert_int_equal(sprof_profile_function_count(part), 1);
    assert_int_equal(sprof_profile_find(part, sprof_name_of("b")), 0);
    sprof_profile_release(part);
  }
  sprof_symbols_free(symbols);
}

static void the_uniq_suffix_is_cut_only_without_the_flag(void **state) {
  (void)state;
  sprof_selection selection = {.symbols = symbols_of("b.__uniq.1", NULL)};
  sprof_profile *from_text = load(flat, encodings[0], selection);
  sprof_profile *from_extbinary = load(flat, encodings[1], selection);
  assert_text(from_text, "");
  assert_text(from_extbinary, only_b);
  sprof_profile_release(from_text);
  sprof_profile_release(from_extbinary);
  assert_selects("b:9:1\nb.__uniq.1:5:1\n", selection, "b.__uniq.1:5:1\n");
}

static void a_context_brings_those_that_continue_it(void **state) {
  (void)state;
  static const char text[] = "[a]:9:0\n[a:1 @ f]:8:0\n[a:1 @ f:2 @ x]:7:0\n[a:1 @ fx]:6:0\n"
                             "[b:1 @ f:1 @ x]:5:0\n[f]:4:0\n[f:1 @ y:2 @ z]:3:0\n";
  assert_selects(text, (sprof_selection){.symbols = symbols_of("f", NULL)},
                 "[a:1 @ f]:8:0\n[a:1 @ f:2 @ x]:7:0\n[f]:4:0\n[f:1 @ y:2 @ z]:3:0\n");
  assert_selects(
      text, (sprof_selection){.symbols = symbols_of("b", NULL), .flags = SPROF_SELECT_FOR_COMPILER},
      "[b:1 @ f:1 @ x]:5:0\n");
}

static void the_flat_part_can_be_skipped(void **state) {
  (void)state;
  sprof_symbols *symbols = symbols_of("a", "b", NULL);
  for (size_t i = 0; i < 2 * (LENGTH_OF(encodings) - 1); i++) {
    encoding split = {encodings[i / 2].format, encodings[i / 2].flags | SPROF_WRITE_SPLIT};
    sprof_selection selection = {.symbols = i % 2 ? symbols : NULL,
                                 .flags = SPROF_SELECT_SKIP_FLAT};
    sprof_profile *part = load(flat, split, selection);
    assert_int_equal(sprof_profile_function_count(part), 1);
    assert_name(sprof_profile_function_name(part, 0), "a");
    sprof_profile_release(part);
  }
  sprof_symbols_free(symbols);
  assert_selects(flat, (sprof_selection){.flags = SPROF_SELECT_SKIP_FLAT}, flat);
}

/* Keeps the names whose first letter is in the string. */
static bool keep_listed(void *letters, sprof_name name) { return strchr(letters, name.text[0]); }

static void a_filter_and_a_threshold_choose_functions(void **state) {
  (void)state;
  assert_selects(flat, (sprof_selection){.keep = keep_listed, .keep_context = "abc"}, flat);
  assert_selects(flat, (sprof_selection){.keep = keep_listed, .keep_context = ""}, "");
  assert_selects(flat,
                 (sprof_selection){.keep = keep_listed, .keep_context = "bc", .min_samples = 30},
                 only_b);
  assert_selects(flat, (sprof_selection){.symbols = symbols_of("b", "c", NULL), .min_samples = 21},
                 only_b);
}

static void rejecting_all_leaves_a_valid_profile(void **state) {
  (void)state;
  sprof_profile *none =
      load(flat, encodings[1], (sprof_selection){.keep = keep_listed, .keep_context = ""});
  sprof_profile *copy = recode(none, SPROF_FORMAT_EXTBINARY, 0);
  assert_int_equal(sprof_profile_function_count(copy), 0);
  assert_int_equal(sprof_profile_find(copy, sprof_name_of("a")), SPROF_NONE);
  sprof_profile_release(copy);
  sprof_profile_release(none);
}

static bool keep_all_but_c_once(void *asked, sprof_name name) {
  assert_int_equal(((int *)asked)[name.text[0] - 'a']++, 0);
  return name.text[0] != 'c';
}

static void a_site_that_loses_one_target_loses_all(void **state) {
  (void)state;
  sprof_function *function;
  assert_ok(sprof_function_new(&function));
  for (size_t i = 0; i < LENGTH_OF(encodings); i++) {
    int asked[3] = {0};
    sprof_profile *part = load(flat, encodings[i],
                               (sprof_selection){.keep = keep_all_but_c_once,
                                                 .keep_context = asked,
                                                 .flags = SPROF_SELECT_FILTER_TARGETS});
    static const char expected[] = "a:40:1\n 1: 30\n 2: 5 b:5\n 3: c:5\n  1: 5\nb:30:2\n 1: 30\n";
    assert_text(part, expected);
    assert_ok(sprof_profile_decode(part, 0, function));
    assert_int_equal(sprof_function_lines(function, 0)[0].flags, SPROF_LINE_INCOMPLETE);
    assert_int_equal(sprof_function_lines(function, 0)[1].flags, 0);
    assert_int_equal(sprof_function_lines(function, 1)[0].flags, SPROF_LINE_INCOMPLETE);
    sprof_profile *copy = recode(part, SPROF_FORMAT_EXTBINARY, 0);
    assert_text(copy, expected);
    sprof_profile_release(copy);
    sprof_profile_release(part);
  }
  sprof_function_free(function);
}

static void a_slice_keeps_the_summary_of_its_source(void **state) {
  (void)state;
  sprof_symbols *symbols = symbols_of("c", NULL);
  for (size_t i = 0; i < LENGTH_OF(encodings); i++) {
    sprof_profile *part = load(flat, encodings[i], (sprof_selection){.symbols = symbols});
    sprof_profile *copy = recode(part, SPROF_FORMAT_EXTBINARY, 0);
    const sprof_summary *summary;
    assert_ok(sprof_profile_summary(copy, &summary));
    assert_int_equal(summary->function_count, 3);
    assert_int_equal(summary->total, 90);
    sprof_profile_release(copy);
    sprof_profile_release(part);
  }
  sprof_symbols_free(symbols);
}

static void other_modules_bodies_are_not_decoded(void **state) {
  (void)state;
  sprof_profile *whole = parse(flat);
  blob bytes = encode(whole, SPROF_FORMAT_EXTBINARY, 0);
  sprof_profile_release(whole);
  /* The head, name and total of a, and then its number of lines. */
  char *body = memmem(bytes.data, bytes.size, "\x01\x00\x28\x02", 4);
  assert_non_null(body);
  body[3] = 0x7f;
  assert_fails(try_decode(bytes, NULL, NULL, &whole), SPROF_ERROR_MALFORMED, "LBRProfileSection");

  sprof_symbols *symbols = symbols_of("b", NULL);
  sprof_profile *part =
      decode(bytes, &(sprof_selection){.size = sizeof(sprof_selection), .symbols = symbols});
  assert_text(part, only_b);
  sprof_profile_release(part);
  sprof_symbols_free(symbols);
  free(bytes.data);
}

static void other_modules_raw_bodies_are_skipped(void **state) {
  (void)state;
  sprof_profile *whole = parse(flat);
  blob bytes = encode(whole, SPROF_FORMAT_RAW, 0);
  sprof_profile_release(whole);
  /* The count of a's first line, its number of targets, and the name of the first. */
  char *line = memmem(bytes.data, bytes.size, "\x1e\x02\x01\x14", 4);
  assert_non_null(line);
  line[2] = 0x7f;
  assert_fails(try_decode(bytes, NULL, NULL, &whole), SPROF_ERROR_MALFORMED, "function bodies");

  sprof_selection selection = {.size = sizeof selection, .symbols = symbols_of("b", NULL)};
  sprof_profile *part = decode(bytes, &selection);
  assert_text(part, only_b);
  sprof_profile_release(part);
  for (bytes.size--; bytes.data + bytes.size > line; bytes.size--)
    assert_fails(try_decode(bytes, NULL, &selection, &part), SPROF_ERROR_MALFORMED, "bodies");
  sprof_symbols_free((sprof_symbols *)selection.symbols);
  free(bytes.data);
}

/* Loads b and c twice from one reader. Only the first load skips. */
static void assert_skipping_changes_nothing(const char *text, sprof_read_options options) {
  sprof_selection selection = {.size = sizeof selection, .symbols = symbols_of("b", "c", NULL)};
  sprof_reader *reader;
  sprof_profile *loads[2];
  uint64_t counts[2];
  options.size = sizeof options;
  assert_ok(sprof_reader_open_memory(text, strlen(text), NULL, &options, &reader));
  for (size_t i = 0; i < LENGTH_OF(loads); i++) {
    assert_ok(sprof_reader_load(reader, &selection, &loads[i]));
    counts[i] = sprof_reader_function_count(reader);
  }
  assert_int_equal(counts[0], counts[1]);
  assert_int_equal(sprof_profile_flags(loads[0]), sprof_profile_flags(loads[1]));
  assert_same_extbinary(loads[0], loads[1]);
  for (size_t i = 0; i < LENGTH_OF(loads); i++)
    sprof_profile_release(loads[i]);
  sprof_reader_free(reader);
  sprof_symbols_free((sprof_symbols *)selection.symbols);
}

static void skipped_text_still_decides_the_summary_flags_and_names(void **state) {
  (void)state;
  static const char *const others[] = {
      "a:9:9\n 1: 9 c:9\n",
      "a:9:0\n 1: 9 x.__uniq.1:9\n",
      "a:9:0\n 1: 9\n !CFGChecksum: 5\n",
      "a:9:0\n 1: x:9\n  1: 9\n  !Attributes: 2\n",
      "a:9:0\n 1: x:9\n  1: 9\n  !Attributes: 4\n",
      "a:9:0\n 1: 9\n 1: vtables v:9\n",
      "a:9:0\n 1: 4\n 1: 5\n",
      "a:9:0\n 1: x:4\n  1: 4\n 1: x:5\n  1: 5\n",
      "a:9:0\n 1: 4\n 2: x:1\n  1: 1\n 1: 4\n",
      "a:4:4\n 1: 4\na:5:5\n 1: 5\n",
      "b:4:4\n 1: 4\n",
      "a:9:0\n 1: 9 12345678901234567890:9\n",
  };
  for (size_t i = 0; i < LENGTH_OF(others); i++) {
    char text[128];
    (void)snprintf(text, sizeof text, "%s%s", others[i], only_b);
    assert_skipping_changes_nothing(text, (sprof_read_options){0});
    assert_skipping_changes_nothing(others[i], (sprof_read_options){0});
  }
  assert_skipping_changes_nothing(
      "a:9:0\n 1.1: 4\n 1.257: 5\n",
      (sprof_read_options){.flags = SPROF_READ_ASSUME_FS, .discriminator_mask = 0xff});
}

static void a_slip_in_skipped_text_is_reported(void **state) {
  (void)state;
  char text[] = "b:30:2\n 1: 30\na:9:0\n 1 9\n";
  sprof_selection selection = {.size = sizeof selection, .symbols = symbols_of("b", NULL)};
  sprof_profile *part;
  assert_fails(try_decode((blob){text, strlen(text)}, NULL, &selection, &part),
               SPROF_ERROR_MALFORMED, "found ' 1 9'");
  sprof_symbols_free((sprof_symbols *)selection.symbols);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_module_gets_its_own_functions),
      cmocka_unit_test(an_md5_profile_is_searched_by_guid),
      cmocka_unit_test(the_uniq_suffix_is_cut_only_without_the_flag),
      cmocka_unit_test(a_context_brings_those_that_continue_it),
      cmocka_unit_test(the_flat_part_can_be_skipped),
      cmocka_unit_test(a_filter_and_a_threshold_choose_functions),
      cmocka_unit_test(rejecting_all_leaves_a_valid_profile),
      cmocka_unit_test(a_site_that_loses_one_target_loses_all),
      cmocka_unit_test(a_slice_keeps_the_summary_of_its_source),
      cmocka_unit_test(other_modules_bodies_are_not_decoded),
      cmocka_unit_test(other_modules_raw_bodies_are_skipped),
      cmocka_unit_test(skipped_text_still_decides_the_summary_flags_and_names),
      cmocka_unit_test(a_slip_in_skipped_text_is_reported),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
