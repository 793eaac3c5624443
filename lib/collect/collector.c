/* Making a collector, registering places in it, and its plain counters. */
#include "collect/collector.h"

#include "collect/site.h"
#include "format/context.h"

#include <stdalign.h>
#include <stdlib.h>

enum { DEFAULT_INTERVAL = 2048, DEFAULT_THREADS = 8, MAX_LINE = 0xffff };

static uint32_t or_default(uint32_t value, uint32_t fallback) { return value ? value : fallback; }

static sprof_error *check_options(const sprof_collector_options *options) {
  uint32_t slots = or_default(options->slots, SPROF_DEFAULT_SLOTS);
  if (options->mode > SPROF_COLLECT_UNLOCKED)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "unknown collector mode %u", options->mode);
  if (options->table > SPROF_TABLE_FIRST)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "unknown kind of target table %u", options->table);
  if (slots > SPROF_COLLECT_MAX_SLOTS)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "a site has at most %d slots, not %u",
                      SPROF_COLLECT_MAX_SLOTS, slots);
  if (options->threads > SPROF_COLLECT_MAX_THREADS)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "at most %d threads have counters of their own, not %u",
                      SPROF_COLLECT_MAX_THREADS, options->threads);
  if (options->table == SPROF_TABLE_DIVIDED && or_default(options->steady_slots, 1) >= slots)
    return sprof_fail(SPROF_ERROR_ARGUMENT,
                      "a divided table needs a slot to clear, but %u of its %u are steady",
                      or_default(options->steady_slots, 1), slots);
  SPROF_TRY(sprof_check_flags(options->profile_flags, 2 * SPROF_PROFILE_VTABLES - 1, "profile"));
  if (options->profile_flags & ~(uint32_t)(SPROF_PROFILE_PARTIAL | SPROF_PROFILE_FS))
    return sprof_fail(SPROF_ERROR_ARGUMENT,
                      "of the profile flags, a collector takes only partial and fs-discriminator");
  return NULL;
}

sprof_error *sprof_collector_new(const sprof_collector_options *options, sprof_collector **out) {
  *out = NULL;
  sprof_collector_options own;
  SPROF_TRY(sprof_options_copy(&own, sizeof own, options));
  SPROF_TRY(check_options(&own));
  sprof_collector *collector = calloc(1, sizeof *collector);
  if (!collector)
    return sprof_no_memory();
  collector->options = own;
  pthread_mutex_init(&collector->mutex, NULL);

  sprof_recording *recording = &collector->recording;
  recording->mode = own.mode;
  recording->slots = or_default(own.slots, SPROF_DEFAULT_SLOTS);
  recording->steady_slots = or_default(own.steady_slots, recording->slots / 2);
  if (own.table == SPROF_TABLE_DIVIDED)
    recording->interval = or_default(own.interval, DEFAULT_INTERVAL);
  bool threaded = own.mode != SPROF_COLLECT_UNLOCKED;
  recording->own_lanes = threaded ? or_default(own.threads, DEFAULT_THREADS) : 1;
  recording->lanes = recording->own_lanes + threaded;
  *out = collector;
  return NULL;
}

void sprof_collector_free(sprof_collector *collector) {
  if (!collector)
    return;
  pthread_mutex_destroy(&collector->mutex);
  sprof_string_set_free(&collector->names);
  sprof_string_set_free(&collector->places);
  free(collector->handles.items);
  sprof_pool_free(&collector->pool);
  free(collector);
}

/* `size` zeroed bytes at a multiple of `alignment`, or NULL. */
static void *allocate_aligned(sprof_pool *pool, size_t size, size_t alignment) {
  uint8_t *room = sprof_pool_reserve(pool, size + alignment);
  if (!room)
    return NULL;
  size_t padding = -(uintptr_t)room % alignment;
  sprof_pool_commit(pool, padding + size);
  return memset(room + padding, 0, size);
}

/* The first of `count` cells in lane 0, or NULL. */
static sprof_cell *allocate_cells(sprof_collector *collector, size_t count) {
  assert(count <= SPROF_LANE_CELLS);
  if (count > collector->free_cell_count) {
    size_t size = sizeof(sprof_cell) * SPROF_LANE_CELLS * collector->recording.lanes;
    sprof_cell *block = allocate_aligned(&collector->pool, size, SPROF_CACHE_LINE);
    if (!block)
      return NULL;
    collector->free_cells = block;
    collector->free_cell_count = SPROF_LANE_CELLS;
  }
  collector->free_cells += count;
  collector->free_cell_count -= count;
  return collector->free_cells - count;
}

static sprof_site *new_site(sprof_collector *collector) {
  sprof_recording *recording = &collector->recording;
  sprof_cell *cells = allocate_cells(collector, sprof_site_cell_count(recording));
  void *memory = allocate_aligned(&collector->pool, sprof_site_size(recording), SPROF_CACHE_LINE);
  return cells && memory ? sprof_site_init(memory, recording, cells) : NULL;
}

static sprof_counter *new_counter(sprof_collector *collector) {
  sprof_cell *cell = allocate_cells(collector, 1);
  sprof_counter *counter =
      allocate_aligned(&collector->pool, sizeof *counter, alignof(sprof_counter));
  if (!cell || !counter)
    return NULL;
  *counter = (sprof_counter){&collector->recording, cell};
  return counter;
}

static sprof_error *check_stack(const sprof_context_frame *stack, size_t depth) {
  if (!depth)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "an inline stack needs at least one frame");
  if (depth > SPROF_MAX_INLINE_DEPTH)
    return sprof_fail(SPROF_ERROR_LIMIT, "an inline stack has at most %d frames, not %zu",
                      SPROF_MAX_INLINE_DEPTH, depth);
  for (size_t i = 0; i < depth; i++) {
    SPROF_TRY(sprof_name_check(stack[i].name));
    if (stack[i].site.line > MAX_LINE)
      return sprof_fail(SPROF_ERROR_ARGUMENT,
                        "line %u of %s is past %d; lines count from the function's first",
                        stack[i].site.line, sprof_label_of(stack[i].name).text, MAX_LINE);
  }
  return NULL;
}

static bool encode_place(sprof_collector *collector, sprof_place_kind kind,
                         const sprof_context_frame *stack, size_t depth, sprof_buffer *place) {
  sprof_put_byte(place, (uint8_t)kind);
  for (size_t i = 0; i < depth; i++) {
    sprof_name_key key;
    uint32_t name =
        sprof_string_set_intern(&collector->names, sprof_name_to_span(stack[i].name, &key));
    if (name == SPROF_NONE)
      return false;
    sprof_context_put(place, name, stack[i].site);
  }
  return !place->failed;
}

/* NULL without memory. A place is entered last, so that each one has a handle. */
static void *handle_of(sprof_collector *collector, sprof_place_kind kind, sprof_span place) {
  uint32_t id = sprof_string_set_find(&collector->places, place);
  if (id != SPROF_NONE)
    return collector->handles.items[id];
  void *handle =
      kind == SPROF_PLACE_SITE ? (void *)new_site(collector) : (void *)new_counter(collector);
  if (!handle || !SPROF_RESERVE(collector->handles, 1U) ||
      sprof_string_set_intern(&collector->places, place) == SPROF_NONE)
    return NULL;
  collector->handles.items[collector->handles.count++] = handle;
  return handle;
}

static sprof_error *register_place(sprof_collector *collector, sprof_place_kind kind,
                                   const sprof_context_frame *stack, size_t depth, void **handle) {
  SPROF_TRY(check_stack(stack, depth));
  sprof_buffer place = {0};
  pthread_mutex_lock(&collector->mutex);
  if (encode_place(collector, kind, stack, depth, &place))
    *handle = handle_of(collector, kind, sprof_buffer_span(&place));
  pthread_mutex_unlock(&collector->mutex);
  sprof_buffer_free(&place);
  return *handle ? NULL : sprof_no_memory();
}

sprof_error *sprof_collector_line(sprof_collector *collector, const sprof_context_frame *stack,
                                  size_t depth, sprof_counter **out) {
  void *handle = NULL;
  sprof_error *error = register_place(collector, SPROF_PLACE_LINE, stack, depth, &handle);
  *out = handle;
  return error;
}

sprof_error *sprof_collector_site(sprof_collector *collector, const sprof_context_frame *stack,
                                  size_t depth, sprof_site **out) {
  void *handle = NULL;
  sprof_error *error = register_place(collector, SPROF_PLACE_SITE, stack, depth, &handle);
  *out = handle;
  return error;
}

sprof_error *sprof_collector_head(sprof_collector *collector, sprof_name function,
                                  sprof_counter **out) {
  sprof_context_frame frame = {.name = function};
  void *handle = NULL;
  sprof_error *error = register_place(collector, SPROF_PLACE_HEAD, &frame, 1, &handle);
  *out = handle;
  return error;
}

void sprof_counter_add(sprof_counter *counter, uint32_t count) {
  size_t lane = sprof_lane_of_caller(counter->recording);
  sprof_cell_add(counter->cell + lane, count, lane != sprof_common_lane(counter->recording));
}

uint64_t sprof_counter_value(const sprof_counter *counter) {
  return sprof_cell_sum(counter->recording, counter->cell);
}
