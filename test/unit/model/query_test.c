/* What a compiler asks of a profile. */
#include "generate.h"
#include "testing.h"

#include <pthread.h>

static const char nested[] = "main:1000:3\n"
                             " 1: 10\n"
                             " 2.5: 300 rare:1 hot:200 also:200\n"
                             " 2.5: vtables w:1 v:2 \n"
                             " 3: a:100\n"
                             "  1: 40\n"
                             "  2: deep:60\n"
                             "   0: 60 far:60\n"
                             " 3: b:100\n"
                             "  0: 100\n"
                             " 3: c:5\n"
                             "a:20:0\n"
                             " 4: 20\n";

static const char contexts[] = "[main]:90:1\n 1: 90\n"
                               "[main:1 @ f]:80:50\n 1: 80 t:70 u:2\n"
                               "[main:1 @ f:2.1 @ g]:70:0\n 1: 70\n"
                               "[main:1 @ f:3 @ cold]:1:1\n 1: 1\n"
                               "[main:1 @ f:3 @ cold:1 @ behind]:60:60\n 1: 60\n"
                               "[main:2 @ other]:50:50\n 1: 50\n";

static sprof_function *function_of(const sprof_profile *profile, uint32_t index) {
  sprof_function *function;
  assert_ok(sprof_function_new(&function));
  assert_ok(sprof_profile_decode(profile, index, function));
  return function;
}

/* Runs `check` on the profile as text, and as extbinary with names and with GUIDs. */
static void in_each_form(const char *text, void (*check)(const sprof_profile *profile)) {
  sprof_profile *forms[3] = {parse(text)};
  forms[1] = recode(forms[0], SPROF_FORMAT_EXTBINARY, 0);
  forms[2] = recode(forms[0], SPROF_FORMAT_EXTBINARY, SPROF_WRITE_MD5);
  for (size_t i = 0; i < LENGTH_OF(forms); i++) {
    check(forms[i]);
    sprof_profile_release(forms[i]);
  }
}

static void assert_id(const sprof_profile *profile, uint32_t id, const char *name) {
  assert_int_equal(sprof_name_guid(sprof_profile_name(profile, id)), guid_name(name).guid);
}

static void check_lookup(const sprof_profile *profile) {
  assert_int_equal(sprof_profile_function_count(profile), 2);
  assert_int_equal(sprof_profile_find(profile, sprof_name_of("main")), 0);
  assert_int_equal(sprof_profile_find(profile, guid_name("a")), 1);
  assert_int_equal(sprof_profile_find(profile, sprof_name_of("deep")), SPROF_NONE);
  assert_int_equal(sprof_profile_find(profile, sprof_name_of("mai")), SPROF_NONE);
  assert_int_equal(sprof_profile_function_total(profile, 0), 1000);
  assert_int_equal(sprof_profile_function_head(profile, 0), 3);
  assert_int_equal(sprof_profile_context_length(profile, 0), 1);
  assert_int_equal(sprof_profile_name_count(profile), 11);
  assert_id(profile, sprof_profile_find_name(profile, guid_name("deep")), "deep");
  assert_false(sprof_profile_has_symbol_list(profile));
}

static void functions_are_found_by_name_or_guid(void **state) {
  (void)state;
  in_each_form(nested, check_lookup);
}

static void check_records(const sprof_profile *profile) {
  sprof_function *function = function_of(profile, 0);
  assert_int_equal(sprof_function_frame_count(function), 5);
  assert_null(sprof_function_frame(function, 5));
  const sprof_frame *root = sprof_function_frame(function, 0);
  assert_int_equal(root->parent, SPROF_NONE);
  assert_int_equal(root->inlinee_count, 3);
  assert_int_equal(root->line_count, 2);
  assert_int_equal(root->vtable_count, 2);
  assert_int_equal(sprof_function_lines(function, 0)[0].count, 10);
  assert_int_equal(sprof_function_vtables(function, 0)[1].location.discriminator, 5);

  assert_null(sprof_function_find_line(function, 0, (sprof_location){2, 0}));
  assert_null(sprof_function_find_line(function, SPROF_NONE, (sprof_location){1, 0}));
  const sprof_line *call = sprof_function_find_line(function, 0, (sprof_location){2, 5});
  assert_int_equal(call->count, 300);
  assert_int_equal(call->target_count, 3);
  const sprof_target *targets = sprof_function_targets(function, call);
  assert_true(targets[0].name < targets[1].name);
  assert_id(profile, targets[2].name, "rare");
  sprof_function_free(function);
}

static void lines_and_targets_come_in_order(void **state) {
  (void)state;
  in_each_form(nested, check_records);
}

static void check_inlinees(const sprof_profile *profile) {
  sprof_function *function = function_of(profile, 0);
  sprof_call stack[] = {{{3, 0}, sprof_name_of("a.llvm.9")}, {{2, 0}, guid_name("deep")}};
  const sprof_frame *deep =
      sprof_function_frame(function, sprof_function_find_inlinee(function, 0, stack, 2, NULL));
  assert_id(profile, deep->name, "deep");
  assert_int_equal(deep->depth, 2);
  assert_id(profile, sprof_function_frame(function, deep->parent)->name, "a");
  assert_int_equal(sprof_function_find_inlinee(function, 0, stack, 0, NULL), 0);
  assert_int_equal(sprof_function_find_inlinee(function, 0, stack + 1, 1, NULL), SPROF_NONE);
  assert_int_equal(sprof_function_find_inlinee(function, SPROF_NONE, stack, 1, NULL), SPROF_NONE);

  sprof_symbols *symbols = symbols_of(NULL, NULL);
  sprof_symbol exact = {.name = stack[0].callee, .policy = SPROF_POLICY_NONE};
  assert_ok(sprof_symbols_add(symbols, &exact));
  assert_int_equal(sprof_function_find_inlinee(function, 0, stack, 1, symbols), SPROF_NONE);
  sprof_symbols_free(symbols);

  /* Of the two hottest, LLVM takes the later in name order. */
  uint32_t hottest =
      sprof_function_find_inlinee(function, 0, &(sprof_call){.site = {3, 0}}, 1, NULL);
  uint32_t a = sprof_profile_find_name(profile, sprof_name_of("a"));
  uint32_t b = sprof_profile_find_name(profile, sprof_name_of("b"));
  assert_int_equal(sprof_function_frame(function, hottest)->name, a > b ? a : b);
  sprof_function_free(function);
}

static void inline_stacks_are_walked(void **state) {
  (void)state;
  in_each_form(nested, check_inlinees);
}

static void the_head_estimate_is_llvms(void **state) {
  (void)state;
  static const struct {
    const char *text;
    uint64_t estimate;
  } cases[] = {
      {"f:9:7\n 1: 4\n 2: 5\n", 4},
      {"f:9:7\n 1: 4\n 1: g:2\n  1: 2\n 1: h:3\n  1: 3\n 2: i:9\n  1: 9\n", 5},
      {"f:9:7\n 1: 4\n 1.1: g:2\n  1: 2\n", 4},
      {"f:9:7\n 1: g:2\n 1: h:3\n", 2},
      {"f:9:7\n 1: 0\n", 1},
      {"f:0:7\n", 0},
      {"[f]:9:7\n 1: 4\n", 7},
      {"[f]:9:0\n 1: 4\n", 4},
  };
  for (size_t i = 0; i < LENGTH_OF(cases); i++) {
    sprof_profile *profile = parse(cases[i].text);
    sprof_function *function = function_of(profile, 0);
    assert_int_equal(sprof_function_head_estimate(function, 0), cases[i].estimate);
    sprof_function_free(function);
    sprof_profile_release(profile);
  }
}

static void check_summary(const sprof_profile *profile) {
  const sprof_summary *summary;
  assert_ok(sprof_profile_summary(profile, &summary));
  assert_int_equal(summary->total, 530);
  assert_int_equal(summary->max_count, 300);
  assert_int_equal(summary->max_head, 3);
  assert_int_equal(summary->count_count, 6);
  assert_int_equal(summary->function_count, 2);
  assert_int_equal(summary->cutoff_count, 16);
  assert_int_equal(sprof_summary_threshold(summary, 500000), 300);
  assert_int_equal(sprof_summary_threshold(summary, 500001), 100);
  assert_int_equal(sprof_summary_threshold(summary, SPROF_CUTOFF_HOT), 10);
  assert_int_equal(sprof_summary_threshold(summary, SPROF_CUTOFF_COLD), 10);
  assert_int_equal(sprof_summary_threshold(summary, 1000000), 0);
}

static void thresholds_come_from_the_summary(void **state) {
  (void)state;
  in_each_form(nested, check_summary);
}

/* Bit i of the set is for name i. */
static const char *const imported[] = {"main", "a", "b", "deep",   "far",   "hot", "also", "rare",
                                       "f",    "g", "t", "behind", "other", "u",   "cold", "c"};

static void note_import(void *set, uint64_t guid) {
  for (uint32_t i = 0; i < LENGTH_OF(imported); i++)
    *(uint32_t *)set |= (uint32_t)(guid_name(imported[i]).guid == guid) << i;
}

static void assert_imports(uint32_t set, const char *expected) {
  char names[128] = "";
  size_t size = 0;
  for (uint32_t i = 0; i < LENGTH_OF(imported); i++)
    if (set >> i & 1)
      size += (size_t)snprintf(names + size, sizeof names - size, "%s ", imported[i]);
  assert_string_equal(names, expected);
}

static void check_imports(const sprof_profile *profile) {
  sprof_function *function = function_of(profile, 0);
  sprof_symbols *symbols = symbols_of("main", "hot.llvm.1", NULL);
  sprof_symbol declared = {.name = sprof_name_of("a"), .flags = SPROF_SYMBOL_DECLARATION};
  assert_ok(sprof_symbols_add(symbols, &declared));
  uint32_t set = 0;
  sprof_function_imports(function, 0, symbols, 59, note_import, &set);
  assert_imports(set, "a b deep far also ");
  set = 0;
  sprof_function_imports(function, 0, symbols, 60, note_import, &set);
  assert_imports(set, "a b also ");
  sprof_symbols_free(symbols);
  sprof_function_free(function);
}

static void imports_are_the_hot_and_external(void **state) {
  (void)state;
  in_each_form(nested, check_imports);
}

static void check_contexts(const sprof_profile *profile) {
  sprof_context_frame frames[] = {
      {sprof_name_of("main"), {1, 0}}, {guid_name("f"), {2, 1}}, {sprof_name_of("g"), {0, 0}}};
  assert_int_equal(sprof_profile_find_context(profile, frames, 3), 2);
  assert_int_equal(sprof_profile_find_context(profile, frames, 2), 1);
  assert_int_equal(sprof_profile_find_context(profile, frames + 1, 2), SPROF_NONE);
  assert_int_equal(sprof_profile_find(profile, sprof_name_of("main")), 0);
  assert_int_equal(sprof_profile_find(profile, sprof_name_of("f")), SPROF_NONE);
  assert_int_equal(sprof_profile_context_length(profile, 2), 3);
  assert_int_equal(sprof_profile_context_frame(profile, 2, 1).site.discriminator, 1);
  assert_int_equal(sprof_name_guid(sprof_profile_function_name(profile, 2)), guid_name("g").guid);

  sprof_symbols *symbols = symbols_of("main", NULL);
  uint32_t set = 0;
  assert_ok(sprof_profile_context_imports(profile, 1, symbols, 10, note_import, &set));
  assert_imports(set, "f g t ");
  sprof_symbols_free(symbols);
}

static void contexts_are_found_and_imported(void **state) {
  (void)state;
  in_each_form(contexts, check_contexts);
}

typedef struct querier {
  pthread_t thread;
  sprof_profile *profile;
  uint64_t digest;
  bool failed;
} querier;

/* Touches everything that a profile makes on first use. cmocka's checks are not for threads. */
static void *query_everything(void *context) {
  querier *self = context;
  sprof_profile *profile = sprof_profile_retain(self->profile);
  const sprof_summary *summary = NULL;
  sprof_function *function = NULL;
  self->failed = sprof_profile_summary(profile, &summary) || sprof_function_new(&function);
  for (uint32_t i = 0; !self->failed && i < sprof_profile_function_count(profile); i++) {
    sprof_name guid = {NULL, 0, sprof_name_guid(sprof_profile_function_name(profile, i))};
    self->failed = sprof_profile_decode(profile, i, function) != NULL;
    self->digest = self->digest * 31 + sprof_profile_find(profile, guid) + summary->total +
                   sprof_profile_lists_symbol(profile, guid) +
                   sprof_function_head_estimate(function, 0);
  }
  sprof_output *output = NULL;
  self->failed = self->failed || sprof_output_open_memory(&output) ||
                 sprof_profile_write(profile, output, NULL);
  sprof_output_free(output);
  sprof_function_free(function);
  sprof_profile_release(profile);
  return NULL;
}

static void many_threads_share_one_profile(void **state) {
  (void)state;
  for (size_t kind = 0; kind < profile_kind_count; kind++) {
    profile_shape shape = {.flags = profile_kinds[kind].flags, .function_count = 200};
    shape.symbol_list = true;
    querier alone = {0};
    querier crowd[8] = {0};
    sprof_profile *shared;
    assert_ok(generate_profile(&shape, &alone.profile));
    assert_ok(generate_profile(&shape, &shared));
    query_everything(&alone);
    for (size_t i = 0; i < LENGTH_OF(crowd); i++) {
      crowd[i].profile = shared;
      assert_int_equal(pthread_create(&crowd[i].thread, NULL, query_everything, &crowd[i]), 0);
    }
    for (size_t i = 0; i < LENGTH_OF(crowd); i++) {
      assert_int_equal(pthread_join(crowd[i].thread, NULL), 0);
      assert_false(crowd[i].failed);
      assert_int_equal(crowd[i].digest, alone.digest);
    }
    sprof_profile_release(shared);
    sprof_profile_release(alone.profile);
  }
}

static void check_each_inlinee(const sprof_profile *profile, const sprof_function *function) {
  for (uint32_t i = 1; i < sprof_function_frame_count(function); i++) {
    const sprof_frame *frame = sprof_function_frame(function, i);
    sprof_call call = {frame->site, sprof_profile_name(profile, frame->name)};
    assert_int_equal(sprof_function_find_inlinee(function, frame->parent, &call, 1, NULL), i);
    call.callee = (sprof_name){0};
    const sprof_frame *hottest = sprof_function_frame(
        function, sprof_function_find_inlinee(function, frame->parent, &call, 1, NULL));
    assert_true(hottest->parent == frame->parent && hottest->total >= frame->total);
    assert_memory_equal(&hottest->site, &frame->site, sizeof frame->site);
    call.site.discriminator = UINT32_MAX;
    assert_int_equal(sprof_function_find_inlinee(function, frame->parent, &call, 1, NULL),
                     SPROF_NONE);
  }
}

static void every_inlinee_is_found_by_its_site_and_name(void **state) {
  (void)state;
  sprof_profile *profile;
  assert_ok(generate_profile(&(profile_shape){.seed = 1, .function_count = 300}, &profile));
  uint32_t most = 0;
  for (uint32_t i = 0; i < sprof_profile_function_count(profile); i++) {
    sprof_function *function = function_of(profile, i);
    check_each_inlinee(profile, function);
    uint32_t count = sprof_function_frame(function, 0)->inlinee_count;
    most = count > most ? count : most;
    sprof_function_free(function);
  }
  assert_true(most > 2);
  sprof_profile_release(profile);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_inlinee_is_found_by_its_site_and_name),
      cmocka_unit_test(functions_are_found_by_name_or_guid),
      cmocka_unit_test(lines_and_targets_come_in_order),
      cmocka_unit_test(inline_stacks_are_walked),
      cmocka_unit_test(the_head_estimate_is_llvms),
      cmocka_unit_test(thresholds_come_from_the_summary),
      cmocka_unit_test(imports_are_the_hot_and_external),
      cmocka_unit_test(contexts_are_found_and_imported),
      cmocka_unit_test(many_threads_share_one_profile),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
