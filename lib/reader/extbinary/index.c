/* The index's header, directory and blocks. */
#include "reader/extbinary/index.h"

#include "format/extbinary.h"

#include <stdlib.h>

enum { WORD = sizeof(uint32_t) };

sprof_error *sprof_index_fault(const sprof_index *index, const char *cause) {
  return sprof_error_at_offset(
      sprof_fail(SPROF_ERROR_MALFORMED, "the index is wrong: %s; write it again with --index",
                 cause),
      sprof_section_name(SPROF_SECTION_INDEX), index->roles->index->offset);
}

static sprof_error *view(const sprof_index *index, uint64_t offset, uint64_t size,
                         sprof_span *out) {
  const sprof_section *section = index->roles->index;
  *out = (sprof_span){(const uint8_t *)"", 0};
  if (offset > section->size || size > section->size - offset)
    return sprof_index_fault(index, "it points outside itself");
  if (!index->bytes)
    return sprof_source_view(index->reader->source, section->offset + offset, size, out);
  *out = (sprof_span){index->bytes + offset, (size_t)size};
  return NULL;
}

static sprof_error *read_header(sprof_index *index) {
  const sprof_layout *layout = &index->reader->layout;
  uint64_t seed = 0;
  for (size_t i = 0; i < layout->section_count; i++)
    seed = sprof_index_seed(seed, &layout->sections[i]);
  sprof_span header;
  SPROF_TRY(view(index, 0, SPROF_INDEX_HEADER_SIZE, &header));
  sprof_cursor in = sprof_cursor_of(header, NULL, 0);
  sprof_cursor_u32(&in);
  uint32_t check = sprof_cursor_u32(&in);
  if (check != sprof_index_check((sprof_span){in.at, sprof_cursor_left(&in)}, seed))
    return sprof_index_fault(index, "its header is damaged, or it was made for other sections");
  index->function_count = sprof_cursor_u32(&in);
  uint32_t blocks = 0;
  for (int series = 0; series < SPROF_SERIES_COUNT; series++) {
    if (series != SPROF_SERIES_USES)
      index->entries[series] = sprof_cursor_u32(&in);
    else if (index->roles->flags & SPROF_PROFILE_CONTEXT)
      index->entries[series] = index->entries[SPROF_SERIES_NAMES];
    if (index->entries[series] > INT32_MAX)
      return sprof_index_fault(index, "it counts more entries than a table can have");
    index->firsts[series] = blocks;
    blocks += sprof_index_blocks(index->entries[series]);
  }
  sprof_span directory;
  SPROF_TRY(view(index, SPROF_INDEX_HEADER_SIZE, ((uint64_t)blocks + 1) * WORD, &directory));
  index->directory = directory.data;
  return NULL;
}

sprof_error *sprof_index_open(sprof_reader *reader, const sprof_section_roles *roles,
                              sprof_index *index, bool *usable) {
  *index = (sprof_index){.reader = reader, .roles = roles};
  *usable = false;
  if (!roles->index)
    return NULL;
  sprof_span bytes;
  bool lazy = sprof_source_is_lazy(reader->source);
  SPROF_TRY(view(index, 0, lazy ? WORD : sprof_max(roles->index->size, WORD), &bytes));
  index->bytes = lazy ? NULL : bytes.data;
  *usable = sprof_load32(bytes.data) == SPROF_INDEX_VERSION;
  return *usable ? read_header(index) : NULL;
}

static const uint8_t *directory_entry(const sprof_index *index, int series, uint32_t number) {
  return index->directory + ((size_t)index->firsts[series] + number) * WORD;
}

/* The fetched copy of the block at this offset of the file, or NULL. */
static const sprof_piece *find_fetched(const sprof_index *index, uint64_t offset) {
  const sprof_piece *first = index->fetched.items;
  for (size_t count = index->fetched.count; count > 1; count -= count / 2)
    first += first[count / 2].offset <= offset ? count / 2 : 0;
  return index->fetched.count && first->offset == offset ? first : NULL;
}

/* The block's content without a look at its check word, which is the four bytes before. */
static sprof_error *find_block(const sprof_index *index, int series, uint32_t number,
                               sprof_cursor *out) {
  const uint8_t *entry = directory_entry(index, series, number);
  uint64_t start = sprof_load32(entry);
  uint64_t end = sprof_load32(entry + WORD);
  sprof_span block;
  SPROF_TRY(view(index, start, end < start + WORD ? UINT64_MAX : end - start, &block));
  const sprof_piece *copy = find_fetched(index, index->roles->index->offset + start);
  block.data = copy && copy->size == block.size ? copy->to : block.data;
  *out = sprof_cursor_of((sprof_span){block.data + WORD, block.size - WORD},
                         "SampleprofIndexSection", index->roles->index->offset + start + WORD);
  return NULL;
}

sprof_error *sprof_index_block(const sprof_index *index, int series, uint32_t number,
                               sprof_cursor *out) {
  SPROF_TRY(find_block(index, series, number, out));
  if (sprof_load32(out->at - WORD) ==
      sprof_index_check((sprof_span){out->at, sprof_cursor_left(out)},
                        index->firsts[series] + number))
    return NULL;
  sprof_cursor_fail(out, "a block of the index is damaged; write it again with --index");
  return sprof_cursor_error(out);
}

bool sprof_index_expect(sprof_index *index, int series, uint32_t number) {
  const uint8_t *entry = directory_entry(index, series, number);
  sprof_pair block = {sprof_load32(entry), sprof_load32(entry + WORD)};
  uint64_t size = index->roles->index->size;
  if (!index->bytes || block.key >= block.value || block.value > size)
    return true;
  if (sprof_source_reads(index->reader->source, size))
    return SPROF_PUSH(index->expected, block);
  sprof_span_prefetch((sprof_span){index->bytes + block.key, (size_t)(block.value - block.key)});
  return true;
}

/* Places the pieces end to end. */
static void lay_out(sprof_piece *pieces, size_t count, uint8_t *room) {
  for (size_t i = 0; i < count; room += pieces[i++].size)
    pieces[i].to = room;
}

sprof_error *sprof_index_fetch(sprof_index *index) {
  const sprof_pair *blocks = index->expected.items;
  size_t count = index->expected.count;
  index->expected.count = index->fetched.count = 0;
  if (!count)
    return NULL;
  if (!sprof_sort_pairs(index->expected.items, count) || !SPROF_RESERVE(index->fetched, count))
    return sprof_no_memory();
  size_t total = 0;
  for (uint64_t i = 0, end = 0; i < count; i++) {
    if (blocks[i].key < end)
      continue;
    end = blocks[i].value;
    size_t size = (size_t)(end - blocks[i].key);
    index->fetched.items[index->fetched.count++] =
        (sprof_piece){index->roles->index->offset + blocks[i].key, size, NULL};
    total += size;
  }
  if (!sprof_buffer_reserve(&index->copies, total))
    return sprof_no_memory();
  lay_out(index->fetched.items, index->fetched.count, index->copies.data);
  return sprof_source_copy(index->reader->source, index->fetched.items, index->fetched.count);
}

void sprof_index_close(sprof_index *index) {
  free(index->expected.items);
  free(index->fetched.items);
  sprof_buffer_free(&index->copies);
}

sprof_span sprof_index_read_fence(sprof_cursor *in) {
  uint64_t size = sprof_cursor_uleb(in);
  const uint8_t *bytes = sprof_cursor_bytes(in, size);
  return bytes ? (sprof_span){bytes, (size_t)size} : (sprof_span){in->at, 0};
}

/* Moves each key's block on by `step` if the fence there allows. All keys take a step before any
 * takes the next, so that their blocks are fetched together. */
static sprof_error *search_step(sprof_index *index, int series, const sprof_strings *keys,
                                uint32_t step, uint32_t *numbers) {
  uint32_t count = sprof_index_blocks(index->entries[series]);
  for (uint32_t i = 0; i < keys->count; i++)
    if (numbers[i] + step < count && (!i || numbers[i] != numbers[i - 1]) &&
        !sprof_index_expect(index, series, numbers[i] + step))
      return sprof_no_memory();
  SPROF_TRY(sprof_index_fetch(index));
  uint32_t at_hand = 0;
  sprof_span fence = {0};
  for (uint32_t i = 0; i < keys->count; i++) {
    uint32_t probe = numbers[i] + step;
    if (probe >= count)
      continue;
    if (probe != at_hand) {
      sprof_cursor in;
      SPROF_TRY(find_block(index, series, probe, &in));
      fence = sprof_index_read_fence(&in);
      SPROF_TRY(sprof_cursor_error(&in));
      at_hand = probe;
    }
    numbers[i] = sprof_span_compare(fence, sprof_strings_at(keys, i)) <= 0 ? probe : numbers[i];
  }
  return NULL;
}

/* A function leads to about ten blocks. Where those will touch nearly every frame of a compressed
 * index, it is inflated at once, which threads can share. */
static sprof_error *inflate_if_all_needed(sprof_index *index, uint32_t functions) {
  enum { INFLATED_PER_FUNCTION = 32 << 10 };
  uint64_t size = index->roles->index->size;
  if (index->bytes || size / INFLATED_PER_FUNCTION >= functions)
    return NULL;
  sprof_span whole;
  SPROF_TRY(view(index, 0, size, &whole));
  index->bytes = whole.data;
  return NULL;
}

/* The search believes each fence unchecked. It is right if the two that it ends between are. */
sprof_error *sprof_index_search(sprof_index *index, int series, const sprof_strings *keys,
                                uint32_t *numbers) {
  SPROF_TRY(inflate_if_all_needed(index, keys->count));
  uint32_t count = sprof_index_blocks(index->entries[series]);
  memset(numbers, 0, keys->count * sizeof *numbers);
  for (uint32_t step = 1U << (31 - __builtin_clz(count)); step; step /= 2)
    SPROF_TRY(search_step(index, series, keys, step, numbers));
  for (uint32_t i = 0; i < keys->count; i++)
    if (!sprof_index_expect(index, series, numbers[i]) ||
        (numbers[i] + 1 < count && !sprof_index_expect(index, series, numbers[i] + 1)))
      return sprof_no_memory();
  SPROF_TRY(sprof_index_fetch(index));
  for (uint32_t i = 0; i < keys->count; i++) {
    sprof_cursor in;
    if (numbers[i] + 1 < count && (!i || numbers[i] != numbers[i - 1]))
      SPROF_TRY(sprof_index_block(index, series, numbers[i] + 1, &in));
  }
  return NULL;
}

void sprof_index_read_offsets(sprof_cursor *in, uint32_t count,
                              uint64_t offsets[SPROF_INDEX_GROUP + 1]) {
  uint64_t offset = offsets[0] = sprof_min(sprof_cursor_uleb(in), INT64_MAX);
  const uint8_t *sizes = sprof_cursor_bytes(in, count);
  for (uint32_t i = 0; sizes && i < count; i++) {
    offset += sizes[i] + 1U;
    if (SPROF_UNLIKELY(sizes[i] == SPROF_INDEX_LONG_SIZE))
      offset += sprof_cursor_below(in, SPROF_MAX_NAME_SIZE, "size");
    offsets[i + 1] = offset;
  }
}

void sprof_index_read_places(const sprof_index *index, sprof_cursor *in,
                             sprof_place places[SPROF_INDEX_GROUP]) {
  bool has_metadata = index->roles->metadata;
  uint32_t present = sprof_cursor_u32(in);
  uint64_t bodies[SPROF_HALVES] = {0};
  for (int half = 0; half < SPROF_HALVES && present; half++)
    bodies[half] = sprof_cursor_uleb(in);
  uint64_t metadata = present && has_metadata ? sprof_cursor_uleb(in) : 0;
  for (int i = 0; i < SPROF_INDEX_GROUP; i++)
    places[i].body_size = 0;
  for (; present; present &= present - 1) {
    uint32_t sized = sprof_cursor_below(in, UINT32_MAX, "body size");
    uint32_t metadata_size = has_metadata ? sprof_cursor_below(in, INT32_MAX, "metadata size") : 0;
    places[__builtin_ctz(present)] =
        (sprof_place){bodies[sized & 1], metadata, sized >> 1, metadata_size, sized & 1};
    bodies[sized & 1] += sized >> 1;
    metadata += metadata_size;
  }
}

static sprof_error *copy_parts(sprof_source *source, const sprof_section *section,
                               sprof_piece *parts, size_t count, size_t total, sprof_pool *pool) {
  uint8_t *room = sprof_pool_reserve(pool, total);
  if (!room)
    return sprof_no_memory();
  sprof_pool_commit(pool, total);
  lay_out(parts, count, room);
  for (size_t i = 0; i < count; i++)
    parts[i].offset += section->offset;
  sprof_error *error = sprof_source_copy(source, parts, count);
  for (size_t i = 0; i < count; i++)
    parts[i].offset -= section->offset;
  return error;
}

sprof_error *sprof_index_follow(const sprof_index *index, const sprof_section *section,
                                sprof_piece *parts, size_t count, sprof_pool *pool) {
  if (!count)
    return NULL;
  sprof_source *source = index->reader->source;
  bool copies = section && !(section->flags & SPROF_ANY_COMPRESSED) &&
                (sprof_source_is_lazy(source) || sprof_source_reads(source, section->size));
  sprof_cursor whole;
  SPROF_TRY(sprof_roles_open(index->reader, copies ? NULL : section, &whole));
  uint64_t size = copies ? section->size : sprof_cursor_left(&whole);
  size_t total = 0;
  for (size_t i = 0; i < count; total += parts[i++].size) {
    if (!section || parts[i].offset > size || parts[i].size > size - parts[i].offset)
      return sprof_index_fault(index, "it points outside a section");
    if (i && parts[i].offset < parts[i - 1].offset + parts[i - 1].size)
      return sprof_index_fault(index, "its entries are out of order");
    parts[i].to = copies ? NULL : (uint8_t *)whole.start + parts[i].offset;
  }
  return copies ? copy_parts(source, section, parts, count, total, pool) : NULL;
}

sprof_cursor sprof_index_cursor(const sprof_section *section, const sprof_piece *part) {
  return sprof_cursor_of((sprof_span){part->to, part->size}, sprof_section_name(section->type),
                         (section->flags & SPROF_ANY_COMPRESSED ? 0 : section->offset) +
                             part->offset);
}
