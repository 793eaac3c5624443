/* The lookup index, the checksums and seekable zstd. */
#include "generate.h"
#include "testing.h"

#include "base/bytes.h"
#include "format/extbinary.h"
#include "format/index.h"

#include <zstd.h>

static sprof_profile *generate(const profile_shape *shape) {
  sprof_profile *profile;
  assert_ok(generate_profile(shape, &profile));
  return profile;
}

/* Every `stride`th name, and names before and after all others. */
static sprof_symbols *module_of(const profile_shape *shape, uint32_t stride) {
  sprof_symbols *symbols = symbols_of("!", "~~", NULL);
  for (uint32_t i = 0; i < generated_name_count(shape); i += stride) {
    generated_name name = generate_name(shape, i);
    assert_ok(sprof_symbols_add(symbols, &(sprof_symbol){.name = sprof_name_of(name.text)}));
  }
  return symbols;
}

static sprof_error *try_slice(blob file, const sprof_symbols *symbols, uint64_t flags, blob *out) {
  sprof_selection selection = {.size = sizeof selection, .symbols = symbols, .flags = flags};
  sprof_profile *slice;
  *out = (blob){0};
  sprof_error *error = try_decode(file, NULL, &selection, &slice);
  if (!error)
    *out = encode(slice, SPROF_FORMAT_EXTBINARY, 0);
  sprof_profile_release(slice);
  return error;
}

static blob slice_of(blob file, const sprof_symbols *symbols, uint64_t flags) {
  blob slice;
  assert_ok(try_slice(file, symbols, flags, &slice));
  return slice;
}

static sprof_section section_of(blob file, uint64_t type) {
  sprof_reader *reader;
  assert_ok(sprof_reader_open_memory(file.data, file.size, NULL, NULL, &reader));
  size_t count;
  const sprof_section *sections = sprof_reader_sections(reader, &count);
  sprof_section found = {0};
  for (size_t i = 0; i < count; i++)
    found = sections[i].type == type ? sections[i] : found;
  sprof_reader_free(reader);
  assert_int_not_equal(found.size, 0);
  return found;
}

static void count_fault(void *context, uint32_t severity, const sprof_error *finding) {
  (void)finding;
  *(size_t *)context += severity == SPROF_FINDING_FAULT;
}

static size_t count_faults(blob file) {
  blob_save(file, "checked");
  sprof_inspector *inspector;
  size_t faults = 0;
  assert_ok(sprof_inspector_open("checked", NULL, &inspector));
  assert_ok(sprof_inspector_check(inspector, count_fault, &faults));
  sprof_inspector_free(inspector);
  return faults;
}

static void assert_indexed_like_plain(const sprof_profile *profile, const profile_shape *shape,
                                      uint32_t flags, uint32_t wrapping) {
  blob plain = encode(profile, SPROF_FORMAT_EXTBINARY, flags);
  blob indexed = encode(profile, SPROF_FORMAT_EXTBINARY, flags | wrapping | SPROF_WRITE_INDEX);
  assert_int_equal(count_faults(indexed), 0);
  sprof_profile *wholes[] = {decode(plain, NULL), decode(indexed, NULL)};
  assert_same_extbinary(wholes[1], wholes[0]);
  static const uint64_t ways[] = {0, SPROF_SELECT_FOR_COMPILER, SPROF_SELECT_SKIP_FLAT};
  for (uint32_t i = 0; i < LENGTH_OF(ways); i++) {
    sprof_symbols *symbols = module_of(shape, 1 + 18 * i);
    assert_same_blob(slice_of(indexed, symbols, ways[i]), slice_of(plain, symbols, ways[i]));
    sprof_symbols_free(symbols);
  }
  sprof_profile_release(wholes[0]);
  sprof_profile_release(wholes[1]);
  free(plain.data);
  free(indexed.data);
}

static void indexed_equals_unindexed(void **state) {
  (void)state;
  static const uint32_t layouts[] = {0, SPROF_WRITE_MD5, SPROF_WRITE_SPLIT, SPROF_WRITE_COMPRESS};
  static const uint32_t sizes[] = {0, 1, 32, 500};
  for (size_t kind = 0; kind < profile_kind_count; kind++) {
    for (size_t size = 0; size < LENGTH_OF(sizes); size++) {
      profile_shape shape = {kind, size, profile_kinds[kind].flags, sizes[size], (kind + size) % 2,
                             false};
      sprof_profile *profile = generate(&shape);
      for (size_t i = 0; i < LENGTH_OF(layouts); i++)
        assert_indexed_like_plain(profile, &shape, layouts[i],
                                  (i + kind) % 2 ? SPROF_WRITE_ZSTD : 0);
      sprof_profile_release(profile);
    }
  }
}

static void long_names_are_found(void **state) {
  (void)state;
  static char name[1000];
  memset(name, 'n', sizeof name);
  sprof_builder *builder;
  assert_ok(sprof_builder_new(0, &builder));
  sprof_symbols *symbols = symbols_of("absent", NULL);
  for (size_t size = 1; size < sizeof name; size++) {
    sprof_builder_begin_function(builder, (sprof_name){name, size, 0}, size, 0);
    sprof_builder_end(builder);
    if (size % 3 == 0)
      assert_ok(sprof_symbols_add(symbols, &(sprof_symbol){.name = {name, size, 0}}));
  }
  sprof_profile *profile;
  assert_ok(sprof_builder_finish(builder, NULL, &profile));
  for (uint32_t flags = 0; flags <= SPROF_WRITE_INDEX; flags += SPROF_WRITE_INDEX) {
    blob file = encode(profile, SPROF_FORMAT_EXTBINARY, flags);
    sprof_profile *slice =
        decode(file, &(sprof_selection){.size = sizeof(sprof_selection), .symbols = symbols});
    assert_int_equal(sprof_profile_function_count(slice), 333);
    for (uint32_t i = 0; i < 333; i++)
      assert_int_equal(sprof_profile_function_name(slice, i).size, 999 - 3 * i);
    sprof_profile_release(slice);
    free(file.data);
  }
  sprof_profile_release(profile);
  sprof_symbols_free(symbols);
  sprof_builder_free(builder);
}

static blob indexed_file(const profile_shape *shape, uint32_t flags) {
  sprof_profile *profile = generate(shape);
  blob file = encode(profile, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_INDEX | flags);
  sprof_profile_release(profile);
  return file;
}

static void flip(blob file, uint64_t bit) {
  ((uint8_t *)file.data)[bit / 8] ^= (uint8_t)(1U << bit % 8);
}

static void every_flipped_bit_fails_a_whole_load(void **state) {
  (void)state;
  static const uint32_t layouts[] = {0, SPROF_WRITE_SPLIT};
  for (size_t i = 0; i < LENGTH_OF(layouts); i++) {
    blob file =
        indexed_file(&(profile_shape){.function_count = 2, .symbol_list = true}, layouts[i]);
    for (uint64_t bit = 0; bit < 8 * file.size; bit++) {
      flip(file, bit);
      sprof_profile *profile;
      sprof_error *error = try_decode(file, NULL, NULL, &profile);
      if (!error)
        fail_msg("bit %d of byte %d went unnoticed", (int)(bit % 8), (int)(bit / 8));
      sprof_error_free(error);
      if (bit % 61 == 0)
        assert_int_not_equal(count_faults(file), 0);
      flip(file, bit);
    }
    file.size++;
    assert_int_not_equal(count_faults(file), 0);
    free(file.data);
  }
}

static void a_damaged_index_never_gives_a_wrong_module(void **state) {
  (void)state;
  static const uint32_t kinds[] = {0, SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE};
  for (size_t i = 0; i < LENGTH_OF(kinds); i++) {
    profile_shape shape = {.flags = kinds[i], .function_count = 50, .symbol_list = true};
    blob file = indexed_file(&shape, 0);
    sprof_symbols *symbols = module_of(&shape, 23);
    blob expected = slice_of(file, symbols, 0);
    sprof_section index = section_of(file, SPROF_SECTION_INDEX);
    size_t refusals = 0;
    for (uint64_t bit = 8 * index.offset; bit < 8 * (index.offset + index.size); bit += 3) {
      flip(file, bit);
      blob slice;
      sprof_error *error = try_slice(file, symbols, 0, &slice);
      refusals += error != NULL;
      if (error)
        sprof_error_free(error);
      else
        assert_same_blob(slice, blob_of(expected.data, expected.size));
      flip(file, bit);
    }
    assert_true(refusals > index.size / 2);
    sprof_symbols_free(symbols);
    free(expected.data);
    free(file.data);
  }
}

static void an_index_for_other_sections_is_refused(void **state) {
  (void)state;
  profile_shape shape = {.function_count = 50};
  blob file = indexed_file(&shape, 0);
  sprof_symbols *symbols = module_of(&shape, 1);
  enum { FIRST_FLAGS_AT = 26 };
  flip(file, 8 * FIRST_FLAGS_AT + 34);
  blob slice;
  assert_fails(try_slice(file, symbols, 0, &slice), SPROF_ERROR_MALFORMED, "the index is wrong");
  sprof_symbols_free(symbols);
  free(file.data);
}

static void sections_of_an_unknown_version_are_ignored(void **state) {
  (void)state;
  profile_shape shape = {.function_count = 50};
  blob file = indexed_file(&shape, 0);
  sprof_symbols *symbols = module_of(&shape, 3);
  blob expected = slice_of(file, symbols, 0);
  for (uint64_t type = SPROF_SECTION_INDEX; type <= SPROF_SECTION_CHECKSUMS; type++) {
    sprof_section section = section_of(file, type);
    memset(file.data + section.offset, 0xee, (size_t)section.size);
    sprof_store32(file.data + section.offset, 2);
  }
  assert_same_blob(slice_of(file, symbols, 0), expected);
  sprof_profile_release(decode(file, NULL));
  sprof_symbols_free(symbols);
  free(file.data);
}

static void zstd_inflates_to_the_plain_file(void **state) {
  (void)state;
  sprof_profile *profile = generate(&(profile_shape){.function_count = 1500});
  for (uint32_t format = 0; format <= SPROF_FORMAT_GCOV; format++) {
    blob plain = encode(profile, format, SPROF_WRITE_INDEX);
    blob packed = encode(profile, format, SPROF_WRITE_INDEX | SPROF_WRITE_ZSTD);
    blob inflated = {malloc(plain.size), 0};
    inflated.size = ZSTD_decompress(inflated.data, plain.size, packed.data, packed.size);
    assert_same_blob(inflated, plain);
    free(packed.data);
  }
  sprof_profile_release(profile);
}

/* Damages each frame in turn. Only those that the load inflates can make it fail. */
static void a_module_load_inflates_few_frames(void **state) {
  (void)state;
  profile_shape shape = {.function_count = 6000};
  blob file = indexed_file(&shape, SPROF_WRITE_ZSTD);
  sprof_symbols *symbols = module_of(&shape, generated_name_count(&shape));
  uint32_t count = sprof_load32(file.data + file.size - SPROF_SEEK_FOOTER_SIZE);
  const char *entries = file.data + file.size - SPROF_SEEK_FOOTER_SIZE - 8 * (size_t)count;
  uint32_t touched = 0;
  uint64_t end = 0;
  for (size_t i = 0; i < count; i++) {
    end += sprof_load32(entries + 8 * i);
    flip(file, 8 * end - 1);
    blob slice;
    sprof_error *error = try_slice(file, symbols, 0, &slice);
    touched += error != NULL;
    sprof_error_free(error);
    free(slice.data);
    flip(file, 8 * end - 1);
  }
  assert_in_range(touched, 2, count / 3);
  sprof_symbols_free(symbols);
  free(file.data);
}

static void a_damaged_seek_table_is_reported(void **state) {
  (void)state;
  blob file = indexed_file(&(profile_shape){.function_count = 100}, SPROF_WRITE_ZSTD);
  size_t count = sprof_load32(file.data + file.size - SPROF_SEEK_FOOTER_SIZE);
  size_t table = file.size - SPROF_SEEK_FOOTER_SIZE - 8 * count - SPROF_SEEK_HEADER_SIZE;
  for (uint64_t bit = 8 * table; bit < 8 * file.size; bit++) {
    if (bit / 2 == 4 * (file.size - 5))
      continue; /* the descriptor's two unused bits */
    flip(file, bit);
    sprof_profile *profile;
    sprof_error *error = try_decode(file, NULL, NULL, &profile);
    assert_non_null(error);
    sprof_error_free(error);
    flip(file, bit);
  }
  free(file.data);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(indexed_equals_unindexed),
      cmocka_unit_test(long_names_are_found),
      cmocka_unit_test(every_flipped_bit_fails_a_whole_load),
      cmocka_unit_test(a_damaged_index_never_gives_a_wrong_module),
      cmocka_unit_test(an_index_for_other_sections_is_refused),
      cmocka_unit_test(sections_of_an_unknown_version_are_ignored),
      cmocka_unit_test(zstd_inflates_to_the_plain_file),
      cmocka_unit_test(a_module_load_inflates_few_frames),
      cmocka_unit_test(a_damaged_seek_table_is_reported),
  };
  return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
