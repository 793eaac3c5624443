/* Seek tables as other writers of seekable zstd make them. */
#include "base/buffer.h"
#include "format/index.h"
#include "testing.h"

#include <zstd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static const char text[] = "f:12:1\n 1: 5 g:4 h:1\n";

/* One frame without a checksum of its own, under a table that has one. */
static blob seekable_file(uint8_t descriptor, size_t *frame_size) {
  char frame[128];
  *frame_size = ZSTD_compress(frame, sizeof frame, text, strlen(text), 1);
  sprof_buffer file = {0};
  sprof_put(&file, frame, *frame_size);
  const uint32_t words[] = {SPROF_SEEK_FRAME_MAGIC,
                            12 + SPROF_SEEK_FOOTER_SIZE,
                            (uint32_t)*frame_size,
                            sizeof text - 1,
                            (uint32_t)XXH64(text, strlen(text), 0),
                            1};
  for (size_t i = 0; i < LENGTH_OF(words); i++)
    sprof_put_u32(&file, words[i]);
  sprof_put_byte(&file, descriptor);
  sprof_put_u32(&file, SPROF_SEEK_FOOTER_MAGIC);
  blob bytes = blob_of(file.data, file.size);
  sprof_buffer_free(&file);
  return bytes;
}

static void no_flipped_bit_changes_the_profile(void **state) {
  (void)state;
  size_t frame_size;
  blob bytes = seekable_file(0x80, &frame_size);
  size_t caught_by_table = 0;
  for (size_t bit = 0; bit < 8 * frame_size; bit++) {
    ((uint8_t *)bytes.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
    sprof_profile *profile;
    sprof_error *error = try_decode(bytes, NULL, NULL, &profile);
    if (!error)
      assert_text(profile, text);
    caught_by_table += error && strstr(sprof_error_cause(error), "another checksum");
    sprof_error_free(error);
    sprof_profile_release(profile);
    ((uint8_t *)bytes.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
  }
  assert_true(caught_by_table >= 8 * strlen(text));
  free(bytes.data);
}

static void unused_bits_are_ignored_and_reserved_ones_refused(void **state) {
  (void)state;
  for (unsigned bit = 0; bit < 7; bit++) {
    size_t frame_size;
    blob bytes = seekable_file((uint8_t)(0x80 | 1 << bit), &frame_size);
    sprof_profile *profile;
    sprof_error *error = try_decode(bytes, NULL, NULL, &profile);
    if (bit < 2)
      assert_ok(error);
    else
      assert_fails(error, SPROF_ERROR_MALFORMED, "footer");
    sprof_profile_release(profile);
    free(bytes.data);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_flipped_bit_changes_the_profile),
      cmocka_unit_test(unused_bits_are_ignored_and_reserved_ones_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
