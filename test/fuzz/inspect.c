/* The decoder and the checks behind sprof-dump and sprof check. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  exercise_inspector(bytes, size);
  return 0;
}
