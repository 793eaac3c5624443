/* Folded stacks, the input of flame graph tools. */
#include "show/show.h"

#include "base/io/parallel_write.h"
#include "format/context.h"

#include <assert.h>

static uint64_t own_samples(const sprof_function *function, uint32_t index) {
  const sprof_frame *frames = function->frames.items;
  uint64_t own = frames[index].total;
  for (uint32_t i = index + 1; i < frames[index].end; i = frames[i].end)
    own -= sprof_min(own, frames[i].total);
  return own;
}

static sprof_error *put_frame(const sprof_profile *profile, uint32_t name, uint8_t separator,
                              sprof_buffer *out) {
  sprof_put_name(out, sprof_names_at(&profile->names, name));
  sprof_put_byte(out, separator);
  return sprof_chunk_spill(out);
}

static sprof_error *put_callers(const sprof_profile *profile, uint32_t key, sprof_buffer *out) {
  if (!sprof_profile_has_contexts(profile))
    return NULL;
  sprof_span context = sprof_strings_at(&profile->contexts, key);
  for (uint32_t i = 0; i + 1 < sprof_context_length(context); i++)
    SPROF_TRY(put_frame(profile, sprof_context_name(context, i), ';', out));
  return NULL;
}

static sprof_error *put_function(void *context, uint32_t index, sprof_function *function,
                                 sprof_buffer *out) {
  (void)context;
  (void)index;
  const sprof_profile *profile = function->profile;
  uint32_t stack[SPROF_MAX_INLINE_DEPTH + 1];
  for (uint32_t i = 0; i < function->frames.count; i++) {
    const sprof_frame *frame = &function->frames.items[i];
    assert(frame->depth <= SPROF_MAX_INLINE_DEPTH);
    stack[frame->depth] = frame->name;
    uint64_t own = own_samples(function, i);
    if (!own)
      continue;
    SPROF_TRY(put_callers(profile, function->key, out));
    for (uint32_t depth = 0; depth <= frame->depth; depth++)
      SPROF_TRY(put_frame(profile, stack[depth], depth < frame->depth ? ';' : ' ', out));
    sprof_put_decimal(out, own);
    sprof_put_byte(out, '\n');
  }
  return NULL;
}

sprof_error *sprof_show_folded(const sprof_profile *profile, const sprof_host *host,
                               sprof_output *output) {
  return sprof_profile_print(profile, host, put_function, NULL, output);
}
