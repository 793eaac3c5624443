/* The fast paths of the model against the plain ones. */
#include "generate.h"
#include "testing.h"

#include "base/sort.h"
#include "model/function/add_functions.h"
#include "model/function/decode_fast.h"
#include "model/summary.h"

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
    assert_int_equal(fast.disordered, !sprof_function_is_ordered(&fast));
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

/* The first map only reverses the order of names, and the others also make some of them one. */
static void tidying_equals_normalizing(void **state) {
  (void)state;
  for (size_t kind = 0; kind < profile_kind_count; kind++) {
    sprof_profile *profile = profile_of_kind(kind);
    uint32_t *map = calloc(profile->names.count, sizeof *map);
    sprof_function tidied = {0};
    sprof_function normalized = {0};
    for (uint32_t i = 0; i < 3 * profile->entry_count; i++) {
      for (uint32_t id = 0; id < profile->names.count; id++)
        map[id] = (profile->names.count - id) / (1 + (i % 3));
      assert_ok(sprof_profile_decode(profile, i / 3, &tidied));
      assert_ok(sprof_profile_decode(profile, i / 3, &normalized));
      for (size_t k = 0; k < tidied.targets.count; k++)
        tidied.targets.items[k].count = normalized.targets.items[k].count %= 2;
      assert_ok(sprof_function_rename(&tidied, map));
      sprof_function_map_names(&normalized, map);
      assert_ok(sprof_function_normalize(&normalized, (sprof_rules){0}, NULL));
      assert_same_blob(bytes_of(&tidied), bytes_of(&normalized));
    }
    sprof_function_destroy(&tidied);
    sprof_function_destroy(&normalized);
    free(map);
    sprof_profile_release(profile);
  }
}

static int compare_keys(const void *left, const void *right) {
  const sprof_pair *a = left;
  const sprof_pair *b = right;
  return (a->key > b->key) - (a->key < b->key);
}

/* The definition: walk all the counts from the largest down. */
static void assert_summary_of(const sprof_summary *summary, sprof_pair *counts, size_t count) {
  qsort(counts, count, sizeof *counts, compare_keys);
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

static void the_banded_order_of_functions_is_by_total_and_name(void **state) {
  (void)state;
  enum { COUNT = 20000 };
  uint64_t seed = 10;
  sprof_builder *builder;
  assert_ok(sprof_builder_new(0, &builder));
  for (uint32_t i = 0; i < COUNT; i++) {
    char name[16];
    (void)snprintf(name, sizeof name, "f%u", i);
    uint64_t total = i % 2 ? random_width(&seed, 64) : (UINT64_C(2) << i / 2 % 64) - i % 3;
    sprof_builder_begin_function(builder, sprof_name_of(name), total, 0);
    sprof_builder_end(builder);
  }
  sprof_profile *profile;
  assert_ok(sprof_builder_finish(builder, NULL, &profile));
  assert_int_equal(profile->entry_count, COUNT);
  for (const sprof_entry *at = profile->entries + 1; at < profile->entries + COUNT; at++)
    assert_true(at[-1].total == at->total ? at[-1].key < at->key : at[-1].total > at->total);
  sprof_profile_release(profile);
  sprof_builder_free(builder);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_fast_decoder_takes_only_what_the_plain_one_does),
      cmocka_unit_test(merging_equals_grafting_and_normalizing),
      cmocka_unit_test(tidying_equals_normalizing),
      cmocka_unit_test(the_banded_summary_equals_a_sort),
      cmocka_unit_test(the_banded_order_of_functions_is_by_total_and_name),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
