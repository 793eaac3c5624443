/* Encoding functions into a pool. */
#include "model/profile/store.h"

#include "model/function/codec.h"

#include <stdlib.h>

sprof_error *sprof_entry_commit(sprof_pool *pool, const uint8_t *body, const uint8_t *metadata,
                                const uint8_t *end, sprof_entry *entry) {
  if (end - body > INT32_MAX)
    return sprof_fail(SPROF_ERROR_LIMIT, "one function takes more than the limit of 2 GiB");
  sprof_pool_commit(pool, (size_t)(end - body));
  entry->body = body;
  entry->metadata = end == metadata ? NULL : metadata;
  entry->body_size = (uint32_t)(metadata - body);
  entry->metadata_size = (uint32_t)(end - metadata);
  return NULL;
}

/* `body` is room reserved in `pool`. `marks` may be NULL. */
static sprof_error *encode_at(uint8_t *body, const sprof_function *function, sprof_marks *marks,
                              sprof_pool *pool, sprof_entry *out) {
  uint32_t encoding = sprof_encoding_of(function);
  uint8_t *metadata = marks ? sprof_encode_body_marked(body, function, encoding, marks)
                            : sprof_encode_body(body, function, encoding);
  uint8_t *end = encoding & SPROF_ENTRY_NESTED
                     ? sprof_encode_metadata_marked(metadata, function, encoding, marks)
                     : metadata;
  assert((size_t)(end - body) <= sprof_encoded_bound(function));
  *out = (sprof_entry){.total = function->frames.items[0].total,
                       .head = function->head,
                       .key = function->key,
                       .leaf = function->frames.items[0].name,
                       .flags = encoding | SPROF_ENTRY_OWN_METADATA};
  return sprof_entry_commit(pool, body, metadata, end, out);
}

sprof_error *sprof_entry_encode(const sprof_function *function, sprof_pool *pool,
                                sprof_entry *out) {
  uint8_t *body = sprof_pool_reserve(pool, sprof_encoded_bound(function));
  return body ? encode_at(body, function, NULL, pool, out) : sprof_no_memory();
}

/* The marks are gathered behind the room for the encoding, and then moved up to it. */
static sprof_error *encode_marked(const sprof_function *function, sprof_pool *pool,
                                  sprof_entry *out) {
  size_t bound = sprof_encoded_bound(function);
  size_t most = 2 * function->frames.count + function->targets.count + function->vtables.count;
  uint8_t *body = sprof_pool_reserve(pool, bound + (most + 1) * sizeof(uint32_t));
  if (!body)
    return sprof_no_memory();
  uint8_t *first = body + bound + sizeof(uint32_t);
  sprof_marks marks = {body, first};
  SPROF_TRY(encode_at(body, function, &marks, pool, out));
  out->flags |= SPROF_ENTRY_MARKED;
  uint8_t *end = body + out->body_size + out->metadata_size;
  size_t size = (size_t)(marks.next - first);
  sprof_store32(end, (uint32_t)(size / sizeof(uint32_t)));
  memmove(end + sizeof(uint32_t), first, size);
  sprof_pool_commit(pool, sizeof(uint32_t) + size);
  return NULL;
}

static sprof_error *add(sprof_store *store, const sprof_function *function, bool marked) {
  if (store->entries.count >= INT32_MAX || !SPROF_RESERVE(store->entries, 1U))
    return sprof_no_memory();
  SPROF_TRY((marked ? encode_marked : sprof_entry_encode)(
      function, &store->pool, store->entries.items + store->entries.count));
  store->entries.count++;
  return NULL;
}

sprof_error *sprof_store_add(sprof_store *store, const sprof_function *function) {
  return add(store, function, false);
}

sprof_error *sprof_store_add_marked(sprof_store *store, const sprof_function *function) {
  return add(store, function, true);
}

void sprof_store_free(sprof_store *store) {
  free(store->entries.items);
  sprof_pool_free(&store->pool);
  *store = (sprof_store){0};
}
