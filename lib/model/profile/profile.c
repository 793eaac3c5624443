/* The life of a profile. */
#include "model/profile/profile.h"

#include "format/context.h"
#include "format/context_text.h"

#include <stdlib.h>

sprof_profile *sprof_profile_new(uint32_t flags) {
  sprof_profile *profile = calloc(1, sizeof *profile);
  if (profile) {
    atomic_init(&profile->references, 1);
    profile->flags = flags;
    profile->keeps_uniq = true;
  }
  return profile;
}

sprof_profile *sprof_profile_retain(const sprof_profile *profile) {
  sprof_profile *shared = (sprof_profile *)profile;
  if (shared)
    atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
  return shared;
}

void sprof_profile_release(sprof_profile *profile) {
  if (!profile || atomic_fetch_sub_explicit(&profile->references, 1, memory_order_acq_rel) != 1)
    return;
  free(atomic_load(&profile->computed_summary));
  free(atomic_load(&profile->name_guids));
  free(atomic_load(&profile->symbol_guids));
  free(atomic_load(&profile->context_uses));
  sprof_pool_free(&profile->pool);
  if (profile->owner.release)
    profile->owner.release(profile->owner.object);
  free(profile);
}

static void release_profile(void *profile) { sprof_profile_release(profile); }

sprof_owner sprof_profile_owner(const sprof_profile *profile) {
  return (sprof_owner){sprof_profile_retain(profile), release_profile};
}

void sprof_profile_view(const sprof_profile *source, sprof_profile *view) {
  view->flags = source->flags;
  view->loose = source->loose;
  view->keeps_uniq = source->keeps_uniq;
  view->has_symbol_list = source->has_symbol_list;
  view->is_slice = source->is_slice;
  view->names = source->names;
  view->contexts = source->contexts;
  view->symbols = source->symbols;
  view->entries = source->entries;
  view->entry_count = source->entry_count;
  view->entry_of_key = source->entry_of_key;
  view->stored_summary = source->stored_summary;
  view->gcov_versions = source->gcov_versions;
  view->has_sources = source->has_sources;
  view->timestamp_count = source->timestamp_count;
  view->timestamps = source->timestamps;
}

sprof_profile *sprof_profile_derive(const sprof_profile *source) {
  sprof_profile *profile = sprof_profile_new(0);
  if (profile) {
    sprof_profile_view(source, profile);
    profile->owner = sprof_profile_owner(source);
  }
  return profile;
}

sprof_error *sprof_profile_deliver(sprof_profile *profile, sprof_error *error,
                                   sprof_profile **out) {
  if (error)
    sprof_profile_release(profile);
  *out = error ? NULL : profile;
  return error;
}

sprof_error *sprof_profile_subset(const sprof_profile *profile, const bool *keep,
                                  sprof_profile **out) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < profile->entry_count; i++)
    count += keep[i];
  sprof_profile *subset = sprof_profile_derive(profile);
  sprof_entry *entries = subset ? sprof_pool_allocate(&subset->pool, count, sizeof *entries) : NULL;
  if (!entries)
    return sprof_profile_deliver(subset, sprof_no_memory(), out);
  for (uint32_t i = 0, at = 0; at < count; i++)
    if (keep[i])
      entries[at++] = profile->entries[i];
  subset->entries = entries;
  subset->entry_count = count;
  subset->stored_summary = NULL;
  subset->is_slice = false;
  return sprof_profile_deliver(subset, sprof_profile_seal(subset, 1), out);
}

uint32_t sprof_profile_leaf(const sprof_profile *profile, uint32_t key) {
  if (!sprof_profile_has_contexts(profile))
    return key;
  return sprof_context_leaf(sprof_strings_at(&profile->contexts, key));
}

void sprof_put_key(sprof_buffer *buffer, const sprof_profile *profile, uint32_t key) {
  if (!sprof_profile_has_contexts(profile)) {
    sprof_put_name(buffer, sprof_names_at(&profile->names, key));
    return;
  }
  sprof_span context = sprof_strings_at(&profile->contexts, key);
  for (uint32_t i = 0, length = sprof_context_length(context); i < length; i++) {
    sprof_name name = sprof_names_at(&profile->names, sprof_context_name(context, i));
    sprof_put_frame(buffer, (sprof_context_frame){name, sprof_context_site(context, i)},
                    i + 1 == length);
  }
}

sprof_label sprof_key_label(const sprof_profile *profile, uint32_t key) {
  sprof_buffer text = {0};
  sprof_put_key(&text, profile, key);
  sprof_label label = sprof_label_of(
      text.failed ? sprof_name_of("?") : (sprof_name){(const char *)text.data, text.size, 0});
  sprof_buffer_free(&text);
  return label;
}

const char *sprof_profile_kind(uint32_t flags) {
  if (flags & SPROF_PROFILE_CONTEXT)
    return flags & SPROF_PROFILE_PROBE ? "context-sensitive probe-based" : "context-sensitive";
  return flags & SPROF_PROFILE_PROBE ? "probe-based" : "line-based";
}

sprof_error *sprof_kinds_check(const sprof_profile *first, const char *first_label,
                               const sprof_profile *second, const char *second_label) {
  uint32_t differences = first->flags ^ second->flags;
  if (!(differences & (SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PROBE)) || !first->entry_count ||
      !second->entry_count)
    return NULL;
  return sprof_fail(SPROF_ERROR_INCOMPATIBLE, "%s is a %s profile and %s is a %s one", first_label,
                    sprof_profile_kind(first->flags), second_label,
                    sprof_profile_kind(second->flags));
}
