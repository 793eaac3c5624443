/* What LLVM's development branch adds to extbinary. No release writes it, so the files are built
 * here. */
#include "base/buffer.h"
#include "format/extbinary.h"
#include "testing.h"

typedef struct section {
  uint64_t type;
  uint64_t flags;
  sprof_buffer bytes;
} section;

/* Functions 10, 20 and 30, of which 20 calls 5, and the symbols 1, 2 and "listed". */
static blob eytzinger_file(uint64_t version) {
  enum { SUMMARY, NAMES, OFFSETS, BODIES, SYMBOLS, COUNT };
  section sections[COUNT] = {{.type = SPROF_SECTION_SUMMARY},
                             {.type = SPROF_SECTION_NAMES,
                              .flags = SPROF_NAMES_MD5 | SPROF_NAMES_FIXED | SPROF_NAMES_EYTZINGER},
                             {.type = SPROF_SECTION_OFFSETS, .flags = SPROF_OFFSETS_EYTZINGER},
                             {.type = SPROF_SECTION_BODIES},
                             {.type = SPROF_SECTION_SYMBOLS, .flags = SPROF_SYMBOLS_MD5}};
  sprof_put(&sections[SUMMARY].bytes, (uint8_t[]){9, 9, 1, 1, 3, 0}, 6);
  sprof_put(&sections[NAMES].bytes, (uint8_t[]){3, 0, 1}, 3);
  const uint64_t names[] = {20, 10, 30, 5}, symbols[] = {2, 1, guid_name("listed").guid};
  for (size_t i = 0; i < LENGTH_OF(names); i++)
    sprof_put_u64(&sections[NAMES].bytes, names[i]);
  const uint8_t bodies[] = {1, 0, 9, 1, 4, 0, 9, 1, 3, 8, 0, 0, 2, 7, 0, 0, 0, 1, 6, 0, 0};
  const uint32_t offsets[] = {0, 16, 11};
  sprof_put(&sections[BODIES].bytes, bodies, sizeof bodies);
  for (size_t i = 0; i < LENGTH_OF(offsets); i++) {
    sprof_put_u32(&sections[OFFSETS].bytes, offsets[i]);
    sprof_put_u64(&sections[SYMBOLS].bytes, symbols[i]);
  }

  sprof_buffer file = {0};
  sprof_put_uleb(&file, SPROF_MAGIC_EXTBINARY);
  sprof_put_uleb(&file, version);
  sprof_put_u64(&file, COUNT);
  uint64_t offset = file.size + (COUNT * sizeof(sprof_section));
  for (size_t i = 0; i < COUNT; i++) {
    const uint64_t fields[] = {sections[i].type, sections[i].flags, offset, sections[i].bytes.size};
    for (size_t j = 0; j < LENGTH_OF(fields); j++)
      sprof_put_u64(&file, fields[j]);
    offset += sections[i].bytes.size;
  }
  for (size_t i = 0; i < COUNT; i++) {
    sprof_put(&file, sections[i].bytes.data, sections[i].bytes.size);
    sprof_buffer_free(&sections[i].bytes);
  }
  blob bytes = blob_of(file.data, file.size);
  sprof_buffer_free(&file);
  return bytes;
}

static const char functions[] = "20:9:1\n 4: 9 5:8\n30:7:0\n10:6:0\n";

static void check_content(sprof_profile *profile) {
  assert_text(profile, functions);
  assert_int_equal(sprof_profile_symbol_count(profile), 3);
  assert_true(sprof_profile_lists_symbol(profile, (sprof_name){.guid = 1}));
  assert_false(sprof_profile_lists_symbol(profile, (sprof_name){.guid = 4}));
  sprof_profile_release(profile);
}

static void eytzinger_tables_and_hashed_symbols_are_read(void **state) {
  (void)state;
  for (uint64_t version = SPROF_FILE_VERSION; version <= SPROF_FILE_VERSION_LAST; version++) {
    blob bytes = eytzinger_file(version);
    sprof_profile *profile = decode(bytes, NULL);
    sprof_profile *rewritten = recode(profile, SPROF_FORMAT_EXTBINARY, 0);
    assert_text(rewritten, functions);
    sprof_profile_release(rewritten);
    check_content(profile);
    free(bytes.data);
  }
}

static void a_module_is_found_in_eytzinger_tables(void **state) {
  (void)state;
  blob bytes = eytzinger_file(SPROF_FILE_VERSION);
  sprof_symbols *symbols;
  assert_ok(sprof_symbols_new(&symbols));
  assert_ok(sprof_symbols_add(symbols, &(sprof_symbol){.name = {.guid = 30}}));
  sprof_selection selection = {.size = sizeof selection, .symbols = symbols};
  sprof_profile *profile = decode(bytes, &selection);
  assert_text(profile, "30:7:0\n");
  sprof_profile_release(profile);
  sprof_symbols_free(symbols);
  free(bytes.data);
}

static bool keep_warning(void *message, const sprof_error *warning) {
  (void)snprintf(message, 200, "%s", sprof_error_message(warning));
  return true;
}

/* Writes and releases the profile, which then lists only "listed". */
static void assert_still_listed(sprof_profile *profile, const char *warning) {
  char message[200] = "";
  sprof_host host = {.size = sizeof host, .on_warning = keep_warning, .context = message};
  blob bytes = encode_with(
      profile, &(sprof_write_options){.size = sizeof(sprof_write_options), .host = &host});
  assert_true(warning ? strstr(message, warning) != NULL : !*message);
  sprof_profile *written = decode(bytes, NULL);
  assert_int_equal(sprof_profile_symbol_count(written), 1);
  assert_name(sprof_profile_symbol(written, 0), "listed");
  sprof_profile_release(written);
  sprof_profile_release(profile);
  free(bytes.data);
}

static void hashed_symbols_are_written_where_their_names_are_known(void **state) {
  (void)state;
  blob bytes = eytzinger_file(SPROF_FILE_VERSION);
  sprof_symbols *module = symbols_of("listed", "unlisted", NULL);
  sprof_selection selection = {.size = sizeof selection, .symbols = module};
  assert_still_listed(decode(bytes, &selection), NULL);

  sprof_profile *whole = decode(bytes, NULL), *spelled;
  sprof_name name = sprof_name_of("listed");
  assert_ok(sprof_profile_spell_names(whole, &name, 1, NULL, &spelled));
  assert_still_listed(spelled, "2 of the symbol list's 3 entries are dropped");
  sprof_profile_release(whole);
  sprof_symbols_free(module);
  free(bytes.data);
}

static void composite_profiles_are_refused_by_name(void **state) {
  (void)state;
  blob bytes = eytzinger_file(SPROF_FILE_VERSION_COMPOSITE);
  sprof_profile *profile;
  assert_fails(try_decode(bytes, NULL, NULL, &profile), SPROF_ERROR_UNSUPPORTED, "composite");
  free(bytes.data);
}

static uint32_t support_of(blob bytes, blob *handed) {
  sprof_reader *reader;
  sprof_output *output;
  uint32_t support;
  assert_ok(sprof_reader_open_memory(bytes.data, bytes.size, NULL, NULL, &reader));
  assert_ok(sprof_reader_llvm_support(reader, NULL, &support));
  assert_ok(sprof_output_open_memory(&output));
  assert_ok(sprof_reader_write_whole(reader, NULL, output));
  *handed = blob_of_output(output);
  sprof_reader_free(reader);
  return support;
}

static void llvm_is_handed_what_it_reads(void **state) {
  (void)state;
  blob bytes = eytzinger_file(SPROF_FILE_VERSION), handed, again;
  assert_int_equal(support_of(bytes, &handed), SPROF_LLVM_CANNOT_READ);
  assert_int_equal(support_of(handed, &again), SPROF_LLVM_READS_ALIKE);
  sprof_profile *profile = decode(handed, NULL);
  assert_text(profile, functions);
  assert_same_blob(handed, again);
  free(bytes.data);

  sprof_write_options options = {.size = sizeof options, .format_version = 104};
  bytes = encode_with(profile, &options);
  assert_int_equal(support_of(bytes, &handed), SPROF_LLVM_CANNOT_READ);
  assert_same_blob(handed, encode(profile, SPROF_FORMAT_EXTBINARY, 0));
  enum { VERSION_AT = 9 };
  assert_int_equal(bytes.data[VERSION_AT]--, 104);
  assert_same_blob(bytes, encode(profile, SPROF_FORMAT_EXTBINARY, 0));
  options.format_version = 105;
  assert_fails(sprof_profile_save(profile, "/dev/null", &options), SPROF_ERROR_UNSUPPORTED, "105");
  sprof_profile_release(profile);
}

static void a_symbol_list_can_be_cut_to_nothing(void **state) {
  (void)state;
  sprof_profile *plain = parse("f:1:1\n"), *listed;
  sprof_name name = sprof_name_of("f");
  assert_ok(sprof_profile_add_symbols(plain, &name, 1, NULL, &listed));
  blob files[] = {eytzinger_file(SPROF_FILE_VERSION), encode(listed, SPROF_FORMAT_EXTBINARY, 0),
                  encode(listed, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_INDEX)};
  sprof_symbols *symbols = symbols_of("f", NULL);
  sprof_read_options options = {.size = sizeof options, .flags = SPROF_READ_NO_SYMBOLS};
  for (size_t i = 0; i < 2 * LENGTH_OF(files); i++) {
    sprof_selection selection = {.size = sizeof selection, .symbols = i % 2 ? symbols : NULL};
    sprof_reader *reader;
    sprof_profile *profile;
    assert_ok(
        sprof_reader_open_memory(files[i / 2].data, files[i / 2].size, NULL, &options, &reader));
    assert_ok(sprof_reader_load(reader, &selection, &profile));
    assert_true(sprof_profile_has_symbol_list(profile));
    assert_int_equal(sprof_profile_symbol_count(profile), 0);
    sprof_profile_release(profile);
    sprof_reader_free(reader);
  }
  for (size_t i = 0; i < LENGTH_OF(files); i++)
    free(files[i].data);
  sprof_symbols_free(symbols);
  sprof_profile_release(listed);
  sprof_profile_release(plain);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_symbol_list_can_be_cut_to_nothing),
      cmocka_unit_test(llvm_is_handed_what_it_reads),
      cmocka_unit_test(eytzinger_tables_and_hashed_symbols_are_read),
      cmocka_unit_test(a_module_is_found_in_eytzinger_tables),
      cmocka_unit_test(hashed_symbols_are_written_where_their_names_are_known),
      cmocka_unit_test(composite_profiles_are_refused_by_name),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
