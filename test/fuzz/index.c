/* Loading one module through the index. The fuzzing build takes every check word for right. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  if (!exercise_has_index(bytes, size))
    return -1;
  exercise_module(bytes, size);
  return 0;
}
