/* Finding a module's functions through the index. Each step lists all the parts that it needs of a
 * section, in order, and then has them read or inflated together. */
#include "base/sort.h"
#include "reader/extbinary/index.h"
#include "reader/module/module.h"

#include <stdlib.h>

enum { GROUP = SPROF_INDEX_GROUP };

typedef struct finder {
  sprof_finds *finds;
  sprof_index index;
  bool md5;
  sprof_pieces parts; /* those of the step in hand */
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

static sprof_error *add_part(finder *self, uint64_t offset, uint64_t size) {
  return SPROF_PUSH(self->parts, (sprof_piece){offset, (size_t)size, NULL}) ? NULL
                                                                            : sprof_no_memory();
}

static sprof_error *add_entry(finder *self, const group *block, uint32_t place) {
  return add_part(self, block->offsets[place], block->offsets[place + 1] - block->offsets[place]);
}

/* Ends a list of parts. They can be read until the next is begun. */
static sprof_error *follow_parts(finder *self, const sprof_section *section, sprof_pool *pool) {
  size_t count = self->parts.count;
  self->parts.count = 0;
  return sprof_index_follow(&self->index, section, self->parts.items, count, pool);
}

typedef SPROF_ARRAY(sprof_pair) ranges;

/* The forms as a table would hold them, each with its block there. */
typedef struct query {
  sprof_strings keys;
  sprof_pair *order; /* a block and a form, by block */
} query;

static sprof_error *search(finder *self, int series, query *out) {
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

/* Lists the names that have the size of a form that belongs in their block, since only those need
 * be read. `*places` gets for each form its block's first part, and a bit for each entry listed. */
static sprof_error *list_candidates(finder *self, const query *forms, sprof_pair *places) {
  group block = {.number = SPROF_NONE};
  for (uint32_t first = 0, end = 0; first < forms->keys.count; first = end) {
    SPROF_TRY(enter_group(self, SPROF_SERIES_NAMES, (uint32_t)forms->order[first].key, &block));
    uint32_t listed = 0;
    for (; end < forms->keys.count && forms->order[end].key == block.number; end++) {
      size_t size =
          self->md5 ? sizeof(uint64_t)
                    : sprof_strings_at(&forms->keys, (uint32_t)forms->order[end].value).size + 1;
      for (uint32_t i = 0; i < block.count; i++)
        listed |= (uint32_t)(block.offsets[i + 1] - block.offsets[i] == size) << i;
    }
    for (uint32_t i = first; i < end; i++)
      places[i] = (sprof_pair){self->parts.count, listed};
    for (; listed; listed &= listed - 1)
      SPROF_TRY(add_entry(self, &block, (uint32_t)__builtin_ctz(listed)));
  }
  return NULL;
}

static sprof_error *find_names(finder *self) {
  sprof_finds *finds = self->finds;
  query forms;
  SPROF_TRY(search(self, SPROF_SERIES_NAMES, &forms));
  sprof_pair *places = sprof_pool_allocate(&finds->scratch, forms.keys.count, sizeof *places);
  if (!places)
    return sprof_no_memory();
  SPROF_TRY(list_candidates(self, &forms, places));
  SPROF_TRY(follow_parts(self, finds->roles->names, &finds->scratch));
  for (uint32_t i = 0; i < forms.keys.count; i++) {
    uint32_t form = (uint32_t)forms.order[i].value;
    sprof_span key = sprof_strings_at(&forms.keys, form);
    uint64_t guid = self->md5 ? sprof_name_from_span(key).guid : 0;
    uint64_t listed = places[i].value;
    for (uint64_t part = places[i].key; listed; listed &= listed - 1, part++) {
      const sprof_piece *name = &self->parts.items[part];
      if (self->md5 ? sprof_load64(name->to) == guid
                    : sprof_span_equal((sprof_span){name->to, name->size - 1}, key))
        break;
    }
    if (listed &&
        !SPROF_PUSH(finds->module_names, (sprof_found_name){(uint32_t)forms.order[i].key * GROUP +
                                                                (uint32_t)__builtin_ctzll(listed),
                                                            form}))
      return sprof_no_memory();
  }
  return NULL;
}

static bool has_symbol(const sprof_piece *part, sprof_span form) {
  const uint8_t *limit = part->to + part->size;
  for (const uint8_t *at = part->to, *end; (end = memchr(at, 0, (size_t)(limit - at)));
       at = end + 1)
    if (sprof_span_equal((sprof_span){at, (size_t)(end - at)}, form))
      return true;
  return false;
}

static sprof_error *find_symbols(finder *self) {
  sprof_finds *finds = self->finds;
  query forms;
  SPROF_TRY(search(self, SPROF_SERIES_SYMBOLS, &forms));
  for (uint32_t i = 0; i < forms.keys.count; i++) {
    if (i && forms.order[i].key == forms.order[i - 1].key)
      continue;
    sprof_cursor in;
    SPROF_TRY(
        sprof_index_block(&self->index, SPROF_SERIES_SYMBOLS, (uint32_t)forms.order[i].key, &in));
    sprof_index_read_fence(&in);
    uint64_t start = sprof_cursor_uleb(&in);
    uint64_t size = sprof_cursor_uleb(&in);
    SPROF_TRY(sprof_cursor_finish(&in));
    SPROF_TRY(add_part(self, start, size));
  }
  SPROF_TRY(follow_parts(self, finds->roles->symbols, &finds->scratch));
  for (uint32_t i = 0, part = 0; i < forms.keys.count; i++) {
    part += i && forms.order[i].key != forms.order[i - 1].key;
    sprof_span form = sprof_strings_at(&forms.keys, (uint32_t)forms.order[i].value);
    if (has_symbol(&self->parts.items[part], form) &&
        sprof_string_set_append(&finds->symbols, form) == SPROF_NONE)
      return sprof_no_memory();
  }
  return NULL;
}

static sprof_error *take_contexts(finder *self) {
  sprof_finds *finds = self->finds;
  SPROF_TRY(follow_parts(self, finds->roles->contexts, &finds->scratch));
  for (size_t i = 0; i < finds->functions.count; i++) {
    sprof_cursor in = sprof_index_cursor(finds->roles->contexts, &self->parts.items[i]);
    self->context.size = 0;
    sprof_read_context(&in, finds->bounds.names, &self->context);
    SPROF_TRY(sprof_cursor_finish(&in));
    if (sprof_string_set_append(&finds->contexts, sprof_buffer_span(&self->context)) == SPROF_NONE)
      return sprof_no_memory();
  }
  return NULL;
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
  return series == SPROF_SERIES_CONTEXTS ? add_entry(self, block, key % GROUP) : NULL;
}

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

static sprof_error *list_keys(finder *self, bool by_context, ranges *keys) {
  const sprof_found_name *names = self->finds->module_names.items;
  size_t count = self->finds->module_names.count;
  for (size_t i = 0; by_context && i < count; i++)
    if (!sprof_index_expect(&self->index, SPROF_SERIES_USES, names[i].id / GROUP))
      return sprof_no_memory();
  SPROF_TRY(sprof_index_fetch(&self->index));
  for (size_t i = 0; i < count; i++) {
    if (by_context)
      SPROF_TRY(read_uses(self, names[i].id, keys));
    else if (!SPROF_PUSH(*keys, (sprof_pair){names[i].id, names[i].id + 1}))
      return sprof_no_memory();
  }
  return sprof_sort_pairs(keys->items, keys->count) ? NULL : sprof_no_memory();
}

static sprof_error *find_keys(finder *self, ranges *keys, places *found) {
  sprof_finds *finds = self->finds;
  bool by_context = finds->roles->flags & SPROF_PROFILE_CONTEXT;
  int series = by_context ? SPROF_SERIES_CONTEXTS : SPROF_SERIES_NAMES;
  SPROF_TRY(list_keys(self, by_context, keys));
  bool fits = SPROF_RESERVE(*found, keys->count) && SPROF_RESERVE(finds->functions, keys->count);
  for (uint64_t i = 0, key = 0; i < keys->count; i++)
    for (key = sprof_max(key, keys->items[i].key); fits && key < keys->items[i].value;
         key += GROUP - key % GROUP)
      fits = sprof_index_expect(&self->index, series, (uint32_t)(key / GROUP));
  SPROF_TRY(fits ? sprof_index_fetch(&self->index) : sprof_no_memory());
  group block = {.number = SPROF_NONE};
  for (uint64_t i = 0, key = 0; i < keys->count; i++)
    for (key = sprof_max(key, keys->items[i].key); key < keys->items[i].value; key++)
      SPROF_TRY(take_key(self, series, &block, (uint32_t)key, found));
  return by_context ? take_contexts(self) : NULL;
}

static sprof_error *follow_bodies(finder *self, const places *found, int half) {
  sprof_finds *finds = self->finds;
  const sprof_section *section = finds->roles->bodies[half];
  for (size_t i = 0; i < found->count; i++)
    if (found->items[i].flat == half)
      SPROF_TRY(add_part(self, found->items[i].body, found->items[i].body_size));
  SPROF_TRY(follow_parts(self, section, &finds->scratch));
  for (size_t i = 0, part = 0; i < found->count; i++)
    if (found->items[i].flat == half)
      finds->functions.items[i].body = sprof_index_cursor(section, &self->parts.items[part++]);
  return NULL;
}

static sprof_error *follow_metadata(finder *self, const places *found) {
  sprof_finds *finds = self->finds;
  for (size_t i = 0; i < found->count; i++)
    SPROF_TRY(add_part(self, found->items[i].metadata, found->items[i].metadata_size));
  SPROF_TRY(follow_parts(self, finds->roles->metadata, &finds->scratch));
  for (size_t i = 0; i < found->count; i++) {
    sprof_cursor in = sprof_index_cursor(finds->roles->metadata, &self->parts.items[i]);
    uint64_t key = sprof_cursor_uleb(&in);
    SPROF_TRY(sprof_cursor_error(&in));
    if (key != finds->functions.items[i].key)
      return sprof_index_fault(&self->index, "it points to another function's metadata");
    finds->functions.items[i].metadata = in;
  }
  return NULL;
}

static sprof_error *list_names(finder *self, const uint32_t *ids, uint32_t count) {
  for (uint32_t i = 0; i < count; i++)
    if ((!i || ids[i] / GROUP != ids[i - 1] / GROUP) &&
        !sprof_index_expect(&self->index, SPROF_SERIES_NAMES, ids[i] / GROUP))
      return sprof_no_memory();
  SPROF_TRY(SPROF_RESERVE(self->parts, count) ? sprof_index_fetch(&self->index)
                                              : sprof_no_memory());
  group block = {.number = SPROF_NONE};
  for (uint32_t i = 0; i < count; i++) {
    SPROF_TRY(enter_group(self, SPROF_SERIES_NAMES, ids[i] / GROUP, &block));
    SPROF_TRY(add_entry(self, &block, ids[i] % GROUP));
  }
  return NULL;
}

static sprof_error *fetch_names(void *context, const uint32_t *ids, uint32_t count,
                                sprof_pool *pool, sprof_strings *out) {
  finder *self = context;
  *out = (sprof_strings){0};
  if (!count)
    return NULL;
  SPROF_TRY(list_names(self, ids, count));
  SPROF_TRY(
      follow_parts(self, self->finds->roles->names, self->md5 ? &self->finds->scratch : pool));
  const sprof_piece *names = self->parts.items;
  if (self->md5) {
    if (!sprof_guid_table_new(count, pool, out))
      return sprof_no_memory();
    for (uint32_t i = 0; i < count; i++)
      sprof_guid_table_set(out, i, sprof_load64(names[i].to));
    return NULL;
  }
  uint64_t *offsets = sprof_pool_allocate(pool, count, 2 * sizeof *offsets);
  if (!offsets)
    return sprof_no_memory();
  for (uint32_t i = 0; i < count; i++) {
    offsets[i] = (uint64_t)(names[i].to - names->to);
    offsets[count + i] = offsets[i] + names[i].size;
  }
  *out = (sprof_strings){names->to, offsets, offsets + count, count};
  return NULL;
}

static void close_finder(void *context) {
  finder *self = context;
  sprof_source_end_reading(self->finds->reader->source);
  sprof_index_close(&self->index);
  free(self->parts.items);
  sprof_buffer_free(&self->context);
}

sprof_error *sprof_find_by_index(sprof_finds *finds) {
  finder *self = sprof_pool_allocate(&finds->scratch, 1, sizeof *self);
  if (!self)
    return sprof_no_memory();
  const sprof_section_roles *roles = finds->roles;
  *self = (finder){.finds = finds, .md5 = roles->flags & SPROF_PROFILE_MD5};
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
  finds->close = close_finder;
  finds->finder = self;
  sprof_source_begin_reading(finds->reader->source, finds->reader->label);
  if (entries[SPROF_SERIES_NAMES])
    SPROF_TRY(find_names(self));
  if (entries[SPROF_SERIES_SYMBOLS])
    SPROF_TRY(find_symbols(self));

  ranges keys = {0};
  places found = {0};
  sprof_error *error = find_keys(self, &keys, &found);
  for (int half = 0; half < SPROF_HALVES && !error; half++)
    error = follow_bodies(self, &found, half);
  if (!error && roles->metadata)
    error = follow_metadata(self, &found);
  free(keys.items);
  free(found.items);
  return error;
}
