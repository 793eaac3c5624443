/* The seek table of a zstd file, and reading through it. */
#include "exercise.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  static const uint8_t footer[] = {0xb1, 0xea, 0x92, 0x8f};
  if (size < sizeof footer || memcmp(bytes + size - sizeof footer, footer, sizeof footer) != 0)
    return -1;
  exercise_module(bytes, size);
  exercise_whole(bytes, size);
  return 0;
}
