/* Chunks that several threads make reach the output in order, and none after one that failed. */
#include "testing.h"

#include "base/array.h"
#include "base/io/output.h"
#include "base/io/parallel_write.h"

#include <time.h>

enum { CHUNKS = 300 };

typedef struct plan {
  size_t fails_at;
  bool spills;
} plan;

/* Some chunks are late, so that others must wait for them. */
static sprof_error *make(void *context, size_t item, uint32_t worker, sprof_buffer *out) {
  (void)worker;
  const plan *self = context;
  if (item % 37 == 0)
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  if (item == self->fails_at)
    return sprof_fail(SPROF_ERROR_LOSS, "chunk %zu", item);
  sprof_put_format(out, "%zu", item);
  if (self->spills && item % 5 == 0)
    SPROF_TRY(sprof_chunk_spill_now(out));
  sprof_put_byte(out, ' ');
  return NULL;
}

static blob as_blob(sprof_buffer bytes) { return (blob){(char *)bytes.data, bytes.size}; }

static void expect_chunks(uint32_t threads, plan how) {
  sprof_output *output;
  assert_ok(sprof_output_open_memory(&output));
  sprof_error *error = sprof_parallel_write(threads, CHUNKS, make, &how, output);
  if (how.fails_at < CHUNKS)
    assert_fails(error, SPROF_ERROR_LOSS, "chunk");
  else
    assert_ok(error);
  sprof_buffer expected = {0};
  for (size_t item = 0; item < how.fails_at; item++)
    sprof_put_format(&expected, "%zu ", item);
  assert_same_blob(as_blob(sprof_output_take(output)), as_blob(expected));
  sprof_output_free(output);
}

static void chunks_come_in_order_up_to_a_failure(void **state) {
  (void)state;
  static const size_t failures[] = {1, 37, 38, CHUNKS - 1, CHUNKS};
  for (uint32_t threads = 1; threads <= 7; threads += 3)
    for (size_t i = 0; i < 2 * SPROF_COUNT_OF(failures); i++)
      expect_chunks(threads, (plan){failures[i / 2], i % 2});
}

static void a_failed_write_is_reported(void **state) {
  (void)state;
  for (uint32_t threads = 1; threads <= 4; threads += 3) {
    sprof_output *output;
    assert_ok(sprof_output_open("/dev/full", &output));
    assert_fails(sprof_parallel_write(threads, CHUNKS, make, &(plan){CHUNKS, true}, output),
                 SPROF_ERROR_IO, "/dev/full");
    sprof_output_free(output);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(chunks_come_in_order_up_to_a_failure),
                                     cmocka_unit_test(a_failed_write_is_reported)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
