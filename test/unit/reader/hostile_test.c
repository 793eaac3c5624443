/* Cut and bit-flipped files: no crash, no hang, and no cut binary file accepted. */
#include "exercise.h"
#include "generate.h"
#include "testing.h"

#include <glob.h>
#include <zstd.h>

typedef struct encoding {
  uint32_t kind;
  uint32_t format;
  uint32_t flags;
} encoding;

enum { CONTEXTS = SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE };

static const encoding encodings[] = {
    {SPROF_PROFILE_VTABLES, SPROF_FORMAT_EXTBINARY, 0},
    {SPROF_PROFILE_PROBE | SPROF_PROFILE_PREINLINED, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_MD5},
    {CONTEXTS, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_MD5_ULEB},
    {0, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_SPLIT | SPROF_WRITE_COMPRESS},
    {SPROF_PROFILE_PROBE, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_INDEX},
    {CONTEXTS, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_INDEX | SPROF_WRITE_COMPRESS},
    {0, SPROF_FORMAT_EXTBINARY, SPROF_WRITE_INDEX | SPROF_WRITE_ZSTD},
    {0, SPROF_FORMAT_RAW, 0},
    {0, SPROF_FORMAT_GCOV, 0},
    {CONTEXTS, SPROF_FORMAT_TEXT, 0},
};

static blob small_file(encoding form) {
  const char *path = INPUTS_DIR "/seeds/plain.prof";
  if (form.kind & SPROF_PROFILE_PROBE)
    path =
        form.kind == CONTEXTS ? INPUTS_DIR "/seeds/context.prof" : INPUTS_DIR "/seeds/probe.prof";
  if (form.kind & SPROF_PROFILE_VTABLES)
    path = INPUTS_DIR "/seeds/vtables.prof";
  sprof_profile *profile;
  assert_ok(sprof_profile_open(path, NULL, NULL, &profile));
  blob bytes = encode(profile, form.format, form.flags);
  sprof_profile_release(profile);
  return bytes;
}

typedef struct verdict {
  bool loaded;
  bool module_loaded;
  bool passed_check;
} verdict;

/* The copy is exactly `size` bytes, so AddressSanitizer sees any read past the end. */
static verdict exercise(const char *bytes, size_t size) {
  char *copy = malloc(size ? size : 1);
  assert_non_null(copy);
  memcpy(copy, bytes, size);
  verdict result = {.loaded = exercise_whole(copy, size)};
  result.module_loaded = exercise_module(copy, size);
  result.passed_check = exercise_inspector(copy, size);
  free(copy);
  return result;
}

static void assert_cut_is_refused(blob bytes, size_t size) {
  verdict result = exercise(bytes.data, size);
  if (result.loaded || result.module_loaded || result.passed_check)
    fail_msg("%zu of %zu bytes were accepted", size, bytes.size);
}

/* Text has no mark at its end. gcov's last two sections and zstd's seek table are optional, and
 * hold no samples. */
static bool may_end_at(encoding form, blob bytes, size_t size) {
  const char *rest = size + 4 < bytes.size ? bytes.data + size : "none";
  if (form.format == SPROF_FORMAT_GCOV)
    return memcmp(rest, "\0\0\0\xae", 4) == 0 || memcmp(rest, "\0\0\0\xaf", 4) == 0;
  if (form.flags & SPROF_WRITE_ZSTD)
    return memcmp(rest, "\x5e\x2a\x4d\x18", 4) == 0;
  return form.format == SPROF_FORMAT_TEXT;
}

static void every_cut_is_refused(void **state) {
  (void)state;
  for (size_t i = 0; i < LENGTH_OF(encodings); i++) {
    blob bytes = small_file(encodings[i]);
    assert_true(exercise(bytes.data, bytes.size).passed_check);
    for (size_t size = 0; size < bytes.size; size++) {
      if (may_end_at(encodings[i], bytes, size))
        exercise(bytes.data, size);
      else
        assert_cut_is_refused(bytes, size);
    }
    free(bytes.data);
  }
}

static void flip(blob bytes, size_t bit) {
  ((uint8_t *)bytes.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
}

/* zstd has bits that do not change what it inflates to. */
static bool inflates_to(blob bytes, blob content) {
  char inflated[4096];
  return ZSTD_decompress(inflated, sizeof inflated, bytes.data, bytes.size) == content.size &&
         memcmp(inflated, content.data, content.size) == 0;
}

static void every_flip_of_an_indexed_file_is_caught(void **state) {
  (void)state;
  for (size_t i = 0; i < LENGTH_OF(encodings); i++) {
    if (!(encodings[i].flags & SPROF_WRITE_INDEX))
      continue;
    blob bytes = small_file(encodings[i]);
    encoding inside = encodings[i];
    inside.flags &= ~(uint32_t)SPROF_WRITE_ZSTD;
    blob content = small_file(inside);
    for (size_t bit = 0; bit < bytes.size * 8; bit++) {
      flip(bytes, bit);
      if (exercise_inspector(bytes.data, bytes.size) && !inflates_to(bytes, content))
        fail_msg("encoding %zu: bit %zu of byte %zu went unnoticed", i, bit % 8, bit / 8);
      flip(bytes, bit);
    }
    free(content.data);
    free(bytes.data);
  }
}

static void a_flip_in_any_byte_is_survived(void **state) {
  (void)state;
  uint64_t random = 1;
  for (size_t i = 0; i < LENGTH_OF(encodings); i++) {
    blob bytes = small_file(encodings[i]);
    size_t refused = 0;
    for (size_t at = 0; at < bytes.size; at++) {
      size_t bit = (at * 8) + random_below(&random, 8);
      flip(bytes, bit);
      refused += !exercise(bytes.data, bytes.size).loaded;
      flip(bytes, bit);
    }
    assert_true(refused > 0);
    free(bytes.data);
  }
}

/* HOSTILE_PROFILE in the environment names a binary profile to use in place of a generated one. */
static void a_thousand_damaged_copies_do_no_harm(void **state) {
  (void)state;
  sprof_profile *profile;
  assert_ok(
      generate_profile(&(profile_shape){.function_count = 40, .symbol_list = true}, &profile));
  const char *path = getenv("HOSTILE_PROFILE");
  blob bytes = path ? blob_of_file(path) : encode(profile, SPROF_FORMAT_EXTBINARY, 0);
  sprof_profile_release(profile);
  uint64_t random = 1;
  for (int round = 0; round < 500; round++) {
    assert_cut_is_refused(bytes, random_next(&random) % bytes.size);
    size_t bit = random_next(&random) % (bytes.size * 8);
    flip(bytes, bit);
    exercise(bytes.data, bytes.size);
    flip(bytes, bit);
  }
  free(bytes.data);
}

/* Each of these once broke one of the promises that exercise.c checks. */
static void the_fuzzers_findings_stay_fixed(void **state) {
  (void)state;
  glob_t found;
  assert_int_equal(glob(INPUTS_DIR "/findings/*", 0, NULL, &found), 0);
  for (size_t i = 0; i < found.gl_pathc; i++) {
    blob bytes = blob_of_file(found.gl_pathv[i]);
    bool loaded = exercise(bytes.data, bytes.size).loaded;
    assert_int_equal(exercise_round_trip(bytes.data, bytes.size), loaded);
    free(bytes.data);
  }
  globfree(&found);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_cut_is_refused),
      cmocka_unit_test(every_flip_of_an_indexed_file_is_caught),
      cmocka_unit_test(a_flip_in_any_byte_is_survived),
      cmocka_unit_test(a_thousand_damaged_copies_do_no_harm),
      cmocka_unit_test(the_fuzzers_findings_stay_fixed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
