/* Each vector kernel against plain code, at every instruction set that this processor has. */
#include "generate.h"
#include "testing.h"

#include "base/cursor.h"
#include "base/simd/cpu.h"
#include "base/simd/find_lines.h"
#include "base/simd/find_nuls.h"
#include "base/simd/pack.h"
#include "base/simd/unpack.h"
#include "base/uleb.h"

/* The numbers that end in the bytes as a cursor reads them, or SIZE_MAX as sprof_unpack() says. */
static size_t unpack_by_cursor(sprof_span bytes, uint64_t *numbers) {
  size_t count = 0;
  size_t start = 0;
  for (size_t end = 0; end < bytes.size; end++) {
    if (end - start == SPROF_ULEB_MAX - 1 && bytes.data[end] > 1)
      return SIZE_MAX;
    if (bytes.data[end] >= 0x80)
      continue;
    if (end > start && !bytes.data[end])
      return SIZE_MAX;
    sprof_cursor in = sprof_cursor_of((sprof_span){bytes.data + start, end + 1 - start}, NULL, 0);
    numbers[count++] = sprof_cursor_uleb(&in);
    assert_ok(sprof_cursor_finish(&in));
    start = end + 1;
  }
  return count;
}

static void unpacking_equals_a_cursor(void **state) {
  (void)state;
  enum { MOST = 400 };
  uint64_t seed = 1;
  size_t refusals = 0;
  for (uint32_t round = 0; round < 4000; round++) {
    uint8_t packed[MOST + SPROF_ULEB_MAX];
    size_t size = random_below(&seed, MOST);
    for (uint8_t *at = packed; at <= packed + size;)
      at = sprof_write_uleb(at, random_width(&seed, 1 + round % 64));
    if (size && round % 3 == 0)
      packed[random_below(&seed, (uint32_t)size)] = round % 2 ? 0 : 0xff;
    uint8_t *exact = memcpy(malloc(size + !size), packed, size);
    uint64_t expected[MOST];
    size_t count = unpack_by_cursor((sprof_span){exact, size}, expected);
    refusals += count == SIZE_MAX;
    for (unsigned level = 0; level <= sprof_cpu_level(); level++) {
      uint64_t *numbers = malloc((size + SPROF_UNPACK_SLACK) * sizeof *numbers);
      assert_int_equal(sprof_unpack(level, (sprof_span){exact, size}, numbers), count);
      if (count != SIZE_MAX)
        assert_memory_equal(numbers, expected, count * sizeof *numbers);
      free(numbers);
    }
    uint8_t *end = packed;
    for (size_t i = 0; count != SIZE_MAX && i < count; i++)
      end = sprof_write_uleb(end, expected[i]);
    if (count != SIZE_MAX)
      assert_int_equal(sprof_packed_size((sprof_span){exact, size}, count), end - packed);
    free(exact);
  }
  assert_in_range(refusals, 100, 2000);
}

static void packing_equals_writing_each_number(void **state) {
  (void)state;
  enum { MOST = 40 };
  uint64_t seed = 9;
  for (uint32_t round = 0; round < 4000; round++) {
    uint64_t numbers[MOST];
    uint8_t expected[MOST * SPROF_ULEB_MAX];
    uint8_t *end = expected;
    size_t count = random_below(&seed, MOST);
    for (size_t i = 0; i < count; i++) {
      numbers[i] = random_width(&seed, 1 + round % 64) << (round % 3 ? 0 : 7 * (i % 8));
      end = sprof_write_uleb(end, numbers[i]);
    }
    size_t size = (size_t)(end - expected);
    for (unsigned level = 0; level <= sprof_cpu_level(); level++) {
      uint8_t *packed = malloc(size + SPROF_PACK_SLACK);
      assert_int_equal(sprof_pack(level, numbers, count, packed) - packed, size);
      assert_memory_equal(packed, expected, size);
      free(packed);
    }
  }
}

static void terminators_are_found_alike(void **state) {
  (void)state;
  static uint8_t bytes[SPROF_SCAN_SIZE];
  static uint16_t positions[SPROF_SCAN_SIZE + SPROF_SCAN_SLACK];
  uint64_t seed = 2;
  for (uint32_t spacing = 1; spacing < 200; spacing++) {
    size_t size = spacing % 2 ? sizeof bytes : random_below(&seed, sizeof bytes);
    for (size_t i = 0; i < size; i++)
      bytes[i] = (uint8_t)random_below(&seed, spacing);
    for (unsigned level = 0; level <= sprof_cpu_level(); level++) {
      size_t count = sprof_find_nuls(level, (sprof_span){bytes, size}, positions);
      size_t seen = 0;
      for (size_t i = 0; i < size; i++)
        if (!bytes[i])
          assert_int_equal(positions[seen++], i);
      assert_int_equal(count, seen);
    }
  }
}

static void lines_are_found_alike(void **state) {
  (void)state;
  static sprof_lines lines;
  uint64_t seed = 3;
  for (uint32_t round = 0; round < 2048; round++) {
    size_t size = round % 64 ? 1 + random_below(&seed, 300) : SPROF_LINES_SIZE;
    uint8_t *bytes = malloc(size);
    for (size_t i = 0; i < size; i++)
      bytes[i] =
          random_below(&seed, 1 + round % 37) ? (uint8_t)('$' + random_below(&seed, 220)) : '\n';
    uint8_t odd = bytes[random_below(&seed, (uint32_t)size)] = (uint8_t)(round / 8);
    for (unsigned level = 0; level <= sprof_cpu_level(); level++) {
      sprof_find_lines(level, (sprof_span){bytes, size}, &lines);
      size_t seen = 0;
      for (size_t i = 0; i < size; i++)
        if (bytes[i] == '\n')
          assert_int_equal(lines.ends[seen++], i);
      assert_int_equal(lines.count, seen);
      assert_int_equal(lines.plain, odd == '\n' || (odd >= ' ' && odd != '#'));
    }
    free(bytes);
  }
}

/* Every size of number, whole or cut short, and some with a last byte that is too large. */
static void a_wide_number_reads_as_byte_by_byte(void **state) {
  (void)state;
  uint64_t seed = 1;
  size_t refusals = 0;
  for (uint32_t round = 0; round < 20000; round++) {
    uint8_t bytes[SPROF_ULEB_MAX + 2] = {0};
    sprof_write_uleb(bytes, random_width(&seed, 1 + round % 64));
    bytes[SPROF_ULEB_MAX - 1] += (uint8_t)random_below(&seed, 3);
    sprof_stream plain = {bytes, bytes + random_below(&seed, sizeof bytes + 1), false};
    sprof_stream wide = plain;
    uint64_t expected = sprof_stream_bytewise(&plain);
    uint64_t found = sprof_stream_wide(&wide);
    assert_int_equal(wide.failed, plain.failed);
    refusals += plain.failed;
    if (plain.failed)
      continue;
    assert_int_equal(found, expected);
    assert_ptr_equal(wide.at, plain.at);
  }
  assert_in_range(refusals, 1000, 15000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(unpacking_equals_a_cursor),
      cmocka_unit_test(packing_equals_writing_each_number),
      cmocka_unit_test(a_wide_number_reads_as_byte_by_byte),
      cmocka_unit_test(terminators_are_found_alike),
      cmocka_unit_test(lines_are_found_alike),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
