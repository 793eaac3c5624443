/* Profile sets: equal to a merge and a module load, homes, and lookups from many threads. */
#include "generate.h"
#include "testing.h"

#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

enum { INPUTS = 3, MODULES = 3, THREADS = 4 };

/* NULL stands for a profile without functions. */
static void save_text(const char *text, const char *path, uint32_t flags) {
  sprof_profile *profile = text ? parse(text) : NULL;
  if (!text)
    assert_ok(sprof_merge(NULL, 0, NULL, &profile));
  sprof_write_options options = {.size = sizeof options, .flags = flags};
  assert_ok(sprof_profile_save(profile, path, &options));
  sprof_profile_release(profile);
}

static sprof_set *open_set(const sprof_input *inputs, size_t input_count,
                           const sprof_set_module *modules, size_t module_count, uint32_t flags) {
  sprof_set_options options = {.size = sizeof options, .flags = flags};
  sprof_set *set = NULL;
  assert_ok(sprof_set_open(inputs, input_count, modules, module_count, &options, &set));
  return set;
}

static void close_set(sprof_set *set, sprof_set_module *modules, size_t count) {
  sprof_set_free(set);
  for (size_t i = 0; i < count; i++)
    sprof_symbols_free((sprof_symbols *)modules[i].symbols);
}

static blob merged_file(const sprof_input *inputs, size_t count) {
  sprof_profile *sum = NULL;
  assert_ok(sprof_merge(inputs, count, NULL, &sum));
  blob file = encode(sum, SPROF_FORMAT_EXTBINARY, 0);
  sprof_profile_release(sum);
  return file;
}

/* The slices are compared as files. Unless the set's summary is exact, both get the true one. */
static void compare_slice(const sprof_set *set, uint32_t module, blob merged,
                          const sprof_selection *selection, bool exact) {
  sprof_profile *expected = decode(merged, selection);
  sprof_profile *actual = NULL;
  assert_ok(sprof_set_select(set, module, selection->flags, &actual));
  assert_int_equal(sprof_profile_flags(actual), sprof_profile_flags(expected));
  assert_int_equal(sprof_profile_keeps_uniq(actual), sprof_profile_keeps_uniq(expected));
  sprof_write_options options = {.size = sizeof options};
  if (!exact)
    assert_ok(sprof_profile_summary(expected, &options.summary));
  assert_same_blob(encode_with(actual, &options), encode_with(expected, &options));
  sprof_profile_release(actual);
  sprof_profile_release(expected);
}

static void compare_with_merge(const sprof_input *inputs, size_t input_count,
                               const sprof_set_module *modules, size_t module_count) {
  blob merged = merged_file(inputs, input_count);
  for (uint32_t flags = 0; flags <= SPROF_SET_EXACT_SUMMARY; flags++) {
    sprof_set *set = open_set(inputs, input_count, modules, module_count, flags);
    for (uint32_t module = 0; module < module_count; module++) {
      sprof_selection selection = {.size = sizeof selection, .symbols = modules[module].symbols};
      compare_slice(set, module, merged, &selection, flags);
      selection.flags = SPROF_SELECT_FOR_COMPILER;
      compare_slice(set, module, merged, &selection, flags);
    }
    sprof_set_free(set);
  }
  free(merged.data);
}

static sprof_symbols *random_module(const profile_shape *shape, uint64_t *random, uint32_t count) {
  sprof_symbols *symbols = NULL;
  assert_ok(sprof_symbols_new(&symbols));
  while (count--) {
    generated_name name = generate_name(shape, random_below(random, generated_name_count(shape)));
    sprof_symbol symbol = {sprof_name_of(name.text), NULL, random_below(random, 3),
                           random_below(random, 4) ? 0 : SPROF_SYMBOL_DECLARATION};
    assert_ok(sprof_symbols_add(symbols, &symbol));
  }
  return symbols;
}

static void compare_generated(uint32_t kind, uint64_t seed) {
  static const char *const paths[INPUTS] = {"0.afdo", "1.afdo", "2.afdo"};
  static const sprof_weight weights[] = {{0, 0}, {3, 1}, {1, 2}, {2, 3}};
  static const uint32_t encodings[] = {0, SPROF_WRITE_SPLIT, SPROF_WRITE_COMPRESS,
                                       SPROF_WRITE_INDEX, SPROF_WRITE_MD5};
  uint64_t random = seed;
  profile_shape shape = {.program = seed, .flags = kind, .function_count = 30};
  sprof_input inputs[INPUTS];
  size_t count = 1 + random_below(&random, INPUTS);
  for (size_t i = 0; i < count; i++) {
    shape.seed = random_next(&random);
    shape.symbol_list = random_below(&random, 2);
    sprof_profile *profile = NULL;
    assert_ok(generate_profile(&shape, &profile));
    sprof_write_options options = {.size = sizeof options,
                                   .flags = encodings[random_below(&random, LENGTH_OF(encodings))]};
    assert_ok(sprof_profile_save(profile, paths[i], &options));
    sprof_profile_release(profile);
    inputs[i] = (sprof_input){paths[i], NULL, weights[random_below(&random, LENGTH_OF(weights))]};
  }
  sprof_set_module modules[MODULES];
  for (uint32_t i = 0; i < MODULES; i++)
    modules[i] = (sprof_set_module){random_module(&shape, &random, i * (uint32_t)seed), i % 2};
  compare_with_merge(inputs, count, modules, MODULES);
  close_set(NULL, modules, MODULES);
}

static void a_set_equals_a_merge_and_a_module_load(void **state) {
  (void)state;
  for (size_t kind = 0; kind < profile_kind_count; kind++)
    for (uint64_t seed = 0; seed < 12; seed++)
      compare_generated(profile_kinds[kind].flags, seed);
}

/* Compares two inputs with their merge for a module of one function, whose text is `expected`. */
static void compare_pair(const char *first, const char *second, uint32_t second_flags,
                         const char *function, const char *expected) {
  blob text = blob_of(first, strlen(first));
  blob_save(text, "a.prof");
  free(text.data);
  save_text(second, "b.afdo", second_flags);
  sprof_input inputs[] = {{.path = "a.prof"}, {.path = "b.afdo"}};
  sprof_set_module module = {symbols_of(function, NULL), 0};
  compare_with_merge(inputs, 2, &module, 1);
  sprof_set *set = open_set(inputs, 2, &module, 1, 0);
  sprof_profile *slice = NULL;
  assert_ok(sprof_set_select(set, 0, 0, &slice));
  close_set(set, &module, 1);
  if (expected)
    assert_text(slice, expected);
  sprof_profile_release(slice);
}

static void the_uniq_flag_of_the_merge_decides_the_spelling(void **state) {
  (void)state;
  compare_pair("f:5:0\n 1: 5\n", "f:1:0\n 1: 1\n", 0, "f.__uniq.1", "f:6:0\n 1: 6\n");
  compare_pair("f.__uniq.1:5:0\n 1: 5\n", "f:1:0\n 1: 1\n", 0, "f.__uniq.1",
               "f.__uniq.1:5:0\n 1: 5\n");
  compare_pair("f:5:0\n 1: 5\n", "other.__uniq.2:1:0\n 1: 1\n", 0, "f.__uniq.1", "");
}

static void a_context_may_continue_one_of_another_input(void **state) {
  (void)state;
  compare_pair("[a:1 @ f]:5:0\n 1: 5\n", "[a:1 @ f:2 @ x]:3:0\n 1: 3\n[b:1 @ f:2 @ x]:1:0\n 1: 1\n",
               0, "f", "[a:1 @ f]:5:0\n 1: 5\n[a:1 @ f:2 @ x]:3:0\n 1: 3\n");
}

static void inputs_without_the_module_still_give_their_flags_and_names(void **state) {
  (void)state;
  compare_pair("f:5:0\n 1: 5 g:5\n", "g:1:0\n 1: 1\n", SPROF_WRITE_MD5, "f", "f:5:0\n 1: 5 g:5\n");
  compare_pair("far:5:0\n 1: 5 f:2 g:3\n", "f:1:0\n 1: 1 g:1\n", SPROF_WRITE_MD5, "f",
               "f:1:0\n 1: 1 g:1\n");
  compare_pair("f:5:0\n 1: 5\n", "g:1:0\n 1: 1\n", SPROF_WRITE_MD5, "f", NULL);
  compare_pair("a:5:0\n 1: 5 f:5\n !CFGChecksum: 1\n", "b:1:0\n 1: 1\n !CFGChecksum: 2\n",
               SPROF_WRITE_PARTIAL, "f", "");
  compare_pair("[a]:5:0\n 1: 5 f:5\n", NULL, 0, "f", "");
}

static void kinds_must_agree_even_outside_the_modules(void **state) {
  (void)state;
  save_text("f:5:0\n 1: 5\n", "lines.afdo", 0);
  save_text("g:5:0\n 1: 5\n !CFGChecksum: 7\n", "probes.afdo", 0);
  sprof_input inputs[] = {{.path = "lines.afdo"}, {.path = "probes.afdo"}, {.path = "absent"}};
  sprof_set_module module = {symbols_of("f", NULL), SPROF_SET_MODULE_INLINE_ONLY};
  sprof_set *set = NULL;
  assert_fails(sprof_set_open(inputs, 2, &module, 1, NULL, &set), SPROF_ERROR_INCOMPATIBLE,
               "probes.afdo");
  assert_fails(sprof_set_open(inputs + 2, 1, &module, 1, NULL, &set), SPROF_ERROR_IO, "absent");
  sprof_set_options options = {.size = sizeof options, .flags = SPROF_SET_HOUSE_HOMELESS};
  assert_fails(sprof_set_open(inputs, 1, &module, 1, &options, &set), SPROF_ERROR_ARGUMENT, "home");
  close_set(set, &module, 1);
}

static void the_summary_of_runs_of_one_program_is_estimated_exactly(void **state) {
  (void)state;
  sprof_profile *run = parse("f:1070:4\n 1: 1000\n 2: 70\ng:530:9\n 1: 500\n 2: 30\n");
  sprof_input inputs[] = {{NULL, run, {3, 1}}, {NULL, run, {2, 1}}};
  sprof_set_module module = {symbols_of("g", NULL), 0};
  sprof_set *estimated = open_set(inputs, 2, &module, 1, 0);
  sprof_set *exact = open_set(inputs, 2, &module, 1, SPROF_SET_EXACT_SUMMARY);
  assert_text(sprof_set_profile(estimated), "g:2650:45\n 1: 2500\n 2: 150\n");
  const sprof_summary *summaries[2];
  assert_ok(sprof_profile_summary(sprof_set_profile(estimated), &summaries[0]));
  assert_ok(sprof_profile_summary(sprof_set_profile(exact), &summaries[1]));
  assert_int_equal(summaries[0]->total, 5 * 1600);
  assert_memory_equal(summaries[0], summaries[1], offsetof(sprof_summary, cutoffs));
  assert_memory_equal(summaries[0]->cutoffs, summaries[1]->cutoffs,
                      summaries[1]->cutoff_count * sizeof(sprof_cutoff));
  sprof_set_free(exact);
  close_set(estimated, &module, 1);
  sprof_profile_release(run);
}

static bool contains(const sprof_set *set, const char *name) {
  bool answer = false;
  assert_ok(sprof_set_contains(set, sprof_name_of(name), &answer));
  return answer;
}

static uint32_t home_of(const sprof_set *set, const char *name) {
  return sprof_set_home(set, sprof_name_of(name));
}

/* Module 0 may only be inlined from. Module 2 calls `called`, and knows `old` as `renamed`. */
static sprof_set *open_town(sprof_set_module *modules, uint32_t write_flags, uint32_t flags) {
  save_text("shared:9:0\n 1: 9 target:9\nheader:8:0\n 1: 8\nstray:7:0\n 1: 7\n", "a.afdo", 0);
  save_text("shared:1:0\n 1: 1\ncalled:6:0\n 1: 6\nold:5:0\n 1: 5\n", "b.afdo", write_flags);
  sprof_symbols *last = symbols_of("shared", "renamed", NULL);
  sprof_symbol called = {.name = sprof_name_of("called"), .flags = SPROF_SYMBOL_DECLARATION};
  assert_ok(sprof_symbols_add(last, &called));
  assert_ok(sprof_symbols_add_alias(last, sprof_name_of("old"), sprof_name_of("renamed")));
  modules[0] = (sprof_set_module){symbols_of("shared", "header", NULL), 1};
  modules[1] = (sprof_set_module){symbols_of("cold", "shared.llvm.1", "shared.llvm.2", NULL), 0};
  modules[2] = (sprof_set_module){last, 0};
  sprof_input inputs[] = {{.path = "a.afdo"}, {.path = "b.afdo"}};
  sprof_set_options options = {.size = sizeof options, .flags = flags, .home = 1};
  sprof_set *set = NULL;
  assert_ok(sprof_set_open(inputs, 2, modules, MODULES, &options, &set));
  /* The set must not need the files again. */
  assert_int_equal(unlink("a.afdo") | unlink("b.afdo"), 0);
  return set;
}

static void check_town(uint32_t write_flags, uint32_t flags) {
  sprof_set_module modules[MODULES];
  sprof_set *set = open_town(modules, write_flags, flags);
  uint32_t shelter = flags & SPROF_SET_HOUSE_HOMELESS ? 1 : SPROF_NONE;
  assert_int_equal(home_of(set, "shared"), 1);
  assert_int_equal(home_of(set, "shared.llvm.2"), 1);
  assert_int_equal(home_of(set, "header"), 0);
  assert_int_equal(home_of(set, "renamed"), 2);
  assert_int_equal(home_of(set, "cold"), SPROF_NONE);
  assert_int_equal(home_of(set, "called"), shelter);
  assert_int_equal(home_of(set, "stray"), shelter);
  assert_true(contains(set, "stray") && contains(set, "stray.llvm.7") && contains(set, "renamed"));
  assert_false(contains(set, "cold") || contains(set, "target") || contains(set, "nowhere"));

  sprof_set_match match = sprof_set_find(set, sprof_name_of("shared.llvm.1"));
  assert_int_equal(sprof_profile_function_total(match.profile, match.index), 10);
  assert_null(sprof_set_find(set, sprof_name_of("cold")).profile);
  assert_int_equal(sprof_set_find(set, sprof_name_of("stray")).profile != NULL, flags != 0);

  size_t count = 0;
  sprof_set_functions(set, 1, &count);
  assert_int_equal(count, shelter == SPROF_NONE ? 1 : 3);
  const sprof_set_function *functions = sprof_set_functions(set, 2, &count);
  assert_int_equal(count, 2);
  for (size_t i = 0; i < count; i++) {
    bool is_shared = functions[i].index == match.index;
    assert_int_equal(functions[i].symbol, is_shared ? 0 : 1);
    assert_int_equal(functions[i].home, is_shared ? 1 : 2);
  }
  const sprof_name *homeless = NULL;
  assert_ok(sprof_set_homeless(set, &homeless, &count));
  assert_int_equal(count, 2);
  assert_int_equal(sprof_name_guid(homeless[0]) ^ sprof_name_guid(homeless[1]),
                   guid_name("called").guid ^ guid_name("stray").guid);
  close_set(set, modules, MODULES);
}

static void each_function_has_one_home(void **state) {
  (void)state;
  for (uint32_t flags = 0; flags <= (SPROF_SET_EXACT_SUMMARY | SPROF_SET_HOUSE_HOMELESS); flags++) {
    check_town(0, flags);
    check_town(SPROF_WRITE_MD5, flags);
  }
}

static sprof_error *ask(const sprof_set *set, const char *name, uint32_t line,
                        sprof_set_match *out) {
  sprof_module_site site = {.location = {line, 0}};
  sprof_module_function function = {.name = sprof_name_of(name), .sites = &site, .site_count = 1};
  return sprof_set_find_or_synthesize(set, &function, out);
}

static void real_samples_are_never_replaced_by_synthetic_ones(void **state) {
  (void)state;
  sprof_set_module modules[MODULES];
  sprof_set *set = open_town(modules, 0, 0);
  sprof_set_match match;
  assert_ok(ask(set, "header", 1, &match));
  assert_true(match.profile == sprof_set_profile(set) && !match.synthetic);
  assert_fails(ask(set, "stray", 1, &match), SPROF_ERROR_ARGUMENT, "stray has real samples");
  assert_ok(ask(set, "cold", 1, &match));
  assert_true(match.synthetic);
  assert_name(sprof_profile_function_name(match.profile, match.index), "cold");
  assert_false(contains(set, "cold"));
  close_set(set, modules, MODULES);
}

static void a_function_sampled_only_under_callers_is_no_miss(void **state) {
  (void)state;
  sprof_profile *profile = parse("[a:1 @ f]:5:0\n 1: 5\n[a:1 @ f:1 @ g]:2:0\n 1: 2\n");
  sprof_set_module module = {symbols_of("f", NULL), 0};
  sprof_set *set = open_set(&(sprof_input){.profile = profile}, 1, &module, 1, 0);
  sprof_profile_release(profile);
  sprof_set_match match;
  assert_ok(ask(set, "f", 1, &match));
  assert_true(match.profile && match.index == SPROF_NONE && !match.synthetic);
  assert_null(sprof_set_find(set, sprof_name_of("g")).profile);
  assert_true(contains(set, "g"));
  assert_false(contains(set, "a"));
  assert_ok(ask(set, "h", 1, &match));
  assert_true(sprof_profile_flags(match.profile) & SPROF_PROFILE_CONTEXT);
  assert_int_equal(match.index, 0);
  close_set(set, &module, 1);
}

/* Only glibc says, and under a sanitizer its heap is not the one in use. */
static size_t heap_size(void) {
#ifdef __GLIBC__
  return mallinfo2().uordblks;
#else
  return 0;
#endif
}

static void a_synthetic_function_takes_a_few_hundred_bytes(void **state) {
  (void)state;
  enum { COUNT = 2000 };
  sprof_set *set = open_set(NULL, 0, NULL, 0, 0);
  size_t before = heap_size();
  sprof_set_match match;
  for (int i = 0; i < COUNT; i++) {
    char name[32];
    snprintf(name, sizeof name, "new%d", i);
    assert_ok(ask(set, name, 1, &match));
  }
  assert_in_range((heap_size() - before) / COUNT, 0, 600);

  /* It is the function that sprof_synthesize() gives, and it may outlive the set. */
  sprof_profile *kept = sprof_profile_retain(match.profile), *expected;
  sprof_set_free(set);
  sprof_module_site site = {.location = {1, 0}};
  sprof_module_function function = {
      .name = sprof_name_of("new1999"), .sites = &site, .site_count = 1};
  assert_ok(sprof_synthesize(&(sprof_module){&function, 1, 0}, 1, NULL, &expected));
  assert_same_blob(encode(kept, SPROF_FORMAT_TEXT, 0), encode(expected, SPROF_FORMAT_TEXT, 0));
  sprof_profile_release(expected);
  sprof_profile_release(kept);
}

enum { ASKED = 500 };
typedef struct asker {
  const sprof_set *set;
  pthread_barrier_t *start;
  uint32_t line; /* each thread describes the functions differently */
  const sprof_name *homeless;
  sprof_set_match matches[ASKED];
} asker;

static void *ask_all(void *argument) {
  asker *self = argument;
  size_t count = 0;
  pthread_barrier_wait(self->start);
  assert_ok(sprof_set_homeless(self->set, &self->homeless, &count));
  for (int i = 0; i < ASKED; i++) {
    char name[32];
    snprintf(name, sizeof name, "new%d", i);
    assert_ok(ask(self->set, name, self->line, &self->matches[i]));
    assert_name(sprof_profile_function_name(self->matches[i].profile, 0), name);
    assert_int_equal(home_of(self->set, "old"), 2);
  }
  return NULL;
}

static void racing_threads_get_the_same_answers(void **state) {
  (void)state;
  sprof_set_module modules[MODULES];
  sprof_set *set = open_town(modules, SPROF_WRITE_MD5, 0);
  pthread_barrier_t start;
  pthread_barrier_init(&start, NULL, THREADS);
  static asker askers[THREADS];
  pthread_t threads[THREADS];
  for (uint32_t i = 0; i < THREADS; i++) {
    askers[i] = (asker){.set = set, .start = &start, .line = i};
    assert_int_equal(pthread_create(&threads[i], NULL, ask_all, &askers[i]), 0);
  }
  for (size_t i = 0; i < THREADS; i++) {
    pthread_join(threads[i], NULL);
    assert_ptr_equal(askers[i].homeless, askers[0].homeless);
    for (size_t j = 0; j < ASKED; j++)
      assert_ptr_equal(askers[i].matches[j].profile, askers[0].matches[j].profile);
  }
  pthread_barrier_destroy(&start);
  close_set(set, modules, MODULES);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_set_equals_a_merge_and_a_module_load),
      cmocka_unit_test(the_uniq_flag_of_the_merge_decides_the_spelling),
      cmocka_unit_test(a_context_may_continue_one_of_another_input),
      cmocka_unit_test(inputs_without_the_module_still_give_their_flags_and_names),
      cmocka_unit_test(kinds_must_agree_even_outside_the_modules),
      cmocka_unit_test(the_summary_of_runs_of_one_program_is_estimated_exactly),
      cmocka_unit_test(each_function_has_one_home),
      cmocka_unit_test(real_samples_are_never_replaced_by_synthetic_ones),
      cmocka_unit_test(a_function_sampled_only_under_callers_is_no_miss),
      cmocka_unit_test(a_synthetic_function_takes_a_few_hundred_bytes),
      cmocka_unit_test(racing_threads_get_the_same_answers)};
  return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
