/* A merge checks its files as it adds them up. The outcome is that of reading each one first. */
#include "testing.h"

static const char probes[] =
    "f:9:1\n 1: 5\n 3: g:2\n  1: 2\n  !CFGChecksum: 2\n 3: h:1\n  1: 1\n  !CFGChecksum: 3\n"
    " !CFGChecksum: 1\ng:4:1\n 1: 4\n !CFGChecksum: 2\n";
static const char *const texts[] = {
    "f:9:1\n 1: 5 g:3 h:2\n 2: 1\n 3: g:2\n  1: 2\n 3: h:1\n  1: 1\ng:4:1\n 1: 4\nh:2:0\n 1: 2\n",
    probes, "[f]:9:1\n 1: 9 g:3\n[f:1 @ g]:4:1\n 1: 4\n[f:2 @ g]:2:1\n 1: 1\n 2: 1\n"};

/* The sum as extbinary, or else the message of the error. */
static blob outcome(sprof_error *error, sprof_profile *sum) {
  const char *message = error ? sprof_error_message(error) : NULL;
  blob bytes = error ? blob_of(message, strlen(message)) : encode(sum, SPROF_FORMAT_EXTBINARY, 0);
  sprof_error_free(error);
  sprof_profile_release(sum);
  return bytes;
}

/* Returns whether the changed file could be read. */
static bool assert_merges_as_read(void) {
  sprof_input inputs[] = {{.path = "changed"}, {.path = "sound"}};
  sprof_profile *sum = NULL;
  sprof_error *error = sprof_merge(inputs, 2, NULL, &sum);
  blob at_once = outcome(error, sum);

  sprof_profile *read = NULL;
  sum = NULL;
  error = sprof_profile_open("changed", NULL, NULL, &read);
  inputs[0].profile = read;
  if (!error)
    error = sprof_merge(inputs, 2, NULL, &sum);
  assert_same_blob(at_once, outcome(error, sum));
  sprof_profile_release(read);
  return inputs[0].profile;
}

static void every_changed_byte_has_the_same_outcome(void **state) {
  (void)state;
  static const uint8_t values[] = {0, 1, 2, 'g', 0x80};
  for (size_t kind = 0; kind < 2 * LENGTH_OF(texts); kind++) {
    sprof_profile *profile = parse(texts[kind / 2]);
    blob file = encode(profile, SPROF_FORMAT_EXTBINARY, kind % 2 ? SPROF_WRITE_MD5 : 0);
    sprof_profile_release(profile);
    blob_save(file, "sound");
    size_t readable = 0;
    for (size_t i = 0; i < file.size * LENGTH_OF(values); i++) {
      blob changed = blob_of(file.data, file.size);
      changed.data[i / LENGTH_OF(values)] = (char)values[i % LENGTH_OF(values)];
      (void)remove("changed");
      blob_save(changed, "changed");
      free(changed.data);
      readable += assert_merges_as_read();
    }
    assert_in_range(readable, 1, (file.size * LENGTH_OF(values)) - 1);
    free(file.data);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {IN_SCRATCH(every_changed_byte_has_the_same_outcome)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
