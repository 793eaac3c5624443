/* Growable arrays, and pools that free many blocks at once. A zeroed one of either is empty. */
#ifndef SPROF_BASE_ARRAY_H
#define SPROF_BASE_ARRAY_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The owner frees `items`. */
#define SPROF_ARRAY(type)                                                                          \
  struct {                                                                                         \
    type *items; /* NOLINT(bugprone-macro-parentheses) */                                          \
    size_t count;                                                                                  \
    size_t capacity;                                                                               \
  }

/* Makes room for `more` items past the count. False, with the array intact, without memory. */
#define SPROF_RESERVE(array, more)                                                                 \
  ((more) <= (array).capacity - (array).count ||                                                   \
   sprof_array_grow((void *)&(array).items, &(array).capacity, (array).count, (more),              \
                    sizeof *(array).items))

/* The same for an empty array. It copies nothing, so pages that go unused are never touched. */
#define SPROF_RESERVE_EMPTY(array, room)                                                           \
  ((room) <= (array).capacity ||                                                                   \
   sprof_array_renew((void *)&(array).items, &(array).capacity, (room), sizeof *(array).items))

#define SPROF_PUSH(array, ...)                                                                     \
  (SPROF_RESERVE(array, 1U) && ((array).items[(array).count++] = (__VA_ARGS__), true))

#define SPROF_COUNT_OF(items) (sizeof(items) / sizeof *(items))

bool sprof_array_grow(void *items_address, size_t *capacity, size_t count, size_t more,
                      size_t item_size);
bool sprof_array_renew(void *items_address, size_t *capacity, size_t room, size_t item_size);

/* malloc and calloc for `count` items, of which there may be none: NULL always means failure.
 * Large blocks get huge pages, since page faults would otherwise cost more than filling them. */
void *sprof_allocate(size_t count, size_t item_size);
void *sprof_allocate_zeroed(size_t count, size_t item_size);
/* That advice for other memory that is about to be filled. Returns `block`. */
void *sprof_advise_huge_pages(void *block, size_t size);

/* Sets of small numbers. The caller frees one. */
static inline size_t sprof_bits_words(size_t count) { return count / 64 + 1; }
static inline uint64_t *sprof_bits_new(size_t count) {
  return sprof_allocate_zeroed(sprof_bits_words(count), sizeof(uint64_t));
}
static inline void sprof_bits_add(uint64_t *bits, size_t bit) {
  bits[bit / 64] |= UINT64_C(1) << bit % 64;
}
static inline bool sprof_bits_have(const uint64_t *bits, size_t bit) {
  return bits[bit / 64] >> bit % 64 & 1;
}

/* The last member of a struct of which each thread has one, side by side in an array. */
#define SPROF_OWN_CACHE_LINES char apart[128]

typedef struct sprof_pool {
  SPROF_ARRAY(void *) blocks;
  uint8_t *next; /* the unused end of the latest chunk */
  size_t left;
  size_t chunk_size;
} sprof_pool;

/* Takes over a malloc'd block. Without memory, or given NULL, it frees the block and is false. */
bool sprof_pool_adopt(sprof_pool *pool, void *block);
/* sprof_allocate() into the pool. */
void *sprof_pool_allocate(sprof_pool *pool, size_t count, size_t item_size);
/* Room for `size` unaligned bytes, of which sprof_pool_commit() then keeps the first `used`. */
uint8_t *sprof_pool_reserve(sprof_pool *pool, size_t size);
static inline void sprof_pool_commit(sprof_pool *pool, size_t used) {
  assert(used <= pool->left);
  pool->next += used;
  pool->left -= used;
}
/* Frees a block early, if it is one of the pool's. */
void sprof_pool_discard(sprof_pool *pool, const void *block);
/* Moves every block of `from` into `pool`. */
bool sprof_pool_absorb(sprof_pool *pool, sprof_pool *from);
void sprof_pool_free(sprof_pool *pool);

#endif
