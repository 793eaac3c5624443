/* Synthetic profiles from described modules. test/cli/synth.sh tries them on a real compiler. */
#include "testing.h"

#define NAME(text) {text, sizeof(text) - 1, 0}

static const sprof_name candidates[] = {NAME("a"), NAME("b"), NAME("c"), NAME("d"), NAME("e")};

static const sprof_module_frame frames[] = {
    {.name = NAME("caller"), .checksum = 11, .parent = SPROF_NONE},
    {.name = NAME("wrapper"), .site = {4, 0}, .checksum = 22, .parent = 0},
    {.name = NAME("leaf.llvm.9"), .site = {1, 0}, .checksum = 33, .parent = 1}};

/* Out of order, with two sites at one location and a frame that has none of its own. */
static const sprof_module_site sites[] = {
    {.location = {2, 0}, .frame = 2, .block = 2},
    {.location = {3, 0},
     .kind = SPROF_SITE_INDIRECT_CALL,
     .candidates = candidates,
     .candidate_count = LENGTH_OF(candidates),
     .block = 1},
    {.location = {1, 0}},
    {.location = {3, 0}, .block = 1},
    {.location = {5, 0}, .kind = SPROF_SITE_INDIRECT_CALL, .block = 3},
    {.location = {2, 0}, .block = 1}};

static const sprof_module_function caller = {.name = NAME("caller"),
                                             .frames = frames,
                                             .sites = sites,
                                             .frame_count = LENGTH_OF(frames),
                                             .site_count = LENGTH_OF(sites)};
static const sprof_module_frame other_frame = {.checksum = 44, .parent = SPROF_NONE};
static const sprof_module_function other = {
    NAME("other.part.0"), &other_frame, &sites[2], 1, 1, 0, 0};
static const sprof_module_function declared = {.name = NAME("declared"),
                                               .flags = SPROF_SYMBOL_DECLARATION};

static sprof_error *try_synthesize(const sprof_module_function *functions, uint32_t count,
                                   sprof_synth_options options, sprof_profile **out) {
  sprof_module module = {functions, count, SPROF_MODULE_PROBES};
  options.size = sizeof options;
  return sprof_synthesize(&module, 1, &options, out);
}

static sprof_profile *synthesize(const sprof_module_function *functions, uint32_t count,
                                 uint64_t seed, const sprof_profile *base) {
  sprof_profile *profile = NULL;
  assert_ok(try_synthesize(functions, count, (sprof_synth_options){.seed = seed, .base = base},
                           &profile));
  return profile;
}

static bool is_named(void *context, sprof_name name) {
  return sprof_name_guid(name) == guid_name(context).guid;
}

static blob text_of(const sprof_profile *profile, const char *function) {
  sprof_selection selection = {
      .size = sizeof selection, .keep = is_named, .keep_context = (void *)function};
  sprof_profile *part = NULL;
  assert_ok(sprof_profile_select(profile, &selection, &part));
  assert_int_not_equal(sprof_profile_function_count(part), 0);
  blob text = encode(part, SPROF_FORMAT_TEXT, 0);
  sprof_profile_release(part);
  return text;
}

static void check_frames(const sprof_profile *profile, const sprof_function *function) {
  static const uint32_t line_counts[] = {4, 0, 1};
  assert_int_equal(sprof_function_frame_count(function), LENGTH_OF(frames));
  uint64_t total = 0;
  for (uint32_t i = LENGTH_OF(frames); i-- > 0;) {
    const sprof_frame *frame = sprof_function_frame(function, i);
    assert_int_equal(frame->checksum, frames[i].checksum);
    assert_int_equal(frame->site.line, frames[i].site.line);
    assert_int_equal(frame->line_count, line_counts[i]);
    for (uint32_t j = 0; j < frame->line_count; j++) {
      assert_int_not_equal(sprof_function_lines(function, i)[j].count, 0);
      total += sprof_function_lines(function, i)[j].count;
    }
    assert_int_equal(frame->total, total);
  }
  assert_name(sprof_profile_name(profile, sprof_function_frame(function, 2)->name), "leaf");
}

static void counts_add_up_and_targets_come_from_the_candidates(void **state) {
  (void)state;
  uint32_t sizes_seen = 0;
  uint32_t hottest_seen = 0;
  sprof_function *function = NULL;
  assert_ok(sprof_function_new(&function));
  for (uint64_t seed = 0; seed < 200; seed++) {
    sprof_profile *profile = synthesize(&caller, 1, seed, NULL);
    assert_ok(sprof_profile_decode(profile, 0, function));
    check_frames(profile, function);
    const sprof_line *lines = sprof_function_lines(function, 0);
    assert_int_equal(sprof_profile_function_head(profile, 0), lines[0].count);
    assert_int_equal(lines[1].count, lines[2].count);
    assert_int_equal(lines[3].target_count, 0);
    const sprof_target *targets = sprof_function_targets(function, &lines[2]);
    uint64_t calls = 0;
    for (uint32_t i = 0; i < lines[2].target_count; i++)
      calls += targets[i].count;
    assert_int_equal(calls, lines[2].count);
    assert_true(targets[0].count * 2 > calls);
    sizes_seen |= 1U << lines[2].target_count;
    hottest_seen |= 1U << (sprof_profile_name(profile, targets[0].name).text[0] - 'a');
    sprof_profile_release(profile);
  }
  assert_int_equal(sizes_seen, 1 << 1 | 1 << 2 | 1 << 3);
  assert_int_equal(hottest_seen, (1 << LENGTH_OF(candidates)) - 1);
  sprof_function_free(function);
}

static void a_function_depends_only_on_itself_and_the_seed(void **state) {
  (void)state;
  sprof_module_function crowd[] = {other, declared, caller, caller};
  sprof_profile *alone = synthesize(&caller, 1, 5, NULL);
  sprof_profile *among = synthesize(crowd, LENGTH_OF(crowd), 5, NULL);
  sprof_profile *reseeded = synthesize(&caller, 1, 6, NULL);
  assert_int_equal(sprof_profile_function_count(among), 2);
  assert_same_blob(text_of(alone, "caller"), text_of(among, "caller"));
  assert_int_not_equal(sprof_profile_function_total(alone, 0),
                       sprof_profile_function_total(reseeded, 0));

  sprof_set_options options = {.size = sizeof options, .seed = 5};
  sprof_set *set = NULL;
  sprof_set_match match;
  assert_ok(sprof_set_open(NULL, 0, NULL, 0, &options, &set));
  assert_ok(sprof_set_find_or_synthesize(set, &caller, &match));
  assert_same_blob(text_of(match.profile, "caller"), text_of(alone, "caller"));
  sprof_set_free(set);
  sprof_profile_release(alone);
  sprof_profile_release(among);
  sprof_profile_release(reseeded);
}

static void the_base_is_kept_whole(void **state) {
  (void)state;
  static const char *const texts[] = {
      "other:3:1\n 9: 3\n !CFGChecksum: 5\nfar:2:0\n 1: 2 caller:2\n !CFGChecksum: 6\n",
      "[far:1 @ other]:3:1\n 9: 3\n !CFGChecksum: 5\n[far]:2:0\n 1: 2\n !CFGChecksum: 6\n"};
  sprof_module_function functions[] = {other, caller};
  for (size_t i = 0; i < 2 * LENGTH_OF(texts); i++) {
    sprof_profile *spelled = parse(texts[i / 2]);
    sprof_profile *base = recode(spelled, SPROF_FORMAT_EXTBINARY, i % 2 ? SPROF_WRITE_MD5 : 0);
    sprof_profile *result = synthesize(functions, 2, 0, base);
    assert_int_equal(sprof_profile_flags(result), sprof_profile_flags(base));
    assert_int_equal(sprof_profile_function_count(result), i / 2 ? 2 + LENGTH_OF(frames) : 3);
    assert_int_not_equal(sprof_profile_find(result, caller.name), SPROF_NONE);
    assert_same_blob(text_of(result, "other"), text_of(base, "other"));
    sprof_profile_release(result);
    sprof_profile_release(base);
    sprof_profile_release(spelled);
  }
}

static bool refuse(void *context, const sprof_error *warning) {
  (void)context;
  (void)warning;
  return false;
}

static void what_cannot_be_synthesized_is_reported(void **state) {
  (void)state;
  sprof_profile *out = NULL;
  sprof_profile *lines = parse("f:1:0\n 1: 1\n");
  assert_fails(try_synthesize(&caller, 1, (sprof_synth_options){.base = lines}, &out),
               SPROF_ERROR_INCOMPATIBLE, "base profile goes by lines");
  sprof_profile_release(lines);

  sprof_host strict = {.size = sizeof strict, .on_warning = refuse};
  sprof_synth_options options = {.host = &strict};
  sprof_module_function functions[] = {{.name = NAME("bare")}, caller};
  assert_fails(try_synthesize(functions, 1, options, &out), SPROF_ERROR_ARGUMENT, "-gline-tables");
  assert_fails(try_synthesize(functions, 2, options, &out), SPROF_ERROR_LOSS, "1, such as bare");
  functions[1].frame_count = 2;
  assert_fails(try_synthesize(functions + 1, 1, options, &out), SPROF_ERROR_ARGUMENT,
               "site 0 of caller is in a frame that does not exist");
  sprof_module_frame loop[] = {frames[0], frames[2], frames[2]};
  functions[1].frames = loop;
  functions[1].frame_count = LENGTH_OF(loop);
  assert_fails(try_synthesize(functions + 1, 1, options, &out), SPROF_ERROR_ARGUMENT,
               "frame 1 of caller does not come after its parent");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(counts_add_up_and_targets_come_from_the_candidates),
      cmocka_unit_test(a_function_depends_only_on_itself_and_the_seed),
      cmocka_unit_test(the_base_is_kept_whole),
      cmocka_unit_test(what_cannot_be_synthesized_is_reported)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
