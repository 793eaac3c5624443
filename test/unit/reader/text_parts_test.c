/* Text that threads read in parts, and whose functions are renumbered without being decoded. */
#include "generate.h"
#include "testing.h"

#include "model/combine/combine.h"

enum { SEVERAL_PARTS = 3 << 19 };

static sprof_error *read_on(uint32_t threads, sprof_buffer text, const sprof_selection *selection,
                            sprof_profile **out) {
  sprof_host host = {.size = sizeof host, .threads = threads};
  return try_decode((blob){(char *)text.data, text.size}, &host, selection, out);
}

/* Renaming takes the plain path: it decodes and tidies each function, and counts them afresh. */
static void assert_settled(const sprof_profile *profile) {
  sprof_profile *plain;
  assert_ok(sprof_profile_rename(profile, &profile->names, (sprof_rules){0}, NULL, &plain));
  assert_same_extbinary(profile, plain);
  sprof_profile_release(plain);
}

static void every_kind_reads_back_on_any_threads(void **state) {
  (void)state;
  for (size_t kind = 0; kind < profile_kind_count; kind++) {
    sprof_profile *profile;
    profile_shape shape = {.seed = kind,
                           .flags = profile_kinds[kind].flags,
                           .function_count = 6000,
                           .huge_counts = kind % 2};
    assert_ok(generate_profile(&shape, &profile));
    blob text = encode(profile, SPROF_FORMAT_TEXT, 0);
    assert_true(text.size > SEVERAL_PARTS / 2);
    for (uint32_t threads = 1; threads <= 3; threads += 2) {
      sprof_profile *read;
      assert_ok(
          read_on(threads, (sprof_buffer){(uint8_t *)text.data, text.size, 0, false}, NULL, &read));
      assert_settled(read);
      assert_same_blob(encode(read, SPROF_FORMAT_TEXT, 0), blob_of(text.data, text.size));
      sprof_profile_release(read);
    }
    free(text.data);
    sprof_profile_release(profile);
  }
}

static void disorder_of_each_kind_is_mended(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {" 2: 1\n 1: 1\n", " 1: 1\n 2: 1\n"},
      {" 1.2: 1\n 1.1: 1\n", " 1.1: 1\n 1.2: 1\n"},
      {" 1: 1\n 1: 2\n", " 1: 3\n"},
      {" 1: b:1\n  1: 1\n 2: 1\n", " 2: 1\n 1: b:1\n  1: 1\n"},
      {" 1: b:1\n 2: 1\n", " 2: 1\n 1: b:1\n"},
      {" 2: a:1\n 1: b:1\n", " 1: b:1\n 2: a:1\n"},
      {" 1: b:1\n  1: a:1\n 1: a:1\n", " 1: a:1\n 1: b:1\n  1: a:1\n"},
      {" 1: b:1\n  1: c:1\n 1: b:2\n", " 1: b:3\n  1: c:1\n"},
      {" 1: 1 b:1 c:1 a:1\n", " 1: 1 a:1 b:1 c:1\n"},
      {" 1: 1 a:1 b:3 c:2\n", " 1: 1 b:3 c:2 a:1\n"},
      {" 1: 1 a:3 b:2 a:1\n", " 1: 1 a:4 b:2\n"},
      {" 1: 1 b:1 c:1 d:1 e:1 g:1 h:1 i:1 j:1 k:1 l:1 m:1 n:1 o:1 p:1 q:1 r:1 s:1 t:1 a:1\n",
       " 1: 1 a:1 b:1 c:1 d:1 e:1 g:1 h:1 i:1 j:1 k:1 l:1 m:1 n:1 o:1 p:1 q:1 r:1 s:1 t:1\n"}};
  for (size_t i = 0; i < LENGTH_OF(cases); i++) {
    char texts[2][200];
    for (int side = 0; side < 2; side++)
      (void)snprintf(texts[side], sizeof *texts, "f:9:1\n%slast_function:1:1\n", cases[i][side]);
    sprof_profile *profile = parse(texts[0]);
    assert_text(profile, texts[1]);
    assert_settled(profile);
    sprof_profile_release(profile);
  }
}

/* Returns how many lines it added. */
static uint32_t put_filler(sprof_buffer *text, const char *stem) {
  uint32_t count = 0;
  for (size_t end = text->size + SEVERAL_PARTS; text->size < end; count++)
    sprof_put_format(text, "%s%u:5:1\n 1: 5 callee%u:5\n", stem, count, count % 1000);
  return 2 * count;
}

/* The last checksum stands, and the summary has the sum of the counts as one. */
static void repeats_in_distant_parts_add_up_in_order(void **state) {
  (void)state;
  sprof_buffer repeated = {0};
  sprof_buffer summed = {0};
  sprof_put_text(&repeated, "f:100:1\n 1: 100\n !CFGChecksum: 1\n");
  put_filler(&repeated, "g");
  sprof_put_text(&repeated, "f:200:2\n 1: 200\n !CFGChecksum: 2\n");
  put_filler(&summed, "g");
  sprof_put_text(&summed, "f:300:3\n 1: 300\n !CFGChecksum: 2\n");
  sprof_profile *actual;
  sprof_profile *expected;
  assert_ok(read_on(4, repeated, NULL, &actual));
  assert_ok(read_on(1, summed, NULL, &expected));
  assert_same_extbinary(actual, expected);
  sprof_profile_release(actual);
  sprof_profile_release(expected);
  sprof_buffer_free(&repeated);
  sprof_buffer_free(&summed);
}

#define GUID_OF_FOO "6699318081062747564"

/* Whether the function is in order, out of order or scattered, and whichever spelling came first in
 * the file, the later checksum stands, and the summary has the two lines as one. */
static void a_name_and_its_guid_add_up_in_the_order_of_the_text(void **state) {
  (void)state;
  static const char *const around[][2] = {
      {" 1: 1\n 2: 1\n", ""}, {" 2: 1\n 1: 1\n", ""}, {" 1: 1\n", " 2: 1\n"}};
  static const char *const spellings[] = {"foo", GUID_OF_FOO};
  for (size_t i = 0; i < 2 * LENGTH_OF(around); i++) {
    sprof_profile *profiles[2];
    for (int summed = 0; summed < 2; summed++) {
      sprof_buffer text = {0};
      sprof_put_format(&text, "first:1:1\n 1: 1 %s:1\n", spellings[!(i % 2)]);
      put_filler(&text, "g");
      sprof_put_format(&text, "main:9:1\n%s", around[i / 2][0]);
      if (summed)
        sprof_put_text(&text, " 3: foo:2\n  1: 900000\n  !CFGChecksum: 2\n");
      else
        sprof_put_format(
            &text,
            " 3: %s:1\n  1: 400000\n  !CFGChecksum: 1\n 3: %s:1\n  1: 500000\n  !CFGChecksum: 2\n",
            spellings[i % 2], spellings[!(i % 2)]);
      sprof_put_text(&text, around[i / 2][1]);
      assert_ok(read_on(3, text, NULL, &profiles[summed]));
      sprof_buffer_free(&text);
    }
    assert_same_extbinary(profiles[0], profiles[1]);
    sprof_profile_release(profiles[0]);
    sprof_profile_release(profiles[1]);
  }
}

static void a_uniq_suffix_is_found_in_the_last_of_many_names(void **state) {
  (void)state;
  for (int has_uniq = 0; has_uniq < 2; has_uniq++) {
    sprof_buffer text = {0};
    put_filler(&text, "f");
    sprof_put_text(&text, has_uniq ? "z.__uniq.1:1:1\n" : "z.__uniq:1:1\n");
    sprof_profile *profile;
    assert_ok(read_on(2, text, NULL, &profile));
    assert_int_equal(!!(profile->flags & SPROF_PROFILE_UNIQ), has_uniq);
    sprof_profile_release(profile);
    sprof_buffer_free(&text);
  }
}

/* One function covers whole parts, and then headers fall on each byte around a cut. */
static void no_line_is_lost_or_doubled_at_a_cut(void **state) {
  (void)state;
  for (size_t size = SEVERAL_PARTS - 10; size <= SEVERAL_PARTS + 2; size++) {
    sprof_buffer text = {0};
    sprof_put_text(&text, "f:1:1\n");
    uint64_t lines = 0;
    for (; text.size < size - 100; lines++)
      sprof_put_format(&text, " 1.%u: 1%50s\n", (unsigned)lines, "");
    sprof_put_repeat(&text, '\n', size - text.size);
    sprof_put_text(&text, "g:1:1\n 1: 1\nh:1:1\n 1: 1");
    sprof_profile *profile;
    const sprof_summary *summary;
    assert_ok(read_on(3, text, NULL, &profile));
    assert_ok(sprof_profile_summary(profile, &summary));
    assert_int_equal(sprof_profile_function_count(profile), 3);
    assert_int_equal(summary->total, lines + 2);
    sprof_profile_release(profile);
    sprof_buffer_free(&text);
  }
}

static void the_first_fault_is_the_one_reported(void **state) {
  (void)state;
  sprof_buffer text = {0};
  char place[32];
  (void)snprintf(place, sizeof place, "%u:", put_filler(&text, "f") + 1);
  sprof_put_text(&text, " first slip\n");
  put_filler(&text, "g");
  sprof_put_text(&text, " second slip\n");
  for (uint32_t threads = 1; threads <= 7; threads += 3) {
    sprof_profile *profile;
    assert_fails(read_on(threads, text, NULL, &profile), SPROF_ERROR_MALFORMED, place);
  }
  sprof_buffer_free(&text);
}

static void a_module_is_skimmed_from_all_parts(void **state) {
  (void)state;
  sprof_buffer text = {0};
  put_filler(&text, "f");
  sprof_symbols *symbols = symbols_of("f1", "f40000", "callee7", NULL);
  sprof_selection selection = {.size = sizeof selection, .symbols = symbols};
  sprof_profile *whole;
  sprof_profile *skimmed;
  assert_ok(read_on(1, text, NULL, &whole));
  assert_ok(read_on(3, text, &selection, &skimmed));
  sprof_profile *selected;
  assert_ok(sprof_profile_select(whole, &selection, &selected));
  assert_int_equal(sprof_profile_function_count(skimmed), 2);
  assert_same_extbinary(skimmed, selected);
  sprof_profile_release(selected);
  sprof_profile_release(skimmed);
  sprof_profile_release(whole);
  sprof_symbols_free(symbols);
  sprof_buffer_free(&text);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_kind_reads_back_on_any_threads),
      cmocka_unit_test(disorder_of_each_kind_is_mended),
      cmocka_unit_test(repeats_in_distant_parts_add_up_in_order),
      cmocka_unit_test(a_name_and_its_guid_add_up_in_the_order_of_the_text),
      cmocka_unit_test(a_uniq_suffix_is_found_in_the_last_of_many_names),
      cmocka_unit_test(no_line_is_lost_or_doubled_at_a_cut),
      cmocka_unit_test(the_first_fault_is_the_one_reported),
      cmocka_unit_test(a_module_is_skimmed_from_all_parts),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
