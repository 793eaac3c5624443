/* Our bytes against those of llvm-profdata 22, on seeded profiles of every kind. */
#include "generate.h"
#include "testing.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* LLVM writes the metadata of these in the order of a hash table. */
enum { HAS_METADATA = SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE | SPROF_PROFILE_PREINLINED };

/* What LLVM makes of the file "in". It has to be told the flags that text cannot hold, and those
 * that it would drop. */
static blob from_llvm(const char *verb, const char *flag, const profile_shape *shape) {
  const char *arguments[12] = {"llvm-profdata-22", verb, "--sample", "in", "-o", "out", flag};
  size_t count = 7;
  if (shape->flags & SPROF_PROFILE_FS)
    arguments[count++] = "--profile-isfs";
  if (strcmp(verb, "merge") == 0 && strcmp(flag, "--text") != 0 && strcmp(flag, "--binary") != 0) {
    if (shape->flags & SPROF_PROFILE_PARTIAL)
      arguments[count++] = "--gen-partial-profile";
    if (shape->flags & SPROF_PROFILE_VTABLES)
      arguments[count++] = "--extbinary-write-vtable-type-prof";
    if (shape->flags & SPROF_PROFILE_MD5)
      arguments[count++] = "--use-md5";
  }
  pid_t child;
  if (posix_spawnp(&child, arguments[0], NULL, NULL, (char **)arguments, environ) != 0)
    skip_because("llvm-profdata-22 is not installed");
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  if (WIFEXITED(status) && WEXITSTATUS(status) == 127) /* how emulators report a failed spawn */
    skip_because("llvm-profdata-22 is not installed");
  assert_int_equal(status, 0);
  return blob_of_file("out");
}

static void put_input(const sprof_profile *profile, uint32_t format, uint32_t flags) {
  sprof_write_options options = {.size = sizeof options, .format = format, .flags = flags};
  assert_ok(sprof_profile_save(profile, "in", &options));
}

static void assert_converts(const sprof_profile *profile, const profile_shape *shape,
                            const char *flag, uint32_t format, uint32_t flags) {
  blob theirs = from_llvm("merge", flag, shape);
  if (flags & SPROF_WRITE_COMPRESS ||
      (format != SPROF_FORMAT_TEXT && shape->flags & HAS_METADATA)) {
    sprof_profile *read = decode(theirs, NULL);
    free(theirs.data);
    flags &= ~(uint32_t)SPROF_WRITE_COMPRESS;
    theirs = encode(read, format, flags);
    sprof_profile_release(read);
  }
  assert_same_blob(encode(profile, format, flags), theirs);
}

static const char *latest_kind;

static int report_kind(void **state) {
  (void)state;
  if (latest_kind)
    print_error("stopped at a %s profile\n", latest_kind);
  return 0;
}

static void for_every_kind(void (*compare)(const sprof_profile *, const profile_shape *)) {
  for (size_t kind = 0; kind < profile_kind_count; kind++) {
    profile_shape shape = {.seed = kind,
                           .flags = profile_kinds[kind].flags,
                           .function_count = 80,
                           .huge_counts = kind % 3 == 1};
    latest_kind = profile_kinds[kind].label;
    sprof_profile *profile;
    assert_ok(generate_profile(&shape, &profile));
    compare(profile, &shape);
    sprof_profile_release(profile);
  }
  latest_kind = NULL;
}

static void compare_conversions(const sprof_profile *profile, const profile_shape *shape) {
  put_input(profile, SPROF_FORMAT_EXTBINARY,
            shape->seed % 2 ? SPROF_WRITE_COMPRESS : SPROF_WRITE_INDEX);
  assert_converts(profile, shape, "--text", SPROF_FORMAT_TEXT, 0);
  if (!(shape->flags & SPROF_PROFILE_MD5)) /* whose text LLVM cannot read */
    put_input(profile, SPROF_FORMAT_TEXT, 0);
  assert_converts(profile, shape, "--extbinary", SPROF_FORMAT_EXTBINARY, 0);
  assert_converts(profile, shape, "--compress-all-sections", SPROF_FORMAT_EXTBINARY,
                  SPROF_WRITE_COMPRESS);
  if (shape->flags & (HAS_METADATA | SPROF_PROFILE_MD5))
    return;
  assert_converts(profile, shape, "--split-layout", SPROF_FORMAT_EXTBINARY, SPROF_WRITE_SPLIT);
  if (!(shape->flags & SPROF_PROFILE_VTABLES))
    assert_converts(profile, shape, "--binary", SPROF_FORMAT_RAW, 0);
  if (!(shape->flags & SPROF_PROFILE_UNIQ)) /* a flag that LLVM loses */
    assert_converts(profile, shape, "--use-md5", SPROF_FORMAT_EXTBINARY, SPROF_WRITE_MD5);
}

static void conversions_give_llvms_bytes(void **state) {
  (void)state;
  for_every_kind(compare_conversions);
}

static blob shown(const sprof_profile *profile, uint32_t flags) {
  sprof_output *output;
  sprof_show_options options = {.size = sizeof options, .flags = flags};
  assert_ok(sprof_output_open_memory(&output));
  assert_ok(sprof_profile_show(profile, output, &options));
  return blob_of_output(output);
}

static void compare_show(const sprof_profile *profile, const profile_shape *shape) {
  /* From text, LLVM computes a summary of its own. */
  put_input(profile, shape->flags & SPROF_PROFILE_MD5 ? SPROF_FORMAT_EXTBINARY : SPROF_FORMAT_TEXT,
            0);
  assert_same_blob(shown(profile, SPROF_SHOW_SUMMARY),
                   from_llvm("show", "--detailed-summary", shape));
  assert_same_blob(shown(profile, SPROF_SHOW_JSON), from_llvm("show", "--json", shape));
}

static void show_gives_llvms_bytes(void **state) {
  (void)state;
  for_every_kind(compare_show);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_teardown(conversions_give_llvms_bytes, report_kind),
      cmocka_unit_test_teardown(show_gives_llvms_bytes, report_kind),
  };
  return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
