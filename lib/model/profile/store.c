/* Encoding functions into a pool. */
#include "model/profile/store.h"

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
  assert((size_t)(end - body) <= sprof_encoded_bound(function));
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
                       .flags = encoding | SPROF_ENTRY_OWN_METADATA};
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
