/* The text reader. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  if (exercise_format(bytes, size) != SPROF_FORMAT_TEXT)
    return -1;
  exercise_whole(bytes, size);
  return 0;
}
