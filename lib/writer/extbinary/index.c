/* Writing the lookup index, whose layout is in docs/formats.md. */
#include "writer/extbinary/index.h"

#include "base/sort.h"
#include "format/context.h"
#include "format/extbinary.h"
#include "format/index.h"
#include "model/combine/combine.h"

#include <stdlib.h>

enum { GROUP = SPROF_INDEX_GROUP, WORD = sizeof(uint32_t) };

sprof_error *sprof_hash_names(const sprof_profile *profile, const sprof_host *host,
                              sprof_profile **out) {
  sprof_pool pool = {0};
  sprof_strings table;
  uint64_t *guids = sprof_pool_allocate(&pool, profile->names.count, sizeof *guids);
  sprof_error *error = sprof_no_memory();
  *out = NULL;
  if (guids && sprof_guid_table_new(profile->names.count, &pool, &table)) {
    sprof_names_guids(&profile->names, sprof_host_threads(host), guids);
    for (uint32_t id = 0; id < table.count; id++)
      sprof_guid_table_set(&table, id, guids[id]);
    error = sprof_profile_rename(profile, &table, (sprof_rules){0}, host, out);
  }
  sprof_pool_free(&pool);
  if (!error) {
    bool uniq = sprof_needs_uniq_flag(profile);
    (*out)->flags =
        ((*out)->flags & ~(uint32_t)SPROF_PROFILE_UNIQ) | (uniq ? SPROF_PROFILE_UNIQ : 0U);
    (*out)->is_slice = profile->is_slice;
  }
  /* Renaming drops a context that has no function, such as the spare key of an empty slice. */
  if (!error && !profile->entry_count) {
    (*out)->contexts = profile->contexts;
    error = sprof_profile_deliver(*out, sprof_profile_seal(*out, 1), out);
  }
  return error;
}

sprof_error *sprof_index_arrange(const sprof_profile *profile, bool md5, const sprof_host *host,
                                 sprof_profile **out) {
  sprof_profile *hashed = NULL;
  if (md5 && sprof_names_guid_count(&profile->names) < profile->names.count)
    SPROF_TRY(sprof_hash_names(profile, host, &hashed));
  sprof_profile *sorted = sprof_profile_derive(hashed ? hashed : profile);
  sprof_profile_release(hashed);
  if (!sorted)
    return sprof_profile_deliver(NULL, sprof_no_memory(), out);
  uint32_t key_count = sprof_profile_keys(sorted)->count;
  sprof_entry *entries = sprof_pool_allocate(&sorted->pool, sorted->entry_count, sizeof *entries);
  uint32_t *places = sprof_pool_allocate(&sorted->pool, key_count, sizeof *places);
  if (!entries || !places)
    return sprof_profile_deliver(sorted, sprof_no_memory(), out);
  for (uint32_t key = 0, next = 0; key < key_count; key++) {
    uint32_t index = sorted->entry_of_key[key];
    places[key] = index == SPROF_NONE ? SPROF_NONE : next;
    if (index != SPROF_NONE)
      entries[next++] = sorted->entries[index];
  }
  sorted->entries = entries;
  sorted->entry_of_key = places;
  return sprof_profile_deliver(sorted, NULL, out);
}

typedef struct job {
  const sprof_image *image;
  const sprof_profile *profile;
  sprof_buffer out;
  uint32_t block;  /* the number of the one being written */
  size_t start;    /* where it starts */
  uint64_t offset; /* of the next entry of the table in hand, in its section */
} job;

static uint8_t *directory_entry(const job *self) {
  return self->out.data + SPROF_INDEX_HEADER_SIZE + (size_t)self->block * WORD;
}

static void begin_block(job *self) {
  self->start = self->out.size;
  sprof_put_u32(&self->out, 0);
}

static void end_block(job *self) {
  if (self->out.failed)
    return;
  uint8_t *block = self->out.data + self->start;
  sprof_span content = {block + WORD, self->out.size - self->start - WORD};
  sprof_store32(block, sprof_index_check(content, self->block));
  sprof_store32(directory_entry(self), (uint32_t)self->start);
  self->block++;
  sprof_store32(directory_entry(self), (uint32_t)self->out.size);
}

/* The shortest prefix of a block's first string that is above the string before it. */
static void put_fence(job *self, const sprof_strings *table, uint32_t first) {
  sprof_span fence = sprof_strings_at(table, first);
  size_t size = 0;
  if (first) {
    sprof_span before = sprof_strings_at(table, first - 1);
    while (size < before.size && size < fence.size && before.data[size] == fence.data[size])
      size++;
    size = (size_t)sprof_min(size + 1, fence.size);
  }
  sprof_put_uleb(&self->out, size);
  sprof_put(&self->out, fence.data, size);
}

/* Bodies and metadata lie in the order of their keys, so sizes are enough to place them. */
static void put_places(job *self, uint32_t first, uint32_t end) {
  const uint32_t *entry_of_key = self->profile->entry_of_key;
  const sprof_placement *placements = self->image->placements;
  bool has_metadata = self->image->slots[SPROF_SLOT_METADATA].content.size;
  uint32_t present = 0;
  uint64_t bodies[2] = {0};
  uint64_t metadata = 0;
  for (uint32_t key = end; key-- > first;) {
    if (entry_of_key[key] == SPROF_NONE)
      continue;
    const sprof_placement *place = &placements[entry_of_key[key]];
    present |= 1U << (key - first);
    bodies[place->flat] = place->body;
    metadata = place->metadata;
  }
  sprof_put_u32(&self->out, present);
  if (!present)
    return;
  sprof_put_uleb(&self->out, bodies[0]);
  sprof_put_uleb(&self->out, bodies[1]);
  if (has_metadata)
    sprof_put_uleb(&self->out, metadata);
  for (; present; present &= present - 1) {
    const sprof_placement *place =
        &placements[entry_of_key[first + (uint32_t)__builtin_ctz(present)]];
    sprof_put_uleb(&self->out, (uint64_t)place->body_size << 1 | place->flat);
    if (has_metadata)
      sprof_put_uleb(&self->out, place->metadata_size);
  }
}

static size_t uleb_size(uint64_t value) {
  uint8_t bytes[SPROF_ULEB_MAX];
  return (size_t)(sprof_write_uleb(bytes, value) - bytes);
}

/* The offset of the first entry, and then the size of each without its last byte. */
static void put_offsets(job *self, const size_t *sizes, uint32_t count) {
  sprof_put_uleb(&self->out, self->offset);
  for (uint32_t i = 0; i < count; i++) {
    sprof_put_byte(&self->out, (uint8_t)sprof_min(sizes[i], SPROF_INDEX_LONG_SIZE));
    self->offset += sizes[i] + 1;
  }
  for (uint32_t i = 0; i < count; i++)
    if (sizes[i] >= SPROF_INDEX_LONG_SIZE)
      sprof_put_uleb(&self->out, sizes[i] - SPROF_INDEX_LONG_SIZE);
}

static void put_names(job *self, uint32_t first, uint32_t end) {
  const sprof_strings *names = &self->profile->names;
  size_t sizes[GROUP];
  for (uint32_t id = first; id < end; id++)
    sizes[id - first] = sprof_strings_at(names, id).size;
  put_fence(self, names, first);
  put_offsets(self, sizes, self->image->md5 ? 0 : end - first);
  self->offset += self->image->md5 ? (end - first) * sizeof(uint64_t) : 0;
  if (!sprof_profile_has_contexts(self->profile))
    put_places(self, first, end);
}

static void put_symbols(job *self, const sprof_strings *symbols, uint32_t first, uint32_t end) {
  put_fence(self, symbols, first);
  uint64_t start = self->offset;
  for (uint32_t id = first; id < end; id++) {
    sprof_span symbol = sprof_strings_at(symbols, id);
    self->offset += sprof_span_is_guid(symbol) ? 0 : symbol.size + 1;
  }
  sprof_put_uleb(&self->out, start);
  sprof_put_uleb(&self->out, self->offset - start);
}

static void put_contexts(job *self, uint32_t first, uint32_t end) {
  size_t sizes[GROUP];
  for (uint32_t key = first; key < end; key++) {
    sprof_span context = sprof_strings_at(&self->profile->contexts, key);
    size_t size = uleb_size(sprof_context_length(context));
    for (uint32_t i = 0; i < sprof_context_length(context); i++) {
      sprof_location site = sprof_context_site(context, i);
      size += uleb_size(sprof_context_name(context, i)) + uleb_size(site.line) +
              uleb_size(site.discriminator);
    }
    sizes[key - first] = size - 1;
  }
  put_offsets(self, sizes, end - first);
  put_places(self, first, end);
}

/* The runs of consecutive contexts that have a name in some frame: the name as the key, and the
 * first context and the end as the value. They come out by name, and then in order. */
typedef SPROF_ARRAY(sprof_pair) runs;

static bool find_runs(const sprof_profile *profile, runs *out) {
  size_t *latest = sprof_allocate_zeroed(profile->names.count, sizeof *latest);
  bool fits = latest;
  for (uint32_t key = 0; fits && key < profile->contexts.count; key++) {
    sprof_span context = sprof_strings_at(&profile->contexts, key);
    for (uint32_t i = 0; fits && i < sprof_context_length(context); i++) {
      uint32_t name = sprof_context_name(context, i);
      uint64_t *run = latest[name] && out->items ? &out->items[latest[name] - 1].value : NULL;
      if (run && (uint32_t)*run >= key) {
        *run += (uint32_t)*run == key;
      } else {
        fits = SPROF_PUSH(*out, (sprof_pair){name, (uint64_t)key << 32 | (key + 1)});
        latest[name] = out->count;
      }
    }
  }
  free(latest);
  return fits && sprof_sort_pairs(out->items, out->count);
}

static void put_uses(job *self, const runs *all, uint32_t first, uint32_t end) {
  for (uint32_t name = first; name < end; name++) {
    size_t next = (size_t)self->offset;
    while (self->offset < all->count && all->items[self->offset].key == name)
      self->offset++;
    sprof_put_uleb(&self->out, self->offset - next);
    for (uint64_t reached = 0; next < self->offset; next++) {
      uint64_t start = all->items[next].value >> 32;
      sprof_put_uleb(&self->out, start - reached);
      reached = (uint32_t)all->items[next].value;
      sprof_put_uleb(&self->out, reached - start);
    }
  }
}

static void put_series(job *self, int series, uint32_t count, const runs *uses) {
  bool counted = series == SPROF_SERIES_NAMES || series == SPROF_SERIES_CONTEXTS;
  self->offset = counted ? uleb_size(count) : 0;
  for (uint32_t first = 0; first < count; first += GROUP) {
    uint32_t end = (uint32_t)sprof_min(first + GROUP, count);
    begin_block(self);
    if (series == SPROF_SERIES_NAMES)
      put_names(self, first, end);
    else if (series == SPROF_SERIES_SYMBOLS)
      put_symbols(self, &self->profile->symbols, first, end);
    else if (series == SPROF_SERIES_CONTEXTS)
      put_contexts(self, first, end);
    else
      put_uses(self, uses, first, end);
    end_block(self);
  }
}

static void put_header(job *self, const uint32_t *counts) {
  uint64_t seed = 0;
  for (int slot = 0; slot < SPROF_SLOT_INDEX; slot++) {
    sprof_section section = self->image->slots[slot].section;
    section.size = self->image->slots[slot].content.size;
    seed = self->image->slots[slot].present ? sprof_index_seed(seed, &section) : seed;
  }
  uint8_t fields[SPROF_INDEX_HEADER_SIZE - 2 * WORD];
  sprof_store32(fields, self->profile->entry_count);
  size_t blocks = 0;
  for (size_t series = 0; series < SPROF_SERIES_COUNT; series++) {
    if (series != SPROF_SERIES_USES)
      sprof_store32(fields + (series + 1) * WORD, counts[series]);
    blocks += sprof_index_blocks(counts[series]);
  }
  sprof_put_u32(&self->out, SPROF_INDEX_VERSION);
  sprof_put_u32(&self->out, sprof_index_check((sprof_span){fields, sizeof fields}, seed));
  sprof_put(&self->out, fields, sizeof fields);
  sprof_put_repeat(&self->out, 0, (blocks + 1) * WORD);
}

sprof_error *sprof_index_fill(sprof_image *image) {
  const sprof_profile *profile = image->profile;
  const uint32_t counts[SPROF_SERIES_COUNT] = {
      profile->names.count,
      sprof_names_guid_count(&profile->symbols) < profile->symbols.count ? profile->symbols.count
                                                                         : 0,
      profile->contexts.count, sprof_profile_has_contexts(profile) ? profile->names.count : 0};
  job self = {.image = image, .profile = profile};
  runs uses = {0};
  self.out.failed = counts[SPROF_SERIES_USES] && !find_runs(profile, &uses);
  put_header(&self, counts);
  for (int series = 0; series < SPROF_SERIES_COUNT && !self.out.failed; series++)
    put_series(&self, series, counts[series], &uses);
  free(uses.items);

  sprof_slot *slot = &image->slots[SPROF_SLOT_INDEX];
  slot->present = true;
  slot->section.type = SPROF_SECTION_INDEX;
  sprof_span_list_take(&slot->content, &self.out);
  if (slot->content.size > UINT32_MAX)
    return sprof_fail(SPROF_ERROR_LIMIT, "the index would be larger than the limit of 4 GiB");
  return slot->content.failed ? sprof_no_memory() : NULL;
}
