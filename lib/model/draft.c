/* Collecting encoded functions. */
#include "model/draft.h"

#include "model/combine/combine.h"
#include "model/function/codec.h"

#include <stdlib.h>

sprof_error *sprof_entry_encode(const sprof_function *function, sprof_pool *pool,
                                sprof_entry *out) {
  uint8_t *body = sprof_pool_reserve(pool, sprof_encoded_bound(function));
  if (!body)
    return sprof_no_memory();
  uint32_t encoding = sprof_encoding_of(function);
  uint8_t *metadata = sprof_encode_body(body, function, encoding);
  uint8_t *end = encoding & SPROF_ENTRY_NESTED ? sprof_encode_metadata(metadata, function, encoding)
                                               : metadata;
  if (end - body > INT32_MAX)
    return sprof_fail(SPROF_ERROR_LIMIT, "one function takes more than the limit of 2 GiB");
  sprof_pool_commit(pool, (size_t)(end - body));
  *out = (sprof_entry){.body = body,
                       .metadata = end == metadata ? NULL : metadata,
                       .total = function->frames.items[0].total,
                       .head = function->head,
                       .body_size = (uint32_t)(metadata - body),
                       .metadata_size = (uint32_t)(end - metadata),
                       .key = function->key,
                       .leaf = function->frames.items[0].name,
                       .flags = encoding};
  return NULL;
}

sprof_error *sprof_store_add(sprof_store *store, const sprof_function *function) {
  if (store->entries.count >= INT32_MAX || !SPROF_RESERVE(store->entries, 1U))
    return sprof_no_memory();
  SPROF_TRY(
      sprof_entry_encode(function, &store->pool, store->entries.items + store->entries.count));
  store->entries.count++;
  return NULL;
}

void sprof_store_free(sprof_store *store) {
  free(store->entries.items);
  sprof_pool_free(&store->pool);
  *store = (sprof_store){0};
}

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

sprof_error *sprof_draft_add(sprof_draft *draft, const sprof_function *function) {
  SPROF_TRY(sprof_store_add(&draft->store, function));
  sprof_draft_note_flags(draft, function,
                         draft->store.entries.items[draft->store.entries.count - 1].flags);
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
