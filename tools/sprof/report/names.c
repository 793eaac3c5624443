/* The names of a report. */
#include "names.h"

#include "changes.h"
#include "uses.h"
#include "values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A name's id on each side, or SPROF_NONE. */
typedef struct name_ids {
  uint32_t of[2];
} name_ids;

struct name_list {
  const sprof_profile *profiles[2];
  name_uses *uses[2];
  uint32_t *places[2]; /* by name id: 1 + its index in `listed`, or 0 */
  name_ids *listed;
  uint32_t count;
  size_t capacity; /* the names of both sides */
  bool demangled;
};

static uint32_t name_count_of(const name_list *list, uint32_t side) {
  return list->profiles[side] ? sprof_profile_name_count(list->profiles[side]) : 0;
}

sprof_error *name_list_new(const sprof_profile *const profiles[2], bool demangled,
                           name_list **out) {
  name_list *list = *out = calloc(1, sizeof *list);
  if (!list)
    return cli_no_memory();
  list->demangled = demangled;
  for (uint32_t side = profiles[SPROF_OLD] ? SPROF_OLD : SPROF_NEW; side < 2; side++) {
    list->profiles[side] = profiles[side];
    list->capacity += name_count_of(list, side);
    list->places[side] = calloc((size_t)name_count_of(list, side) + 1, sizeof *list->places[side]);
    sprof_error *error =
        list->places[side] ? count_uses(profiles[side], &list->uses[side]) : cli_no_memory();
    if (error)
      return error;
  }
  list->listed = calloc(list->capacity + 1, sizeof *list->listed);
  return list->listed ? NULL : cli_no_memory();
}

void name_list_free(name_list *list) {
  if (!list)
    return;
  for (uint32_t side = 0; side < 2; side++) {
    free(list->uses[side]);
    free(list->places[side]);
  }
  free(list->listed);
  free(list);
}

static uint32_t id_of(const name_list *list, uint32_t side, sprof_name name) {
  return list->profiles[side] ? sprof_profile_find_name(list->profiles[side], name) : SPROF_NONE;
}

static name_ids ids_of(const name_list *list, sprof_name name) {
  return (name_ids){{id_of(list, SPROF_OLD, name), id_of(list, SPROF_NEW, name)}};
}

static uint32_t index_of(const name_list *list, name_ids ids) {
  uint32_t side = ids.of[SPROF_NEW] == SPROF_NONE ? SPROF_OLD : SPROF_NEW;
  return list->places[side][ids.of[side]] - 1;
}

/* A name is spelled if either side spells it. */
static sprof_name stored_name(const name_list *list, name_ids ids) {
  sprof_name name = {0};
  for (uint32_t side = 0; side < 2 && !name.text; side++)
    if (ids.of[side] != SPROF_NONE)
      name = sprof_profile_name(list->profiles[side], ids.of[side]);
  return name;
}

static const name_uses *uses_of(const name_list *list, name_ids ids, uint32_t side) {
  static const name_uses none;
  return ids.of[side] == SPROF_NONE ? &none : &list->uses[side][ids.of[side]];
}

static bool has_hosts(uint32_t use) { return use == USE_INLINED || use == USE_CALLED; }

static uint64_t use_size(const name_list *list, name_ids ids, uint32_t use) {
  const use_sum *now = &uses_of(list, ids, SPROF_NEW)->as[use];
  const use_sum *base = &uses_of(list, ids, SPROF_OLD)->as[use];
  uint64_t size = strlen("0,");
  if (!now->places && !base->places)
    return size;
  size += count_size(now->places) + count_size(now->samples) + count_size(base->samples);
  /* An index of four digits is as long as "null". */
  if (has_hosts(use))
    size += count_size(now->host_count) + count_size(list->capacity + 1000);
  return size;
}

static uint64_t row_size(const name_list *list, name_ids ids) {
  sprof_name stored = stored_name(list, ids);
  sprof_name shown = name_to_show(stored, list->demangled);
  uint64_t size = strlen("[]") + text_size(shorten(shown));
  size += shown.text == stored.text ? strlen("null,") : text_size(shorten(stored));
  for (uint32_t use = 0; use < USE_COUNT; use++)
    size += use_size(list, ids, use);
  return size;
}

uint32_t name_list_add(name_list *list, sprof_name name, uint64_t *room) {
  name_ids ids = ids_of(list, name);
  if (index_of(list, ids) != SPROF_NONE)
    return index_of(list, ids);
  uint64_t size = row_size(list, ids);
  if (size > *room)
    return SPROF_NONE;
  *room -= size;
  list->listed[list->count++] = ids;
  for (uint32_t side = 0; side < 2; side++)
    if (ids.of[side] != SPROF_NONE)
      list->places[side][ids.of[side]] = list->count;
  return list->count - 1;
}

typedef struct candidate {
  double share;
  uint32_t side;
  uint32_t id;
} candidate;

static int hottest_first(const void *left, const void *right) {
  const candidate *a = left, *b = right;
  if (a->share != b->share)
    return a->share > b->share ? -1 : 1;
  if (a->side != b->side)
    return a->side > b->side ? -1 : 1;
  return (a->id > b->id) - (a->id < b->id);
}

/* Whether a name has samples and is not listed. */
static bool is_left_out(const name_list *list, uint32_t side, uint32_t id) {
  uint64_t places = 0;
  for (uint32_t use = 0; use < USE_COUNT; use++)
    places |= list->uses[side][id].as[use].places;
  return places && !list->places[side][id];
}

/* Stores the side's names that are left out, and returns how many they are. */
static size_t find_candidates(const name_list *list, uint32_t side, candidate *out) {
  if (!list->profiles[side])
    return 0;
  double whole = fmax((double)sprof_profile_total_samples(list->profiles[side]), 1);
  size_t count = 0;
  for (uint32_t id = 0; id < name_count_of(list, side); id++) {
    const name_uses *uses = &list->uses[side][id];
    if (!is_left_out(list, side, id))
      continue;
    out[count] = (candidate){0, side, id};
    for (uint32_t use = 0; use < USE_COUNT; use++)
      out[count].share += (double)uses->as[use].samples / whole;
    count++;
  }
  return count;
}

sprof_error *name_list_fill(name_list *list, uint64_t *room) {
  candidate *candidates = calloc(list->capacity + 1, sizeof *candidates);
  if (!candidates)
    return cli_no_memory();
  size_t count = find_candidates(list, SPROF_OLD, candidates);
  count += find_candidates(list, SPROF_NEW, candidates + count);
  qsort(candidates, count, sizeof *candidates, hottest_first);
  for (const candidate *at = candidates; at < candidates + count; at++)
    if (name_list_add(list, sprof_profile_name(list->profiles[at->side], at->id), room) ==
        SPROF_NONE)
      break;
  free(candidates);
  return NULL;
}

static void add_hosts(json *out, const name_list *list, const use_sum *sum) {
  uint32_t index = SPROF_NONE;
  if (sum->places) {
    sprof_name host = sprof_profile_function_name(list->profiles[SPROF_NEW], sum->hottest_host);
    index = index_of(list, ids_of(list, host));
  }
  json_count(out, NULL, sum->host_count);
  add_count_if(out, index != SPROF_NONE, index);
}

static void add_use(json *out, const name_list *list, name_ids ids, uint32_t use) {
  const use_sum *now = &uses_of(list, ids, SPROF_NEW)->as[use];
  const use_sum *base = &uses_of(list, ids, SPROF_OLD)->as[use];
  if (!now->places && !base->places) {
    json_count(out, NULL, 0);
    return;
  }
  json_begin_array(out, NULL);
  add_count(out, NULL, now->places);
  add_count(out, NULL, now->samples);
  add_count(out, NULL, base->samples);
  if (has_hosts(use))
    add_hosts(out, list, now);
  json_end_array(out);
}

static void add_row(json *out, const name_list *list, name_ids ids) {
  sprof_name stored = stored_name(list, ids);
  sprof_name shown = name_to_show(stored, list->demangled);
  json_begin_array(out, NULL);
  json_name(out, NULL, shorten(shown));
  if (shown.text == stored.text)
    json_text(out, NULL, NULL);
  else
    json_name(out, NULL, shorten(stored));
  for (uint32_t use = 0; use < USE_COUNT; use++)
    add_use(out, list, ids, use);
  json_end_array(out);
}

static uint32_t count_left_out(const name_list *list, uint32_t side) {
  uint32_t count = 0;
  for (uint32_t id = 0; id < name_count_of(list, side); id++)
    count += is_left_out(list, side, id);
  return count;
}

void add_names(json *out, const name_list *list) {
  json_begin_object(out, "names_left_out");
  json_count(out, "now", count_left_out(list, SPROF_NEW));
  json_count(out, "base", count_left_out(list, SPROF_OLD));
  json_end_object(out);
  json_begin_array(out, "names");
  for (uint32_t i = 0; i < list->count; i++)
    add_row(out, list, list->listed[i]);
  json_end_array(out);
}
