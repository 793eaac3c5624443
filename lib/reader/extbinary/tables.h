/* The parts of a binary profile other than its functions. Each parser advances the cursor, leaves
 * any error in it, and allocates from `pool`. `flags` are those of the section. */
#ifndef SPROF_READER_EXTBINARY_TABLES_H
#define SPROF_READER_EXTBINARY_TABLES_H

#include "base/cursor.h"
#include "base/uleb.h"
#include "model/profile/profile.h"

const sprof_summary *sprof_read_summary(sprof_cursor *in, sprof_pool *pool);

/* The count that a name table starts with, after which the cursor is at the first name. */
uint32_t sprof_read_name_count(sprof_cursor *in, uint64_t flags);
/* Strings stay where they are. Ids are those of the file. */
void sprof_read_names(sprof_cursor *in, uint64_t flags, sprof_pool *pool, sprof_strings *out);
/* The symbol list, as stored, up to `most` names. */
void sprof_read_symbols(sprof_cursor *in, uint64_t flags, uint32_t most, sprof_pool *pool,
                        sprof_strings *out);

/* Appends one context, in the form of format/context.h. */
void sprof_read_context(sprof_cursor *in, uint32_t name_count, sprof_buffer *out);
uint32_t sprof_read_context_count(sprof_cursor *in);
void sprof_read_contexts(sprof_cursor *in, uint32_t name_count, sprof_pool *pool,
                         sprof_strings *out);

/* An offset table being read. */
typedef struct sprof_offsets {
  sprof_cursor in;
  uint32_t left; /* entries, or the slots of an Eytzinger table */
  uint32_t key_count;
  uint32_t next_key; /* SPROF_NONE unless it is an Eytzinger table, whose slots are keys */
  uint64_t bodies_size;
} sprof_offsets;

bool sprof_offsets_next_plain(sprof_offsets *table, uint32_t *key, uint64_t *offset);

/* False at the end and on an error, which is then in the table's cursor. */
SPROF_INLINE bool sprof_offsets_next(sprof_offsets *table, uint32_t *key, uint64_t *offset) {
  sprof_stream in = {table->in.at, table->in.end, false};
  uint64_t found = sprof_stream_uleb(&in);
  *offset = sprof_stream_uleb(&in);
  if (SPROF_UNLIKELY(in.failed || !table->left || table->next_key != SPROF_NONE ||
                     found >= table->key_count || *offset >= table->bodies_size))
    return sprof_offsets_next_plain(table, key, offset);
  *key = (uint32_t)found;
  table->in.at = in.at;
  table->left--;
  return true;
}

/* The same for the next entry whose key is in the set. */
bool sprof_offsets_next_of(sprof_offsets *table, const uint64_t *keys, uint32_t *key,
                           uint64_t *offset);

#endif
