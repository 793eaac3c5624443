/* Each unit's places are made apart, side by side, and then joined in the order of addresses. */
#include "debuginfo/places.h"

#include "debuginfo/dwarf_file.h"
#include "debuginfo/search.h"
#include "debuginfo/sweep.h"

#include <stdlib.h>

/* Scopes are numbered within the unit, and have no name ids yet. */
typedef struct unit_places {
  sprof_places own;
  SPROF_ARRAY(const char *) names; /* of the scopes */
  size_t first_extent;             /* in `by_unit` */
  size_t extent_count;
  uint32_t first_scope; /* once joined */
} unit_places;

typedef struct scratch {
  sprof_sweep sweep;
  SPROF_ARRAY(sprof_pair) positions;
  SPROF_ARRAY(uint32_t) scope_of_copy;
  SPROF_OWN_CACHE_LINES;
} scratch;

typedef struct job {
  const sprof_described_extent *extents;
  sprof_pair *by_unit; /* unit, extent */
  sprof_pair *slices;  /* for each extent, where its places start and end among its unit's */
  unit_places *units;
  scratch workers[SPROF_MAX_THREADS];
} job;

/* Several extents may be of one function. */
static sprof_error *read_functions(const job *all, const unit_places *made, sprof_unit *unit,
                                   scratch *own) {
  size_t count = made->extent_count;
  if (!SPROF_RESERVE_EMPTY(own->positions, 2 * count))
    return sprof_no_memory();
  sprof_pair *positions = own->positions.items;
  for (size_t i = 0; i < count; i++)
    positions[i].key = all->extents[all->by_unit[made->first_extent + i].value].position;
  sprof_sort_pairs_with(positions, positions + count, count);
  for (size_t i = 0; i < count; i++)
    if (!i || positions[i].key != positions[i - 1].key)
      SPROF_TRY(sprof_unit_read_function(unit, positions[i].key));
  return NULL;
}

/* LLVM walks a stack from the leaf and stops at a frame without a name, so such a copy has no
 * scope, and what was inlined into it starts a stack. */
static bool make_scopes(unit_places *made, const sprof_unit *unit, scratch *own) {
  size_t count = unit->copies.count;
  if (!SPROF_RESERVE_EMPTY(own->scope_of_copy, count) ||
      !SPROF_RESERVE_EMPTY(made->own.scopes, count) || !SPROF_RESERVE_EMPTY(made->names, count))
    return false;
  for (size_t i = 0; i < count; i++) {
    const sprof_copy *copy = &unit->copies.items[i];
    own->scope_of_copy.items[i] = copy->origin.name ? (uint32_t)made->names.count : SPROF_NONE;
    if (!copy->origin.name)
      continue;
    sprof_scope scope = {.parent =
                             copy->depth ? own->scope_of_copy.items[copy->parent] : SPROF_NONE};
    if (scope.parent != SPROF_NONE) {
      scope.depth = made->own.scopes.items[scope.parent].depth + 1;
      scope.site.line = sprof_line_offset(&unit->copies.items[copy->parent], copy->call_line);
      scope.site.discriminator = copy->call_discriminator;
    }
    made->own.scopes.items[made->own.scopes.count++] = scope;
    made->names.items[made->names.count++] = copy->origin.name;
  }
  return true;
}

static bool same_place(const sprof_place *a, const sprof_place *b) {
  return a->scope == b->scope && a->location.line == b->location.line &&
         a->location.discriminator == b->location.discriminator;
}

static bool make_places(unit_places *made, const sprof_described_extent *extent, scratch *own) {
  sprof_place last = {0};
  for (uint64_t address = extent->start; address < extent->end;) {
    sprof_stretch stretch = sprof_sweep_at(&own->sweep, address);
    sprof_place place = {.start = address, .scope = SPROF_NONE};
    if (stretch.copy != SPROF_NONE) {
      const sprof_copy *copy = &own->sweep.unit->copies.items[stretch.copy];
      place.scope = own->scope_of_copy.items[stretch.copy];
      place.location =
          (sprof_location){sprof_line_offset(copy, stretch.row->line), stretch.row->discriminator};
    }
    if ((address == extent->start || !same_place(&place, &last)) &&
        !SPROF_PUSH(made->own.places, place))
      return false;
    last = place;
    address = stretch.end;
  }
  return true;
}

static sprof_error *read_unit(void *context, sprof_unit *unit, uint32_t index, uint32_t worker) {
  job *all = context;
  scratch *own = &all->workers[worker];
  /* A copy, since neighbours in the array belong to other threads. */
  unit_places made = all->units[index];
  SPROF_TRY(read_functions(all, &made, unit, own));
  SPROF_TRY(sprof_unit_read_lines(unit));
  bool fits = make_scopes(&made, unit, own) && sprof_sweep_begin(&own->sweep, unit);
  for (size_t i = 0; fits && i < made.extent_count; i++) {
    size_t extent = all->by_unit[made.first_extent + i].value;
    size_t first = made.own.places.count;
    fits = make_places(&made, &all->extents[extent], own);
    all->slices[extent] = (sprof_pair){first, made.own.places.count};
  }
  all->units[index] = made;
  return fits ? NULL : sprof_no_memory();
}

/* The copies of a function mostly point to one string, which then need not be hashed again. */
static bool join_scopes(sprof_places *places, unit_places *units, size_t count,
                        sprof_string_set *names) {
  struct {
    const char *text;
    uint32_t id;
  } recent[1021] = {0};
  for (unit_places *unit = units; unit != units + count; unit++) {
    if (places->scopes.count + unit->names.count >= SPROF_NONE ||
        !SPROF_RESERVE(places->scopes, unit->names.count))
      return false;
    unit->first_scope = (uint32_t)places->scopes.count;
    for (size_t i = 0; i < unit->names.count; i++) {
      const char *text = unit->names.items[i];
      size_t slot = (uintptr_t)text % SPROF_COUNT_OF(recent);
      if (recent[slot].text != text) {
        recent[slot].text = text;
        recent[slot].id =
            sprof_string_set_intern(names, (sprof_span){(const uint8_t *)text, strlen(text)});
      }
      sprof_scope scope = unit->own.scopes.items[i];
      scope.parent += scope.parent == SPROF_NONE ? 0 : unit->first_scope;
      if ((scope.name = recent[slot].id) == SPROF_NONE)
        return false;
      places->scopes.items[places->scopes.count++] = scope;
    }
  }
  return true;
}

static bool join_places(sprof_places *places, const job *all, size_t count) {
  size_t room = count + 2;
  for (size_t i = 0; i < count; i++)
    room += all->slices[i].value - all->slices[i].key;
  if (!SPROF_RESERVE_EMPTY(places->places, room))
    return false;
  sprof_place *out = places->places.items;
  *out++ = (sprof_place){.scope = SPROF_NONE};
  for (size_t i = 0; i < count; i++) {
    const unit_places *unit = &all->units[all->extents[i].unit];
    for (size_t at = all->slices[i].key; at < all->slices[i].value; at++, out++) {
      *out = unit->own.places.items[at];
      out->scope += out->scope == SPROF_NONE ? 0 : unit->first_scope;
    }
    if (i + 1 == count || all->extents[i + 1].start != all->extents[i].end)
      *out++ = (sprof_place){.start = all->extents[i].end, .scope = SPROF_NONE};
  }
  *out++ = (sprof_place){.start = SPROF_NO_ADDRESS, .scope = SPROF_NONE};
  places->places.count = (size_t)(out - places->places.items);
  return true;
}

static bool group_by_unit(job *all, size_t count, uint64_t *wanted) {
  for (size_t i = 0; i < count; i++)
    all->by_unit[i] = (sprof_pair){all->extents[i].unit, i};
  if (!sprof_sort_pairs(all->by_unit, count))
    return false;
  for (size_t i = count; i--;) {
    sprof_bits_add(wanted, all->by_unit[i].key);
    all->units[all->by_unit[i].key].first_extent = i;
    all->units[all->by_unit[i].key].extent_count++;
  }
  return true;
}

sprof_error *sprof_places_read(sprof_places *places, sprof_dwarf *dwarf,
                               const sprof_described_extent *extents, size_t count,
                               sprof_string_set *names) {
  size_t unit_count = dwarf->roots.count;
  job all = {.extents = extents,
             .by_unit = sprof_allocate(count, sizeof *all.by_unit),
             .slices = sprof_allocate(count, sizeof *all.slices),
             .units = sprof_allocate_zeroed(unit_count, sizeof *all.units)};
  uint64_t *wanted = sprof_bits_new(unit_count);
  sprof_error *error =
      all.by_unit && all.slices && all.units && wanted && group_by_unit(&all, count, wanted)
          ? sprof_dwarf_visit(dwarf, wanted, read_unit, &all)
          : sprof_no_memory();
  if (!error &&
      (!join_scopes(places, all.units, unit_count, names) || !join_places(places, &all, count)))
    error = sprof_no_memory();

  for (uint32_t i = 0; i < dwarf->reader_count; i++) {
    sprof_sweep_free(&all.workers[i].sweep);
    free(all.workers[i].positions.items);
    free(all.workers[i].scope_of_copy.items);
  }
  for (size_t i = 0; all.units && i < unit_count; i++) {
    sprof_places_release(&all.units[i].own);
    free((void *)all.units[i].names.items);
  }
  free(wanted);
  free(all.units);
  free(all.slices);
  free(all.by_unit);
  return error;
}

void sprof_places_release(sprof_places *places) {
  free(places->scopes.items);
  free(places->places.items);
}

const sprof_place *sprof_place_at(const sprof_places *places, uint64_t address) {
  const sprof_place *all = places->places.items;
  return &all[SPROF_COUNT_UP_TO(all, places->places.count, start, address) - 1];
}
