/* The judge of what LLVM reads, and the conversion of what it does not. */
#include "exercise.h"

#include <stdlib.h>

static bool succeeds(sprof_error *error) {
  sprof_error_free(error);
  return !error;
}

/* What is handed to LLVM needs no further conversion. */
static void check_handed(const sprof_output *output) {
  size_t size;
  const void *bytes = sprof_output_bytes(output, &size);
  sprof_reader *reader;
  uint32_t support;
  if (!succeeds(sprof_reader_open_memory(bytes, size, NULL, NULL, &reader)) ||
      !succeeds(sprof_reader_llvm_support(reader, NULL, &support)) ||
      support == SPROF_LLVM_CANNOT_READ || support == SPROF_LLVM_NEEDS_TIDYING)
    abort();
  sprof_reader_free(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  sprof_read_options options = {
      .size = sizeof options, .flags = SPROF_READ_GCOV_SOURCES, .max_inflated_size = 1 << 20};
  sprof_reader *reader;
  if (!succeeds(sprof_reader_open_memory(bytes, size, NULL, &options, &reader)))
    return -1;
  uint32_t support;
  sprof_output *output = NULL;
  if (succeeds(sprof_reader_llvm_support(reader, NULL, &support)) &&
      succeeds(sprof_output_open_memory(&output)) &&
      succeeds(sprof_reader_write_whole(reader, NULL, output)))
    check_handed(output);
  sprof_output_free(output);
  sprof_reader_free(reader);
  return 0;
}
