/* Functions in the indented form of `show`. */
#include "show/show.h"

#include "base/io/parallel_write.h"

enum { STEP = 2 }; /* of the indent; an inlinee's block is two steps further in */

static void put_place(sprof_buffer *out, size_t indent, sprof_location location) {
  sprof_put_repeat(out, ' ', indent);
  sprof_put_location(out, location);
  sprof_put_text(out, ": ");
}

static void put_line_of_text(sprof_buffer *out, size_t indent, const char *text) {
  sprof_put_repeat(out, ' ', indent);
  sprof_put_text(out, text);
}

static void put_count_of(sprof_buffer *out, const sprof_function *function, uint32_t name,
                         uint64_t count) {
  sprof_put_name(out, sprof_names_at(&function->profile->names, name));
  sprof_put_byte(out, ':');
  sprof_put_decimal(out, count);
}

/* The vtable counts of one frame that are not yet passed, for calls with ascending locations. */
typedef struct vtable_run {
  const sprof_function *function;
  uint32_t at;
  uint32_t end;
} vtable_run;

static vtable_run vtables_of(const sprof_function *function, const sprof_frame *frame) {
  return (vtable_run){function, frame->first_vtable, frame->first_vtable + frame->vtable_count};
}

static void put_vtables(sprof_buffer *out, size_t indent, vtable_run *run, sprof_location site) {
  const sprof_vtable *vtables = run->function->vtables.items;
  uint64_t key = sprof_location_key(site);
  while (run->at < run->end && sprof_location_key(vtables[run->at].location) < key)
    run->at++;
  if (run->at == run->end || sprof_location_key(vtables[run->at].location) != key)
    return;
  put_place(out, indent, site);
  sprof_put_text(out, "vtables: ");
  for (; run->at < run->end && sprof_location_key(vtables[run->at].location) == key; run->at++) {
    put_count_of(out, run->function, vtables[run->at].name, vtables[run->at].count);
    sprof_put_byte(out, ' ');
  }
  sprof_put_byte(out, '\n');
}

static sprof_error *put_body(sprof_buffer *out, const sprof_function *function,
                             const sprof_frame *frame, size_t indent) {
  if (!frame->line_count) {
    put_line_of_text(out, indent, "No samples collected in the function's body\n");
    return NULL;
  }
  put_line_of_text(out, indent, "Samples collected in the function's body {\n");
  vtable_run vtables = vtables_of(function, frame);
  for (uint32_t i = 0; i < frame->line_count; i++) {
    const sprof_line *line = &function->lines.items[frame->first_line + i];
    put_place(out, indent + STEP, line->location);
    sprof_put_decimal(out, line->count);
    if (line->target_count)
      sprof_put_text(out, ", calls:");
    for (uint32_t j = 0; j < line->target_count; j++) {
      const sprof_target *target = &function->targets.items[line->first_target + j];
      sprof_put_byte(out, ' ');
      put_count_of(out, function, target->name, target->count);
      SPROF_TRY(sprof_chunk_spill(out));
    }
    sprof_put_byte(out, '\n');
    put_vtables(out, indent + STEP, &vtables, line->location);
    SPROF_TRY(sprof_chunk_spill(out));
  }
  put_line_of_text(out, indent, "}\n");
  return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than SPROF_MAX_INLINE_DEPTH */
static sprof_error *put_frame(sprof_buffer *out, const sprof_function *function, uint32_t index) {
  const sprof_frame *frames = function->frames.items;
  const sprof_frame *frame = &frames[index];
  size_t indent = (size_t)frame->depth * 2 * STEP;
  if (frame->checksum) {
    sprof_put_text(out, "CFG checksum ");
    sprof_put_decimal(out, frame->checksum);
    sprof_put_byte(out, '\n');
  }
  sprof_put_decimal(out, frame->total);
  sprof_put_text(out, ", ");
  sprof_put_decimal(out, index ? 0 : function->head);
  sprof_put_text(out, ", ");
  sprof_put_decimal(out, frame->line_count);
  sprof_put_text(out, " sampled lines\n");
  SPROF_TRY(put_body(out, function, frame, indent));
  SPROF_TRY(sprof_chunk_spill(out));

  if (!frame->inlinee_count) {
    put_line_of_text(out, indent, "No inlined callsites in this function\n");
    return NULL;
  }
  put_line_of_text(out, indent, "Samples collected in inlined callsites {\n");
  vtable_run vtables = vtables_of(function, frame);
  for (uint32_t i = index + 1; i < frame->end; i = frames[i].end) {
    put_place(out, indent + STEP, frames[i].site);
    sprof_put_text(out, "inlined callee: ");
    sprof_put_name(out, sprof_names_at(&function->profile->names, frames[i].name));
    sprof_put_text(out, ": ");
    SPROF_TRY(put_frame(out, function, i));
    uint32_t next = frames[i].end;
    if (next == frame->end ||
        sprof_location_key(frames[next].site) != sprof_location_key(frames[i].site))
      put_vtables(out, indent + STEP, &vtables, frames[i].site);
  }
  put_line_of_text(out, indent, "}\n");
  return NULL;
}

static sprof_error *put_function(void *context, uint32_t index, sprof_function *function,
                                 sprof_buffer *out) {
  (void)context;
  (void)index;
  sprof_put_text(out, "Function: ");
  sprof_put_key(out, function->profile, function->key);
  sprof_put_text(out, ": ");
  return put_frame(out, function, 0);
}

sprof_error *sprof_show_text(const sprof_profile *profile, const sprof_host *host,
                             sprof_output *output) {
  return sprof_profile_print(profile, host, put_function, NULL, output);
}
