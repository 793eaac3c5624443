/* Demangling a whole name table takes far longer than a slice. So the first question demangles only
 * the names that spell one of the identifiers asked about. A second demangles all, once. */
#include "slice/namesakes.h"

#include "canon/names.h"

#include <stdlib.h>

/* Leaves the base name in `self->base`, which is empty if there is none. */
static sprof_error *demangle(sprof_namesakes *self, sprof_name name) {
  sprof_buffer *base = &self->base;
  base->size = 0;
  if (!name.size || name.text[0] != '_')
    return NULL;
  for (size_t size = 64;;) {
    if (!sprof_buffer_reserve(base, size))
      return sprof_no_memory();
    size = self->base_name(self->context, name.text, name.size, (char *)base->data, base->capacity);
    if (size <= base->capacity) {
      base->size = size;
      return NULL;
    }
  }
}

static sprof_namesake_pair *find_pair(const sprof_namesakes *self) {
  uint32_t id = self->base.size
                    ? sprof_string_set_find(&self->bases, sprof_buffer_span(&self->base))
                    : SPROF_NONE;
  return id == SPROF_NONE ? NULL : &self->pairs.items[id];
}

static sprof_error *enter_base(sprof_namesakes *self) {
  if (!self->base.size || find_pair(self))
    return NULL;
  if (!SPROF_RESERVE(self->pairs, 1U) ||
      sprof_string_set_intern(&self->bases, sprof_buffer_span(&self->base)) == SPROF_NONE)
    return sprof_no_memory();
  self->pairs.items[self->pairs.count++] = (sprof_namesake_pair){0};
  return NULL;
}

static void note(sprof_namesake_pair *pair, sprof_name name) {
  if (pair && pair->count < SPROF_COUNT_OF(pair->names))
    pair->names[pair->count++] = name;
}

/* What a mangled name with this base name must spell after its length, or nothing. Operators and a
 * few classes of the standard library have codes instead, and lambdas have no identifier. */
static sprof_span identifier_of(sprof_span base) {
  static const char *const coded[] = {"operator", "allocator", "basic_", "'", "("};
  if (base.data[0] == '~')
    base = (sprof_span){base.data + 1, base.size - 1};
  for (size_t i = 0; i < SPROF_COUNT_OF(coded); i++)
    if (base.size >= strlen(coded[i]) && memcmp(base.data, coded[i], strlen(coded[i])) == 0)
      return (sprof_span){0};
  return base;
}

/* An identifier may end in a digit, so a length may start at any digit. */
static bool spells_any(const sprof_string_set *identifiers, sprof_name name) {
  for (size_t start = 0; start < name.size; start++) {
    if (name.text[start] < '1' || name.text[start] > '9')
      continue;
    size_t at = start, size = 0;
    while (at < name.size && size <= name.size && name.text[at] >= '0' && name.text[at] <= '9')
      size = size * 10 + (size_t)(name.text[at++] - '0');
    if (size <= name.size - at &&
        sprof_string_set_find(identifiers, (sprof_span){(const uint8_t *)name.text + at, size}) !=
            SPROF_NONE)
      return true;
  }
  return false;
}

/* Fills the pairs of the bases that have been entered. */
static sprof_error *pass_over_some(sprof_namesakes *self, const sprof_strings *table) {
  sprof_strings bases = sprof_string_set_view(&self->bases);
  sprof_string_set identifiers = {0};
  sprof_error *error = NULL;
  size_t open_codes = 0; /* bases that any name may have, and that two do not have yet */
  for (uint32_t id = 0; !error && id < bases.count; id++) {
    sprof_span identifier = identifier_of(sprof_strings_at(&bases, id));
    open_codes += !identifier.size;
    if (identifier.size && sprof_string_set_intern(&identifiers, identifier) == SPROF_NONE)
      error = sprof_no_memory();
  }
  for (uint32_t id = 0; !error && bases.count && id < table->count; id++) {
    sprof_name name = sprof_names_at(table, id);
    if ((!open_codes && !spells_any(&identifiers, name)) || (error = demangle(self, name)))
      continue;
    sprof_namesake_pair *pair = find_pair(self);
    open_codes -= pair && pair->count == 1 && !identifier_of(sprof_buffer_span(&self->base)).size;
    note(pair, name);
  }
  sprof_string_set_free(&identifiers);
  return error;
}

static sprof_error *pass_over_all(sprof_namesakes *self, const sprof_strings *table) {
  for (uint32_t id = 0; id < table->count; id++) {
    SPROF_TRY(demangle(self, sprof_names_at(table, id)));
    SPROF_TRY(enter_base(self));
    note(find_pair(self), sprof_names_at(table, id));
  }
  return NULL;
}

sprof_error *sprof_namesakes_find(sprof_namesakes *self, const sprof_strings *table,
                                  const sprof_name *names, size_t count, sprof_namesake_pair *out) {
  for (size_t i = 0; !self->pass_count && i < count; i++) {
    SPROF_TRY(demangle(self, names[i]));
    SPROF_TRY(enter_base(self));
  }
  if (self->pass_count < 2) {
    for (size_t i = 0; i < self->pairs.count; i++)
      self->pairs.items[i].count = 0;
    SPROF_TRY(self->pass_count ? pass_over_all(self, table) : pass_over_some(self, table));
    self->pass_count++;
  }
  for (size_t i = 0; i < count; i++) {
    SPROF_TRY(demangle(self, names[i]));
    const sprof_namesake_pair *pair = find_pair(self);
    out[i] = pair ? *pair : (sprof_namesake_pair){0};
  }
  return NULL;
}

void sprof_namesakes_free(sprof_namesakes *self) {
  sprof_buffer_free(&self->base);
  sprof_string_set_free(&self->bases);
  free(self->pairs.items);
}
