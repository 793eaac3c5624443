/* Adding up the uses of every name, in one pass over a profile. */
#include "uses.h"

#include "cli.h"

#include <stdlib.h>

/* Where a name was last met. */
typedef struct sighting {
  uint32_t host[USE_COUNT]; /* 1 + the index of a function, or 0 */
  uint32_t end;             /* of its last outermost copy there: the frames before are inside it */
} sighting;

typedef struct counter {
  const sprof_profile *profile;
  name_uses *uses;
  sighting *sightings;
  uint32_t index; /* of the function being counted */
} counter;

static bool was_met(const counter *self, uint32_t name, uint32_t use) {
  return self->sightings[name].host[use] == self->index + 1;
}

static void add_place(const counter *self, uint32_t name, uint32_t use, uint64_t samples,
                      bool is_nested) {
  use_sum *sum = &self->uses[name].as[use];
  if (!samples)
    return;
  sum->places++;
  sum->host_count += !was_met(self, name, use);
  self->sightings[name].host[use] = self->index + 1;
  if (!is_nested && __builtin_add_overflow(sum->samples, samples, &sum->samples))
    sum->samples = UINT64_MAX;
  if (samples > sum->peak) {
    sum->peak = samples;
    sum->hottest_host = self->index;
  }
}

static void count_callers(const counter *self, uint64_t total) {
  for (uint32_t i = 0; i + 1 < sprof_profile_context_length(self->profile, self->index); i++) {
    sprof_name name = sprof_profile_context_frame(self->profile, self->index, i).name;
    uint32_t id = sprof_profile_find_name(self->profile, name);
    if (!was_met(self, id, USE_CALLER))
      add_place(self, id, USE_CALLER, total, false);
  }
}

static void count_copy(const counter *self, const sprof_frame *frame, uint32_t number) {
  uint32_t *end = &self->sightings[frame->name].end;
  bool is_nested = was_met(self, frame->name, USE_INLINED) && number < *end;
  add_place(self, frame->name, USE_INLINED, frame->total, is_nested);
  if (!is_nested)
    *end = frame->end;
}

static void count_calls(const counter *self, const sprof_function *function,
                        const sprof_line *line) {
  const sprof_target *targets = sprof_function_targets(function, line);
  for (uint32_t i = 0; i < line->target_count; i++)
    add_place(self, targets[i].name, USE_CALLED, targets[i].count, false);
}

static void count_function(const counter *self, const sprof_function *function) {
  const sprof_frame *top = sprof_function_frame(function, 0);
  add_place(self, top->name, USE_OWN, top->total, false);
  count_callers(self, top->total);
  for (uint32_t number = 0; number < top->end; number++) {
    const sprof_frame *frame = sprof_function_frame(function, number);
    if (number && frame->total)
      count_copy(self, frame, number);
    const sprof_line *lines = sprof_function_lines(function, number);
    for (uint32_t i = 0; i < frame->line_count; i++)
      if (lines[i].target_count)
        count_calls(self, function, &lines[i]);
  }
}

static sprof_error *count_functions(counter *self) {
  sprof_function *function = NULL;
  sprof_error *error = sprof_function_new(&function);
  for (; !error && self->index < sprof_profile_function_count(self->profile); self->index++) {
    error = sprof_profile_decode(self->profile, self->index, function);
    if (!error)
      count_function(self, function);
  }
  sprof_function_free(function);
  return error;
}

sprof_error *count_uses(const sprof_profile *profile, name_uses **out) {
  size_t count = (size_t)sprof_profile_name_count(profile) + 1;
  counter self = {profile, calloc(count, sizeof *self.uses), calloc(count, sizeof *self.sightings),
                  0};
  sprof_error *error = self.uses && self.sightings ? count_functions(&self) : cli_no_memory();
  free(self.sightings);
  *out = self.uses;
  return error;
}
