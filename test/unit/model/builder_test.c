/* Making a profile from nothing. */
#include "testing.h"

static sprof_location at(uint32_t line, uint32_t discriminator) {
  return (sprof_location){line, discriminator};
}

static sprof_builder *begin(const char *function) {
  sprof_builder *builder;
  assert_ok(sprof_builder_new(0, &builder));
  if (function)
    sprof_builder_begin_function(builder, sprof_name_of(function), 7, 1);
  return builder;
}

static sprof_profile *finish(sprof_builder *builder) {
  sprof_profile *profile;
  assert_ok(sprof_builder_finish(builder, NULL, &profile));
  sprof_builder_free(builder);
  return profile;
}

static sprof_error *failure_of(sprof_builder *builder, const sprof_host *host) {
  sprof_profile *profile;
  sprof_error *error = sprof_builder_finish(builder, host, &profile);
  assert_null(profile);
  sprof_builder_free(builder);
  return error;
}

static void records_are_sorted_and_repeats_add_up(void **state) {
  (void)state;
  sprof_builder *builder = begin(NULL);
  for (int round = 0; round < 2; round++) {
    char name[] = "g";
    sprof_builder_begin_function(builder, sprof_name_of("f"), 7, 1);
    sprof_builder_begin_inlinee(builder, at(2, 3), sprof_name_of(name), 2);
    name[0] = 'x';
    sprof_builder_add_line(builder, at(0, 0), 2);
    sprof_builder_end(builder);
    sprof_builder_add_target(builder, at(9, 0), sprof_name_of("a"), 1);
    sprof_builder_add_line(builder, at(1, 0), 5);
    sprof_builder_add_target(builder, at(9, 0), sprof_name_of("b"), 4);
    sprof_builder_end(builder);
  }
  sprof_profile *profile = finish(builder);
  assert_text(profile, "f:14:2\n 1: 10\n 9: 0 b:8 a:2\n 2.3: g:4\n  0: 4\n");
  assert_int_equal(sprof_profile_flags(profile), 0);
  sprof_profile_release(profile);
}

static void flags_follow_from_the_content(void **state) {
  (void)state;
  sprof_builder *builder = begin(NULL);
  sprof_context_frame frames[] = {{sprof_name_of("m.__uniq.1"), {3, 1}},
                                  {sprof_name_of("f"), {8, 8}}};
  sprof_builder_begin_context(builder, frames, 2, 9, 2);
  sprof_builder_add_target(builder, at(1, 0), (sprof_name){NULL, 0, 42}, 9);
  sprof_builder_add_vtable(builder, at(1, 0), sprof_name_of("v"), 3);
  sprof_builder_set_checksum(builder, 77);
  sprof_builder_set_attributes(builder, SPROF_ATTRIBUTE_SHOULD_INLINE);
  sprof_builder_end(builder);
  sprof_profile *profile = finish(builder);
  assert_int_equal(sprof_profile_flags(profile), SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE |
                                                     SPROF_PROFILE_PREINLINED | SPROF_PROFILE_MD5 |
                                                     SPROF_PROFILE_UNIQ | SPROF_PROFILE_VTABLES);
  assert_text(profile, "[m.__uniq.1:3.1 @ f]:9:2\n 1: 0 42:9\n 1: vtables v:3 \n"
                       " !CFGChecksum: 77\n !Attributes: 2\n");
  sprof_profile_release(profile);
}

static void a_name_and_its_guid_are_one_function(void **state) {
  (void)state;
  sprof_builder *builder = begin(NULL);
  sprof_builder_begin_function(builder, guid_name("f"), 1, 1);
  sprof_builder_end(builder);
  sprof_builder_begin_function(builder, sprof_name_of("f"), 2, 2);
  sprof_builder_end(builder);
  sprof_profile *profile = finish(builder);
  assert_text(profile, "f:3:3\n");
  sprof_profile_release(profile);
}

static void decoded_functions_are_copied_whole(void **state) {
  (void)state;
  static const char *const texts[] = {
      "f:9:1\n 1: 4 h:4\n 1: vtables v:2 \n 2: g:5\n  1: 5\n  !CFGChecksum: 2\n !CFGChecksum: 1\n",
      "[m:1.2 @ f]:9:1\n 1: 9\n !Attributes: 1\n"};
  sprof_function *function;
  assert_ok(sprof_function_new(&function));
  for (size_t i = 0; i < LENGTH_OF(texts); i++) {
    sprof_profile *source = parse(texts[i]);
    assert_ok(sprof_profile_decode(source, 0, function));
    sprof_builder *builder = begin(NULL);
    sprof_builder_add_function(builder, function);
    sprof_profile_release(source);
    sprof_profile *copy = finish(builder);
    assert_text(copy, texts[i]);
    sprof_profile_release(copy);
  }
  sprof_function_free(function);
}

static void the_symbol_list_is_a_sorted_set(void **state) {
  (void)state;
  sprof_builder *builder = begin(NULL);
  static const char *const names[] = {"b", "a", "b"};
  for (size_t i = 0; i < LENGTH_OF(names); i++)
    sprof_builder_add_symbol(builder, sprof_name_of(names[i]));
  sprof_profile *built = finish(builder);
  sprof_profile *profile = recode(built, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_COMPRESS);
  assert_int_equal(sprof_profile_function_count(profile), 0);
  assert_true(sprof_profile_has_symbol_list(profile));
  assert_int_equal(sprof_profile_symbol_count(profile), 2);
  assert_name(sprof_profile_symbol(profile, 0), "a");
  assert_true(sprof_profile_lists_symbol(profile, sprof_name_of("b")));
  assert_true(sprof_profile_lists_symbol(profile, guid_name("b")));
  assert_false(sprof_profile_lists_symbol(profile, sprof_name_of("c")));
  sprof_profile_release(profile);
  sprof_profile_release(built);
}

static void misuse_is_reported_at_the_end(void **state) {
  (void)state;
  sprof_builder *builder = begin(NULL);
  sprof_builder_add_line(builder, at(1, 0), 1);
  assert_fails(failure_of(builder, NULL), SPROF_ERROR_ARGUMENT, "");
  builder = begin(NULL);
  sprof_builder_end(builder);
  assert_fails(failure_of(builder, NULL), SPROF_ERROR_ARGUMENT, "");
  assert_fails(failure_of(begin("open"), NULL), SPROF_ERROR_ARGUMENT, "");
  builder = begin(NULL);
  sprof_builder_begin_context(builder, NULL, 0, 1, 1);
  sprof_builder_end(builder);
  assert_fails(failure_of(builder, NULL), SPROF_ERROR_MALFORMED, "no frames");

  builder = begin("f");
  sprof_builder_add_line(builder, at(65536, 0), 1);
  sprof_builder_add_target(builder, at(1, 0), (sprof_name){"a\0b", 3, 0}, 1);
  sprof_builder_end(builder);
  assert_fails(failure_of(builder, NULL), SPROF_ERROR_LIMIT, "65536");
  builder = begin("f");
  sprof_builder_add_target(builder, at(1, 0), (sprof_name){"a\0b", 3, 0}, 1);
  sprof_builder_end(builder);
  assert_fails(failure_of(builder, NULL), SPROF_ERROR_ARGUMENT, "NUL");
}

static bool refuse(void *context, const sprof_error *warning) {
  (void)context;
  (void)warning;
  return false;
}

static sprof_builder *overflowing(void) {
  sprof_builder *builder = begin("f");
  sprof_builder_add_line(builder, at(1, 0), UINT64_MAX);
  sprof_builder_add_line(builder, at(1, 0), 1);
  sprof_builder_end(builder);
  return builder;
}

static void overflow_saturates_and_warns(void **state) {
  (void)state;
  sprof_profile *profile = finish(overflowing());
  assert_text(profile, "f:7:1\n 1: 18446744073709551615\n");
  sprof_profile_release(profile);
  sprof_host strict = {.size = sizeof strict, .on_warning = refuse};
  assert_fails(failure_of(overflowing(), &strict), SPROF_ERROR_OVERFLOW, "");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(records_are_sorted_and_repeats_add_up),
      cmocka_unit_test(flags_follow_from_the_content),
      cmocka_unit_test(a_name_and_its_guid_are_one_function),
      cmocka_unit_test(decoded_functions_are_copied_whole),
      cmocka_unit_test(the_symbol_list_is_a_sorted_set),
      cmocka_unit_test(misuse_is_reported_at_the_end),
      cmocka_unit_test(overflow_saturates_and_warns),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
