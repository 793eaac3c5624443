/* The collector's speed beside a mutex and a hash map, and how often it finds the top three.
 *
 * Usage: build/bench/collect [speed | accuracy] */
#include <math.h>
#include <pthread.h>
#include <sampleprof/collect.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
  MAX_THREADS = 2,
  MAX_SITES = 64,
  MAX_TARGETS = 1000,
  MAP_SIZE = 128,           /* a power of two, and four times the targets of a timed stream */
  STREAM_LENGTH = 1 << 17,  /* too long for a branch predictor to learn */
  PASSES = 8,               /* over the stream, in one timing */
  ROUNDS = 5,               /* timings, of which the median counts */
  TRIALS = 200,             /* streams for each figure of accuracy */
  TRIAL_LENGTH = 120 * 1000 /* calls in each */
};

static void check(sprof_error *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", sprof_error_message(error));
  exit(1);
}

/* SplitMix64, from 0 up to 1. */
static double next_random(uint64_t *state) {
  uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

typedef struct zipf {
  uint32_t count;
  double below[MAX_TARGETS]; /* the weight of the ranks up to each */
} zipf;

static void zipf_init(zipf *law, uint32_t count, double exponent) {
  law->count = count;
  double sum = 0;
  for (uint32_t rank = 0; rank < count; rank++) {
    sum += pow(rank + 1, -exponent);
    law->below[rank] = sum;
  }
}

static uint32_t zipf_draw(const zipf *law, uint64_t *state) {
  double point = next_random(state) * law->below[law->count - 1];
  uint32_t low = 0;
  for (uint32_t high = law->count - 1; low < high;) {
    uint32_t middle = (low + high) / 2;
    if (law->below[middle] < point)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static sprof_site *new_site(sprof_collector *collector, uint32_t line) {
  sprof_context_frame place = {sprof_name_of("caller"), {line, 0}};
  sprof_site *site = NULL;
  check(sprof_collector_site(collector, &place, 1, &site));
  return site;
}

/* The baseline at its best: a mutex for each site, and an open-addressed map that never grows. */
typedef struct locked_map {
  _Alignas(64) pthread_mutex_t mutex;
  sprof_site_target slots[MAP_SIZE];
} locked_map;

static void map_add(locked_map *map, uint64_t target) {
  pthread_mutex_lock(&map->mutex);
  size_t at = (target * UINT64_C(0x9e3779b97f4a7c15) >> 32) % MAP_SIZE;
  while (map->slots[at].count && map->slots[at].target != target)
    at = (at + 1) % MAP_SIZE;
  map->slots[at].target = target;
  map->slots[at].count++;
  pthread_mutex_unlock(&map->mutex);
}

typedef struct workload {
  const char *name;
  uint32_t sites;
  uint32_t targets; /* drawn by Zipf's law */
  uint32_t run;     /* calls in a row to each one drawn */
} workload;

typedef struct call {
  uint32_t site;
  uint32_t target;
} call;

typedef struct worker {
  call stream[STREAM_LENGTH];
  sprof_site **sites; /* NULL for the baseline */
  locked_map *maps;
  pthread_barrier_t *start;
  int number;
} worker;

static void fill_stream(worker *self, const workload *load) {
  zipf law;
  zipf_init(&law, load->targets, 1.0);
  uint64_t state = (uint64_t)self->number;
  call next = {0};
  for (size_t i = 0; i < STREAM_LENGTH; i++) {
    if (i % load->run == 0) {
      next.site = (uint32_t)(next_random(&state) * load->sites);
      next.target = 0x401000 + 0x40 * zipf_draw(&law, &state);
    }
    self->stream[i] = next;
  }
}

/* Threads that took turns on one processor would never contend. */
static void take_own_processor(int number) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (size_t processor = 0; processor < CPU_SETSIZE; processor++)
    if (CPU_ISSET(processor, &allowed) && number-- != 0)
      CPU_CLR(processor, &allowed);
  sched_setaffinity(0, sizeof allowed, &allowed);
}

static void *work(void *argument) {
  const worker *self = argument;
  take_own_processor(self->number);
  pthread_barrier_wait(self->start);
  for (int pass = 0; pass < PASSES; pass++)
    for (const call *next = self->stream; next < self->stream + STREAM_LENGTH; next++)
      if (self->sites)
        sprof_site_add(self->sites[next->site], next->target, 1);
      else
        map_add(&self->maps[next->site], next->target);
  return NULL;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* Nanoseconds that a call takes its thread. */
static double time_workers(worker *workers, uint32_t threads, sprof_site **sites) {
  static locked_map maps[MAX_SITES];
  for (size_t i = 0; i < MAX_SITES; i++)
    maps[i] = (locked_map){.mutex = PTHREAD_MUTEX_INITIALIZER};
  pthread_barrier_t start;
  pthread_barrier_init(&start, NULL, threads);
  pthread_t ids[MAX_THREADS];
  double begin = now();
  for (uint32_t i = 0; i < threads; i++) {
    workers[i].sites = sites;
    workers[i].maps = maps;
    workers[i].start = &start;
    if (pthread_create(&ids[i], NULL, work, &workers[i]))
      check(sprof_error_new(SPROF_ERROR_IO, "cannot start a thread"));
  }
  for (uint32_t i = 0; i < threads; i++)
    pthread_join(ids[i], NULL);
  double elapsed = now() - begin;
  pthread_barrier_destroy(&start);
  return elapsed / ((double)PASSES * (double)STREAM_LENGTH);
}

static double time_collector(worker *workers, uint32_t threads, uint32_t mode, double *skipped) {
  sprof_collector_options options = {.size = sizeof options, .mode = mode};
  sprof_collector *collector = NULL;
  check(sprof_collector_new(&options, &collector));
  sprof_site *sites[MAX_SITES];
  for (uint32_t i = 0; i < MAX_SITES; i++)
    sites[i] = new_site(collector, i);
  double time = time_workers(workers, threads, sites);
  sprof_site_totals totals = sprof_collector_totals(collector);
  if (totals.total != (uint64_t)threads * PASSES * STREAM_LENGTH)
    check(sprof_error_new(SPROF_ERROR_LOSS, "the collector miscounted"));
  *skipped = 100.0 * (double)totals.skipped / (double)totals.total;
  sprof_collector_free(collector);
  return time;
}

static int compare_doubles(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values) {
  qsort(values, ROUNDS, sizeof *values, compare_doubles);
  return values[ROUNDS / 2];
}

static void report_workload(worker *workers, const workload *load, uint32_t threads) {
  static const char *const names[] = {"skip insertions", "wait insertions", "skip updates",
                                      "wait updates", "unlocked"};
  enum { MODES = SPROF_COLLECT_UNLOCKED + 1 };
  uint32_t modes = threads == 1 ? MODES : SPROF_COLLECT_UNLOCKED;
  double baselines[ROUNDS];
  double times[MODES][ROUNDS];
  double skipped[MODES][ROUNDS];
  for (int round = 0; round < ROUNDS; round++) {
    baselines[round] = time_workers(workers, threads, NULL);
    for (uint32_t mode = 0; mode < modes; mode++)
      times[mode][round] = time_collector(workers, threads, mode, &skipped[mode][round]);
  }
  double baseline = median(baselines);
  printf("%s, %u thread%s\n  %-20s %6.1f ns\n", load->name, threads, threads == 1 ? "" : "s",
         "mutex and hash map", baseline);
  for (uint32_t mode = 0; mode < modes; mode++)
    printf("  %-20s %6.1f ns %6.1fx %8.4f%% skipped\n", names[mode], median(times[mode]),
           baseline / median(times[mode]), median(skipped[mode]));
}

static void report_speed(void) {
  static const workload loads[] = {{"1 site, 1 target", 1, 1, 1},
                                   {"1 site, 32 targets in runs of 64", 1, 32, 64},
                                   {"1 site, 4 targets", 1, 4, 1},
                                   {"1 site, 32 targets", 1, 32, 1},
                                   {"64 sites, 32 targets", MAX_SITES, 32, 1}};
  static worker workers[MAX_THREADS];
  for (size_t i = 0; i < sizeof loads / sizeof *loads; i++) {
    for (int number = 0; number < MAX_THREADS; number++) {
      workers[number].number = number;
      fill_stream(&workers[number], &loads[i]);
    }
    for (uint32_t threads = 1; threads <= MAX_THREADS; threads++)
      report_workload(workers, &loads[i], threads);
  }
}

/* Each phase ranks the targets anew, and is twice as long as the one before. */
typedef struct scenario {
  uint32_t targets;
  uint32_t phases;
  double exponent;
} scenario;

/* Whether the three targets that the site ranks first are the three with the most calls. */
static bool found_top_three(const sprof_site *site, const uint32_t *truth, uint32_t count) {
  sprof_site_target top[3];
  if (sprof_site_read(site, top, 3, NULL) < 3)
    return false;
  for (size_t i = 0; i < 3; i++) {
    uint32_t hotter = 0;
    for (uint32_t other = 0; other < count; other++)
      hotter += truth[other] > truth[top[i].target];
    if (hotter >= 3)
      return false;
  }
  return true;
}

static bool run_trial(const scenario *test, const zipf *law, uint32_t table, uint64_t state) {
  sprof_collector_options options = {.size = sizeof options, .table = table};
  sprof_collector *collector = NULL;
  check(sprof_collector_new(&options, &collector));
  sprof_site *site = new_site(collector, 1);
  uint32_t truth[MAX_TARGETS] = {0};
  uint32_t by_rank[MAX_TARGETS] = {0};
  for (uint32_t phase = 0; phase < test->phases; phase++) {
    for (uint32_t i = 0; i < test->targets; i++) {
      uint32_t other = (uint32_t)(next_random(&state) * (i + 1));
      by_rank[i] = by_rank[other];
      by_rank[other] = i;
    }
    for (uint32_t i = 0; i < (TRIAL_LENGTH / ((1U << test->phases) - 1)) << phase; i++) {
      uint32_t target = by_rank[zipf_draw(law, &state)];
      truth[target]++;
      sprof_site_add(site, target, 1);
    }
  }
  bool found = found_top_three(site, truth, test->targets);
  sprof_collector_free(collector);
  return found;
}

static void report_accuracy(void) {
  static const scenario tests[] = {{32, 1, 1.0}, {32, 1, 1.5}, {1000, 1, 1.0}, {32, 2, 1.0},
                                   {32, 4, 1.0}, {32, 4, 1.5}, {1000, 4, 1.0}};
  printf("Streams of which the true top three are found, of %d each, with the default 8 slots\n"
         "  targets  exponent  phases  first-N  divided\n",
         TRIALS);
  for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
    zipf law;
    zipf_init(&law, tests[i].targets, tests[i].exponent);
    uint32_t first = 0;
    uint32_t divided = 0;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
      first += run_trial(&tests[i], &law, SPROF_TABLE_FIRST, seed);
      divided += run_trial(&tests[i], &law, SPROF_TABLE_DIVIDED, seed);
    }
    printf("  %7u  %8.1f  %6u  %6.1f%%  %6.1f%%\n", tests[i].targets, tests[i].exponent,
           tests[i].phases, 100.0 * first / (double)TRIALS, 100.0 * divided / (double)TRIALS);
  }
}

int main(int argc, char **argv) {
  bool speed = argc == 1 || strcmp(argv[1], "speed") == 0;
  bool accuracy = argc == 1 || strcmp(argv[1], "accuracy") == 0;
  if (argc > 2 || (!speed && !accuracy)) {
    fprintf(stderr, "usage: %s [speed | accuracy]\n", argv[0]);
    return 1;
  }
  if (speed)
    report_speed();
  if (accuracy)
    report_accuracy();
  return 0;
}
