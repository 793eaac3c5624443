/* Several threads that intern into one set agree on every id, while it grows from nothing. */
#include "generate.h"
#include "testing.h"

#include "base/parallel.h"
#include "base/shared_set.h"

enum { NAMES = 40000, THREADS = 4, LONGEST_LIST = 1500 };

typedef struct job {
  sprof_shared_set set;
  char texts[NAMES][8];
  uint32_t ids[THREADS][NAMES];
} job;

/* Each thread takes all names, from a start of its own, in lists of any length. */
static sprof_error *intern_all(void *context, size_t item, uint32_t worker) {
  (void)worker;
  job *self = context;
  uint64_t seed = item;
  sprof_interner interner = sprof_interner_of(&self->set);
  bool fits = true;
  for (size_t done = 0, count; fits && done < NAMES; done += count) {
    sprof_span list[LONGEST_LIST];
    count = (size_t)sprof_min(random_width(&seed, 11) % LONGEST_LIST, NAMES - done);
    for (size_t i = 0; i < count; i++) {
      const char *text = self->texts[(item * 100 + done + i) % NAMES];
      list[i] = (sprof_span){(const uint8_t *)text, strlen(text)};
      if (random_below(&seed, 8) == 0)
        fits &= sprof_interner_advance(&interner, list, i + 1);
    }
    fits &= sprof_interner_finish(&interner, list, count);
    for (size_t i = 0; fits && i < count; i++)
      self->ids[item][(item * 100 + done + i) % NAMES] = interner.ids.items[i];
  }
  sprof_interner_free(&interner);
  return fits ? NULL : sprof_no_memory();
}

static void each_string_gets_one_id(void **state) {
  (void)state;
  static job self;
  for (unsigned i = 2; i < NAMES; i++)
    (void)snprintf(self.texts[i], sizeof *self.texts, "%u", i / 2);
  assert_true(sprof_shared_set_start(&self.set, 0));
  assert_ok(sprof_parallel_for(THREADS, THREADS, intern_all, &self));
  sprof_strings table = sprof_shared_set_finish(&self.set);
  assert_int_equal(table.count, NAMES / 2);
  for (size_t thread = 0; thread < THREADS; thread++)
    for (size_t i = 0; i < NAMES; i++)
      assert_string_equal(sprof_strings_at(&table, self.ids[thread][i]).data, self.texts[i]);
  sprof_shared_set_free(&self.set);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_string_gets_one_id)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
