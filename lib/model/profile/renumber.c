/* The bytes between the marked names are copied as they are. */
#include "model/profile/renumber.h"

#include "base/uleb.h"
#include "model/profile/store.h"

enum { ID_SIZE = 5, STRIDE = 32 };

/* Most runs are short, and of no telling what size. */
SPROF_INLINE uint8_t *copy_up_to(uint8_t *at, sprof_stream *in, const uint8_t *end) {
  size_t size = (size_t)(end - in->at);
  if (SPROF_LIKELY(size <= STRIDE && in->end - in->at >= STRIDE))
    memcpy(at, in->at, STRIDE);
  else
    memcpy(at, in->at, size);
  in->at = end;
  return at + size;
}

sprof_error *sprof_entry_renumber(const sprof_entry *entry, uint32_t key, const uint32_t *map,
                                  sprof_pool *pool, sprof_entry *out) {
  const uint8_t *ends[] = {entry->body + entry->body_size,
                           entry->body + entry->body_size + entry->metadata_size};
  uint32_t count = sprof_load32(ends[1]);
  const uint8_t *mark = ends[1] + sizeof count;
  sprof_stream in = {entry->body, mark + count * sizeof count, false};
  uint8_t *body = sprof_pool_reserve(pool, (size_t)(ends[1] - entry->body) +
                                               ((size_t)count + 1) * ID_SIZE + STRIDE);
  if (!body)
    return sprof_no_memory();
  for (const uint8_t *soon = mark; soon != in.end; soon += sizeof count)
    sprof_prefetch(
        &map[sprof_stream_uleb(&(sprof_stream){entry->body + sprof_load32(soon), in.end, false})]);
  uint8_t *at = sprof_write_any_uleb(body, sprof_stream_uleb(&in));
  sprof_stream_uleb(&in);
  at = sprof_write_any_uleb(at, key);
  uint8_t *new_ends[2];
  for (int part = 0; part < 2; part++) {
    for (; mark != in.end && entry->body + sprof_load32(mark) < ends[part]; mark += sizeof count) {
      at = copy_up_to(at, &in, entry->body + sprof_load32(mark));
      at = sprof_write_any_uleb(at, map[sprof_stream_uleb(&in)]);
    }
    new_ends[part] = at = copy_up_to(at, &in, ends[part]);
  }
  *out = *entry;
  out->key = key;
  out->leaf = map[entry->leaf];
  out->flags &= ~(uint32_t)SPROF_ENTRY_MARKED;
  return sprof_entry_commit(pool, body, new_ends[0], new_ends[1], out);
}
