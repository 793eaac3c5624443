/* Times one module's load in this process: the symbol map, the file, and every record decoded.
 * It prints the seconds, then the functions and samples found, as load_llvm.cc does. */
#include <sampleprof/sampleprof.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void check(sprof_error *error) {
  if (!error)
    return;
  fprintf(stderr, "load: %s\n", sprof_error_message(error));
  exit(1);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + ((double)time.tv_nsec / 1e9);
}

static uint64_t count_samples(const sprof_function *function) {
  uint64_t samples = 0;
  for (uint32_t frame = 0; frame < sprof_function_frame_count(function); frame++) {
    const sprof_line *lines = sprof_function_lines(function, frame);
    for (uint32_t i = 0; i < sprof_function_frame(function, frame)->line_count; i++) {
      samples += lines[i].count;
      for (uint32_t j = 0; j < lines[i].target_count; j++)
        samples += sprof_function_targets(function, &lines[i])[j].count;
    }
  }
  return samples;
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fputs("usage: load PROFILE SYMBOLS\n", stderr);
    return 1;
  }
  sprof_list *names = NULL;
  check(sprof_list_read(argv[2], false, &names));

  double start = now();
  sprof_symbols *symbols = NULL;
  check(sprof_symbols_new(&symbols));
  for (size_t i = 0; i < sprof_list_count(names); i++)
    check(sprof_symbols_add(symbols,
                            &(sprof_symbol){.name = sprof_name_of(sprof_list_item(names, i))}));
  sprof_selection selection = {.size = sizeof selection, .symbols = symbols};
  sprof_profile *profile = NULL;
  check(sprof_profile_open(argv[1], NULL, &selection, &profile));
  sprof_function *function = NULL;
  check(sprof_function_new(&function));
  uint64_t samples = 0;
  for (uint32_t i = 0; i < sprof_profile_function_count(profile); i++) {
    check(sprof_profile_decode(profile, i, function));
    samples += count_samples(function);
  }
  double seconds = now() - start;

  printf("%.6f %" PRIu32 " %" PRIu64 "\n", seconds, sprof_profile_function_count(profile), samples);
  sprof_function_free(function);
  sprof_profile_release(profile);
  sprof_symbols_free(symbols);
  sprof_list_free(names);
  return 0;
}
