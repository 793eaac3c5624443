/* The reader of GCC's format. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  if (exercise_format(bytes, size) != SPROF_FORMAT_GCOV)
    return -1;
  exercise_whole(bytes, size);
  return 0;
}
