/* Filling a function buffer. */
#include "model/function/function.h"

#include "model/function/scratch.h"

#include <stdlib.h>

static void free_arrays(sprof_function *function) {
  free(function->frames.items);
  free(function->lines.items);
  free(function->targets.items);
  free(function->vtables.items);
}

void sprof_function_destroy(sprof_function *function) {
  sprof_scratch *scratch = function->scratch;
  if (scratch) {
    free_arrays(&scratch->result);
    free(scratch->pairs.items);
    free(scratch->spare.items);
    free(scratch->links.items);
    free(scratch);
  }
  free_arrays(function);
  free(function->numbers.items);
  *function = (sprof_function){0};
}

sprof_error *sprof_function_new(sprof_function **out) {
  *out = calloc(1, sizeof **out);
  return *out ? NULL : sprof_no_memory();
}

void sprof_function_free(sprof_function *function) {
  if (function)
    sprof_function_destroy(function);
  free(function);
}

uint32_t sprof_function_add_frame(sprof_function *function, uint32_t parent, sprof_location site,
                                  uint32_t name, uint64_t total) {
  uint32_t index = (uint32_t)function->frames.count;
  sprof_frame frame = {.site = site, .total = total, .name = name, .parent = parent};
  return index < INT32_MAX && SPROF_PUSH(function->frames, frame) ? index : SPROF_NONE;
}

bool sprof_function_add_line(sprof_function *function, uint32_t frame, sprof_location location,
                             uint64_t count) {
  return function->lines.count < INT32_MAX &&
         SPROF_PUSH(function->lines, (sprof_line){.location = location,
                                                  .count = count,
                                                  .first_target = (uint32_t)function->targets.count,
                                                  .frame = frame});
}

bool sprof_function_add_target(sprof_function *function, uint32_t name, uint64_t count) {
  assert(function->lines.count);
  if (function->targets.count >= INT32_MAX ||
      !SPROF_PUSH(function->targets, (sprof_target){.count = count, .name = name}))
    return false;
  function->lines.items[function->lines.count - 1].target_count++;
  return true;
}

bool sprof_function_add_vtable(sprof_function *function, uint32_t frame, sprof_location location,
                               uint32_t name, uint64_t count) {
  return function->vtables.count < INT32_MAX &&
         SPROF_PUSH(function->vtables, (sprof_vtable){location, count, name, frame});
}

static bool copy_records(sprof_function *function, uint32_t frame, const sprof_function *from,
                         const sprof_frame *source) {
  bool fits = true;
  for (uint32_t i = 0; fits && i < source->line_count; i++) {
    const sprof_line *line = &from->lines.items[source->first_line + i];
    fits = sprof_function_add_line(function, frame, line->location, line->count);
    if (fits)
      function->lines.items[function->lines.count - 1].flags = line->flags;
    for (uint32_t k = 0; fits && k < line->target_count; k++) {
      const sprof_target *target = &from->targets.items[line->first_target + k];
      fits = sprof_function_add_target(function, target->name, target->count);
    }
  }
  for (uint32_t i = 0; fits && i < source->vtable_count; i++) {
    const sprof_vtable *vtable = &from->vtables.items[source->first_vtable + i];
    fits =
        sprof_function_add_vtable(function, frame, vtable->location, vtable->name, vtable->count);
  }
  return fits;
}

uint32_t sprof_function_graft(sprof_function *function, uint32_t parent, sprof_location site,
                              const sprof_function *from, uint32_t frame) {
  uint32_t base = (uint32_t)function->frames.count;
  for (uint32_t i = frame; i < from->frames.items[frame].end; i++) {
    const sprof_frame *source = &from->frames.items[i];
    uint32_t copy =
        sprof_function_add_frame(function, i == frame ? parent : source->parent - frame + base,
                                 i == frame ? site : source->site, source->name, source->total);
    if (copy == SPROF_NONE || !copy_records(function, copy, from, source))
      return SPROF_NONE;
    function->frames.items[copy].checksum = source->checksum;
    function->frames.items[copy].attributes = source->attributes;
  }
  return base;
}
