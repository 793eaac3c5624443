/* Fails each allocation of each operation in turn. The result must be an out-of-memory error, or
 * else exactly what it is with memory to spare. LeakSanitizer sees to the leaks. */
#include "failing.h"
#include "generate.h"
#include "stale_example.h"
#include "testing.h"

typedef struct subject {
  profile_shape shape;
  sprof_profile *profile;
  sprof_profile *other; /* another run of the same program */
  sprof_symbols *symbols;
  uint32_t variant;
  sprof_output *output; /* for whatever shows the result */
} subject;

typedef sprof_error *(*operation_fn)(const subject *with);

/* Runs the next step unless an earlier one has failed. */
#define THEN(call) (error = error ? error : (call))

/* Writes and releases the result of an operation that ended with `error`. */
static sprof_error *deliver(const subject *with, sprof_error *error, sprof_profile *result) {
  THEN(sprof_profile_write(result, with->output, NULL));
  sprof_profile_release(result);
  return error;
}

static sprof_error *record(const subject *with, uint64_t value) {
  return sprof_output_write(with->output, &value, sizeof value);
}

static bool keep_all(void *context, sprof_name name) {
  (void)context;
  (void)name;
  return true;
}

static sprof_error *attempt(operation_fn operation, subject with, long allowed, blob *result) {
  /* Selecting everything gives a new profile, in which what is made on first use can fail too. */
  sprof_selection all = {.size = sizeof all, .keep = keep_all};
  assert_ok(sprof_profile_select(with.profile, &all, &with.profile));
  assert_ok(sprof_output_open_memory(&with.output));
  with.symbols =
      symbols_of(generate_name(&with.shape, 0).text, generate_name(&with.shape, 1).text, NULL);
  fail_allocation(allowed, (allowed + with.variant) % 3 == 0);
  sprof_error *error = operation(&with);
  stop_failing_allocations();
  *result = blob_of_output(with.output);
  sprof_symbols_free(with.symbols);
  sprof_profile_release(with.profile);
  return error;
}

static void sweep_one(operation_fn operation, subject with) {
  blob expected;
  assert_ok(attempt(operation, with, -1, &expected));
  long allowed = 0;
  for (bool more = true; more; allowed++) {
    blob result;
    sprof_error *error = attempt(operation, with, allowed, &result);
    more = allocation_has_failed();
    if (error
            ? sprof_error_code(error) != SPROF_ERROR_NO_MEMORY
            : result.size != expected.size || memcmp(result.data, expected.data, result.size) != 0)
      fail_msg("flags %#x, variant %u, allocation %ld: %s", with.shape.flags, with.variant, allowed,
               error ? sprof_error_message(error) : "a different result and no error");
    sprof_error_free(error);
    free(result.data);
  }
  assert_true(allowed > 1);
  free(expected.data);
}

enum {
  PLAIN = SPROF_PROFILE_UNIQ,
  NESTED = SPROF_PROFILE_PROBE | SPROF_PROFILE_PREINLINED | SPROF_PROFILE_VTABLES,
  CONTEXTS = SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE,
  HASHED = SPROF_PROFILE_MD5 | SPROF_PROFILE_FS
};

static void sweep(operation_fn operation, uint32_t kind, uint32_t variant_count) {
  subject with = {.shape = {.seed = 2, .flags = kind, .function_count = 3, .symbol_list = true}};
  assert_ok(generate_profile(&with.shape, &with.other));
  with.shape.seed++;
  assert_ok(generate_profile(&with.shape, &with.profile));
  for (; with.variant < variant_count; with.variant++)
    sweep_one(operation, with);
  sprof_profile_release(with.other);
  sprof_profile_release(with.profile);
}

static void sweep_kinds(operation_fn operation, uint32_t variant_count) {
  static const uint32_t kinds[] = {PLAIN, NESTED, CONTEXTS, HASHED};
  for (size_t i = 0; i < LENGTH_OF(kinds); i++)
    sweep(operation, kinds[i], variant_count);
}

static sprof_error *build(const subject *with) {
  sprof_profile *result;
  sprof_error *error = generate_profile(&with->shape, &result);
  return deliver(with, error, result);
}

static void building(void **state) {
  (void)state;
  sweep_kinds(build, 1);
}

/* The last two hold only plain profiles. */
static const sprof_write_options encodings[] = {
    {.format = SPROF_FORMAT_TEXT},
    {.flags = SPROF_WRITE_MD5 | SPROF_WRITE_COMPRESS},
    {.flags = SPROF_WRITE_INDEX},
    {.flags = SPROF_WRITE_INDEX | SPROF_WRITE_ZSTD},
    {.flags = 0},
    {.format = SPROF_FORMAT_RAW},
    {.format = SPROF_FORMAT_GCOV},
};

static sprof_error *save(const subject *with, const sprof_profile *profile, const char *path) {
  sprof_write_options options = encodings[with->variant];
  options.size = sizeof options;
  (void)remove(path); /* replacing it would wait for the disk */
  return sprof_profile_save(profile, path, &options);
}

static bool keep_most(void *context, sprof_name name) {
  (void)context;
  return sprof_name_guid(name) % 4 != 0;
}

static sprof_error *write_and_read(const subject *with) {
  sprof_read_options options = {.size = sizeof options, .discriminator_mask = 0xff};
  sprof_selection module = {.size = sizeof module,
                            .symbols = with->symbols,
                            .keep = keep_most,
                            .flags = SPROF_SELECT_FILTER_TARGETS | SPROF_SELECT_FOR_COMPILER};
  sprof_error *error = save(with, with->profile, "file");
  for (int whole = 0; whole < 2; whole++) {
    sprof_profile *result = NULL;
    THEN(sprof_profile_open("file", &options, whole ? NULL : &module, &result));
    error = deliver(with, error, result);
  }
  return error;
}

static void writing_and_reading(void **state) {
  (void)state;
  sweep(write_and_read, PLAIN, LENGTH_OF(encodings));
  sweep(write_and_read, NESTED, LENGTH_OF(encodings) - 2);
  sweep(write_and_read, CONTEXTS, LENGTH_OF(encodings) - 2);
  sweep(write_and_read, HASHED, 3);
}

static void count_finding(void *count, uint32_t severity, const sprof_error *finding) {
  (void)finding;
  *(uint64_t *)count += UINT64_C(1) << 16 * severity;
}

static void count_record(void *count, const sprof_record *found) {
  *(uint64_t *)count += found->offset;
}

static sprof_error *inspect(const subject *with) {
  sprof_inspector *inspector = NULL;
  uint64_t count = 0;
  sprof_error *error = save(with, with->profile, "file");
  THEN(sprof_inspector_open("file", NULL, &inspector));
  for (size_t i = 0; !error && i < sprof_inspector_info(inspector)->section_count; i++)
    error = sprof_inspector_decode(inspector, i, count_record, &count);
  THEN(sprof_inspector_check(inspector, count_finding, &count));
  sprof_inspector_free(inspector);
  return error ? error : record(with, count);
}

static void inspecting(void **state) {
  (void)state;
  sweep(inspect, PLAIN, LENGTH_OF(encodings) - 1);
  sweep(inspect, CONTEXTS, 3);
}

static void add_guid(void *sum, uint64_t guid) { *(uint64_t *)sum += guid; }

static sprof_error *query(const subject *with) {
  static const uint32_t forms[] = {SPROF_SHOW_SUMMARY | SPROF_SHOW_HOT_LIST |
                                       SPROF_SHOW_SYMBOL_LIST,
                                   SPROF_SHOW_JSON, SPROF_SHOW_FOLDED};
  generated_name name = generate_name(&with->shape, 0);
  sprof_show_options options = {.size = sizeof options,
                                .flags = forms[with->variant],
                                .function = with->variant == 1 ? name.text : NULL};
  uint64_t sum = sprof_profile_find(with->profile, guid_name(name.text)) +
                 sprof_profile_lists_symbol(with->profile, guid_name(name.text));
  sprof_error *error = sprof_profile_show(with->profile, with->output, &options);
  if (with->shape.flags & SPROF_PROFILE_CONTEXT)
    THEN(sprof_profile_context_imports(with->profile, 0, with->symbols, 0, add_guid, &sum));
  return error ? error : record(with, sum);
}

static void querying_and_showing(void **state) {
  (void)state;
  sweep_kinds(query, 3);
}

static sprof_error *merge(const subject *with) {
  sprof_inputs *inputs = NULL;
  sprof_remapping *remapping = NULL;
  sprof_profile *result = NULL;
  generated_name name = generate_name(&with->shape, 0);
  sprof_error *error = save(with, with->profile, "first");
  THEN(save(with, with->other, "second"));
  THEN(sprof_inputs_new(&inputs));
  THEN(sprof_inputs_add(inputs, "first", (sprof_weight){0}));
  THEN(sprof_inputs_add_weighted(inputs, "1.5,second"));
  THEN(sprof_remapping_new(&remapping));
  THEN(sprof_remapping_add(remapping, sprof_name_of(name.text), sprof_name_of("renamed")));
  size_t count = 0;
  const sprof_input *items = error ? NULL : sprof_inputs_items(inputs, &count);
  sprof_merge_options options = {.size = sizeof options,
                                 .remapping = with->variant ? remapping : NULL,
                                 .flags = with->variant ? SPROF_MERGE_NORMALIZE : 0,
                                 .failure_mode = SPROF_FAIL_NEVER};
  THEN(sprof_merge(items, count, &options, &result));
  sprof_remapping_free(remapping);
  sprof_inputs_free(inputs);
  return deliver(with, error, result);
}

static void merging(void **state) {
  (void)state;
  sweep_kinds(merge, 2);
}

enum { EDIT_COUNT = 12 };

static sprof_error *apply_edit(const subject *with, sprof_profile **out) {
  const sprof_profile *profile = with->profile;
  generated_name text = generate_name(&with->shape, 0);
  sprof_name name = sprof_name_of(text.text);
  switch (with->variant) {
  case 0:
    return sprof_profile_flatten(profile, NULL, out);
  case 1:
    return sprof_profile_nest(profile, SPROF_NEST_KEEP_BASE, NULL, out);
  case 2:
    return sprof_profile_merge_cold(profile, 1000, 1, NULL, out);
  case 3:
    return sprof_profile_filter(profile, NULL, text.text, SPROF_FILTER_INLINEES, NULL, out);
  case 4:
    return sprof_profile_keep_share(profile, 50, out);
  case 5:
    return sprof_profile_limit_size(profile, 3000, NULL, out);
  case 6:
    return sprof_profile_drop_folded(profile, 2, out);
  case 7:
    return sprof_profile_limit_targets(profile, 1, NULL, out);
  case 8:
    return sprof_profile_strip_suffixes(profile, NULL, out);
  case 9:
    return sprof_profile_spell_names(profile, &name, 1, NULL, out);
  case 10:
    return sprof_profile_add_symbols(profile, &name, 1, NULL, out);
  default:
    return sprof_profile_keep_hottest(profile, 2, out);
  }
}

static sprof_error *edit(const subject *with) {
  sprof_profile *result;
  sprof_error *error = apply_edit(with, &result);
  return deliver(with, error, result);
}

static void editing(void **state) {
  (void)state;
  sweep_kinds(edit, EDIT_COUNT);
}

static sprof_error *judge(void *context, const sprof_trial *trial, uint32_t *verdict) {
  sprof_profile *mix;
  sprof_error *error = sprof_diff_mix(context, &trial->mix, NULL, &mix);
  sprof_profile_release(mix);
  *verdict = trial->mix.change_count ? SPROF_VERDICT_BAD : SPROF_VERDICT_GOOD;
  return error;
}

static sprof_error *diff(const subject *with) {
  sprof_diff *changes;
  sprof_tree *tree = NULL;
  sprof_bisection *bisection = NULL;
  sprof_error *error = sprof_diff_new(with->profile, with->other, NULL, &changes);
  THEN(sprof_diff_function(changes, 0, &tree));
  THEN(sprof_diff_bisect(changes, judge, changes, &bisection));
  THEN(record(with, (sprof_tree_count(tree) << 16) + bisection->culprits.change_count));
  sprof_bisection_free(bisection);
  sprof_tree_free(tree);
  sprof_diff_free(changes);
  return error;
}

static sprof_error *compare(const subject *with) {
  sprof_overlap *overlap;
  sprof_tree *tree = NULL;
  sprof_overlap_options all = {.size = sizeof all, .flags = SPROF_OVERLAP_MIN_COUNT};
  sprof_tree_options beside = {.size = sizeof beside, .base = with->other};
  sprof_error *error = sprof_overlap_new(with->profile, with->other, &all, &overlap);
  THEN(sprof_overlap_write(overlap, with->output));
  THEN(sprof_tree_new(with->profile, &beside, &tree));
  THEN(record(with, sprof_tree_count(tree)));
  sprof_tree_free(tree);
  sprof_overlap_free(overlap);
  return error;
}

static void comparing(void **state) {
  (void)state;
  sweep_kinds(compare, 1);
  sweep_kinds(diff, 1);
}

static sprof_error *open_set(const subject *with) {
  sprof_module_frame frame = {.name = sprof_name_of("unsampled"), .parent = SPROF_NONE};
  sprof_module_site site = {.location = {1, 0}, .callee = frame.name, .kind = SPROF_SITE_CALL};
  sprof_module_function function = {frame.name, &frame, &site, 1, 1, 0, 0};
  const sprof_input inputs[] = {{.path = "file"}, {.profile = with->other, .weight = {2, 1}}};
  sprof_set_module module = {.symbols = with->symbols};
  sprof_set_options options = {.size = sizeof options, .flags = with->variant};
  sprof_set *set = NULL;
  sprof_set_match match;
  sprof_profile *result = NULL;
  const sprof_name *homeless;
  size_t count = 0;
  (void)remove("file");
  sprof_error *error = sprof_profile_save(with->profile, "file", NULL);
  THEN(sprof_symbols_add_module(with->symbols, &(sprof_module){&function, 1, 0}));
  THEN(sprof_set_open(inputs, LENGTH_OF(inputs), &module, 1, &options, &set));
  THEN(sprof_set_find_or_synthesize(set, &function, &match));
  THEN(sprof_profile_write(match.profile, with->output, NULL));
  THEN(sprof_set_homeless(set, &homeless, &count));
  THEN(record(with, count));
  THEN(sprof_set_select(set, 0, 0, &result));
  sprof_set_free(set);
  return deliver(with, error, result);
}

static void opening_a_set(void **state) {
  (void)state;
  sweep_kinds(open_set, 3);
}

static sprof_error *match_module(const subject *with, const sprof_module *module) {
  sprof_match *match;
  sprof_error *error = sprof_match_new(with->profile, module, 1, &match);
  const sprof_miss *miss;
  for (size_t i = 0; !error && (miss = sprof_match_miss(match, i)); i++)
    error = record(with, miss->samples + strlen(miss->detail));
  sprof_match_free(match);
  return error;
}

static sprof_error *slice_and_match(const subject *with) {
  generated_name name = generate_name(&with->shape, 0);
  sprof_module_frame frame = {.name = sprof_name_of(name.text), .parent = SPROF_NONE};
  sprof_module_site site = {.location = {1, 0}, .callee = frame.name, .kind = SPROF_SITE_CALL};
  const sprof_module_function functions[] = {{frame.name, &frame, &site, 1, 1, 0, 0},
                                             {.name = sprof_name_of("renamed.llvm.1")}};
  sprof_module module = {functions, LENGTH_OF(functions), 0};
  const sprof_input inputs[] = {{.path = "file"}, {.profile = with->other}};
  sprof_reader *reader = NULL;
  sprof_profile *slice = NULL;
  const char *obstacle = NULL;
  sprof_error *error = save(with, with->profile, "file");
  THEN(sprof_reader_open("file", NULL, &reader));
  THEN(sprof_reader_slice(reader, &module, with->variant ? SPROF_SLICE_STALE : 0, &slice,
                          &obstacle));
  sprof_profile *trimmed = NULL;
  if (slice)
    THEN(sprof_slice_trim(slice, &module, 0, &trimmed));
  sprof_profile_release(trimmed);
  if (obstacle)
    THEN(sprof_reader_write_whole(reader, NULL, with->output));
  else
    error = deliver(with, error, slice);
  sprof_reader_free(reader);
  slice = NULL;
  THEN(match_module(with, &module));
  THEN(sprof_set_slice(inputs, LENGTH_OF(inputs), NULL, &module, 1, SPROF_SLICE_STALE, &slice));
  return deliver(with, error, slice);
}

static void slicing_and_matching(void **state) {
  (void)state;
  sweep_kinds(slice_and_match, 3);
}

static blob diffs[3];

static sprof_error *refresh(const subject *with) {
  sprof_refresh *result;
  blob diff = diffs[with->variant % 3];
  sprof_error *error =
      stale_example_refresh(with->profile, diff.data, diff.size, with->variant / 3, &result);
  const sprof_repair *repair;
  for (size_t i = 0; !error && (repair = sprof_refresh_repair(result, i)); i++)
    error = record(with, repair->samples + strlen(repair->detail));
  THEN(sprof_profile_write(sprof_refresh_profile(result), with->output, NULL));
  sprof_refresh_free(result);
  return error;
}

static void refreshing(void **state) {
  (void)state;
  diffs[0] = blob_of_file(INPUTS_DIR "/diffs/edits.diff");
  diffs[1] = blob_of_file(INPUTS_DIR "/diffs/renames.diff");
  diffs[2] = blob_of_file(INPUTS_DIR "/diffs/split.diff");
  for (uint32_t i = 0; i < 12; i++) {
    subject with = {.profile = parse(stale_example_profile(i / 6)), .variant = i % 6};
    sweep_one(refresh, with);
    sprof_profile_release(with.profile);
  }
  for (size_t i = 0; i < 3; i++)
    free(diffs[i].data);
}

static sprof_error *collect(const subject *with) {
  const sprof_context_frame stack[] = {{sprof_name_of("f"), {1, 0}}, {sprof_name_of("g"), {2, 0}}};
  sprof_collector *collector;
  sprof_counter *counters[2] = {0};
  sprof_site *site = NULL;
  sprof_profile *result = NULL;
  sprof_error *error = sprof_collector_new(NULL, &collector);
  THEN(sprof_collector_head(collector, stack[0].name, &counters[0]));
  THEN(sprof_collector_line(collector, stack, 1, &counters[1]));
  THEN(sprof_collector_site(collector, stack, 2, &site));
  for (uint32_t i = 0; !error && i < 2; i++) {
    sprof_counter_add(counters[i], 3);
    sprof_site_add(site, i, 5);
  }
  THEN(sprof_collector_snapshot(collector, NULL, &result));
  sprof_collector_free(collector);
  return deliver(with, error, result);
}

static void collecting(void **state) {
  (void)state;
  sweep(collect, PLAIN, 3);
}

static sprof_error *annotate(const subject *with) {
  static const sprof_source_file file = {"/src/annotated.c", "/src", NULL};
  static const sprof_source_line line = {.location = {1, 0}, .line = 2, .callee = SPROF_NONE};
  const sprof_source_function function = {.name = sprof_name_of("f"),
                                          .first_line = 1,
                                          .namesake = SPROF_NONE,
                                          .lines = &line,
                                          .line_count = 1};
  sprof_sources sources = {
      .files = &file, .functions = &function, .file_count = 1, .function_count = 1};
  sprof_annotate_options options = {
      .size = sizeof options,
      .query = with->variant ? &(sprof_query){.size = sizeof(sprof_query), .text = "f"} : NULL,
      .roots = (const char *const[]){"."},
      .root_count = 1};
  sprof_annotation *annotation;
  sprof_error *error = sprof_annotation_new(with->profile, &sources, &options, &annotation);
  for (size_t i = 0; !error && i < sprof_annotation_count(annotation); i++) {
    const sprof_listing *listing = sprof_annotation_listing(annotation, i);
    for (size_t at = 0; at < listing->line_count; at++)
      THEN(record(with, listing->lines[at].count + listing->lines[at].text_size));
  }
  sprof_annotation_free(annotation);
  return error;
}

static void annotating(void **state) {
  (void)state;
  save_string("annotated.c", "int f() {\n  return g();\n}\n");
  subject with = {.profile =
                      parse("f:9:1\n 1: 4 g:4\nh:5:0\n 2: f:5\n  1: 2\n  2: k:3\n   1: 3\n")};
  for (; with.variant < 2; with.variant++)
    sweep_one(annotate, with);
  sprof_profile_release(with.profile);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(building),   cmocka_unit_test(writing_and_reading),
      cmocka_unit_test(inspecting), cmocka_unit_test(querying_and_showing),
      cmocka_unit_test(merging),    cmocka_unit_test(editing),
      cmocka_unit_test(comparing),  cmocka_unit_test(opening_a_set),
      cmocka_unit_test(collecting), cmocka_unit_test(slicing_and_matching),
      cmocka_unit_test(refreshing), cmocka_unit_test(annotating),
  };
  return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
