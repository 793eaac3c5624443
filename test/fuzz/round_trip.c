/* Whatever is read is written, and reads back the same. */
#include "exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  return exercise_round_trip(bytes, size) ? 0 : -1;
}
