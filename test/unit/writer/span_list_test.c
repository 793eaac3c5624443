/* A list of spans is written whole and in order, on any number of threads. */
#include "testing.h"

#include "writer/extbinary/span_list.h"

/* Tiny pieces with gaps between them, empty ones, and one that covers several chunks. */
static void pieces_are_gathered_in_order(void **state) {
  (void)state;
  enum { MOST = 60000, LONG = 5 << 20 };
  static uint8_t bytes[LONG];
  for (size_t i = 0; i < LONG; i++)
    bytes[i] = (uint8_t)(i % 251);
  static const size_t counts[] = {0, 1, 2, 5000, MOST};
  for (size_t i = 0; i < 2 * SPROF_COUNT_OF(counts); i++) {
    sprof_span_list list = {0};
    sprof_buffer expected = {0};
    sprof_put(&expected, "", 0);
    for (size_t k = 0; k < counts[i / 2]; k++) {
      sprof_span piece =
          k == MOST / 2 ? (sprof_span){bytes, LONG} : (sprof_span){bytes + 7 * k, k % 150};
      sprof_span_list_add(&list, piece);
      sprof_put(&expected, piece.data, piece.size);
    }
    sprof_output *output;
    assert_ok(sprof_output_open_memory(&output));
    uint32_t threads = i % 2 ? 3 : 1;
    assert_ok(sprof_span_list_write(&list, threads, output));
    assert_same_blob(blob_of_output(output), ((blob){(char *)expected.data, expected.size}));
    sprof_span_list_free(&list);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(pieces_are_gathered_in_order)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
