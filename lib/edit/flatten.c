/* Giving up context: flattening a profile, and shortening its cold contexts. */
#include "format/context.h"
#include "model/combine/combine.h"
#include "model/combine/each_function.h"
#include "model/summary.h"

#include <sampleprof/edit.h>
#include <stdlib.h>

static sprof_error *key_by_leaf(void *context, uint32_t index, sprof_function *function,
                                uint32_t worker, sprof_store *out) {
  (void)index, (void)worker;
  function->key = sprof_profile_leaf(context, function->key);
  function->frames.items[0].attributes = 0;
  return sprof_store_add(out, function);
}

typedef struct first_checksum {
  uint64_t value;
  bool seen;
} first_checksum;

typedef struct flattener {
  first_checksum *checksums; /* by name, in a probe profile */
  struct {
    sprof_function outlined;
    SPROF_OWN_CACHE_LINES;
  } workers[SPROF_MAX_THREADS];
} flattener;

static sprof_error *note_checksums(void *context, uint32_t index, sprof_function *function,
                                   uint32_t worker) {
  (void)index, (void)worker;
  first_checksum *checksums = context;
  for (size_t i = 0; i < function->frames.count; i++) {
    const sprof_frame *frame = &function->frames.items[i];
    if (!checksums[frame->name].seen)
      checksums[frame->name] = (first_checksum){frame->checksum, true};
  }
  return NULL;
}

static bool copy_records(sprof_function *out, const sprof_function *from,
                         const sprof_frame *frame) {
  bool ok = true;
  for (uint32_t i = 0; i < frame->line_count; i++) {
    const sprof_line *line = &from->lines.items[frame->first_line + i];
    if (!sprof_function_add_line(out, 0, line->location, line->count))
      return false;
    out->lines.items[i].flags = line->flags;
    for (uint32_t j = 0; j < line->target_count; j++) {
      const sprof_target *target = &from->targets.items[line->first_target + j];
      ok = ok && sprof_function_add_target(out, target->name, target->count);
    }
  }
  for (uint32_t i = 0; i < frame->vtable_count; i++) {
    const sprof_vtable *vtable = &from->vtables.items[frame->first_vtable + i];
    ok = ok && sprof_function_add_vtable(out, 0, vtable->location, vtable->name, vtable->count);
  }
  return ok;
}

/* Makes `out` the frame on its own, with a call in place of each inlinee. */
static sprof_error *outline(sprof_function *out, const sprof_function *from, uint32_t index) {
  const sprof_frame *frames = from->frames.items, *frame = &frames[index];
  sprof_function_clear(out);
  out->key = frame->name;
  if (sprof_function_add_frame(out, SPROF_NONE, (sprof_location){0}, frame->name, 0) ==
          SPROF_NONE ||
      !copy_records(out, from, frame))
    return sprof_no_memory();
  uint64_t total = frame->total;
  for (uint32_t i = index + 1; i < frame->end; i = frames[i].end) {
    uint64_t calls = sprof_function_head_estimate(from, i);
    if (!sprof_function_add_line(out, 0, frames[i].site, calls) ||
        !sprof_function_add_target(out, frames[i].name, calls))
      return sprof_no_memory();
    total = sprof_add(total - sprof_min(total, frames[i].total), calls, &out->overflowed);
  }
  out->frames.items[0].total = total;
  out->frames.items[0].attributes = frame->attributes;
  return sprof_function_normalize(out, (sprof_rules){0}, NULL);
}

static sprof_error *outline_frames(void *context, uint32_t index, sprof_function *function,
                                   uint32_t worker, sprof_store *out) {
  (void)index;
  flattener *state = context;
  sprof_function *outlined = &state->workers[worker].outlined;
  for (uint32_t i = 0; i < function->frames.count; i++) {
    SPROF_TRY(outline(outlined, function, i));
    if (state->checksums)
      outlined->frames.items[0].checksum = state->checksums[outlined->key].value;
    SPROF_TRY(sprof_store_add(out, outlined));
  }
  return NULL;
}

static sprof_error *estimate_head(void *context, uint32_t index, sprof_function *function,
                                  uint32_t worker, sprof_store *out) {
  (void)context, (void)index, (void)worker;
  function->head = sprof_function_head_estimate(function, 0);
  return sprof_store_add(out, function);
}

/* As in LLVM, the first copy of a function supplies its checksum and attributes. */
static sprof_error *flatten_nested(const sprof_profile *profile, const sprof_host *host,
                                   sprof_profile **out) {
  flattener state = {0};
  sprof_error *error = NULL;
  if (profile->flags & SPROF_PROFILE_PROBE) {
    state.checksums = sprof_allocate_zeroed(profile->names.count, sizeof *state.checksums);
    error = state.checksums ? sprof_profile_each(profile, NULL, note_checksums, state.checksums)
                            : sprof_no_memory();
  }
  sprof_rewrite rewrite = {
      outline_frames, &state, profile->flags, NULL, {.first_attributes = true}};
  sprof_profile *headless = NULL;
  if (!error)
    error = sprof_profile_rewrite(profile, &rewrite, host, &headless);
  rewrite.edit = estimate_head;
  if (!error)
    error = sprof_profile_rewrite(headless, &rewrite, host, out);
  sprof_profile_release(headless);
  for (size_t i = 0; i < SPROF_COUNT_OF(state.workers); i++)
    sprof_function_destroy(&state.workers[i].outlined);
  free(state.checksums);
  return error;
}

sprof_error *sprof_profile_flatten(const sprof_profile *profile, const sprof_host *host,
                                   sprof_profile **out) {
  *out = NULL;
  if (!sprof_profile_has_contexts(profile))
    return flatten_nested(profile, host, out);
  sprof_rewrite rewrite = {.edit = key_by_leaf,
                           .context = (void *)profile,
                           .flags = profile->flags & ~(uint32_t)SPROF_PROFILE_CONTEXT,
                           .rules = {.check_checksums = true}};
  return sprof_profile_rewrite(profile, &rewrite, host, out);
}

sprof_error *sprof_profile_threshold(const sprof_profile *profile, uint32_t cutoff, uint32_t flags,
                                     const sprof_host *host, uint64_t *out) {
  *out = 0;
  /* A caller may pass all the flags of its write. */
  SPROF_TRY(sprof_check_flags(flags, (SPROF_WRITE_NO_SYNC << 1) - 1, "write"));
  if (flags & SPROF_WRITE_SUMMARY_BY_CONTEXT) {
    sprof_summary *summary;
    SPROF_TRY(sprof_summary_compute(profile, false, host, &summary));
    *out = sprof_summary_threshold(summary, cutoff);
    free(summary);
    return NULL;
  }
  const sprof_summary *summary;
  SPROF_TRY(sprof_profile_fresh_summary(profile, host, &summary));
  *out = sprof_summary_threshold(summary, cutoff);
  return NULL;
}

static const sprof_span empty_name = {(const uint8_t *)"", 0};

typedef struct shortener {
  uint64_t threshold;
  uint32_t depth;
  uint32_t nameless; /* the id of the empty name, which stands for a context of no frames */
  uint32_t *keys;    /* by function, in the new table */
} shortener;

static sprof_error *shorten(void *context, uint32_t index, sprof_function *function,
                            uint32_t worker, sprof_store *out) {
  (void)worker;
  const shortener *state = context;
  sprof_frame *root = &function->frames.items[0];
  function->key = state->keys[index];
  if (root->total < state->threshold) {
    root->attributes = 0;
    root->name = state->depth ? root->name : state->nameless;
  }
  return sprof_store_add(out, function);
}

static sprof_error *shorten_cold(const sprof_profile *profile, uint64_t threshold, uint32_t depth,
                                 const sprof_host *host, sprof_profile **out) {
  shortener state = {threshold, depth, sprof_strings_search(&profile->names, empty_name),
                     sprof_allocate(profile->entry_count, sizeof(uint32_t))};
  uint8_t no_frames[SPROF_CONTEXT_FRAME_SIZE];
  sprof_context_store(no_frames, state.nameless, (sprof_location){0});
  sprof_string_set contexts = {0};
  size_t kept = (size_t)depth * SPROF_CONTEXT_FRAME_SIZE;
  bool ok = state.keys;
  for (uint32_t i = 0; ok && i < profile->entry_count; i++) {
    sprof_span context = sprof_strings_at(&profile->contexts, profile->entries[i].key);
    if (profile->entries[i].total < threshold && context.size > kept)
      context = depth ? (sprof_span){context.data + context.size - kept, kept}
                      : (sprof_span){no_frames, sizeof no_frames};
    state.keys[i] = sprof_string_set_intern(&contexts, context);
    ok = state.keys[i] != SPROF_NONE;
  }
  sprof_strings table = sprof_string_set_view(&contexts);
  sprof_rewrite rewrite = {shorten, &state, profile->flags, &table, {.check_checksums = true}};
  sprof_error *error = ok ? sprof_profile_rewrite(profile, &rewrite, host, out) : sprof_no_memory();
  sprof_string_set_free(&contexts);
  free(state.keys);
  return error;
}

static sprof_error *add_empty_name(const sprof_profile *profile, const sprof_host *host,
                                   sprof_profile **out) {
  sprof_string_set names = {0};
  bool ok = true;
  for (uint32_t id = 0; ok && id < profile->names.count; id++)
    ok = sprof_string_set_append(&names, sprof_strings_at(&profile->names, id)) != SPROF_NONE;
  ok = ok && sprof_string_set_append(&names, empty_name) != SPROF_NONE;
  sprof_strings table = sprof_string_set_view(&names);
  sprof_error *error =
      ok ? sprof_profile_rename(profile, &table, (sprof_rules){0}, host, out) : sprof_no_memory();
  sprof_string_set_free(&names);
  return error;
}

sprof_error *sprof_profile_merge_cold(const sprof_profile *profile, uint64_t threshold,
                                      uint32_t depth, const sprof_host *host, sprof_profile **out) {
  *out = NULL;
  if (!sprof_profile_has_contexts(profile)) {
    *out = sprof_profile_retain(profile);
    return NULL;
  }
  if (depth)
    return shorten_cold(profile, threshold, depth, host, out);
  sprof_profile *widened = NULL;
  SPROF_TRY(add_empty_name(profile, host, &widened));
  sprof_error *error = shorten_cold(widened, threshold, 0, host, out);
  sprof_profile_release(widened);
  return error;
}
