/* Reading the lookup index a block at a time. Each block is checked before it is believed. */
#ifndef SPROF_READER_EXTBINARY_INDEX_H
#define SPROF_READER_EXTBINARY_INDEX_H

#include "base/sort.h"
#include "format/index.h"
#include "reader/extbinary/section_roles.h"

typedef SPROF_ARRAY(sprof_piece) sprof_pieces;

typedef struct sprof_index {
  sprof_reader *reader;
  const sprof_section_roles *roles;
  uint32_t function_count;
  uint32_t entries[SPROF_SERIES_COUNT]; /* of the table that each series is about */
  uint32_t firsts[SPROF_SERIES_COUNT];  /* the number of each series' first block */
  const uint8_t *directory;
  const uint8_t *bytes; /* the whole section, unless the source is lazy */

  /* While the source is reading: the blocks to be fetched, and those last fetched. */
  SPROF_ARRAY(sprof_pair) expected;
  sprof_pieces fetched;
  sprof_buffer copies;
} sprof_index;

/* `*usable` is false if the file has no index, or one of an unknown version. */
sprof_error *sprof_index_open(sprof_reader *reader, const sprof_section_roles *roles,
                              sprof_index *index, bool *usable);

/* A cursor over the content of block `number` of a series. */
sprof_error *sprof_index_block(const sprof_index *index, int series, uint32_t number,
                               sprof_cursor *out);

/* Says which blocks are needed next, in any order, so that they can be read together. _fetch()
 * reads them, and ends the life of cursors over earlier ones. Whoever calls these calls _close().
 */
bool sprof_index_expect(sprof_index *index, int series, uint32_t number);
sprof_error *sprof_index_fetch(sprof_index *index);
void sprof_index_close(sprof_index *index);

/* How many entries the block is about. */
static inline uint32_t sprof_index_group_size(const sprof_index *index, int series,
                                              uint32_t number) {
  return (uint32_t)sprof_min(index->entries[series] - number * SPROF_INDEX_GROUP,
                             SPROF_INDEX_GROUP);
}

/* Stores the block of names or symbols in which each key belongs. The series must have a block. The
 * answer stands once the caller has read that block, which checks it. */
sprof_error *sprof_index_search(sprof_index *index, int series, const sprof_strings *keys,
                                uint32_t *numbers);

/* The parts of a block, in their order. Errors stay in the cursor. */
sprof_span sprof_index_read_fence(sprof_cursor *in);
/* Where each of `count` entries starts in its section, and then where the last one ends. */
void sprof_index_read_offsets(sprof_cursor *in, uint32_t count,
                              uint64_t offsets[SPROF_INDEX_GROUP + 1]);

typedef struct sprof_place {
  uint64_t body;
  uint64_t metadata;
  uint32_t body_size; /* 0 if the key has no function */
  uint32_t metadata_size;
  bool flat;
} sprof_place;

void sprof_index_read_places(const sprof_index *index, sprof_cursor *in,
                             sprof_place places[SPROF_INDEX_GROUP]);

/* Finds the parts of one of LLVM's sections that the index points to, and sets the `to` of each: to
 * bytes of the source, or to a copy in `pool`. Those ascend as the parts must, and are only read.
 */
sprof_error *sprof_index_follow(const sprof_index *index, const sprof_section *section,
                                sprof_piece *parts, size_t count, sprof_pool *pool);
sprof_cursor sprof_index_cursor(const sprof_section *section, const sprof_piece *part);

/* An error in the index. */
SPROF_ERROR_MAKER sprof_error *sprof_index_fault(const sprof_index *index, const char *cause);

#endif
