/* The readers of raw and compact binary. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  uint32_t format = exercise_format(bytes, size);
  if (format != SPROF_FORMAT_RAW && format != SPROF_FORMAT_COMPACT)
    return -1;
  exercise_whole(bytes, size);
  return 0;
}
