/* The functions that ThinLTO should import so that a profile's inlining can be repeated. */
#include "canon/symbols.h"
#include "format/context.h"
#include "model/profile/profile.h"

typedef struct importer {
  const sprof_symbols *symbols;
  uint64_t threshold;
  sprof_guid_fn report;
  void *context;
} importer;

static void import_name(const importer *self, const sprof_profile *profile, uint32_t id) {
  sprof_name name = sprof_names_at(&profile->names, id);
  if (!sprof_symbols_define(self->symbols, name, profile->keeps_uniq))
    self->report(self->context, sprof_name_guid(name));
}

static void import_frame(const importer *self, const sprof_function *function,
                         const sprof_frame *frame) {
  import_name(self, function->profile, frame->name);
  for (uint32_t i = 0; i < frame->line_count; i++) {
    const sprof_line *line = &function->lines.items[frame->first_line + i];
    const sprof_target *targets = sprof_function_targets(function, line);
    for (uint32_t k = 0; k < line->target_count && targets[k].count > self->threshold; k++)
      import_name(self, function->profile, targets[k].name);
  }
}

void sprof_function_imports(const sprof_function *function, uint32_t frame,
                            const sprof_symbols *symbols, uint64_t threshold, sprof_guid_fn report,
                            void *context) {
  if (frame >= function->frames.count)
    return;
  importer self = {symbols, threshold, report, context};
  const sprof_frame *frames = function->frames.items;
  for (uint32_t i = frame; i < frames[frame].end;) {
    bool hot = frames[i].total > threshold;
    if (hot)
      import_frame(&self, function, &frames[i]);
    i = hot ? i + 1 : frames[i].end;
  }
}

static bool is_worth_inlining(const sprof_function *function, uint64_t threshold) {
  return sprof_function_head_estimate(function, 0) >= threshold ||
         (function->profile->flags & SPROF_PROFILE_PREINLINED &&
          function->frames.items[0].attributes & SPROF_ATTRIBUTE_SHOULD_INLINE);
}

/* A context is imported if it is worth it and its caller's context was. In context order
 * that holds exactly when the latest import is the caller or continues it. */
static sprof_error *import_contexts(const importer *self, const sprof_profile *profile,
                                    uint32_t root, sprof_function *function) {
  const sprof_strings *contexts = &profile->contexts;
  sprof_span first = sprof_strings_at(contexts, root);
  sprof_span last = first;
  for (uint32_t key = root; key < contexts->count; key++) {
    sprof_span context = sprof_strings_at(contexts, key);
    if (!sprof_context_continues(context, first))
      break;
    sprof_span caller = {context.data, context.size - SPROF_CONTEXT_FRAME_SIZE};
    if (profile->entry_of_key[key] == SPROF_NONE ||
        (key != root && !sprof_context_continues(last, caller)))
      continue;
    SPROF_TRY(sprof_profile_decode(profile, profile->entry_of_key[key], function));
    if (is_worth_inlining(function, self->threshold)) {
      import_frame(self, function, function->frames.items);
      last = context;
    } else if (key == root) {
      break;
    }
  }
  return NULL;
}

sprof_error *sprof_profile_context_imports(const sprof_profile *profile, uint32_t index,
                                           const sprof_symbols *symbols, uint64_t threshold,
                                           sprof_guid_fn report, void *context) {
  if (!sprof_profile_has_contexts(profile) || index >= profile->entry_count)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the profile has no context %u", index);
  sprof_function function = {0};
  sprof_error *error = import_contexts(&(importer){symbols, threshold, report, context}, profile,
                                       profile->entries[index].key, &function);
  sprof_function_destroy(&function);
  return error;
}
