/* Finding a module's functions through the index. Each kind of access goes through the file in
 * order, so that no zstd frame is inflated twice for it. */
#include "base/sort.h"
#include "reader/extbinary/index.h"
#include "reader/module/module.h"

#include <stdlib.h>

enum { GROUP = SPROF_INDEX_GROUP, AHEAD = 8 };

typedef struct finder {
  sprof_finds *finds;
  sprof_index index;
  bool md5;
  bool lazy;
  sprof_buffer context;
} finder;

/* A block of names or contexts, read as far as has been needed. */
typedef struct group {
  uint32_t number; /* SPROF_NONE before the first */
  uint32_t count;
  sprof_cursor rest;
  uint64_t offsets[GROUP + 1];
  bool has_places;
  sprof_place places[GROUP];
} group;

static sprof_error *enter_group(const finder *self, int series, uint32_t number, group *out) {
  if (out->number == number)
    return NULL;
  SPROF_TRY(sprof_index_block(&self->index, series, number, &out->rest));
  out->number = number;
  out->count = sprof_index_group_size(&self->index, series, number);
  out->has_places = false;
  bool names = series == SPROF_SERIES_NAMES;
  if (names)
    sprof_index_read_fence(&out->rest);
  sprof_index_read_offsets(&out->rest, names && self->md5 ? 0 : out->count, out->offsets);
  for (uint32_t i = 1; names && self->md5 && i <= out->count; i++)
    out->offsets[i] = out->offsets[i - 1] + sizeof(uint64_t);
  return sprof_cursor_error(&out->rest);
}

/* Entries `first` up to `end` of a group, as they are in their section. */
static sprof_error *follow_entries(const finder *self, const sprof_section *section,
                                   const group *block, uint32_t first, uint32_t end,
                                   sprof_cursor *out) {
  return sprof_index_follow(&self->index, section, block->offsets[first],
                            block->offsets[end] - block->offsets[first], out);
}

/* The forms as a table would hold them, each with its block there. */
typedef struct query {
  sprof_strings keys;
  sprof_pair *order; /* a block and a form, by block */
} query;

static sprof_error *search(const finder *self, int series, query *out) {
  sprof_finds *finds = self->finds;
  uint32_t count = finds->forms.count;
  out->keys = finds->forms;
  if (self->md5 && series == SPROF_SERIES_NAMES) {
    const uint64_t *guids = sprof_finds_guids(finds);
    if (!guids || !sprof_guid_table_new(count, &finds->scratch, &out->keys))
      return sprof_no_memory();
    for (uint32_t i = 0; i < count; i++)
      sprof_guid_table_set(&out->keys, i, guids[i]);
  }
  uint32_t *blocks = sprof_pool_allocate(&finds->scratch, count, sizeof *blocks);
  out->order = sprof_pool_allocate(&finds->scratch, count, sizeof *out->order);
  if (!blocks || !out->order)
    return sprof_no_memory();
  SPROF_TRY(sprof_index_search(&self->index, series, &out->keys, blocks));
  for (uint32_t i = 0; i < count; i++)
    out->order[i] = (sprof_pair){blocks[i], i};
  return sprof_sort_pairs(out->order, count) ? NULL : sprof_no_memory();
}

/* The place of `key` in a group whose names are at `bytes`, or SPROF_NONE. A string is not touched
 * unless it has the right size. */
static uint32_t search_group(const finder *self, const group *block, const uint8_t *bytes,
                             sprof_span key) {
  uint64_t guid = self->md5 ? sprof_name_from_span(key).guid : 0;
  for (uint32_t i = 0; i < block->count; i++) {
    sprof_span name = {bytes + (block->offsets[i] - block->offsets[0]),
                       (size_t)(block->offsets[i + 1] - block->offsets[i] - 1)};
    if (self->md5 ? sprof_load64(name.data) == guid : sprof_span_equal(name, key))
      return i;
  }
  return SPROF_NONE;
}

static sprof_error *find_names(finder *self) {
  sprof_finds *finds = self->finds;
  query forms;
  SPROF_TRY(search(self, SPROF_SERIES_NAMES, &forms));
  group block = {.number = SPROF_NONE};
  sprof_cursor names = {0};
  for (uint32_t i = 0; i < forms.keys.count; i++) {
    uint32_t number = (uint32_t)forms.order[i].key;
    uint32_t form = (uint32_t)forms.order[i].value;
    if (!i || number != block.number) {
      SPROF_TRY(enter_group(self, SPROF_SERIES_NAMES, number, &block));
      SPROF_TRY(follow_entries(self, finds->roles->names, &block, 0, block.count, &names));
    }
    uint32_t place = search_group(self, &block, names.at, sprof_strings_at(&forms.keys, form));
    if (place != SPROF_NONE &&
        !SPROF_PUSH(finds->module_names, (sprof_found_name){number * GROUP + place, form}))
      return sprof_no_memory();
  }
  return NULL;
}

static sprof_error *find_symbol(finder *self, uint32_t number, sprof_span form) {
  sprof_cursor in;
  SPROF_TRY(sprof_index_block(&self->index, SPROF_SERIES_SYMBOLS, number, &in));
  sprof_index_read_fence(&in);
  uint64_t start = sprof_cursor_uleb(&in);
  uint64_t size = sprof_cursor_uleb(&in);
  SPROF_TRY(sprof_cursor_finish(&in));
  SPROF_TRY(sprof_index_follow(&self->index, self->finds->roles->symbols, start, size, &in));
  for (const uint8_t *end; (end = memchr(in.at, 0, sprof_cursor_left(&in))); in.at = end + 1)
    if (sprof_span_equal((sprof_span){in.at, (size_t)(end - in.at)}, form))
      return sprof_string_set_append(&self->finds->symbols, form) == SPROF_NONE ? sprof_no_memory()
                                                                                : NULL;
  return NULL;
}

static sprof_error *find_symbols(finder *self) {
  query forms;
  SPROF_TRY(search(self, SPROF_SERIES_SYMBOLS, &forms));
  for (uint32_t i = 0; i < forms.keys.count; i++)
    SPROF_TRY(find_symbol(self, (uint32_t)forms.order[i].key,
                          sprof_strings_at(&forms.keys, (uint32_t)forms.order[i].value)));
  return NULL;
}

/* Copies what a peek gave, so that it outlasts the next one. */
static sprof_error *hold(const finder *self, sprof_cursor *in) {
  size_t size = sprof_cursor_left(in);
  uint8_t *copy = self->lazy ? sprof_pool_reserve(&self->finds->scratch, size) : NULL;
  if (!copy)
    return self->lazy ? sprof_no_memory() : NULL;
  sprof_pool_commit(&self->finds->scratch, size);
  *in = sprof_cursor_of((sprof_span){memcpy(copy, in->at, size), size}, in->section,
                        sprof_cursor_offset(in));
  return NULL;
}

static sprof_error *take_context(finder *self, const group *block, uint32_t key) {
  sprof_finds *finds = self->finds;
  sprof_cursor in;
  SPROF_TRY(follow_entries(self, finds->roles->contexts, block, key % GROUP, key % GROUP + 1, &in));
  self->context.size = 0;
  sprof_read_context(&in, finds->bounds.names, &self->context);
  SPROF_TRY(sprof_cursor_finish(&in));
  return sprof_string_set_append(&finds->contexts, sprof_buffer_span(&self->context)) == SPROF_NONE
             ? sprof_no_memory()
             : NULL;
}

typedef SPROF_ARRAY(sprof_place) places;

/* Notes where the key's function is, if it has one. */
static sprof_error *take_key(finder *self, int series, group *block, uint32_t key, places *found) {
  sprof_finds *finds = self->finds;
  SPROF_TRY(enter_group(self, series, key / GROUP, block));
  if (!block->has_places)
    sprof_index_read_places(&self->index, &block->rest, block->places);
  block->has_places = true;
  SPROF_TRY(sprof_cursor_finish(&block->rest));
  sprof_place place = block->places[key % GROUP];
  if (!place.body_size)
    return NULL;
  sprof_candidate candidate = {
      .key = key, .context = (uint32_t)found->count, .flat = place.flat, .exact = true};
  if (!SPROF_PUSH(*found, place) || !SPROF_PUSH(finds->functions, candidate))
    return sprof_no_memory();
  return series == SPROF_SERIES_CONTEXTS ? take_context(self, block, key) : NULL;
}

typedef SPROF_ARRAY(sprof_pair) ranges;

/* Appends the first key and the end of each run of contexts that have the name. */
static sprof_error *read_uses(const finder *self, uint32_t name, ranges *out) {
  sprof_cursor in;
  SPROF_TRY(sprof_index_block(&self->index, SPROF_SERIES_USES, name / GROUP, &in));
  uint64_t limit = (uint64_t)self->finds->bounds.keys + 1;
  for (uint32_t id = name - name % GROUP; id <= name; id++) {
    uint64_t end = 0;
    for (uint32_t left = sprof_cursor_count(&in, 2); left && !in.error; left--) {
      uint64_t first = end + sprof_cursor_below(&in, limit - end, "gap between contexts");
      end = first + sprof_cursor_below(&in, limit - first, "run of contexts");
      if (id == name && !SPROF_PUSH(*out, (sprof_pair){first, end}))
        sprof_cursor_fail_with(&in, sprof_no_memory());
    }
  }
  return sprof_cursor_error(&in);
}

static sprof_error *find_keys(finder *self, ranges *keys, places *found) {
  sprof_finds *finds = self->finds;
  bool by_context = finds->roles->flags & SPROF_PROFILE_CONTEXT;
  for (size_t i = 0; i < finds->module_names.count; i++) {
    uint32_t name = finds->module_names.items[i].id;
    if (by_context)
      SPROF_TRY(read_uses(self, name, keys));
    else if (!SPROF_PUSH(*keys, (sprof_pair){name, name + 1}))
      return sprof_no_memory();
  }
  if (!sprof_sort_pairs(keys->items, keys->count))
    return sprof_no_memory();
  if (!SPROF_RESERVE(*found, keys->count) || !SPROF_RESERVE(finds->functions, keys->count))
    return sprof_no_memory();
  group block = {.number = SPROF_NONE};
  uint64_t key = 0;
  for (size_t i = 0; i < keys->count; i++)
    for (key = sprof_max(key, keys->items[i].key); key < keys->items[i].value; key++)
      SPROF_TRY(take_key(self, by_context ? SPROF_SERIES_CONTEXTS : SPROF_SERIES_NAMES, &block,
                         (uint32_t)key, found));
  return NULL;
}

static sprof_error *follow_places(const finder *self, const places *found) {
  const sprof_section_roles *roles = self->finds->roles;
  sprof_candidate *functions = self->finds->functions.items;
  for (int half = 0; half < SPROF_HALVES; half++) {
    for (size_t i = 0; i < found->count; i++) {
      const sprof_place *place = &found->items[i];
      if (place->flat != half)
        continue;
      SPROF_TRY(sprof_index_follow(&self->index, roles->bodies[half], place->body, place->body_size,
                                   &functions[i].body));
      SPROF_TRY(hold(self, &functions[i].body));
    }
  }
  for (size_t i = 0; roles->metadata && i < found->count; i++) {
    sprof_cursor in;
    SPROF_TRY(sprof_index_follow(&self->index, roles->metadata, found->items[i].metadata,
                                 found->items[i].metadata_size, &in));
    SPROF_TRY(hold(self, &in));
    uint64_t key = sprof_cursor_uleb(&in);
    SPROF_TRY(sprof_cursor_error(&in));
    if (key != functions[i].key)
      return sprof_index_fault(&self->index, "it points to another function's metadata");
    functions[i].metadata = in;
  }
  return NULL;
}

static sprof_error *copy_names(const finder *self, const uint32_t *ids, uint32_t count,
                               sprof_string_set *out) {
  group block = {.number = SPROF_NONE};
  for (uint32_t i = 0; i < count; i++) {
    sprof_cursor in;
    SPROF_TRY(enter_group(self, SPROF_SERIES_NAMES, ids[i] / GROUP, &block));
    SPROF_TRY(follow_entries(self, self->finds->roles->names, &block, ids[i] % GROUP,
                             ids[i] % GROUP + 1, &in));
    sprof_name_key guid;
    sprof_span name = self->md5
                          ? sprof_name_to_span((sprof_name){.guid = sprof_load64(in.at)}, &guid)
                          : (sprof_span){in.at, sprof_cursor_left(&in) - 1};
    if (sprof_string_set_append(out, name) == SPROF_NONE)
      return sprof_no_memory();
  }
  return NULL;
}

/* Strings that are mapped stay where they are, and their pages are not touched until they are
 * read. */
static sprof_error *point_to_names(const finder *self, const uint32_t *ids, uint32_t count,
                                   sprof_pool *pool, sprof_strings *out) {
  sprof_cursor table;
  SPROF_TRY(sprof_section_open(self->finds->reader, self->finds->roles->names, &table));
  uint64_t *offsets = sprof_pool_allocate(pool, count, 2 * sizeof *offsets);
  if (!offsets)
    return sprof_no_memory();
  group block = {.number = SPROF_NONE};
  for (uint32_t i = 0; i < count; i++) {
    if (count - i > AHEAD)
      sprof_index_prefetch(&self->index, SPROF_SERIES_NAMES, ids[i + AHEAD] / GROUP);
    SPROF_TRY(enter_group(self, SPROF_SERIES_NAMES, ids[i] / GROUP, &block));
    offsets[i] = block.offsets[ids[i] % GROUP];
    offsets[count + i] = block.offsets[ids[i] % GROUP + 1];
    if (offsets[count + i] > sprof_cursor_left(&table))
      return sprof_index_fault(&self->index, "it points outside the name table");
  }
  *out = (sprof_strings){table.start, offsets, offsets + count, count};
  return NULL;
}

static sprof_error *fetch_names(void *context, const uint32_t *ids, uint32_t count,
                                sprof_pool *pool, sprof_strings *out) {
  const finder *self = context;
  if (!self->md5 && !self->lazy)
    return point_to_names(self, ids, count, pool, out);
  sprof_string_set names = {0};
  sprof_error *error = copy_names(self, ids, count, &names);
  return sprof_string_set_settle(&names, pool, out) || error ? error : sprof_no_memory();
}

sprof_error *sprof_find_by_index(sprof_finds *finds) {
  finder *self = sprof_pool_allocate(&finds->scratch, 1, sizeof *self);
  if (!self)
    return sprof_no_memory();
  const sprof_section_roles *roles = finds->roles;
  *self = (finder){.finds = finds,
                   .md5 = roles->flags & SPROF_PROFILE_MD5,
                   .lazy = sprof_source_is_lazy(finds->reader->source)};
  bool usable;
  SPROF_TRY(sprof_index_open(finds->reader, roles, &self->index, &usable));
  if (!usable || sprof_reader_symbol_limit(finds->reader) != SPROF_ALL_SYMBOLS)
    return NULL;
  const uint32_t *entries = self->index.entries;
  finds->reader->function_count = self->index.function_count;
  finds->bounds = (sprof_bounds){
      entries[SPROF_SERIES_NAMES],
      entries[roles->flags & SPROF_PROFILE_CONTEXT ? SPROF_SERIES_CONTEXTS : SPROF_SERIES_NAMES]};
  finds->names_ascend = true;
  finds->fetch_names = fetch_names;
  finds->finder = self;
  if (entries[SPROF_SERIES_NAMES])
    SPROF_TRY(find_names(self));
  if (entries[SPROF_SERIES_SYMBOLS])
    SPROF_TRY(find_symbols(self));

  ranges keys = {0};
  places found = {0};
  sprof_error *error = find_keys(self, &keys, &found);
  if (!error)
    error = follow_places(self, &found);
  free(keys.items);
  free(found.items);
  sprof_buffer_free(&self->context);
  return error;
}
