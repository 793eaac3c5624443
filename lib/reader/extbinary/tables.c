/* The summary, name table, symbol list, context table and offset table. */
#include "reader/extbinary/tables.h"

#include "base/simd/cpu.h"
#include "base/simd/find_nuls.h"
#include "base/simd/unpack.h"
#include "format/context.h"
#include "format/extbinary.h"
#include "model/summary.h"

#include <inttypes.h>
#include <stdlib.h>

const sprof_summary *sprof_read_summary(sprof_cursor *in, sprof_pool *pool) {
  uint64_t totals[5];
  for (size_t i = 0; i < SPROF_COUNT_OF(totals); i++)
    totals[i] = sprof_cursor_uleb(in);
  uint32_t count = sprof_cursor_count(in, 3);
  sprof_cutoff *cutoffs;
  sprof_summary *summary = sprof_summary_new(count, &cutoffs);
  if (!sprof_pool_adopt(pool, summary)) {
    sprof_cursor_fail_with(in, sprof_no_memory());
    return NULL;
  }
  *summary = (sprof_summary){totals[0], totals[1], totals[2], totals[3], totals[4], cutoffs, count};
  for (uint32_t i = 0; i < count; i++) {
    cutoffs[i].cutoff = sprof_cursor_uleb(in);
    cutoffs[i].min_count = sprof_cursor_uleb(in);
    cutoffs[i].count = sprof_cursor_uleb(in);
  }
  return summary;
}

static bool has_fixed_guids(uint64_t flags) {
  return flags & (SPROF_NAMES_FIXED | SPROF_NAMES_EYTZINGER);
}

uint32_t sprof_read_name_count(sprof_cursor *in, uint64_t flags) {
  size_t size = has_fixed_guids(flags) ? sizeof(uint64_t) : 1;
  uint64_t count = 0;
  for (int arrays = flags & SPROF_NAMES_EYTZINGER ? 3 : 1; arrays; arrays--)
    count += sprof_cursor_count(in, size);
  if (count > INT32_MAX || count * size > sprof_cursor_left(in))
    sprof_cursor_fail(in, "%" PRIu64 " names cannot fit in the table", count);
  return in->error ? 0 : (uint32_t)count;
}

static void read_guids(sprof_cursor *in, uint32_t count, bool fixed, sprof_pool *pool,
                       sprof_strings *out) {
  if (!sprof_guid_table_new(count, pool, out))
    sprof_cursor_fail_with(in, sprof_no_memory());
  for (uint32_t id = 0; id < out->count; id++)
    sprof_guid_table_set(out, id, fixed ? sprof_cursor_u64(in) : sprof_cursor_uleb(in));
}

typedef SPROF_ARRAY(uint64_t) string_offsets;

/* Takes the strings that end within the next window, up to `most` in all. False without memory. */
static bool take_short_strings(sprof_cursor *in, const uint8_t *first, uint32_t most,
                               string_offsets *offsets) {
  static_assert(SPROF_MAX_NAME_SIZE / SPROF_SCAN_SIZE, "none of them is too long");
  uint16_t ends[SPROF_SCAN_SIZE + SPROF_SCAN_SLACK];
  sprof_span window = {in->at, (size_t)sprof_min(sprof_cursor_left(in), SPROF_SCAN_SIZE)};
  size_t count = (size_t)sprof_min(sprof_find_nuls(sprof_cpu_level(), window, ends),
                                   (size_t)most + 1 - offsets->count);
  if (!SPROF_RESERVE(*offsets, count))
    return false;
  for (size_t i = 0; i < count; i++)
    offsets->items[offsets->count++] = (uint64_t)(window.data - first) + ends[i] + 1;
  in->at = first + offsets->items[offsets->count - 1];
  return true;
}

/* Reads up to `most` strings; with `exact`, no fewer. */
static void read_strings(sprof_cursor *in, uint32_t most, bool exact, sprof_pool *pool,
                         sprof_strings *out) {
  const uint8_t *first = in->at;
  string_offsets offsets = {0};
  bool fits = SPROF_RESERVE(offsets, exact ? (size_t)most + 1 : 1) && SPROF_PUSH(offsets, 0);
  while (fits && offsets.count <= most && (exact || in->at != in->end) && !in->error) {
    const uint8_t *start = in->at;
    fits = take_short_strings(in, first, most, &offsets);
    if (!fits || in->at != start)
      continue;
    const uint8_t *end = memchr(in->at, 0, sprof_cursor_left(in));
    if (!end)
      sprof_cursor_fail(in, "name %zu has no end: the table is truncated", offsets.count - 1);
    else if (end - in->at > SPROF_MAX_NAME_SIZE)
      sprof_cursor_fail_with(
          in, sprof_name_check((sprof_name){(const char *)in->at, (size_t)(end - in->at), 0}));
    else
      in->at = end + 1;
    fits = SPROF_PUSH(offsets, (uint64_t)(in->at - first));
  }
  if (!sprof_pool_adopt(pool, offsets.items) || !fits)
    sprof_cursor_fail_with(in, sprof_no_memory());
  else if (!in->error)
    *out = (sprof_strings){first, offsets.items, offsets.items + 1, (uint32_t)(offsets.count - 1)};
}

void sprof_read_names(sprof_cursor *in, uint64_t flags, sprof_pool *pool, sprof_strings *out) {
  *out = (sprof_strings){0};
  uint32_t count = sprof_read_name_count(in, flags);
  if (flags & SPROF_NAMES_MD5 || has_fixed_guids(flags))
    read_guids(in, count, has_fixed_guids(flags), pool, out);
  else
    read_strings(in, count, true, pool, out);
}

void sprof_read_symbols(sprof_cursor *in, uint64_t flags, uint32_t most, sprof_pool *pool,
                        sprof_strings *out) {
  *out = (sprof_strings){0};
  if (flags & SPROF_SYMBOLS_MD5)
    read_guids(in, (uint32_t)sprof_min(sprof_cursor_left(in) / sizeof(uint64_t), most), true, pool,
               out);
  else
    read_strings(in, most, false, pool, out);
  if (out->count == most)
    in->at = in->end;
}

void sprof_read_context(sprof_cursor *in, uint32_t name_count, sprof_buffer *out) {
  uint32_t length = sprof_cursor_count(in, 3);
  sprof_error *error = in->error ? NULL : sprof_context_check_length(length);
  if (error)
    sprof_cursor_fail_with(in, error);
  uint8_t *at = in->error ? NULL : sprof_buffer_reserve(out, length * SPROF_CONTEXT_FRAME_SIZE);
  if (!at) {
    sprof_cursor_fail_with(in, sprof_no_memory());
    return;
  }
  sprof_stream fast = {in->at, in->end, false};
  for (uint32_t i = 0; i < length; i++, at += SPROF_CONTEXT_FRAME_SIZE) {
    const uint8_t *start = fast.at;
    uint64_t name = sprof_stream_uleb(&fast);
    uint64_t line = sprof_stream_small(&fast);
    uint64_t discriminator = sprof_stream_small(&fast);
    if (fast.failed || name >= name_count || line > SPROF_MAX_LINE || discriminator > UINT32_MAX) {
      in->at = start;
      name = sprof_cursor_below(in, name_count, "name index");
      line = sprof_cursor_below(in, SPROF_MAX_LINE + 1, "line offset");
      discriminator = sprof_cursor_below(in, UINT64_C(1) << 32, "discriminator");
      fast = (sprof_stream){in->at, in->end, false};
    }
    sprof_location site = {(uint32_t)line, (uint32_t)discriminator};
    sprof_context_store(at, (uint32_t)name, i + 1 < length ? site : (sprof_location){0});
  }
  in->at = fast.at;
  sprof_buffer_commit(out, at);
}

uint32_t sprof_read_context_count(sprof_cursor *in) { return sprof_cursor_count(in, 4); }

void sprof_read_contexts(sprof_cursor *in, uint32_t name_count, sprof_pool *pool,
                         sprof_strings *out) {
  sprof_string_set contexts = {0};
  sprof_buffer context = {0};
  uint32_t left = sprof_read_context_count(in);
  /* A frame takes at least three bytes in the file, and usually five. */
  bool fits = SPROF_RESERVE(contexts.offsets, left + 2U) &&
              sprof_buffer_reserve(&contexts.bytes, 3 * sprof_cursor_left(in));
  for (; left && fits && !in->error; left--) {
    context.size = 0;
    sprof_read_context(in, name_count, &context);
    fits = sprof_string_set_append(&contexts, sprof_buffer_span(&context)) != SPROF_NONE;
  }
  if (!sprof_string_set_settle(&contexts, pool, out) || !fits)
    sprof_cursor_fail_with(in, sprof_no_memory());
  sprof_buffer_free(&context);
}

bool sprof_offsets_next_plain(sprof_offsets *table, uint32_t *key, uint64_t *offset) {
  sprof_cursor *in = &table->in;
  while (table->left && !in->error) {
    table->left--;
    const uint8_t *start = in->at;
    bool eytzinger = table->next_key != SPROF_NONE;
    *key =
        eytzinger ? table->next_key++ : sprof_cursor_below(in, table->key_count, "function index");
    *offset = eytzinger ? sprof_cursor_u32(in) : sprof_cursor_uleb(in);
    if (eytzinger && *offset == UINT32_MAX)
      continue;
    if (*offset >= table->bodies_size && !in->error) {
      in->at = start;
      sprof_cursor_fail(in,
                        "a function's offset %" PRIu64 " is past the end of the %" PRIu64
                        " bytes of function bodies",
                        *offset, table->bodies_size);
    }
    return !in->error;
  }
  return false;
}

/* Passes entries, a window at a time, up to one that is wanted or needs a closer look. */
static void skip_other_keys(sprof_offsets *table, const uint64_t *keys) {
  enum { WINDOW = 512, AHEAD = 2048 };
  uint64_t numbers[WINDOW + SPROF_UNPACK_SLACK];
  for (size_t count = 1, passed = 1; passed && passed == count;) {
    sprof_span window = {table->in.at, (size_t)sprof_min(sprof_cursor_left(&table->in), WINDOW)};
    for (size_t line = 0; line < WINDOW; line += 64)
      sprof_prefetch(window.data + sprof_min(AHEAD + line, sprof_cursor_left(&table->in)));
    count = sprof_unpack(sprof_cpu_level(), window, numbers);
    count = count == SIZE_MAX ? 0 : (size_t)sprof_min(count / 2, table->left);
    for (passed = 0; passed < count && numbers[2 * passed] < table->key_count &&
                     !sprof_bits_have(keys, numbers[2 * passed]);)
      passed++;
    table->in.at += sprof_packed_size(window, 2 * passed);
    table->left -= (uint32_t)passed;
  }
}

bool sprof_offsets_next_of(sprof_offsets *table, const uint64_t *keys, uint32_t *key,
                           uint64_t *offset) {
  do {
    if (table->next_key == SPROF_NONE)
      skip_other_keys(table, keys);
    if (!sprof_offsets_next(table, key, offset))
      return false;
  } while (!sprof_bits_have(keys, *key));
  return true;
}
