/* Allocation: arrays and pools. */
#include "base/array.h"

#include "base/bytes.h"
#include "base/system.h"

#include <stdlib.h>

enum { HUGE_PAGE = 2 << 20, FIRST_CHUNK = 32 << 10, LAST_CHUNK = 8 << 20 };

void *sprof_advise_huge_pages(void *block, size_t size) {
  if (block && size >= HUGE_PAGE)
    sprof_system_advise_huge_pages(block, size);
  return block;
}

void *sprof_allocate(size_t count, size_t item_size) {
  size_t size;
  if (__builtin_mul_overflow(count, item_size, &size) || size > PTRDIFF_MAX)
    return NULL;
  if (size < HUGE_PAGE / 2)
    return malloc(size ? size : 1);
  size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
  return sprof_advise_huge_pages(aligned_alloc(HUGE_PAGE, size), size);
}

void *sprof_allocate_zeroed(size_t count, size_t item_size) {
  return sprof_advise_huge_pages(calloc(count ? count : 1, item_size), count * item_size);
}

bool sprof_array_grow(void *items_address, size_t *capacity, size_t count, size_t more,
                      size_t item_size) {
  size_t most = PTRDIFF_MAX / 2 / item_size;
  if (count > most || more > most - count)
    return false;
  size_t wanted = (size_t)sprof_max(sprof_max(count + more, 2 * *capacity), 16);
  void *items;
  memcpy((void *)&items, items_address, sizeof items);
  items = sprof_advise_huge_pages(realloc(items, wanted * item_size), wanted * item_size);
  if (!items)
    return false;
  memcpy(items_address, (const void *)&items, sizeof items);
  *capacity = wanted;
  return true;
}

bool sprof_array_renew(void *items_address, size_t *capacity, size_t room, size_t item_size) {
  void *items = NULL;
  if (!sprof_array_grow((void *)&items, capacity, 0, room, item_size))
    return false;
  void *old;
  memcpy((void *)&old, items_address, sizeof old);
  memcpy(items_address, (const void *)&items, sizeof items);
  free(old);
  return true;
}

bool sprof_pool_adopt(sprof_pool *pool, void *block) {
  if (block && SPROF_PUSH(pool->blocks, block))
    return true;
  free(block);
  return false;
}

void *sprof_pool_allocate(sprof_pool *pool, size_t count, size_t item_size) {
  void *block = sprof_allocate(count, item_size);
  return sprof_pool_adopt(pool, block) ? block : NULL;
}

uint8_t *sprof_pool_reserve(sprof_pool *pool, size_t size) {
  if (size < pool->left)
    return pool->next;
  pool->chunk_size = (size_t)sprof_min(sprof_max(4 * pool->chunk_size, FIRST_CHUNK), LAST_CHUNK);
  size_t chunk_size = (size_t)sprof_max(size, pool->chunk_size);
  uint8_t *chunk = sprof_pool_allocate(pool, chunk_size, 1);
  if (chunk) {
    pool->next = chunk;
    pool->left = chunk_size;
  }
  return chunk;
}

void sprof_pool_discard(sprof_pool *pool, const void *block) {
  for (size_t i = 0; i < pool->blocks.count; i++) {
    if (pool->blocks.items[i] == block) {
      free(pool->blocks.items[i]);
      pool->blocks.items[i] = NULL;
    }
  }
}

bool sprof_pool_absorb(sprof_pool *pool, sprof_pool *from) {
  if (!SPROF_RESERVE(pool->blocks, from->blocks.count))
    return false;
  for (size_t i = 0; i < from->blocks.count; i++)
    pool->blocks.items[pool->blocks.count++] = from->blocks.items[i];
  from->blocks.count = 0;
  sprof_pool_free(from);
  return true;
}

void sprof_pool_free(sprof_pool *pool) {
  for (size_t i = 0; i < pool->blocks.count; i++)
    free(pool->blocks.items[i]);
  free((void *)pool->blocks.items);
  *pool = (sprof_pool){0};
}
