/* Reading a diff, and refreshing a profile along it. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  exercise_patch(bytes, size);
  return 0;
}
