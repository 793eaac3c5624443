/* The collector: its tables, its modes under contention, and its snapshots. */
#include "generate.h"
#include "testing.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

enum { MODE_COUNT = SPROF_COLLECT_UNLOCKED + 1, THREADS = 4, CALLS = 18000, TARGETS = 24 };

static sprof_collector *collector_with(sprof_collector_options options) {
  options.size = sizeof options;
  sprof_collector *collector = NULL;
  assert_ok(sprof_collector_new(&options, &collector));
  return collector;
}

static sprof_site *site_at(sprof_collector *collector, const char *function, uint32_t line) {
  sprof_context_frame place = {sprof_name_of(function), {line, 0}};
  sprof_site *site = NULL;
  assert_ok(sprof_collector_site(collector, &place, 1, &site));
  return site;
}

static sprof_counter *counter_at(sprof_collector *collector, const char *function, uint32_t line) {
  sprof_context_frame place = {sprof_name_of(function), {line, 0}};
  sprof_counter *counter = NULL;
  assert_ok(sprof_collector_line(collector, &place, 1, &counter));
  return counter;
}

static void repeat(sprof_site *site, uint64_t target, uint32_t times) {
  while (times--)
    sprof_site_add(site, target, 1);
}

typedef struct table {
  size_t count;
  sprof_site_totals totals;
  sprof_site_target targets[SPROF_COLLECT_MAX_SLOTS];
} table;

static table table_of(const sprof_site *site) {
  table read = {0};
  read.count = sprof_site_read(site, read.targets, LENGTH_OF(read.targets), &read.totals);
  return read;
}

static uint64_t count_of(const table *read, uint64_t target) {
  for (size_t i = 0; i < read->count; i++)
    if (read->targets[i].target == target)
      return read->targets[i].count;
  return 0;
}

static void a_first_n_table_keeps_the_first_and_counts_the_rest(void **state) {
  (void)state;
  for (uint32_t mode = 0; mode < MODE_COUNT; mode++) {
    sprof_collector *collector = collector_with(
        (sprof_collector_options){.mode = mode, .table = SPROF_TABLE_FIRST, .slots = 2});
    sprof_site *site = site_at(collector, "f", 1);
    assert_true(sprof_site_hottest(site).target == SPROF_NO_TARGET);
    sprof_site_add(site, 9, 0);
    sprof_site_add(site, SPROF_NO_TARGET, 4);
    sprof_site_add(site, 0, 3);
    sprof_site_add(site, 7, 5);
    repeat(site, 8, 10000);
    table read = table_of(site);
    assert_int_equal(read.count, 2);
    assert_int_equal(count_of(&read, 0), 3);
    assert_int_equal(read.totals.total, 10012);
    assert_int_equal(read.totals.unplaced, 10004);
    assert_int_equal(sprof_site_hottest(site).target, 7);
    assert_int_equal(sprof_site_hottest(site).count, 5);
    sprof_collector_free(collector);
  }
}

static void a_clearing_comes_at_the_interval_and_spares_the_steady_part(void **state) {
  (void)state;
  sprof_collector *collector =
      collector_with((sprof_collector_options){.slots = 4, .steady_slots = 2, .interval = 100});
  sprof_site *site = site_at(collector, "f", 1);
  repeat(site, 1, 2);
  repeat(site, 2, 40);
  repeat(site, 3, 3);
  repeat(site, 4, 30);
  repeat(site, 5, 24);
  table read = table_of(site);
  assert_int_equal(read.count, 4);
  assert_int_equal(count_of(&read, 5), 0);

  repeat(site, 5, 1);
  read = table_of(site);
  const sprof_site_target expected[] = {{2, 40}, {4, 30}, {5, 1}};
  assert_int_equal(read.count, LENGTH_OF(expected));
  assert_memory_equal(read.targets, expected, sizeof expected);
  assert_int_equal(read.totals.total, 100);
  assert_int_equal(read.totals.unplaced, 29);
  sprof_collector_free(collector);
}

/* The late target has a third of the calls, and the steady ones are a hundred intervals ahead. */
static void a_target_that_turns_hot_late_overtakes_the_steady_ones(void **state) {
  (void)state;
  for (uint32_t slots = 3; slots <= 8; slots++) {
    sprof_collector *collector =
        collector_with((sprof_collector_options){.slots = slots, .interval = 100});
    sprof_site *site = site_at(collector, "f", 1);
    for (uint64_t target = 0; target < slots; target++)
      repeat(site, target, 10000);
    uint64_t random = slots;
    for (int i = 0; i < 90000; i++)
      sprof_site_add(site, random_below(&random, 3) ? 100 + random_below(&random, 500) : 99, 1);
    assert_int_equal(sprof_site_hottest(site).target, 99);
    sprof_collector_free(collector);
  }
}

/* Skewed, in short runs, and with other favourites in the second half. */
static uint32_t next_target(uint64_t *random, uint32_t call, uint32_t previous) {
  if (random_below(random, 2))
    return previous;
  uint32_t rank = random_below(random, 1 + random_below(random, TARGETS));
  return call < CALLS / 2 ? rank : TARGETS - 1 - rank;
}

/* The modes that lock every call also never take the short way through sprof_site_add(). */
static void one_thread_gets_the_same_table_in_every_mode(void **state) {
  (void)state;
  table tables[MODE_COUNT];
  for (uint32_t mode = 0; mode < MODE_COUNT; mode++) {
    sprof_collector *collector =
        collector_with((sprof_collector_options){.mode = mode, .interval = 50});
    sprof_site *site = site_at(collector, "f", 1);
    uint64_t random = 1;
    for (uint32_t call = 0, target = 0; call < CALLS; call++) {
      target = next_target(&random, call, target);
      sprof_site_add(site, target, 1 + call % 3);
    }
    tables[mode] = table_of(site);
    assert_int_equal(tables[mode].totals.total, 2 * CALLS);
    assert_memory_equal(&tables[mode], &tables[0], sizeof *tables);
    sprof_collector_free(collector);
  }
}

typedef struct race {
  sprof_collector *collector;
  pthread_barrier_t start;
  atomic_uint next_seed;
  atomic_uint finished;
  atomic_uint_fast64_t truth[TARGETS];
} race;

static void *record_calls(void *argument) {
  race *shared = argument;
  uint64_t random = atomic_fetch_add(&shared->next_seed, 1);
  uint64_t truth[TARGETS] = {0};
  pthread_barrier_wait(&shared->start);
  sprof_site *site = site_at(shared->collector, "f", 1);
  sprof_counter *counter = counter_at(shared->collector, "f", 2);
  for (uint32_t call = 0, target = 0; call < CALLS; call++) {
    target = next_target(&random, call, target);
    truth[target]++;
    sprof_site_add(site, target, 1);
    sprof_counter_add(counter, 1);
  }
  for (size_t i = 0; i < TARGETS; i++)
    atomic_fetch_add(&shared->truth[i], truth[i]);
  atomic_fetch_add(&shared->finished, 1);
  return NULL;
}

static void watch(race *shared) {
  const sprof_site *site = site_at(shared->collector, "f", 1);
  for (uint64_t total = 0; atomic_load(&shared->finished) < THREADS;) {
    table read = table_of(site);
    assert_in_range(read.totals.total, total, THREADS * CALLS);
    assert_in_range(read.totals.unplaced, 0, read.totals.total);
    total = read.totals.total;
    sprof_profile *profile = NULL;
    assert_ok(sprof_collector_snapshot(shared->collector, NULL, &profile));
    sprof_profile_release(profile);
  }
}

/* With `exact`, each target in the table must have every call that was not skipped. */
static void run_race(sprof_collector_options options, bool exact) {
  race shared = {.collector = collector_with(options)};
  pthread_barrier_init(&shared.start, NULL, THREADS);
  pthread_t threads[THREADS];
  for (size_t i = 0; i < THREADS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, record_calls, &shared), 0);
  watch(&shared);
  for (size_t i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  pthread_barrier_destroy(&shared.start);

  table read = table_of(site_at(shared.collector, "f", 1));
  assert_int_equal(read.totals.total, THREADS * CALLS);
  assert_int_equal(sprof_counter_value(counter_at(shared.collector, "f", 2)), THREADS * CALLS);
  if (options.mode == SPROF_COLLECT_WAIT_INSERTIONS || options.mode == SPROF_COLLECT_WAIT_UPDATES)
    assert_int_equal(read.totals.skipped, 0);
  uint64_t missing = 0;
  for (size_t i = 0; i < read.count; i++) {
    uint64_t truth = atomic_load(&shared.truth[read.targets[i].target]);
    assert_in_range(read.targets[i].count, 1, truth);
    missing += truth - read.targets[i].count;
  }
  if (exact)
    assert_in_range(missing, 0, read.totals.skipped);
  if (options.slots >= TARGETS)
    assert_int_equal(read.totals.unplaced, 0);
  sprof_site_totals sums = sprof_collector_totals(shared.collector);
  assert_memory_equal(&sums, &read.totals, sizeof sums);
  sprof_collector_free(shared.collector);
}

static void racing_threads_lose_no_call(void **state) {
  (void)state;
  /* With one lane to own, the other threads share the common one. */
  for (uint32_t threads = 1; threads <= THREADS; threads += THREADS - 1)
    for (uint32_t mode = 0; mode < SPROF_COLLECT_UNLOCKED; mode++) {
      sprof_collector_options options = {.mode = mode, .threads = threads, .interval = 16};
      run_race(options, false);
      options.table = SPROF_TABLE_FIRST;
      run_race(options, true);
      options.table = SPROF_TABLE_DIVIDED;
      options.slots = TARGETS;
      run_race(options, true);
    }
}

static sprof_site *sampled_site;
static atomic_uint signal_count;

static void record_in_handler(int number) {
  (void)number;
  sprof_site_add(sampled_site, 2, 1);
  atomic_fetch_add(&signal_count, 1);
}

static void a_signal_handler_leaves_the_totals_consistent(void **state) {
  (void)state;
  sprof_collector *collector = collector_with((sprof_collector_options){0});
  sampled_site = site_at(collector, "f", 1);
  sprof_site_add(sampled_site, 2, 1);
  assert_return_code(sigaction(SIGALRM, &(struct sigaction){.sa_handler = record_in_handler}, NULL),
                     0);
  assert_return_code(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL), 0);
  uint64_t calls = 0;
  for (; atomic_load(&signal_count) < 1000; calls++)
    sprof_site_add(sampled_site, 1, 1);
  assert_return_code(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL), 0);
  assert_return_code(sigaction(SIGALRM, &(struct sigaction){.sa_handler = SIG_IGN}, NULL), 0);
  table read = table_of(sampled_site);
  assert_int_equal(count_of(&read, 1), calls);
  assert_int_equal(read.totals.unplaced, 0);
  sprof_collector_free(collector);
}

static bool name_by_letter(void *context, uint64_t target, sprof_name *name) {
  *name = (sprof_name){(const char *)context + target % 3, 1, 0};
  return target < 4;
}

static void a_snapshot_nests_inline_stacks_and_adds_up_totals(void **state) {
  (void)state;
  sprof_collector *collector =
      collector_with((sprof_collector_options){.table = SPROF_TABLE_FIRST,
                                               .slots = 3,
                                               .name_target = name_by_letter,
                                               .name_context = "abc"});
  sprof_context_frame stack[] = {{sprof_name_of("outer"), {2, 1}},
                                 {sprof_name_of("middle"), {3, 0}},
                                 {sprof_name_of("inner"), {4, 0}}};
  sprof_site *site = NULL;
  sprof_counter *line = NULL;
  sprof_counter *head = NULL;
  assert_ok(sprof_collector_site(collector, stack, 3, &site));
  assert_ok(sprof_collector_line(collector, stack, 2, &line));
  assert_ok(sprof_collector_head(collector, stack[0].name, &head));
  sprof_counter_add(head, 7);
  sprof_counter_add(line, 100);
  sprof_counter_add(counter_at(collector, "outer", 1), 1000);
  sprof_counter_add(counter_at(collector, "outer", 1), 1000);
  counter_at(collector, "outer", 9);
  counter_at(collector, "never", 1);
  sprof_site_add(site, 0, 10);
  sprof_site_add(site, 1, 20);
  sprof_site_add(site, 3, 1);
  sprof_site_add(site, 2, 5);

  for (int again = 0; again < 2; again++) {
    sprof_profile *profile = NULL;
    assert_ok(sprof_collector_snapshot(collector, NULL, &profile));
    assert_text(profile, "outer:2136:7\n 1: 2000\n 9: 0\n 2.1: middle:136\n  3: 100\n"
                         "  3: inner:36\n   4: 36 b:20 a:11\n");
    sprof_profile_release(profile);
  }
  sprof_collector_free(collector);
}

static bool refuse(void *context, const sprof_error *warning) {
  (void)context;
  (void)warning;
  return false;
}

static void calls_to_a_nameless_target_stay_on_the_line_and_are_reported(void **state) {
  (void)state;
  sprof_collector *collector = collector_with(
      (sprof_collector_options){.name_target = name_by_letter, .name_context = "abc"});
  sprof_site_add(site_at(collector, "f", 1), 0x40, 6);
  sprof_profile *profile = NULL;
  sprof_host strict = {.size = sizeof strict, .on_warning = refuse};
  assert_fails(sprof_collector_snapshot(collector, &strict, &profile), SPROF_ERROR_LOSS, "6 calls");
  assert_ok(sprof_collector_snapshot(collector, NULL, &profile));
  assert_text(profile, "f:6:0\n 1: 6\n");
  sprof_profile_release(profile);
  sprof_collector_free(collector);
}

static void targets_are_guids_without_a_namer(void **state) {
  (void)state;
  sprof_collector *collector =
      collector_with((sprof_collector_options){.profile_flags = SPROF_PROFILE_PARTIAL});
  sprof_site_add(site_at(collector, "f", 1), sprof_name_guid(sprof_name_of("callee")), 6);
  sprof_profile *profile = NULL;
  assert_ok(sprof_collector_snapshot(collector, NULL, &profile));
  assert_int_equal(sprof_profile_flags(profile), SPROF_PROFILE_MD5 | SPROF_PROFILE_PARTIAL);
  assert_int_not_equal(sprof_profile_find_name(profile, sprof_name_of("callee")), SPROF_NONE);
  sprof_profile_release(profile);
  sprof_collector_free(collector);
}

static void many_places_keep_their_counts_apart(void **state) {
  (void)state;
  enum { LINES = 2000 };
  sprof_collector *collector = collector_with((sprof_collector_options){.slots = 5});
  for (uint32_t line = 1; line <= LINES; line++) {
    sprof_counter_add(counter_at(collector, "f", line), line);
    for (uint64_t target = 0; target < 5; target++)
      sprof_site_add(site_at(collector, "f", line), target, line);
  }
  for (uint32_t line = 1; line <= LINES; line++) {
    assert_int_equal(sprof_counter_value(counter_at(collector, "f", line)), line);
    assert_int_equal(table_of(site_at(collector, "f", line)).totals.total, 5 * line);
  }
  sprof_collector_free(collector);
}

static void mistakes_are_refused_where_they_are_made(void **state) {
  (void)state;
  const struct {
    sprof_collector_options options;
    const char *text;
  } cases[] = {{{.mode = MODE_COUNT}, "mode 5"},
               {{.table = 2}, "table 2"},
               {{.slots = 65}, "at most 64 slots"},
               {{.threads = 65}, "at most 64 threads"},
               {{.slots = 1}, "a slot to clear"},
               {{.steady_slots = 8}, "a slot to clear"},
               {{.profile_flags = SPROF_PROFILE_CONTEXT}, "profile flags"}};
  sprof_collector *collector = NULL;
  for (size_t i = 0; i < LENGTH_OF(cases); i++) {
    sprof_collector_options options = cases[i].options;
    options.size = sizeof options;
    assert_fails(sprof_collector_new(&options, &collector), SPROF_ERROR_ARGUMENT, cases[i].text);
  }
  assert_ok(sprof_collector_new(NULL, &collector));
  sprof_context_frame place = {sprof_name_of("f"), {65536, 0}};
  sprof_site *site = NULL;
  assert_fails(sprof_collector_site(collector, &place, 1, &site), SPROF_ERROR_ARGUMENT, "65536");
  assert_fails(sprof_collector_site(collector, &place, 0, &site), SPROF_ERROR_ARGUMENT, "frame");
  sprof_collector_free(collector);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_first_n_table_keeps_the_first_and_counts_the_rest),
      cmocka_unit_test(a_clearing_comes_at_the_interval_and_spares_the_steady_part),
      cmocka_unit_test(a_target_that_turns_hot_late_overtakes_the_steady_ones),
      cmocka_unit_test(one_thread_gets_the_same_table_in_every_mode),
      cmocka_unit_test(racing_threads_lose_no_call),
      cmocka_unit_test(a_signal_handler_leaves_the_totals_consistent),
      cmocka_unit_test(a_snapshot_nests_inline_stacks_and_adds_up_totals),
      cmocka_unit_test(calls_to_a_nameless_target_stay_on_the_line_and_are_reported),
      cmocka_unit_test(targets_are_guids_without_a_namer),
      cmocka_unit_test(many_places_keep_their_counts_apart),
      cmocka_unit_test(mistakes_are_refused_where_they_are_made)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
