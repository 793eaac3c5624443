/* Names are framed for quick loads only as far as that adds a tenth to the file. */
#include "generate.h"
#include "testing.h"

#include "writer/extbinary/seekable.h"

#include <zstd.h>

enum { NAMES = 1 << 20, MOST_NOISE = 4 << 20, LARGE_FRAME = 64 << 10, SMALL_FRAME = 16 << 10 };

static uint8_t content[NAMES + MOST_NOISE];

/* Words from a vocabulary that a small frame does not exhaust, and then noise. */
static void fill_content(void) {
  enum { WORD = 32, WORDS = 200 };
  uint64_t seed = 1;
  for (size_t i = 0; i < sizeof content; i++)
    content[i] = (uint8_t)(i < NAMES ? 'a' + random_below(&seed, 26) : random_below(&seed, 256));
  for (size_t i = WORDS; i < NAMES / WORD; i++)
    memcpy(content + i * WORD, content + (size_t)random_below(&seed, WORDS) * WORD, WORD);
}

static size_t size_in_large_frames(void) {
  static char frame[2 * LARGE_FRAME];
  size_t total = 0;
  for (size_t done = 0; done < NAMES; done += LARGE_FRAME)
    total += ZSTD_compress(frame, sizeof frame, content + done, LARGE_FRAME, 9);
  return total;
}

static blob compressed(size_t noise, uint32_t threads) {
  sprof_span_list file = {0};
  sprof_span_list_add(&file, (sprof_span){content, NAMES + noise});
  const sprof_stretch stretches[] = {{NAMES, SPROF_FRAMES_NAMES}, {noise, SPROF_FRAMES_WHOLE}};
  sprof_host host = {.size = sizeof host, .threads = threads};
  sprof_output *output;
  assert_ok(sprof_output_open_memory(&output));
  assert_ok(sprof_write_seekable(&file, stretches, LENGTH_OF(stretches), &host, output));
  sprof_span_list_free(&file);
  return blob_of_output(output);
}

static size_t first_frame_size(blob file) {
  return (size_t)ZSTD_getFrameContentSize(file.data, file.size);
}

static void frames_shrink_as_the_rest_grows(void **state) {
  (void)state;
  static uint8_t inflated[sizeof content];
  fill_content();
  size_t least = size_in_large_frames();
  size_t frame_size = LARGE_FRAME;
  for (size_t noise = 0; noise <= MOST_NOISE; noise += MOST_NOISE / 16) {
    blob file = compressed(noise, 1);
    assert_in_range(file.size, noise, (least + noise) * 11 / 10);
    assert_in_range(first_frame_size(file), SMALL_FRAME, frame_size);
    frame_size = first_frame_size(file);
    assert_int_equal(ZSTD_decompress(inflated, sizeof inflated, file.data, file.size),
                     NAMES + noise);
    assert_memory_equal(inflated, content, NAMES + noise);
    assert_same_blob(compressed(noise, 3), file);
  }
  assert_int_equal(frame_size, SMALL_FRAME);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(frames_shrink_as_the_rest_grows)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
