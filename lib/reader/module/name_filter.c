/* Each name first meets a bitmap of cheap fingerprints, which turns away nearly all. Fresh memory
 * costs more than the scan itself, so only a byte is kept for each name. */
#include "reader/module/name_filter.h"

#include "base/simd/cpu.h"
#include "base/simd/find_nuls.h"
#include "canon/guid_index.h"
#include "canon/symbols.h"
#include "format/extbinary.h"

enum { GROUP = 32, LONG_NAME = UINT8_MAX };

typedef struct scanner {
  sprof_finds *finds;
  const sprof_symbols *symbols;
  uint64_t *filter;
  unsigned shift;
  sprof_guid_index *guids; /* of the forms, once a table of GUIDs needs it */

  /* The name table: GUIDs, or strings with the start of every GROUPth and the size of each. */
  const uint8_t *bytes;
  const uint8_t *end;
  uint64_t *starts;
  uint8_t *sizes; /* LONG_NAME for that or more */
} scanner;

#define MIXER UINT64_C(0x9e3779b97f4a7c15)

/* Mangled names differ least at their start. */
SPROF_INLINE uint64_t fingerprint(const uint8_t *text, size_t size) {
  if (SPROF_UNLIKELY(size < 16)) {
    uint64_t bits = size;
    for (size_t i = 0; i < size; i++)
      bits = bits * 31 + text[i];
    return bits * MIXER;
  }
  return (sprof_load64(text + size - 8) + 3 * sprof_load64(text + size / 2) +
          5 * sprof_load64(text + size / 4) + size) *
         MIXER;
}

/* The filter is for the forms' GUIDs if `guids` is given, and else for their text. */
static bool make_filter(scanner *self, const uint64_t *guids) {
  const sprof_strings *forms = &self->finds->forms;
  unsigned bits = (unsigned)sprof_min(40U - (unsigned)__builtin_clz(forms->count | 1), 27);
  size_t words = sprof_bits_words((size_t)1 << bits);
  self->shift = 64 - bits;
  self->filter = sprof_pool_allocate(&self->finds->scratch, words, sizeof *self->filter);
  if (!self->filter)
    return false;
  memset(self->filter, 0, words * sizeof *self->filter);
  for (uint32_t i = 0; i < forms->count; i++) {
    sprof_span form = sprof_strings_at(forms, i);
    sprof_bits_add(self->filter,
                   (guids ? guids[i] : fingerprint(form.data, form.size)) >> self->shift);
  }
  return true;
}

/* Notes a name from the name table, or else from the symbol list, if it is a form. */
static void note(scanner *self, sprof_cursor *in, bool in_table, uint32_t id, uint32_t form) {
  sprof_finds *finds = self->finds;
  if (form == SPROF_NONE)
    return;
  if (in_table ? !SPROF_PUSH(finds->module_names, (sprof_found_name){id, form})
               : sprof_string_set_append(&finds->symbols, sprof_strings_at(&finds->forms, form)) ==
                     SPROF_NONE)
    sprof_cursor_fail_with(in, sprof_no_memory());
}

/* Goes through at most `most` strings, and returns how many there were. */
SPROF_INLINE uint32_t scan_strings(scanner *self, sprof_cursor *in, uint32_t most, bool in_table) {
  uint16_t positions[SPROF_SCAN_SIZE + SPROF_SCAN_SLACK];
  const uint64_t *filter = self->filter;
  unsigned shift = self->shift;
  const uint8_t *first = in->at;
  const uint8_t *name = first;
  uint8_t *sizes = self->sizes;
  uint64_t *starts = self->starts;
  uint32_t id = 0;
  for (sprof_span run = {first, 0}; run.data != in->end && id < most; run.data += run.size) {
    run.size = (size_t)sprof_min((size_t)(in->end - run.data), SPROF_SCAN_SIZE);
    size_t count = (size_t)sprof_min(sprof_find_nuls(sprof_cpu_level(), run, positions), most - id);
    for (size_t i = 0; i < count; i++, id++) {
      size_t size = (size_t)(run.data + positions[i] - name);
      if (in_table) {
        sizes[id] = (uint8_t)sprof_min(size, LONG_NAME);
        /* The last name of each group leaves the start of the next. */
        starts[id / GROUP + 1] = (uint64_t)(name + size + 1 - first);
      }
      if (SPROF_UNLIKELY(sprof_bits_have(filter, fingerprint(name, size) >> shift)))
        note(self, in, in_table, id,
             sprof_symbols_find_form(self->symbols, (sprof_span){name, size}));
      name += size + 1;
    }
  }
  in->at = in->error ? in->end : name;
  return id;
}

static void scan_guids(scanner *self, sprof_cursor *in, const uint8_t *table, uint32_t count,
                       bool in_table) {
  const uint64_t *filter = self->filter;
  unsigned shift = self->shift;
  for (uint32_t id = 0; id < count; id++) {
    uint64_t guid = sprof_load64(table + (size_t)id * sizeof guid);
    if (SPROF_UNLIKELY(sprof_bits_have(filter, guid >> shift)))
      note(self, in, in_table, id, sprof_guid_index_find(self->guids, guid));
  }
}

static sprof_error *prepare(scanner *self, bool for_guids) {
  sprof_finds *finds = self->finds;
  const uint64_t *guids = for_guids ? sprof_finds_guids(finds) : NULL;
  if (guids) {
    self->guids = sprof_guid_index_of(guids, finds->forms.count);
    if (!sprof_pool_adopt(&finds->scratch, self->guids))
      return sprof_no_memory();
  }
  return (guids || !for_guids) && make_filter(self, guids) ? NULL : sprof_no_memory();
}

static sprof_error *fetch_guids(void *finder, const uint32_t *ids, uint32_t count, sprof_pool *pool,
                                sprof_strings *out) {
  const scanner *self = finder;
  if (!sprof_guid_table_new(count, pool, out))
    return sprof_no_memory();
  for (uint32_t i = 0; i < count; i++)
    sprof_guid_table_set(out, i, sprof_load64(self->bytes + (size_t)ids[i] * sizeof(uint64_t)));
  return NULL;
}

static sprof_error *fetch_strings(void *finder, const uint32_t *ids, uint32_t count,
                                  sprof_pool *pool, sprof_strings *out) {
  const scanner *self = finder;
  uint64_t *offsets = sprof_pool_allocate(pool, count, 2 * sizeof *offsets);
  if (!offsets)
    return sprof_no_memory();
  uint32_t next = 0;
  uint64_t end = 0;
  for (uint32_t i = 0; i < count; i++) {
    if (ids[i] / GROUP != next / GROUP) {
      next = ids[i] - ids[i] % GROUP;
      end = self->starts[next / GROUP];
    }
    for (; next <= ids[i]; next++) {
      offsets[i] = end;
      const char *text = (const char *)self->bytes + end;
      size_t size = self->sizes[next];
      end += 1 + (size < LONG_NAME ? size
                                   : strnlen(text, (size_t)((const char *)self->end - text) - 1));
    }
    offsets[count + i] = end;
    sprof_prefetch(self->bytes + offsets[i]);
    if (end - offsets[i] - 1 > SPROF_MAX_NAME_SIZE)
      return sprof_name_check((sprof_name){"", (size_t)(end - offsets[i] - 1), 0});
  }
  *out = (sprof_strings){self->bytes, offsets, offsets + count, count};
  return NULL;
}

/* The older table of ULEBs is first made a fixed one. */
static void scan_guid_table(scanner *self, sprof_cursor *in, uint64_t flags, uint32_t count) {
  if (flags & (SPROF_NAMES_FIXED | SPROF_NAMES_EYTZINGER)) {
    self->bytes = sprof_cursor_bytes(in, (uint64_t)count * sizeof(uint64_t));
  } else {
    uint8_t *fixed = sprof_pool_allocate(&self->finds->scratch, count, sizeof(uint64_t));
    if (!fixed)
      sprof_cursor_fail_with(in, sprof_no_memory());
    for (size_t id = 0; fixed && id < count; id++)
      sprof_store64(fixed + id * sizeof(uint64_t), sprof_cursor_uleb(in));
    self->bytes = fixed;
  }
  if (!in->error)
    scan_guids(self, in, self->bytes, count, true);
}

static void scan_string_table(scanner *self, sprof_cursor *in, uint32_t count) {
  sprof_pool *scratch = &self->finds->scratch;
  self->bytes = in->at;
  self->end = in->end;
  self->sizes = sprof_pool_allocate(scratch, count, sizeof *self->sizes);
  self->starts = sprof_pool_allocate(scratch, count / GROUP + 2, sizeof *self->starts);
  if (!self->sizes || !self->starts) {
    sprof_cursor_fail_with(in, sprof_no_memory());
    return;
  }
  self->starts[0] = 0;
  uint32_t found = scan_strings(self, in, count, true);
  if (found < count)
    sprof_cursor_fail(in, "name %u has no end: the table is truncated", found);
}

static sprof_error *scan_symbols(scanner *self) {
  sprof_finds *finds = self->finds;
  const sprof_section *section = finds->roles->symbols;
  uint32_t most = sprof_reader_symbol_limit(finds->reader);
  sprof_cursor in;
  SPROF_TRY(sprof_section_open(finds->reader, section, &in));
  SPROF_TRY(prepare(self, section->flags & SPROF_SYMBOLS_MD5));
  uint32_t count;
  if (section->flags & SPROF_SYMBOLS_MD5) {
    count = (uint32_t)sprof_min(sprof_cursor_left(&in) / sizeof(uint64_t), most);
    scan_guids(self, &in, sprof_cursor_bytes(&in, count * sizeof(uint64_t)), count, false);
  } else {
    count = scan_strings(self, &in, most, false);
  }
  return count == most ? sprof_cursor_error(&in) : sprof_cursor_finish(&in);
}

sprof_error *sprof_scan_names(sprof_finds *finds, const sprof_symbols *symbols) {
  scanner *self = sprof_pool_allocate(&finds->scratch, 1, sizeof *self);
  if (!self)
    return sprof_no_memory();
  *self = (scanner){.finds = finds, .symbols = symbols};
  const sprof_section *section = finds->roles->names;
  bool md5 = finds->roles->flags & SPROF_PROFILE_MD5;
  sprof_cursor in;
  SPROF_TRY(sprof_section_open(finds->reader, section, &in));
  SPROF_TRY(prepare(self, md5));
  finds->bounds.names = sprof_read_name_count(&in, section->flags);
  if (md5)
    scan_guid_table(self, &in, section->flags, finds->bounds.names);
  else
    scan_string_table(self, &in, finds->bounds.names);
  SPROF_TRY(sprof_cursor_finish(&in));
  finds->fetch_names = md5 ? fetch_guids : fetch_strings;
  finds->finder = self;
  return finds->roles->symbols ? scan_symbols(self) : NULL;
}
