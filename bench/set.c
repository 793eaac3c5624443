/* A profile set beside a whole merge, for a module of 100 of the first input's functions.
 *
 * Usage: build/bench/set PROFILE... */
#include <inttypes.h>
#include <sampleprof/sampleprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MODULE_SIZE = 100, ROUNDS = 3 };

static void check(sprof_error *error) {
  if (!error)
    return;
  fprintf(stderr, "set: %s\n", sprof_error_message(error));
  exit(1);
}

static double milliseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

/* Evenly from the hottest function to the coldest. */
static sprof_symbols *pick_module(const char *path) {
  sprof_profile *profile = NULL;
  sprof_symbols *symbols = NULL;
  check(sprof_profile_open(path, NULL, NULL, &profile));
  check(sprof_symbols_new(&symbols));
  uint64_t count = sprof_profile_function_count(profile);
  for (uint64_t i = 0; count && i < MODULE_SIZE; i++) {
    sprof_name name = sprof_profile_function_name(profile, (uint32_t)(i * count / MODULE_SIZE));
    check(sprof_symbols_add(symbols, &(sprof_symbol){.name = name, .policy = SPROF_POLICY_NONE}));
  }
  sprof_profile_release(profile);
  return symbols;
}

/* Prints and returns the least time to get the module's profile. */
static double report(const char *label, const sprof_inputs *list, const sprof_symbols *symbols,
                     uint32_t flags) {
  size_t count = 0;
  const sprof_input *inputs = sprof_inputs_items(list, &count);
  sprof_set_options options = {.size = sizeof options, .flags = flags};
  double best = 0;
  uint64_t threshold = 0;
  for (int round = 0; round < ROUNDS; round++) {
    sprof_set *set = NULL;
    sprof_profile *slice = NULL;
    const sprof_summary *summary = NULL;
    double start = milliseconds();
    check(sprof_set_open(inputs, count, &(sprof_set_module){symbols, 0}, 1, &options, &set));
    check(sprof_set_select(set, 0, 0, &slice));
    double time = milliseconds() - start;
    best = round && best < time ? best : time;
    check(sprof_profile_summary(slice, &summary));
    threshold = sprof_summary_threshold(summary, SPROF_CUTOFF_HOT);
    sprof_profile_release(slice);
    sprof_set_free(set);
  }
  printf("%-32s %9.2f ms, hot from %" PRIu64 "\n", label, best, threshold);
  return best;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    fprintf(stderr, "usage: %s PROFILE...\n", argv[0]);
    return 1;
  }
  sprof_inputs *inputs = NULL;
  check(sprof_inputs_new(&inputs));
  for (int i = 1; i < argc; i++)
    check(sprof_inputs_add(inputs, argv[i], (sprof_weight){0}));
  sprof_symbols *symbols = pick_module(argv[1]);
  double whole = report("whole merge, exact summary", inputs, symbols, SPROF_SET_EXACT_SUMMARY);
  double part = report("module only, estimated summary", inputs, symbols, 0);
  printf("%.0f times faster\n", whole / part);
  sprof_symbols_free(symbols);
  sprof_inputs_free(inputs);
  return 0;
}
