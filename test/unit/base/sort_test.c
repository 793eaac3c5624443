/* Sorting, and uniting sorted tables of strings. */
#include "generate.h"
#include "testing.h"

#include "base/sort.h"
#include "base/string_order.h"
#include "base/strings.h"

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

/* Ascending and shuffled tables, of every size down to none, with long stretches in common. */
static void a_union_in_many_ranges_has_each_string_once(void **state) {
  (void)state;
  enum { TABLES = 7, NUMBERS = 30000 };
  static const uint32_t sizes[TABLES] = {NUMBERS / 2, NUMBERS, 0, 1, 900, NUMBERS / 3, 5000};
  static uint32_t places[TABLES][NUMBERS];
  static bool is_used[NUMBERS];
  uint64_t seed = 7;
  sprof_string_set sets[TABLES] = {0};
  sprof_strings tables[TABLES];
  uint32_t *maps[TABLES];
  uint32_t distinct = 0;
  for (size_t t = 0; t < TABLES; t++) {
    for (uint32_t i = 0; i < sizes[t]; i++) {
      uint32_t number = t % 2 ? random_below(&seed, NUMBERS) : 2 * i;
      distinct += !is_used[number];
      is_used[number] = true;
      char text[80];
      int size = snprintf(text, sizeof text, "%03u%040u", number / 100, number % 100);
      sprof_string_set_append(&sets[t], (sprof_span){(const uint8_t *)text, (size_t)size});
    }
    tables[t] = sprof_string_set_view(&sets[t]);
    maps[t] = places[t];
  }
  for (uint32_t threads = 1; threads <= 3; threads++) {
    sprof_pool pool = {0};
    sprof_strings all;
    memset(places, 0xff, sizeof places);
    assert_ok(sprof_strings_union(tables, maps, TABLES, threads, &pool, &all));
    assert_int_equal(all.count, distinct);
    assert_true(sprof_strings_ascend(&all));
    for (size_t t = 0; t < TABLES; t++)
      for (uint32_t id = 0; id < sizes[t]; id++)
        assert_string_equal(sprof_strings_at(&all, places[t][id]).data,
                            sprof_strings_at(&tables[t], id).data);
    sprof_pool_free(&pool);
  }
  for (size_t t = 0; t < TABLES; t++)
    sprof_string_set_free(&sets[t]);
}

/* The names part a few at a time, for more rounds than threads are started for. */
static void one_table_is_sorted_by_several_threads(void **state) {
  (void)state;
  enum { COUNT = 40000 };
  uint64_t seed = 9;
  sprof_string_set set = {0};
  for (uint32_t i = 0; i < COUNT; i++) {
    char text[200];
    int size = snprintf(text, sizeof text, "%0*u", 1 + (int)random_below(&seed, 150), i);
    sprof_string_set_append(&set, (sprof_span){(const uint8_t *)text, (size_t)size});
  }
  sprof_strings table = sprof_string_set_view(&set);
  for (uint32_t threads = 1; threads <= 4; threads += 3) {
    bool repeats = false;
    uint32_t *order = sprof_strings_order(&table, threads, &repeats);
    assert_false(repeats);
    for (uint32_t i = 1; i < COUNT; i++)
      assert_true(sprof_span_compare(sprof_strings_at(&table, order[i - 1]),
                                     sprof_strings_at(&table, order[i])) < 0);
    free(order);
  }
  sprof_string_set_free(&set);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_radix_sort_is_stable),
      cmocka_unit_test(one_table_is_sorted_by_several_threads),
      cmocka_unit_test(a_union_maps_each_string_to_its_place),
      cmocka_unit_test(a_union_in_many_ranges_has_each_string_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
