/* Recordings of every kind, all the way to a profile. The binaries that they are of, `lines` and
 * `probes`, are in the working folder; one that names the second is taken to be of it. */
#include <assert.h>
#include <sampleprof/generate.h>
#include <sampleprof/sampleprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void decode_all(const sprof_profile *profile) {
  sprof_function *function;
  if (sprof_function_new(&function))
    abort();
  for (uint32_t i = 0; i < sprof_profile_function_count(profile); i++)
    if (sprof_profile_decode(profile, i, function))
      abort();
  sprof_function_free(function);
}

static void generate(const char *recording, const char *binary) {
  sprof_host host = {.size = sizeof host, .threads = 1};
  sprof_generate_options options = {.size = sizeof options, .host = &host, .binary = binary};
  sprof_generator *generator;
  sprof_profile *profile = NULL;
  if (sprof_generator_new(&options, &generator))
    abort();
  sprof_error *error = sprof_generator_add(generator, recording);
  if (!error)
    error = sprof_generator_profile(generator, 0, &profile);
  assert(error ? sprof_error_path(error) != NULL : profile != NULL);
  if (profile)
    decode_all(profile);
  sprof_error_free(error);
  sprof_profile_release(profile);
  sprof_generator_free(generator);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  int file = memfd_create("recording", 0);
  if (file < 0 || write(file, bytes, size) != (ssize_t)size)
    abort();
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  generate(path, memmem(bytes, size, "probes", strlen("probes")) ? "probes" : "lines");
  close(file);
  return 0;
}
