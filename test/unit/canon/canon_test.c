/* GUIDs, canonical names and the map of a module's symbols. */
#include "testing.h"

static void guids_are_llvms(void **state) {
  (void)state;
  assert_int_equal(sprof_name_guid(sprof_name_of("main")), UINT64_C(0xdb956436e78dd5fa));
  assert_int_equal(sprof_name_guid(sprof_name_of("")), UINT64_C(0x04b2008fd98c1dd4));
  assert_int_equal(sprof_name_guid((sprof_name){"mainly", 4, 7}), UINT64_C(0xdb956436e78dd5fa));
  assert_int_equal(sprof_name_guid((sprof_name){NULL, 0, 7}), 7);
}

static void each_policy_cuts_its_suffixes(void **state) {
  (void)state;
  static const struct {
    const char *name, *selected, *keeping_uniq, *all;
  } cases[] = {
      {"f", "f", "f", "f"},
      {"f.llvm.12", "f", "f", "f"},
      {"f.part.3", "f", "f", "f"},
      {"f.__uniq.1", "f", "f.__uniq.1", "f"},
      {"f.__uniq.1.part.3.llvm.2", "f", "f.__uniq.1", "f"},
      {"f.llvm.2.part.1", "f.llvm.2", "f.llvm.2", "f"},
      {"f.llvm.1.llvm.2", "f.llvm.1", "f.llvm.1", "f"},
      {"f.llvm.", "f", "f", "f"},
      {"f.cold", "f.cold", "f.cold", "f"},
      {"f.part.1.cold", "f.part.1.cold", "f.part.1.cold", "f"},
      {".llvm.1", "", "", ""},
      {"", "", "", ""},
  };
  for (size_t i = 0; i < LENGTH_OF(cases); i++) {
    sprof_name name = sprof_name_of(cases[i].name);
    assert_name(sprof_name_canonical(name, SPROF_POLICY_SELECTED, false), cases[i].selected);
    assert_name(sprof_name_canonical(name, SPROF_POLICY_SELECTED, true), cases[i].keeping_uniq);
    assert_name(sprof_name_canonical(name, SPROF_POLICY_ALL, true), cases[i].all);
    assert_name(sprof_name_canonical(name, SPROF_POLICY_NONE, false), cases[i].name);
  }
  sprof_name bare = sprof_name_canonical((sprof_name){NULL, 0, 9}, SPROF_POLICY_ALL, false);
  assert_null(bare.text);
  assert_int_equal(bare.guid, 9);
}

static uint32_t find(const sprof_symbols *symbols, const char *name, bool keep_uniq) {
  uint32_t index = sprof_symbols_find(symbols, sprof_name_of(name), keep_uniq);
  assert_int_equal(sprof_symbols_find(symbols, guid_name(name), keep_uniq), index);
  return index;
}

static void add(sprof_symbols *symbols, const char *name, uint32_t policy, uint32_t flags,
                void *handle) {
  assert_ok(
      sprof_symbols_add(symbols, &(sprof_symbol){sprof_name_of(name), handle, policy, flags}));
}

static void symbols_go_by_original_and_canonical_name(void **state) {
  (void)state;
  int handle;
  char name[] = "b.cold.1";
  sprof_symbols *symbols = symbols_of("a.llvm.7", NULL);
  add(symbols, name, SPROF_POLICY_ALL, 0, &handle);
  add(symbols, "c.llvm.7", SPROF_POLICY_NONE, 0, NULL);
  name[0] = 'x';

  assert_int_equal(find(symbols, "a", false), 0);
  assert_int_equal(find(symbols, "a.llvm.7", false), 0);
  assert_int_equal(find(symbols, "b", false), 1);
  assert_int_equal(find(symbols, "c.llvm.7", false), 2);
  assert_int_equal(find(symbols, "c", false), SPROF_NONE);
  assert_ptr_equal(sprof_symbols_at(symbols, 1).handle, &handle);
  assert_name(sprof_symbols_at(symbols, 1).name, "b.cold.1");
  sprof_symbols_free(symbols);
}

static void one_map_serves_either_uniq_flag(void **state) {
  (void)state;
  sprof_symbols *symbols = symbols_of("f.__uniq.1.llvm.2", NULL);
  assert_int_equal(find(symbols, "f", false), 0);
  assert_int_equal(find(symbols, "f", true), SPROF_NONE);
  assert_int_equal(find(symbols, "f.__uniq.1", true), 0);
  assert_int_equal(find(symbols, "f.__uniq.1", false), SPROF_NONE);
  sprof_symbols_free(symbols);
}

static void a_shared_canonical_name_is_ambiguous(void **state) {
  (void)state;
  sprof_symbols *symbols = symbols_of("f.llvm.1", "f.llvm.2", "g.__uniq.1", "g.__uniq.2", NULL);
  assert_int_equal(find(symbols, "f", false), SPROF_AMBIGUOUS);
  assert_int_equal(find(symbols, "f.llvm.2", false), 1);
  assert_int_equal(find(symbols, "g", false), SPROF_AMBIGUOUS);
  assert_int_equal(find(symbols, "g.__uniq.2", true), 3);
  add(symbols, "f.llvm.3", SPROF_POLICY_SELECTED, 0, NULL);
  assert_int_equal(find(symbols, "f", false), SPROF_AMBIGUOUS);
  sprof_symbols_free(symbols);
}

static void an_empty_name_is_never_entered(void **state) {
  (void)state;
  sprof_symbols *symbols = symbols_of("", NULL);
  assert_int_equal(sprof_symbols_count(symbols), 0);
  add(symbols, ".omp_outlined.", SPROF_POLICY_ALL, 0, NULL);
  assert_int_equal(find(symbols, ".omp_outlined.", false), 0);
  assert_int_equal(find(symbols, "", false), SPROF_NONE);
  sprof_symbols_free(symbols);
}

static void a_definition_replaces_a_declaration(void **state) {
  (void)state;
  int definition;
  sprof_symbols *symbols = symbols_of(NULL, NULL);
  add(symbols, "f.llvm.1", SPROF_POLICY_SELECTED, SPROF_SYMBOL_DECLARATION, NULL);
  add(symbols, "f.llvm.1", SPROF_POLICY_SELECTED, 0, &definition);
  add(symbols, "f.llvm.1", SPROF_POLICY_SELECTED, SPROF_SYMBOL_DECLARATION, NULL);
  assert_int_equal(sprof_symbols_count(symbols), 1);
  assert_int_equal(find(symbols, "f", false), 0);
  assert_int_equal(sprof_symbols_at(symbols, 0).flags, 0);
  assert_ptr_equal(sprof_symbols_at(symbols, 0).handle, &definition);
  sprof_symbols_free(symbols);
}

static void aliases_are_taken_as_given(void **state) {
  (void)state;
  sprof_symbols *symbols = symbols_of("f", "g", NULL);
  assert_ok(sprof_symbols_add_alias(symbols, sprof_name_of("old.llvm.1"), sprof_name_of("g")));
  assert_int_equal(find(symbols, "old.llvm.1", false), 1);
  assert_int_equal(find(symbols, "old", false), SPROF_NONE);
  assert_fails(sprof_symbols_add_alias(symbols, sprof_name_of("x"), sprof_name_of("absent")),
               SPROF_ERROR_ARGUMENT, "absent");
  sprof_symbols_free(symbols);
}

static void callees_outside_the_map_are_cut_as_selected(void **state) {
  (void)state;
  sprof_symbols *symbols = symbols_of(NULL, NULL);
  add(symbols, "f.cold", SPROF_POLICY_ALL, 0, NULL);
  assert_name(sprof_symbols_canonical(symbols, sprof_name_of("f.cold"), false), "f");
  assert_name(sprof_symbols_canonical(symbols, sprof_name_of("g.cold"), false), "g.cold");
  assert_name(sprof_symbols_canonical(NULL, sprof_name_of("g.llvm.1"), false), "g");
  sprof_symbols_free(symbols);
}

static void a_large_map_finds_every_symbol(void **state) {
  (void)state;
  enum { COUNT = 5000 };
  char name[32];
  sprof_symbols *symbols = symbols_of(NULL, NULL);
  for (uint32_t i = 0; i < COUNT; i++) {
    (void)snprintf(name, sizeof name, "f%u.llvm.1", i);
    add(symbols, name, SPROF_POLICY_SELECTED, 0, NULL);
  }
  for (uint32_t i = 0; i < COUNT; i++) {
    (void)snprintf(name, sizeof name, "f%u", i);
    assert_int_equal(find(symbols, name, i % 2), i);
  }
  sprof_symbols_free(symbols);
}

static void the_uniq_flag_belongs_to_one_profile(void **state) {
  (void)state;
  sprof_profile *with = parse("f.__uniq.1:5:1\n 1: 5\n");
  sprof_profile *without = parse("f:5:1\n 1: 5\n");
  sprof_profile *hashed = recode(with, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_MD5);
  sprof_profile *plain = recode(without, SPROF_FORMAT_EXTBINARY, 0);
  sprof_profile *inherited = recode(hashed, SPROF_FORMAT_EXTBINARY, 0);
  assert_true(sprof_profile_keeps_uniq(without));
  assert_true(sprof_profile_keeps_uniq(hashed));
  assert_false(sprof_profile_keeps_uniq(plain));
  assert_int_equal(sprof_profile_flags(inherited), SPROF_PROFILE_MD5 | SPROF_PROFILE_UNIQ);
  sprof_profile *all[] = {with, without, hashed, plain, inherited};
  for (size_t i = 0; i < LENGTH_OF(all); i++)
    sprof_profile_release(all[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(guids_are_llvms),
      cmocka_unit_test(each_policy_cuts_its_suffixes),
      cmocka_unit_test(symbols_go_by_original_and_canonical_name),
      cmocka_unit_test(one_map_serves_either_uniq_flag),
      cmocka_unit_test(a_shared_canonical_name_is_ambiguous),
      cmocka_unit_test(an_empty_name_is_never_entered),
      cmocka_unit_test(a_definition_replaces_a_declaration),
      cmocka_unit_test(aliases_are_taken_as_given),
      cmocka_unit_test(callees_outside_the_map_are_cut_as_selected),
      cmocka_unit_test(a_large_map_finds_every_symbol),
      cmocka_unit_test(the_uniq_flag_belongs_to_one_profile),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
