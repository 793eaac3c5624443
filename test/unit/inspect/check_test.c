/* sprof_inspector_check(): what it finds in files that are damaged in one known way. */
#include "base/bytes.h"
#include "format/extbinary.h"
#include "format/index.h"
#include "generate.h"
#include "testing.h"

#include <libdeflate.h>

static const char three[] = "a:40:1\n 1: 30 b:20\nb:30:2\n 1: 29\nc:20:3\n 1: 20\n";

typedef struct findings {
  char text[4096];
  size_t size;
  uint32_t counts[3];
} findings;

static void collect(void *context, uint32_t severity, const sprof_error *finding) {
  findings *found = context;
  /* The profiles here are tiny. test/cli/doubtful-samples.sh tests that note. */
  if (severity == SPROF_FINDING_NOTE && (strstr(sprof_error_cause(finding), "too few samples") ||
                                         strstr(sprof_error_cause(finding), "no samples")))
    return;
  found->counts[severity]++;
  size_t room = sizeof found->text - found->size;
  int size = snprintf(found->text + found->size, room, "%s\n", sprof_error_message(finding));
  found->size += (size_t)size < room ? (size_t)size : 0;
}

/* Frees the bytes. */
static findings check(blob bytes) {
  findings found = {0};
  sprof_inspector *inspector;
  assert_ok(sprof_inspector_open_memory(bytes.data, bytes.size, "file", NULL, &inspector));
  assert_ok(sprof_inspector_check(inspector, collect, &found));
  sprof_inspector_free(inspector);
  free(bytes.data);
  return found;
}

static void assert_finds(blob bytes, uint32_t severity, uint32_t count, const char *text) {
  findings found = check(bytes);
  if (found.counts[severity] != count || !strstr(found.text, text) ||
      found.counts[0] + found.counts[1] + found.counts[2] != count)
    fail_msg("expected %u of severity %u with '%s', but found:\n%s", count, severity, text,
             found.text);
}

static blob file_of(const char *text, uint32_t flags) {
  sprof_profile *profile = parse(text);
  blob bytes = encode(profile, SPROF_FORMAT_EXTBINARY, flags);
  sprof_profile_release(profile);
  return bytes;
}

enum { TYPE = 0, FLAGS = 8, OFFSET = 16, SIZE = 24 };

/* A field of the first table entry of that type. */
static char *field(blob bytes, uint64_t type, size_t which) {
  char *entry = bytes.data + 18;
  while (sprof_load64(entry) != type)
    entry += 32;
  return entry + which;
}

static char *content(blob bytes, uint64_t type) {
  return bytes.data + sprof_load64(field(bytes, type, OFFSET));
}

static void toggle(blob bytes, uint64_t type, uint64_t flag) {
  sprof_store64(field(bytes, type, FLAGS), sprof_load64(field(bytes, type, FLAGS)) ^ flag);
}

static void what_we_write_is_clean(void **state) {
  (void)state;
  static const uint32_t options[] = {0,
                                     SPROF_WRITE_MD5 | SPROF_WRITE_COMPRESS,
                                     SPROF_WRITE_MD5_ULEB,
                                     SPROF_WRITE_INDEX,
                                     SPROF_WRITE_INDEX | SPROF_WRITE_MD5 | SPROF_WRITE_COMPRESS,
                                     SPROF_WRITE_SUMMARY_BY_CONTEXT,
                                     SPROF_WRITE_SPLIT | SPROF_WRITE_INDEX};
  for (size_t kind = 0; kind < profile_kind_count; kind++) {
    profile_shape shape = {.seed = kind, .flags = profile_kinds[kind].flags, .function_count = 30};
    shape.symbol_list = kind % 2;
    sprof_profile *profile;
    assert_ok(generate_profile(&shape, &profile));
    for (size_t i = 0; i < LENGTH_OF(options) - !!(shape.flags & SPROF_PROFILE_CONTEXT); i++)
      assert_finds(encode(profile, SPROF_FORMAT_EXTBINARY, options[i]), 0, 0, "");
    if (!(shape.flags & SPROF_PROFILE_MD5))
      assert_finds(encode(profile, SPROF_FORMAT_TEXT, 0), 0, 0, "");
    if (!shape.flags)
      assert_finds(encode(profile, SPROF_FORMAT_RAW, 0), 0, 0, "");
    sprof_profile_release(profile);
  }
}

static void each_damaged_function_is_named(void **state) {
  (void)state;
  blob bytes = file_of(three, 0);
  char *bodies = content(bytes, SPROF_SECTION_BODIES);
  bodies[8] = 9;  /* the target of a */
  bodies[21] = 7; /* the name of c */
  size_t place = (size_t)(bodies - bytes.data);
  char expected[256];
  (void)snprintf(expected, sizeof expected,
                 "offset %zu: name index 9 is out of range: it must be below 3\n"
                 "file: LBRProfileSection, offset %zu: name index 7",
                 place + 8, place + 21);
  assert_finds(bytes, SPROF_FINDING_FAULT, 2, expected);
}

static void each_damaged_section_is_named(void **state) {
  (void)state;
  blob bytes = file_of(three, SPROF_WRITE_COMPRESS);
  content(bytes, SPROF_SECTION_NAMES)[5] ^= 0x10;
  content(bytes, SPROF_SECTION_OFFSETS)[5] ^= 0x10;
  assert_finds(bytes, SPROF_FINDING_FAULT, 2, "damaged\nfile: FuncOffsetTableSection");
}

static void each_damaged_span_is_named(void **state) {
  (void)state;
  sprof_profile *profile;
  assert_ok(generate_profile(&(profile_shape){.function_count = 3000}, &profile));
  blob bytes = encode(profile, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_INDEX);
  sprof_profile_release(profile);
  /* Letters within names, where nothing but a checksum can tell. */
  for (size_t span = 0; span < 2; span++)
    ++*(char *)memmem(bytes.data + (span * SPROF_CHECKSUM_SPAN), SPROF_CHECKSUM_SPAN, "constant",
                      8);
  assert_finds(bytes, SPROF_FINDING_FAULT, 2, "NameTableSection, offset 65536: checksum mismatch");
}

/* The index is left as it was for other names, under checksums that are right. */
static blob indexed_with_names(const char table[6]) {
  blob bytes = file_of("a:9:1\nbb:7:1\n", SPROF_WRITE_INDEX);
  memcpy(content(bytes, SPROF_SECTION_NAMES), table, 6);
  char *sums = content(bytes, SPROF_SECTION_CHECKSUMS);
  sprof_store32(sums + 4, libdeflate_crc32(0, bytes.data, (size_t)(sums - bytes.data)));
  sprof_store32(sums + 8, libdeflate_crc32(0, sums, 8));
  return bytes;
}

static void an_index_that_misleads_is_a_fault(void **state) {
  (void)state;
  assert_finds(indexed_with_names("\2aa\0b"), SPROF_FINDING_FAULT, 2, "does not lead to aa");
  assert_finds(indexed_with_names("\2c\0bb"), SPROF_FINDING_FAULT, 1, "not in order");
}

static void sections_must_tile_the_file(void **state) {
  (void)state;
  blob bytes = file_of(three, 0);
  --*field(bytes, SPROF_SECTION_OFFSETS, OFFSET);
  assert_finds(bytes, SPROF_FINDING_FAULT, 1, "overlaps LBRProfileSection");
  bytes = file_of(three, 0);
  bytes.size++;
  assert_finds(bytes, SPROF_FINDING_WARNING, 1, "no section");
  bytes = file_of(three, 0);
  bytes.size = 100;
  assert_finds(bytes, SPROF_FINDING_FAULT, 1, "header");
}

static void the_offset_table_must_match_the_bodies(void **state) {
  (void)state;
  blob bytes = file_of(three, 0);
  content(bytes, SPROF_SECTION_OFFSETS)[4]++;
  assert_finds(bytes, SPROF_FINDING_FAULT, 1, "b is listed where no function starts");
  bytes = file_of(three, 0);
  content(bytes, SPROF_SECTION_OFFSETS)[3] = 2;
  content(bytes, SPROF_SECTION_OFFSETS)[5] = 1;
  assert_finds(bytes, SPROF_FINDING_FAULT, 2, "c is listed where another function starts");
  bytes = file_of(three, 0);
  content(bytes, SPROF_SECTION_OFFSETS)[0] = 2;
  *field(bytes, SPROF_SECTION_OFFSETS, SIZE) -= 2;
  bytes.size -= 2;
  assert_finds(bytes, SPROF_FINDING_FAULT, 1, "c is not in the offset table");
}

static void a_table_that_the_compiler_would_not_use_is_warned_of(void **state) {
  (void)state;
  blob bytes = file_of(three, 0);
  bytes.size -= sprof_load64(field(bytes, SPROF_SECTION_OFFSETS, SIZE));
  sprof_store64(field(bytes, SPROF_SECTION_OFFSETS, SIZE), 0);
  assert_finds(bytes, SPROF_FINDING_WARNING, 1, "would load none");

  bytes = file_of(three, 0);
  char entry[32];
  char *offsets = field(bytes, SPROF_SECTION_OFFSETS, TYPE);
  memcpy(entry, offsets, sizeof entry);
  memcpy(offsets, offsets + sizeof entry, sizeof entry);
  memcpy(offsets + sizeof entry, entry, sizeof entry);
  assert_finds(bytes, SPROF_FINDING_WARNING, 1, "would load none");

  bytes = file_of("[a:1 @ b]:5:1\n 1: 5\n", 0);
  toggle(bytes, SPROF_SECTION_OFFSETS, SPROF_OFFSETS_ORDERED);
  assert_finds(bytes, SPROF_FINDING_WARNING, 1, "ordered");
}

static void the_summary_must_match_the_counts(void **state) {
  (void)state;
  for (size_t figure = 0; figure < 5; figure++) {
    for (int change = -1; change <= 1; change += 2) {
      blob bytes = file_of(three, 0);
      char *stored = content(bytes, SPROF_SECTION_SUMMARY) + figure;
      *stored = (char)(*stored + change);
      assert_finds(bytes, SPROF_FINDING_FAULT, 1, "the summary gives the");
    }
  }
  blob bytes = file_of(three, 0);
  content(bytes, SPROF_SECTION_BODIES)[17]--; /* the count of b */
  assert_finds(bytes, SPROF_FINDING_FAULT, 2, "as 79, but the functions have 78");
}

static void a_slice_is_only_noted(void **state) {
  (void)state;
  static const char *const texts[] = {three, "[b]:9:1\n 1: 9\n[a:1 @ c]:7:1\n 1: 7\n"};
  sprof_symbols *symbols = symbols_of("b", NULL);
  for (size_t i = 0; i < LENGTH_OF(texts); i++) {
    blob whole = file_of(texts[i], 0);
    sprof_profile *slice =
        decode(whole, &(sprof_selection){.size = sizeof(sprof_selection), .symbols = symbols});
    assert_finds(encode(slice, SPROF_FORMAT_EXTBINARY, 0), SPROF_FINDING_NOTE, 1, "slice");
    sprof_profile_release(slice);
    free(whole.data);
  }
  sprof_symbols_free(symbols);
}

static void flags_must_match_the_names(void **state) {
  (void)state;
  blob bytes = file_of("f.__uniq.1:5:1\n", 0);
  toggle(bytes, SPROF_SECTION_NAMES, SPROF_NAMES_UNIQ);
  assert_finds(bytes, SPROF_FINDING_FAULT, 1, "f.__uniq.1");
  bytes = file_of(three, 0);
  toggle(bytes, SPROF_SECTION_NAMES, SPROF_NAMES_UNIQ);
  assert_finds(bytes, SPROF_FINDING_WARNING, 1, "uniq flag is set");
  bytes = file_of(three, SPROF_WRITE_MD5);
  toggle(bytes, SPROF_SECTION_NAMES, SPROF_NAMES_MD5);
  assert_finds(bytes, SPROF_FINDING_FAULT, 1, "fixlenmd5");
}

static void names_that_the_compiler_never_looks_up_are_warned_of(void **state) {
  (void)state;
  blob bytes = file_of("x5822663052811949562:5:1\n", 0);
  content(bytes, SPROF_SECTION_NAMES)[1] = '1';
  assert_finds(bytes, SPROF_FINDING_WARNING, 1, "decimal GUIDs are stored as strings");
  assert_finds(file_of("f.llvm.1:5:1\n", 0), SPROF_FINDING_WARNING, 1, "f.llvm.1");
  assert_finds(blob_of_file(INPUTS_DIR "/seeds/llvm13.afdo"), SPROF_FINDING_WARNING, 1, "LLVM 13");
  assert_finds(blob_of_file(INPUTS_DIR "/seeds/compact.afdo"), SPROF_FINDING_WARNING, 1, "compact");
}

static void text_that_llvm_misreads_is_warned_of(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"\xef\xbb\xbfg:1:1\n", "file:1: LLVM takes the byte-order mark"},
      {"f:1:1\n\t1: 1\n", "file:2: LLVM does not take a tab"},
      {"# note \nf:1:1\r\n 1: 1 \r\n", "file:3: LLVM refuses a line that ends in a blank"},
      {"f:1:1\n 1:33\n 2:44", "(2 such lines)"},
      {"f:1:1\n 1: 3 # see a.c:8\n", "file:2: LLVM knows no comment"},
      {"15822663052811949562:1:1\n", "decimal GUIDs"}};
  for (size_t i = 0; i < LENGTH_OF(cases); i++)
    assert_finds(blob_of(cases[i][0], strlen(cases[i][0])), SPROF_FINDING_WARNING, 1, cases[i][1]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(what_we_write_is_clean),
      cmocka_unit_test(each_damaged_function_is_named),
      cmocka_unit_test(each_damaged_section_is_named),
      cmocka_unit_test(each_damaged_span_is_named),
      cmocka_unit_test(an_index_that_misleads_is_a_fault),
      cmocka_unit_test(sections_must_tile_the_file),
      cmocka_unit_test(the_offset_table_must_match_the_bodies),
      cmocka_unit_test(a_table_that_the_compiler_would_not_use_is_warned_of),
      cmocka_unit_test(the_summary_must_match_the_counts),
      cmocka_unit_test(a_slice_is_only_noted),
      cmocka_unit_test(flags_must_match_the_names),
      cmocka_unit_test(names_that_the_compiler_never_looks_up_are_warned_of),
      cmocka_unit_test(text_that_llvm_misreads_is_warned_of),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
