/* Collecting encoded functions. */
#include "model/draft.h"

#include "model/combine/combine.h"
#include "model/function/codec.h"

#include <stdlib.h>

uint32_t sprof_draft_name(sprof_draft *draft, sprof_name name) {
  sprof_name_key key;
  return sprof_string_set_intern(&draft->names, sprof_name_to_span(name, &key));
}

void sprof_draft_note_flags(sprof_draft *draft, const sprof_function *function, uint32_t encoding) {
  draft->flags |= (encoding & SPROF_ENTRY_CHECKSUMS ? SPROF_PROFILE_PROBE : 0U) |
                  (encoding & SPROF_ENTRY_VTABLES ? SPROF_PROFILE_VTABLES : 0U);
  for (size_t i = 0; encoding & SPROF_ENTRY_ATTRIBUTES && i < function->frames.count; i++)
    if (function->frames.items[i].attributes & SPROF_ATTRIBUTE_SHOULD_INLINE)
      draft->flags |= SPROF_PROFILE_PREINLINED;
}

static uint32_t last_encoding(const sprof_draft *draft) {
  return draft->store.entries.items[draft->store.entries.count - 1].flags;
}

sprof_error *sprof_draft_add(sprof_draft *draft, const sprof_function *function) {
  SPROF_TRY(sprof_store_add(&draft->store, function));
  sprof_draft_note_flags(draft, function, last_encoding(draft));
  return NULL;
}

sprof_error *sprof_draft_add_marked(sprof_draft *draft, const sprof_function *function) {
  SPROF_TRY(sprof_store_add_marked(&draft->store, function));
  sprof_draft_note_flags(draft, function, last_encoding(draft));
  return NULL;
}

sprof_error *sprof_draft_append(sprof_draft *draft, const sprof_draft *from, size_t first,
                                size_t end) {
  assert(end - first <= draft->store.entries.capacity - draft->store.entries.count);
  sprof_strings contexts = sprof_string_set_view(&from->contexts);
  for (size_t i = first; i < end; i++) {
    sprof_entry entry = from->store.entries.items[i];
    if (contexts.count)
      entry.key = sprof_string_set_append(&draft->contexts, sprof_strings_at(&contexts, entry.key));
    if (entry.key == SPROF_NONE)
      return sprof_no_memory();
    draft->store.entries.items[draft->store.entries.count++] = entry;
  }
  draft->flags |= from->flags;
  return NULL;
}

void sprof_draft_view(const sprof_draft *draft, sprof_profile *view) {
  view->flags = draft->flags;
  view->loose = true;
  view->keeps_uniq = true;
  view->names = sprof_string_set_view(&draft->names);
  view->contexts = sprof_string_set_view(&draft->contexts);
  view->symbols = sprof_string_set_view(&draft->symbols);
  view->has_symbol_list = view->symbols.count > 0;
  view->entries = draft->store.entries.items;
  view->entry_count = (uint32_t)draft->store.entries.count;
}

sprof_error *sprof_draft_finish(const sprof_draft *draft, const sprof_host *host,
                                sprof_profile **out) {
  sprof_profile view = {0};
  sprof_draft_view(draft, &view);
  return sprof_combine(&(sprof_part){.profile = &view}, 1, (sprof_rules){0}, host, out);
}

void sprof_draft_free(sprof_draft *draft) {
  sprof_string_set_free(&draft->names);
  sprof_string_set_free(&draft->contexts);
  sprof_string_set_free(&draft->symbols);
  sprof_store_free(&draft->store);
}
