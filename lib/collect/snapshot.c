/* Reading a whole collector: its totals, and its counts as a profile. */
#include "collect/collector.h"
#include "format/context.h"

#include <inttypes.h>
#include <sampleprof/builder.h>
#include <stdlib.h>

typedef struct snapshot {
  const sprof_collector *collector;
  sprof_strings names;
  sprof_strings places;
  sprof_builder *builder;
  bool *has_counts; /* by the name of a top-level function */
  uint64_t unnamed_calls;
  uint64_t unnamed_target; /* one of them */
} snapshot;

/* One place at one moment. */
typedef struct reading {
  sprof_place_kind kind;
  sprof_span stack;
  uint64_t count;
  size_t target_count;
  sprof_site_target targets[SPROF_COLLECT_MAX_SLOTS];
} reading;

static void read_place(const snapshot *state, uint32_t id, reading *out) {
  sprof_span place = sprof_strings_at(&state->places, id);
  const void *handle = state->collector->handles.items[id];
  out->kind = sprof_place_kind_of(place);
  out->stack = sprof_place_stack(place);
  out->target_count = 0;
  if (out->kind == SPROF_PLACE_SITE) {
    sprof_site_totals totals;
    out->target_count = sprof_site_read(handle, out->targets, SPROF_COLLECT_MAX_SLOTS, &totals);
    out->count = totals.total;
  } else {
    out->count = sprof_counter_value(handle);
  }
}

static void add_target(snapshot *state, sprof_location location, sprof_site_target entry) {
  const sprof_collector_options *options = &state->collector->options;
  sprof_name name = {.guid = entry.target};
  if (!options->name_target || options->name_target(options->name_context, entry.target, &name)) {
    sprof_builder_add_target(state->builder, location, name, entry.count);
  } else {
    state->unnamed_calls += entry.count;
    state->unnamed_target = entry.target;
  }
}

static sprof_name frame_name(const snapshot *state, sprof_span stack, uint32_t position) {
  return sprof_names_at(&state->names, sprof_context_name(stack, position));
}

/* The builder adds up repeats, so each place brings its own share of every total above it. */
static void add_place(snapshot *state, const reading *place) {
  sprof_builder *builder = state->builder;
  sprof_name function = frame_name(state, place->stack, 0);
  uint32_t depth = sprof_context_length(place->stack);
  if (place->kind == SPROF_PLACE_HEAD) {
    sprof_builder_begin_function(builder, function, 0, place->count);
    sprof_builder_end(builder);
    return;
  }
  sprof_builder_begin_function(builder, function, place->count, 0);
  for (uint32_t i = 1; i < depth; i++)
    sprof_builder_begin_inlinee(builder, sprof_context_site(place->stack, i - 1),
                                frame_name(state, place->stack, i), place->count);
  sprof_location location = sprof_context_site(place->stack, depth - 1);
  sprof_builder_add_line(builder, location, place->count);
  for (size_t i = 0; i < place->target_count; i++)
    add_target(state, location, place->targets[i]);
  for (uint32_t i = 0; i < depth; i++)
    sprof_builder_end(builder);
}

/* A line that never ran tells the compiler that it is cold, so it is kept if its function ran. */
static sprof_error *add_places(snapshot *state) {
  state->names = sprof_string_set_view(&state->collector->names);
  state->places = sprof_string_set_view(&state->collector->places);
  state->has_counts = sprof_allocate_zeroed(state->names.count, sizeof *state->has_counts);
  if (!state->has_counts)
    return sprof_no_memory();
  reading place;
  for (uint32_t id = 0; id < state->places.count; id++) {
    read_place(state, id, &place);
    if (place.count)
      state->has_counts[sprof_context_name(place.stack, 0)] = true;
  }
  for (uint32_t id = 0; id < state->places.count; id++) {
    read_place(state, id, &place);
    if (state->has_counts[sprof_context_name(place.stack, 0)])
      add_place(state, &place);
  }
  free(state->has_counts);
  return NULL;
}

sprof_error *sprof_collector_snapshot(sprof_collector *collector, const sprof_host *host,
                                      sprof_profile **out) {
  *out = NULL;
  snapshot state = {.collector = collector};
  SPROF_TRY(sprof_builder_new((uint32_t)collector->options.profile_flags, &state.builder));
  pthread_mutex_lock(&collector->mutex);
  sprof_error *error = add_places(&state);
  pthread_mutex_unlock(&collector->mutex);
  if (!error && state.unnamed_calls)
    error = sprof_warn(host, sprof_fail(SPROF_ERROR_LOSS,
                                        "%" PRIu64 " calls count toward their lines only: their "
                                        "targets, such as 0x%" PRIx64 ", have no name",
                                        state.unnamed_calls, state.unnamed_target));
  if (!error)
    error = sprof_builder_finish(state.builder, host, out);
  sprof_builder_free(state.builder);
  return error;
}

sprof_site_totals sprof_collector_totals(sprof_collector *collector) {
  sprof_site_totals sums = {0};
  pthread_mutex_lock(&collector->mutex);
  sprof_strings places = sprof_string_set_view(&collector->places);
  for (uint32_t id = 0; id < places.count; id++) {
    if (sprof_place_kind_of(sprof_strings_at(&places, id)) != SPROF_PLACE_SITE)
      continue;
    sprof_site_totals totals;
    sprof_site_read(collector->handles.items[id], NULL, 0, &totals);
    sums.total += totals.total;
    sums.unplaced += totals.unplaced;
    sums.skipped += totals.skipped;
  }
  pthread_mutex_unlock(&collector->mutex);
  return sums;
}
