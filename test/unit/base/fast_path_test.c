/* Each fast path against the plain one, at every instruction set that this processor has. */
#include "generate.h"
#include "testing.h"

#include "base/simd/cpu.h"
#include "base/simd/find_nuls.h"
#include "base/simd/pack.h"
#include "base/simd/unpack.h"
#include "base/sort.h"
#include "canon/md5_lanes.h"
#include "model/function/add_functions.h"
#include "model/function/decode_fast.h"
#include "model/summary.h"

#include <inttypes.h>

static uint64_t random_width(uint64_t *seed, uint32_t most_bits) {
  return random_next(seed) >> (63 - random_below(seed, most_bits));
}

/* The numbers that end in the bytes as a cursor reads them, or SIZE_MAX as sprof_unpack() says. */
static size_t unpack_by_cursor(sprof_span bytes, uint64_t *numbers) {
  size_t count = 0;
  size_t start = 0;
  for (size_t end = 0; end < bytes.size; end++) {
    if (end - start == SPROF_ULEB_MAX - 1 && bytes.data[end] > 1)
      return SIZE_MAX;
    if (bytes.data[end] >= 0x80)
      continue;
    if (end > start && !bytes.data[end])
      return SIZE_MAX;
    sprof_cursor in = sprof_cursor_of((sprof_span){bytes.data + start, end + 1 - start}, NULL, 0);
    numbers[count++] = sprof_cursor_uleb(&in);
    assert_ok(sprof_cursor_finish(&in));
    start = end + 1;
  }
  return count;
}

static void unpacking_equals_a_cursor(void **state) {
  (void)state;
  enum { MOST = 400 };
  uint64_t seed = 1;
  size_t refusals = 0;
  for (uint32_t round = 0; round < 4000; round++) {
    uint8_t packed[MOST + SPROF_ULEB_MAX];
    size_t size = random_below(&seed, MOST);
    for (uint8_t *at = packed; at <= packed + size;)
      at = sprof_write_uleb(at, random_width(&seed, 1 + round % 64));
    if (size && round % 3 == 0)
      packed[random_below(&seed, (uint32_t)size)] = round % 2 ? 0 : 0xff;
    uint8_t *exact = memcpy(malloc(size + !size), packed, size);
    uint64_t expected[MOST];
    size_t count = unpack_by_cursor((sprof_span){exact, size}, expected);
    refusals += count == SIZE_MAX;
    for (unsigned level = 0; level <= sprof_cpu_level(); level++) {
      uint64_t *numbers = malloc((size + SPROF_UNPACK_SLACK) * sizeof *numbers);
      assert_int_equal(sprof_unpack(level, (sprof_span){exact, size}, numbers), count);
      if (count != SIZE_MAX)
        assert_memory_equal(numbers, expected, count * sizeof *numbers);
      free(numbers);
    }
    uint8_t *end = packed;
    for (size_t i = 0; count != SIZE_MAX && i < count; i++)
      end = sprof_write_uleb(end, expected[i]);
    if (count != SIZE_MAX)
      assert_int_equal(sprof_packed_size((sprof_span){exact, size}, count), end - packed);
    free(exact);
  }
  assert_in_range(refusals, 100, 2000);
}

static void packing_equals_writing_each_number(void **state) {
  (void)state;
  enum { MOST = 40 };
  uint64_t seed = 9;
  for (uint32_t round = 0; round < 4000; round++) {
    uint64_t numbers[MOST];
    uint8_t expected[MOST * SPROF_ULEB_MAX];
    uint8_t *end = expected;
    size_t count = random_below(&seed, MOST);
    for (size_t i = 0; i < count; i++) {
      numbers[i] = random_width(&seed, 1 + round % 64) << (round % 3 ? 0 : 7 * (i % 8));
      end = sprof_write_uleb(end, numbers[i]);
    }
    size_t size = (size_t)(end - expected);
    for (unsigned level = 0; level <= sprof_cpu_level(); level++) {
      uint8_t *packed = malloc(size + SPROF_PACK_SLACK);
      assert_int_equal(sprof_pack(level, numbers, count, packed) - packed, size);
      assert_memory_equal(packed, expected, size);
      free(packed);
    }
  }
}

static void terminators_are_found_alike(void **state) {
  (void)state;
  static uint8_t bytes[SPROF_SCAN_SIZE];
  static uint16_t positions[SPROF_SCAN_SIZE + SPROF_SCAN_SLACK];
  uint64_t seed = 2;
  for (uint32_t spacing = 1; spacing < 200; spacing++) {
    size_t size = spacing % 2 ? sizeof bytes : random_below(&seed, sizeof bytes);
    for (size_t i = 0; i < size; i++)
      bytes[i] = (uint8_t)random_below(&seed, spacing);
    for (unsigned level = 0; level <= sprof_cpu_level(); level++) {
      size_t count = sprof_find_nuls(level, (sprof_span){bytes, size}, positions);
      size_t seen = 0;
      for (size_t i = 0; i < size; i++)
        if (!bytes[i])
          assert_int_equal(positions[seen++], i);
      assert_int_equal(count, seen);
    }
  }
}

static void many_lanes_of_md5_equal_one(void **state) {
  (void)state;
  enum { LONGEST = 300 };
  uint64_t seed = 3;
  sprof_string_set set = {0};
  for (size_t size = 0; size < LONGEST; size++) {
    uint8_t text[LONGEST];
    for (size_t i = 0; i < size; i++)
      text[i] = (uint8_t)(1 + random_below(&seed, 255));
    sprof_name_key key;
    sprof_string_set_append(&set, (sprof_span){text, size});
    sprof_string_set_append(&set, sprof_name_to_span((sprof_name){.guid = seed}, &key));
  }
  sprof_strings names = sprof_string_set_view(&set);
  for (unsigned level = 0; level <= sprof_cpu_level(); level++) {
    uint64_t guids[2 * LONGEST] = {0};
    sprof_md5_guids(level, &names, 0, names.count, guids);
    for (uint32_t id = 0; id < names.count; id++)
      assert_int_equal(guids[id], sprof_name_guid(sprof_names_at(&names, id)));
  }
  sprof_string_set_free(&set);
}

static void decimals_equal_printf(void **state) {
  (void)state;
  uint64_t seed = 4;
  uint64_t power = 1;
  for (uint32_t i = 0; i < 100000; i++) {
    uint64_t value = i < 40 ? power - i % 2 : random_width(&seed, 64);
    power *= i % 2 ? 10 : 1;
    char expected[SPROF_DECIMAL_MAX + 1];
    uint8_t actual[SPROF_DECIMAL_MAX + 1];
    (void)snprintf(expected, sizeof expected, "%" PRIu64, value);
    *sprof_write_decimal(actual, value) = 0;
    assert_string_equal((char *)actual, expected);
  }
}

static int compare_pairs(const void *left, const void *right) {
  const sprof_pair *a = left;
  const sprof_pair *b = right;
  if (a->key != b->key)
    return a->key < b->key ? -1 : 1;
  return (a->value > b->value) - (a->value < b->value);
}

static void the_radix_sort_is_stable(void **state) {
  (void)state;
  static sprof_pair pairs[3000];
  static sprof_pair expected[LENGTH_OF(pairs)];
  uint64_t seed = 5;
  for (uint32_t bits = 1; bits <= 64; bits++) {
    size_t count = random_below(&seed, LENGTH_OF(pairs));
    for (size_t i = 0; i < count; i++)
      pairs[i] = expected[i] = (sprof_pair){random_width(&seed, bits), i};
    assert_true(sprof_sort_pairs(pairs, count));
    qsort(expected, count, sizeof *expected, compare_pairs);
    assert_memory_equal(pairs, expected, count * sizeof *pairs);
  }
}

static void a_union_maps_each_string_to_its_place(void **state) {
  (void)state;
  enum { TABLES = 3, STRINGS = 2000 };
  uint64_t seed = 6;
  sprof_string_set sets[TABLES] = {0};
  sprof_strings tables[TABLES];
  static uint32_t places[TABLES][STRINGS];
  for (size_t t = 0; t < TABLES; t++) {
    for (size_t i = 0; i < STRINGS; i++) {
      uint8_t text[24] = {0};
      text[random_below(&seed, sizeof text)] = (uint8_t)random_below(&seed, 4) * 0x55;
      text[random_below(&seed, sizeof text)] = (uint8_t)random_below(&seed, 2);
      sprof_string_set_append(&sets[t], (sprof_span){text, random_below(&seed, sizeof text)});
    }
    tables[t] = sprof_string_set_view(&sets[t]);
  }
  sprof_pool pool = {0};
  sprof_strings all;
  uint32_t *maps[TABLES] = {places[0], places[1], places[2]};
  assert_ok(sprof_strings_union(tables, maps, TABLES, 1, &pool, &all));
  assert_true(sprof_strings_ascend(&all));
  for (size_t t = 0; t < TABLES; t++) {
    for (uint32_t id = 0; id < STRINGS; id++)
      assert_true(sprof_span_equal(sprof_strings_at(&all, places[t][id]),
                                   sprof_strings_at(&tables[t], id)));
    sprof_string_set_free(&sets[t]);
  }
  sprof_pool_free(&pool);
}

static blob bytes_of(const sprof_function *function) {
  uint32_t encoding = sprof_encoding_of(function);
  uint8_t *start = malloc(sprof_encoded_bound(function));
  uint8_t *end =
      sprof_encode_metadata(sprof_encode_body(start, function, encoding), function, encoding);
  return (blob){(char *)start, (size_t)(end - start)};
}

static sprof_profile *profile_of_kind(size_t kind) {
  sprof_profile *profile;
  assert_ok(generate_profile(&(profile_shape){.seed = kind,
                                              .flags = profile_kinds[kind].flags,
                                              .function_count = 60,
                                              .huge_counts = kind % 2},
                             &profile));
  return profile;
}

/* Returns whether the fast decoder took the bytes. */
static bool decodes_alike(sprof_span bytes, bool exact, sprof_bounds bounds, uint32_t encoding) {
  sprof_function fast = {0};
  sprof_function plain = {0};
  size_t size = sprof_decode_body_fast(bytes, exact, bounds, encoding, &fast);
  if (size) {
    sprof_cursor in = sprof_cursor_of(bytes, NULL, 0);
    sprof_decode_body_plain(&in, bounds, encoding, &plain);
    assert_ok(sprof_cursor_error(&in));
    assert_int_equal(sprof_cursor_offset(&in), size);
    assert_ok(sprof_function_tidy(&fast, (sprof_rules){0}, NULL));
    assert_same_blob(bytes_of(&fast), bytes_of(&plain));
  }
  sprof_function_destroy(&fast);
  sprof_function_destroy(&plain);
  return size;
}

static void the_fast_decoder_takes_only_what_the_plain_one_does(void **state) {
  (void)state;
  uint64_t seed = 7;
  for (size_t kind = 0; kind < profile_kind_count; kind++) {
    sprof_profile *profile = profile_of_kind(kind);
    sprof_bounds bounds = sprof_profile_bounds(profile);
    for (uint32_t i = 0; i < profile->entry_count; i++) {
      const sprof_entry *entry = &profile->entries[i];
      blob copy = blob_of(entry->body, entry->body_size);
      sprof_span bytes = {(uint8_t *)copy.data, copy.size};
      assert_true(decodes_alike(bytes, true, bounds, entry->flags));
      assert_true(
          decodes_alike((sprof_span){bytes.data, bytes.size + 1}, false, bounds, entry->flags));
      assert_false(
          decodes_alike((sprof_span){bytes.data, bytes.size - 1}, true, bounds, entry->flags));
      for (int change = 0; change < 20; change++) {
        uint32_t at = random_below(&seed, entry->body_size);
        copy.data[at] = (char)(entry->body[at] ^ 1U << random_below(&seed, 8));
        decodes_alike(bytes, change % 2, bounds, entry->flags);
        copy.data[at] = (char)entry->body[at];
      }
      free(copy.data);
    }
    sprof_profile_release(profile);
  }
}

static void merging_equals_grafting_and_normalizing(void **state) {
  (void)state;
  for (size_t kind = 0; kind < profile_kind_count; kind++) {
    sprof_profile *profile = profile_of_kind(kind);
    sprof_rules rules = {.first_attributes = kind % 2};
    sprof_sum sum = {.rules = rules};
    sprof_function draft = {0};
    for (uint32_t i = 0; i < 2 * profile->entry_count; i++) {
      sprof_function *term = sprof_sum_next(&sum);
      assert_ok(sprof_profile_decode(profile, i / 2, term));
      draft.head += term->head;
      assert_int_not_equal(sprof_function_graft(&draft, SPROF_NONE, (sprof_location){0}, term, 0),
                           SPROF_NONE);
      assert_ok(sprof_sum_add(&sum));
    }
    assert_ok(sprof_sum_finish(&sum));
    assert_ok(sprof_function_normalize(&draft, rules, NULL));
    draft.key = sum.total.key;
    assert_same_blob(bytes_of(&sum.total), bytes_of(&draft));
    sprof_sum_free(&sum);
    sprof_function_destroy(&draft);
    sprof_profile_release(profile);
  }
}

/* The definition: walk all the counts from the largest down. */
static void assert_summary_of(const sprof_summary *summary, sprof_pair *counts, size_t count) {
  qsort(counts, count, sizeof *counts, compare_pairs);
  uint64_t sum = 0;
  uint64_t last = 0;
  size_t left = count;
  for (size_t i = 0; i < summary->cutoff_count; i++) {
    uint64_t wanted = (uint64_t)((sprof_u128)summary->total * summary->cutoffs[i].cutoff / 1000000);
    while (sum < wanted && left)
      for (last = counts[left - 1].key; left && counts[left - 1].key == last; left--)
        sum += last;
    assert_int_equal(summary->cutoffs[i].min_count, last);
    assert_int_equal(summary->cutoffs[i].count, count - left);
  }
}

static void the_banded_summary_equals_a_sort(void **state) {
  (void)state;
  static sprof_pair counts[3000];
  uint64_t seed = 8;
  for (uint32_t bits = 1; bits <= 64; bits++) {
    sprof_builder *builder;
    assert_ok(sprof_builder_new(0, &builder));
    sprof_builder_begin_function(builder, sprof_name_of("f"), 1, 1);
    uint64_t total = 0;
    for (uint32_t i = 0; i < LENGTH_OF(counts); i++) {
      counts[i].key = i % 4 == 3 ? counts[i - 1].key : random_width(&seed, bits);
      total += counts[i].key;
      sprof_builder_add_line(builder, (sprof_location){i, 0}, counts[i].key);
    }
    sprof_builder_end(builder);
    sprof_profile *profile;
    const sprof_summary *summary;
    assert_ok(sprof_builder_finish(builder, NULL, &profile));
    assert_ok(sprof_profile_summary(profile, &summary));
    assert_int_equal(summary->total, total);
    assert_summary_of(summary, counts, LENGTH_OF(counts));
    sprof_profile_release(profile);
    sprof_builder_free(builder);
  }
}

/* A blank at the end of each line keeps the text reader off its fast path. */
static void simple_text_lines_read_like_any_other(void **state) {
  (void)state;
  for (size_t kind = 0; kind < profile_kind_count; kind++) {
    sprof_profile *profile = profile_of_kind(kind);
    blob text = encode(profile, SPROF_FORMAT_TEXT, 0);
    blob padded = {malloc(2 * text.size), 0};
    for (size_t i = 0; i < text.size; i++) {
      padded.data[padded.size] = '\t';
      padded.size += text.data[i] == '\n';
      padded.data[padded.size++] = text.data[i];
    }
    sprof_profile *fast = decode(text, NULL);
    sprof_profile *plain = decode(padded, NULL);
    assert_same_blob(encode(fast, SPROF_FORMAT_EXTBINARY, 0),
                     encode(plain, SPROF_FORMAT_EXTBINARY, 0));
    sprof_profile_release(fast);
    sprof_profile_release(plain);
    sprof_profile_release(profile);
    free(padded.data);
    free(text.data);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(unpacking_equals_a_cursor),
      cmocka_unit_test(packing_equals_writing_each_number),
      cmocka_unit_test(terminators_are_found_alike),
      cmocka_unit_test(many_lanes_of_md5_equal_one),
      cmocka_unit_test(decimals_equal_printf),
      cmocka_unit_test(the_radix_sort_is_stable),
      cmocka_unit_test(a_union_maps_each_string_to_its_place),
      cmocka_unit_test(the_fast_decoder_takes_only_what_the_plain_one_does),
      cmocka_unit_test(merging_equals_grafting_and_normalizing),
      cmocka_unit_test(the_banded_summary_equals_a_sort),
      cmocka_unit_test(simple_text_lines_read_like_any_other),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
