/* The threads are shared out among as many files as can keep them busy. */
#include "merge/open_ahead.h"

#include "base/parallel.h"
#include "reader/reader.h"

#include <sys/stat.h>

typedef struct job {
  const sprof_input *inputs;
  sprof_read_options read;
  sprof_profile **profiles;
} job;

uint64_t sprof_input_file_size(const sprof_input *input) {
  struct stat status;
  bool is_file = !input->profile && strcmp(input->path, "-") != 0 &&
                 stat(input->path, &status) == 0 && S_ISREG(status.st_mode);
  return is_file ? (uint64_t)status.st_size : 0;
}

static bool stop(void *context, const sprof_error *warning) {
  (void)context;
  (void)warning;
  return false;
}

static sprof_error *open_one(void *context, size_t item, uint32_t worker) {
  (void)worker;
  const job *self = context;
  const sprof_input *input = &self->inputs[item];
  self->profiles[item] = sprof_profile_retain(input->profile);
  return input->profile
             ? NULL
             : sprof_profile_open_unchecked(input->path, &self->read, &self->profiles[item]);
}

bool sprof_open_ahead(const sprof_input *inputs, size_t count, const sprof_read_options *read,
                      uint32_t threads, sprof_profile **profiles) {
  job self = {.inputs = inputs, .read = *read, .profiles = profiles};
  uint64_t total = 0;
  uint64_t largest = 1;
  for (size_t i = 0; i < count; i++) {
    uint64_t size = sprof_input_file_size(&inputs[i]);
    if (!size && !inputs[i].profile)
      return false;
    total += size;
    largest = sprof_max(largest, size);
  }
  uint32_t at_once = (uint32_t)sprof_max(sprof_min(threads, (total + largest / 2) / largest), 1);
  sprof_host host = {.size = sizeof host, .threads = threads / at_once, .on_warning = stop};
  self.read.host = &host;
  sprof_error *error = sprof_parallel_for(at_once, count, open_one, &self);
  sprof_error_free(error);
  return !error;
}
