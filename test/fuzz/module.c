/* Loading one module, from any format. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  exercise_module(bytes, size);
  return 0;
}
