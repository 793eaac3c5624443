/* Loading one module, from a file without an index. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  exercise_module(bytes, size);
  return 0;
}
