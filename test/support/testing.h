/* cmocka, and short ways between profiles and bytes. Each helper fails the test on an error. */
#ifndef SPROF_TEST_TESTING_H
#define SPROF_TEST_TESTING_H

#include <sampleprof/sampleprof.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* It needs the headers above. */
#include <cmocka.h>

#define LENGTH_OF(items) (sizeof(items) / sizeof *(items))

#define assert_ok(error) assert_ok_at(error, __FILE__, __LINE__)
/* The error has this code and its message holds `text`. It is freed. */
#define assert_fails(error, code, text) assert_fails_at(error, code, text, __FILE__, __LINE__)
#define assert_text(profile, text) assert_text_at(profile, text, __FILE__, __LINE__)
#define assert_name(name, text) assert_name_at(name, text, __FILE__, __LINE__)
#define assert_file_holds(path, text)                                                              \
  assert_same_blob(blob_of_file(path), blob_of(text, strlen(text)))
/* Both are freed. */
#define assert_same_blob(actual, expected) assert_same_blob_at(actual, expected, __FILE__, __LINE__)
/* The two profiles are written as the same bytes. */
#define assert_same_extbinary(actual, expected)                                                    \
  assert_same_blob(encode(actual, SPROF_FORMAT_EXTBINARY, 0),                                      \
                   encode(expected, SPROF_FORMAT_EXTBINARY, 0))

/* malloc'd bytes, with a NUL after them. */
typedef struct blob {
  char *data;
  size_t size;
} blob;

void assert_ok_at(sprof_error *error, const char *file, int line);
void assert_fails_at(sprof_error *error, int32_t code, const char *text, const char *file,
                     int line);
void assert_text_at(const sprof_profile *profile, const char *text, const char *file, int line);
void assert_name_at(sprof_name name, const char *text, const char *file, int line);
void assert_same_blob_at(blob actual, blob expected, const char *file, int line);

blob blob_of(const void *bytes, size_t size);
/* What a memory output holds. The output is freed. */
blob blob_of_output(sprof_output *output);
blob blob_of_file(const char *path);
void blob_save(blob bytes, const char *path);
void save_string(const char *path, const char *content);

/* `flags` are SPROF_WRITE_*. */
blob encode(const sprof_profile *profile, uint32_t format, uint32_t flags);
blob encode_with(const sprof_profile *profile, const sprof_write_options *options);
/* Loads from a copy that is exactly as long as the bytes, so AddressSanitizer sees an overrun. */
sprof_error *try_decode(blob bytes, const sprof_host *host, const sprof_selection *selection,
                        sprof_profile **out);
sprof_profile *decode(blob bytes, const sprof_selection *selection);
sprof_profile *parse(const char *text);
/* The profile as it reads back from that encoding. */
sprof_profile *recode(const sprof_profile *profile, uint32_t format, uint32_t flags);

/* A map of the names, up to a NULL, under SPROF_POLICY_SELECTED. */
sprof_symbols *symbols_of(const char *name, ...) __attribute__((sentinel));
sprof_name guid_name(const char *text);

/* Fixtures that run a test, or a group, in an empty folder, and remove it. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);
#define IN_SCRATCH(test)                                                                           \
  cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)

/* Skips the rest of the test. CI fails on a reason that .ci/skips does not list. */
#define skip_because(reason) (printf("skipped: %s\n", reason), skip())

#endif
