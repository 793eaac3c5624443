/* What must hold for every profile, tried on seeded profiles of every kind. */
#include "generate.h"
#include "testing.h"

enum {
  FORMAT_FLAGS = SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE | SPROF_PROFILE_PREINLINED |
                 SPROF_PROFILE_VTABLES,
  EXTBINARY_OPTIONS = SPROF_WRITE_COMPRESS | SPROF_WRITE_INDEX | SPROF_WRITE_ZSTD
};

typedef void (*property_fn)(const sprof_profile *profile, const profile_shape *shape);

/* What was being tried, for the message after a failure. */
static profile_shape latest;
static bool unfinished;

static void try_shape(property_fn property, profile_shape shape) {
  latest = shape;
  unfinished = true;
  sprof_profile *profile;
  assert_ok(generate_profile(&shape, &profile));
  property(profile, &shape);
  sprof_profile_release(profile);
  unfinished = false;
}

static int report_shape(void **state) {
  (void)state;
  if (unfinished)
    print_error("with flags %#x, seed %u and %u functions\n", latest.flags, (unsigned)latest.seed,
                latest.function_count);
  return 0;
}

/* PROPERTY_SEEDS in the environment makes the search longer. */
static void for_every_kind(property_fn property) {
  static const uint32_t sizes[] = {1, 3, 40, 150};
  const char *asked = getenv("PROPERTY_SEEDS");
  uint64_t seeds = asked ? strtoull(asked, NULL, 10) : LENGTH_OF(sizes);
  for (uint64_t seed = 0; seed < seeds; seed++)
    for (size_t kind = 0; kind < profile_kind_count; kind++)
      try_shape(property, (profile_shape){.seed = seed * profile_kind_count + kind,
                                          .program = seed,
                                          .flags = profile_kinds[kind].flags,
                                          .function_count = sizes[seed % LENGTH_OF(sizes)],
                                          .symbol_list = (seed + kind) % 2,
                                          .huge_counts = seed % 3 == 2});
}

/* Releases `actual`. */
static void assert_encodes_like(sprof_profile *actual, const sprof_profile *expected,
                                uint32_t format) {
  assert_same_blob(encode(actual, format, 0), encode(expected, format, 0));
  sprof_profile_release(actual);
}

static void round_trips(const sprof_profile *profile, const profile_shape *shape) {
  assert_int_equal(sprof_profile_flags(profile), shape->flags);
  for (uint32_t flags = 0; flags <= (EXTBINARY_OPTIONS | SPROF_WRITE_SPLIT); flags++) {
    bool splits_contexts = flags & SPROF_WRITE_SPLIT && shape->flags & SPROF_PROFILE_CONTEXT;
    if (flags & ~(uint32_t)(EXTBINARY_OPTIONS | SPROF_WRITE_SPLIT) || splits_contexts)
      continue;
    sprof_profile *copy = recode(profile, SPROF_FORMAT_EXTBINARY, flags);
    assert_int_equal(sprof_profile_flags(copy), shape->flags);
    assert_encodes_like(copy, profile, SPROF_FORMAT_EXTBINARY);
  }
  assert_encodes_like(recode(profile, SPROF_FORMAT_EXTBINARY, 0), profile, SPROF_FORMAT_TEXT);
  sprof_profile *from_text = recode(profile, SPROF_FORMAT_TEXT, 0);
  assert_int_equal(sprof_profile_flags(from_text),
                   shape->flags & ~(uint32_t)(SPROF_PROFILE_FS | SPROF_PROFILE_PARTIAL));
  assert_encodes_like(from_text, profile, SPROF_FORMAT_TEXT);
  if (!(shape->flags & FORMAT_FLAGS))
    assert_encodes_like(recode(profile, SPROF_FORMAT_RAW, 0), profile, SPROF_FORMAT_TEXT);
}

static void each_format_reads_back(void **state) {
  (void)state;
  for_every_kind(round_trips);
}

static void hashes_like_its_twin(const sprof_profile *profile, const profile_shape *shape) {
  if (shape->flags & SPROF_PROFILE_MD5)
    return;
  profile_shape hashed = *shape;
  hashed.flags |= SPROF_PROFILE_MD5;
  sprof_profile *twin;
  assert_ok(generate_profile(&hashed, &twin));
  const uint32_t tables[] = {SPROF_WRITE_MD5, SPROF_WRITE_MD5_ULEB,
                             SPROF_WRITE_MD5 | SPROF_WRITE_INDEX};
  for (size_t i = 0; i < LENGTH_OF(tables); i++)
    assert_encodes_like(recode(profile, SPROF_FORMAT_EXTBINARY, tables[i]), twin,
                        SPROF_FORMAT_EXTBINARY);
  sprof_profile_release(twin);
}

/* The writer hashes many names at once, and the generator one at a time. */
static void writing_md5_equals_building_from_guids(void **state) {
  (void)state;
  for_every_kind(hashes_like_its_twin);
}

static sprof_symbols *pick_module(const profile_shape *shape) {
  uint64_t random = shape->seed;
  sprof_symbols *symbols = symbols_of("not_in_the_profile", NULL);
  for (uint32_t i = 0; i < generated_name_count(shape); i++) {
    static const char *const suffixes[] = {"", ".llvm.81", ".part.2", ".__uniq.5"};
    char name[sizeof(generated_name) + 16];
    (void)snprintf(name, sizeof name, "%s%s", generate_name(shape, i).text,
                   suffixes[random_below(&random, LENGTH_OF(suffixes))]);
    sprof_symbol symbol = {.name = sprof_name_of(name), .policy = random_below(&random, 5) % 3};
    if (!random_below(&random, 3))
      assert_ok(sprof_symbols_add(symbols, &symbol));
  }
  return symbols;
}

static bool is_wanted(const sprof_profile *profile, const sprof_symbols *symbols, sprof_name name) {
  for (uint32_t i = 0; i < sprof_symbols_count(symbols); i++) {
    sprof_symbol symbol = sprof_symbols_at(symbols, i);
    sprof_name canonical =
        sprof_name_canonical(symbol.name, symbol.policy, sprof_profile_keeps_uniq(profile));
    if (name.text ? canonical.size == name.size && !memcmp(canonical.text, name.text, name.size)
                  : sprof_name_guid(canonical) == name.guid)
      return true;
  }
  return false;
}

/* The rule for a module, spelled out: some prefix of the context is present and ends in a symbol.
 */
static bool belongs(const sprof_profile *profile, const sprof_symbols *symbols, uint32_t index) {
  sprof_context_frame frames[16];
  for (uint32_t i = 0; i < sprof_profile_context_length(profile, index); i++) {
    frames[i] = sprof_profile_context_frame(profile, index, i);
    if (sprof_profile_find_context(profile, frames, i + 1) != SPROF_NONE &&
        is_wanted(profile, symbols, frames[i].name))
      return true;
  }
  return false;
}

/* The functions in a form that does not depend on which of their names are spelled. */
static blob content_of(const sprof_profile *profile, const sprof_symbols *only) {
  sprof_builder *builder;
  sprof_function *function;
  assert_ok(sprof_builder_new(sprof_profile_flags(profile) & FORMAT_FLAGS, &builder));
  assert_ok(sprof_function_new(&function));
  for (uint32_t i = 0; i < sprof_profile_function_count(profile); i++) {
    assert_ok(sprof_profile_decode(profile, i, function));
    if (!only || belongs(profile, only, i))
      sprof_builder_add_function(builder, function);
  }
  sprof_profile *copy;
  assert_ok(sprof_builder_finish(builder, NULL, &copy));
  sprof_profile *hashed = recode(copy, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_MD5);
  blob content = encode(hashed, SPROF_FORMAT_TEXT, 0);
  sprof_profile_release(hashed);
  sprof_profile_release(copy);
  sprof_function_free(function);
  sprof_builder_free(builder);
  return content;
}

static void assert_loads_module(blob bytes, const sprof_symbols *symbols) {
  sprof_selection selection = {.size = sizeof selection, .symbols = symbols};
  sprof_profile *whole = decode(bytes, NULL);
  sprof_profile *loaded = decode(bytes, &selection);
  sprof_profile *selected;
  assert_ok(sprof_profile_select(whole, &selection, &selected));
  assert_same_blob(content_of(loaded, NULL), content_of(whole, symbols));
  assert_encodes_like(loaded, selected, SPROF_FORMAT_EXTBINARY);
  sprof_profile_release(selected);

  selection.flags = SPROF_SELECT_FOR_COMPILER;
  selection.min_samples = 2;
  assert_ok(sprof_profile_select(whole, &selection, &selected));
  assert_encodes_like(decode(bytes, &selection), selected, SPROF_FORMAT_EXTBINARY);
  sprof_profile_release(selected);
  sprof_profile_release(whole);
  free(bytes.data);
}

static void loads_modules(const sprof_profile *profile, const profile_shape *shape) {
  static const uint32_t layouts[] = {0,
                                     SPROF_WRITE_COMPRESS | SPROF_WRITE_MD5_ULEB,
                                     SPROF_WRITE_MD5,
                                     SPROF_WRITE_INDEX,
                                     SPROF_WRITE_INDEX | SPROF_WRITE_MD5,
                                     SPROF_WRITE_INDEX | SPROF_WRITE_ZSTD,
                                     SPROF_WRITE_SPLIT,
                                     SPROF_WRITE_SPLIT | SPROF_WRITE_INDEX};
  sprof_symbols *symbols = pick_module(shape);
  for (size_t i = 0; i < LENGTH_OF(layouts); i++)
    if (!(layouts[i] & SPROF_WRITE_SPLIT && shape->flags & SPROF_PROFILE_CONTEXT))
      assert_loads_module(encode(profile, SPROF_FORMAT_EXTBINARY, layouts[i]), symbols);
  assert_loads_module(encode(profile, SPROF_FORMAT_TEXT, 0), symbols);
  if (!(shape->flags & FORMAT_FLAGS))
    assert_loads_module(encode(profile, SPROF_FORMAT_RAW, 0), symbols);
  sprof_symbols_free(symbols);
}

/* With and without an index, so the two are equal as well. */
static void a_module_load_equals_a_filtered_full_load(void **state) {
  (void)state;
  for_every_kind(loads_modules);
}

static bool keep_all(void *context, sprof_name name) {
  (void)context;
  (void)name;
  return true;
}

static void accepts_all(const sprof_profile *profile, const profile_shape *shape) {
  blob bytes = encode(profile, SPROF_FORMAT_EXTBINARY, 0);
  sprof_selection selection = {.size = sizeof selection,
                               .keep = keep_all,
                               .flags = shape->seed % 2 ? SPROF_SELECT_FILTER_TARGETS : 0};
  assert_encodes_like(decode(bytes, &selection), profile, SPROF_FORMAT_EXTBINARY);
  free(bytes.data);
}

static void accepting_all_equals_a_plain_load(void **state) {
  (void)state;
  for_every_kind(accepts_all);
}

static void ignores_threads(const sprof_profile *profile, const profile_shape *shape) {
  static const sprof_write_options forms[] = {
      {.format = SPROF_FORMAT_TEXT},
      {.format = SPROF_FORMAT_EXTBINARY},
      {.flags = SPROF_WRITE_MD5 | SPROF_WRITE_COMPRESS},
      {.flags = SPROF_WRITE_INDEX | SPROF_WRITE_ZSTD},
  };
  sprof_host host = {.size = sizeof host, .threads = 2 + shape->seed % 6};
  for (size_t i = 0; i < LENGTH_OF(forms); i++) {
    sprof_write_options options = forms[i];
    options.size = sizeof options;
    options.host = &host;
    blob bytes = encode(profile, options.format, options.flags);
    sprof_profile *by_many;
    assert_ok(try_decode(bytes, &host, NULL, &by_many));
    sprof_profile *by_one = decode(bytes, NULL);
    assert_encodes_like(by_many, by_one, SPROF_FORMAT_EXTBINARY);
    assert_same_blob(encode_with(profile, &options), bytes);
    sprof_profile_release(by_one);
  }
}

/* Large enough to be cut into several pieces of work. */
static void many_threads_equal_one(void **state) {
  (void)state;
  static const uint32_t kinds[] = {SPROF_PROFILE_UNIQ | SPROF_PROFILE_VTABLES,
                                   SPROF_PROFILE_PROBE | SPROF_PROFILE_PREINLINED,
                                   SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE};
  for (size_t i = 0; i < LENGTH_OF(kinds); i++)
    try_shape(ignores_threads,
              (profile_shape){
                  .seed = 3 * i, .flags = kinds[i], .function_count = 6000, .symbol_list = true});
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_teardown(each_format_reads_back, report_shape),
      cmocka_unit_test_teardown(writing_md5_equals_building_from_guids, report_shape),
      cmocka_unit_test_teardown(a_module_load_equals_a_filtered_full_load, report_shape),
      cmocka_unit_test_teardown(accepting_all_equals_a_plain_load, report_shape),
      cmocka_unit_test_teardown(many_threads_equal_one, report_shape),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
