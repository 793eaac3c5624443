/* Each function's calls of one callee are compared as two lists, the profiled binary's and the new
 * program's. Those that the patch puts in place are struck out. Of the rest, as many on each side
 * are taken to be the same calls, in order: first line by line, then in the whole function.
 * A line's discriminators are compared as two lists too. */
#include "refresh/calls.h"

#include <stdlib.h>

/* A location in 32 bits, as in a site's key. */
static uint32_t pack(sprof_location location) { return (uint32_t)sprof_site_key(0, location); }

/* One caller's calls, each as a key of callee and packed new location. An old one has its packed
 * old location as value. */
typedef struct matcher {
  const sprof_moves *moves;
  const sprof_renames *renames;
  uint32_t *id_of_source;
  sprof_sites calls[2];
  sprof_sites *out;
} matcher;

enum { STRUCK = -1, NOWHERE = -1 };

static void list_old_calls(matcher *self, uint32_t id) {
  const sprof_source_function *source = self->moves->items[id].source;
  for (size_t i = 0; i < source->line_count; i++) {
    const sprof_source_line *line = &source->lines[i];
    uint32_t callee = line->callee < self->moves->profiled->function_count
                          ? self->id_of_source[line->callee]
                          : SPROF_NONE;
    uint32_t function = sprof_successor(self->renames, callee);
    uint32_t offset = sprof_moved_offset(self->moves, id, line->location.line);
    if (function == SPROF_NONE || !line->line || offset == SPROF_OFFSET_AMBIGUOUS)
      continue;
    uint32_t now = offset == SPROF_OFFSET_DELETED
                       ? (uint32_t)NOWHERE
                       : pack((sprof_location){offset, line->location.discriminator});
    sprof_sites_add(&self->calls[SPROF_OLD], (uint64_t)function << 32 | now,
                    (uint64_t)callee << 32 | pack(line->location));
  }
}

/* False if the program's discriminators are not known. */
static bool list_new_calls(matcher *self, uint32_t function) {
  sprof_site_run run = sprof_sites_of(&self->renames->code->sites, function);
  for (; run.at != run.end; run.at++) {
    if ((run.at->key & 0xffff) == SPROF_ANY_DISCRIMINATOR)
      return false;
    if (sprof_site_callee(run.at) != SPROF_NONE &&
        !sprof_is_above_function(sprof_site_location(run.at).line))
      sprof_sites_add(&self->calls[SPROF_NEW],
                      (uint64_t)sprof_site_callee(run.at) << 32 | (uint32_t)run.at->key, 0);
  }
  return true;
}

static size_t end_of_group(const sprof_sites *calls, size_t at, uint64_t group, int shift) {
  while (at < calls->pairs.count && calls->pairs.items[at].key >> shift == group)
    at++;
  return at;
}

static void remove_struck(sprof_sites *calls) {
  size_t kept = 0;
  for (size_t i = 0; i < calls->pairs.count; i++)
    if (calls->pairs.items[i].value != (uint64_t)STRUCK)
      calls->pairs.items[kept++] = calls->pairs.items[i];
  calls->pairs.count = kept;
}

/* Pairs the calls whose keys agree but for the low `shift` bits, where both sides have as many. */
static void pair_groups(matcher *self, uint32_t id, int shift) {
  sprof_sites *old = &self->calls[SPROF_OLD], *now = &self->calls[SPROF_NEW];
  for (size_t i = 0, j = 0, end; i < old->pairs.count; i = end) {
    uint64_t group = old->pairs.items[i].key >> shift;
    end = end_of_group(old, i, group, shift);
    while (j < now->pairs.count && now->pairs.items[j].key >> shift < group)
      j++;
    bool is_even = end_of_group(now, j, group, shift) - j == end - i;
    for (; is_even && i < end; i++, j++) {
      sprof_pair *was = &old->pairs.items[i], *is = &now->pairs.items[j];
      if (was->key != is->key)
        sprof_sites_add(self->out, (uint64_t)id << 32 | (uint32_t)was->value,
                        (was->value >> 32 << 32) | (uint32_t)is->key);
      was->value = is->value = (uint64_t)STRUCK;
    }
  }
  remove_struck(old);
  remove_struck(now);
}

/* A binary shows only the calls that it inlines, so one that it seems to lack may well be there. */
static void keep_deleted(sprof_sites *old) {
  for (size_t i = 0; i < old->pairs.count; i++)
    if ((uint32_t)old->pairs.items[i].key != (uint32_t)NOWHERE)
      old->pairs.items[i].value = (uint64_t)STRUCK;
  remove_struck(old);
}

/* The next of a line's sites that has another discriminator. */
static const sprof_pair *next_block(const sprof_pair *at, const sprof_pair *end) {
  uint64_t key = at->key;
  while (at != end && at->key == key)
    at++;
  return at;
}

/* Optimizers differ in which blocks of a line they leave, so one that is missing proves nothing. */
static bool is_renumbered(sprof_site_run old, sprof_site_run now) {
  enum { MIN_BLOCKS = 4, MIN_MISSING = 2 };
  ptrdiff_t count = 0, missing = old.end - old.at;
  for (const sprof_pair *was = old.at; now.at != now.end; now.at = next_block(now.at, now.end)) {
    while (was != old.end && was->key < now.at->key)
      was++;
    missing -= was != old.end && was->key == now.at->key;
    count++;
  }
  return count == old.end - old.at && count >= MIN_BLOCKS && missing >= MIN_MISSING;
}

/* A line that has as many blocks as before, under other numbers, has the same ones in order.
 * Discriminator 0 says nothing: any instruction may lose its own. */
static sprof_error *match_blocks(matcher *self, uint32_t id) {
  const sprof_source_function *source = self->moves->items[id].source;
  uint32_t function = sprof_successor(self->renames, id);
  sprof_sites *blocks = &self->calls[SPROF_OLD];
  blocks->pairs.count = 0;
  for (size_t i = 0; i < source->line_count; i++) {
    sprof_location old = source->lines[i].location;
    uint32_t offset = sprof_moved_offset(self->moves, id, old.line);
    if (offset <= INT16_MAX && old.discriminator)
      sprof_sites_add(blocks, sprof_site_key(function, (sprof_location){offset, old.discriminator}),
                      pack(old));
  }
  SPROF_TRY(sprof_sites_sort(blocks));
  for (size_t i = 0, end; i < blocks->pairs.count; i = end) {
    uint64_t line = blocks->pairs.items[i].key >> 16;
    end = end_of_group(blocks, i, line, 16);
    sprof_site_run old = {blocks->pairs.items + i, blocks->pairs.items + end};
    sprof_site_run now = sprof_sites_between(&self->renames->code->sites, line << 16 | 1,
                                             line << 16 | (SPROF_UNKNOWN_DISCRIMINATOR - 1));
    if (!is_renumbered(old, now))
      continue;
    for (; old.at != old.end; old.at++, now.at = next_block(now.at, now.end))
      sprof_sites_add(self->out, (uint64_t)id << 32 | old.at->value,
                      (uint64_t)SPROF_NONE << 32 | (uint32_t)now.at->key);
  }
  return NULL;
}

static sprof_error *match_calls(matcher *self, uint32_t id) {
  enum { SAME_LOCATION = 0, SAME_LINE = 16, SAME_CALLEE = 32 };
  SPROF_TRY(match_blocks(self, id));
  self->calls[SPROF_OLD].pairs.count = self->calls[SPROF_NEW].pairs.count = 0;
  list_old_calls(self, id);
  if (!self->calls[SPROF_OLD].pairs.count ||
      !list_new_calls(self, sprof_successor(self->renames, id)))
    return self->calls[SPROF_OLD].failed ? sprof_no_memory() : NULL;
  SPROF_TRY(sprof_sites_sort(&self->calls[SPROF_OLD]));
  SPROF_TRY(sprof_sites_sort(&self->calls[SPROF_NEW]));
  pair_groups(self, id, SAME_LINE);
  pair_groups(self, id, SAME_LOCATION);
  if (sprof_code_flags(self->renames->code, sprof_successor(self->renames, id)) &
      SPROF_CODE_IS_OPTIMIZED)
    keep_deleted(&self->calls[SPROF_OLD]);
  if (self->moves->items[id].count)
    pair_groups(self, id, SAME_CALLEE);
  return NULL;
}

sprof_error *sprof_find_moved_calls(const sprof_moves *moves, const sprof_renames *renames,
                                    sprof_sites *out) {
  const sprof_sources *sources = moves->profiled;
  if (sources->flags & SPROF_SOURCES_FS) /* whose later bits would be lost */
    return NULL;
  uint32_t count = sprof_profile_name_count(moves->profile);
  matcher self = {moves, renames, sprof_allocate(sources->function_count, sizeof(uint32_t)),
                  .out = out};
  if (!self.id_of_source)
    return sprof_no_memory();
  memset(self.id_of_source, 0xff, sources->function_count * sizeof(uint32_t));
  for (uint32_t id = count; id--;)
    if (moves->items[id].source)
      self.id_of_source[moves->items[id].source - sources->functions] = id;
  sprof_error *error = NULL;
  for (uint32_t id = 0; !error && id < count; id++)
    if (moves->items[id].state == SPROF_MOVE_KNOWN &&
        moves->items[id].source->namesake == SPROF_NONE &&
        sprof_successor(renames, id) != SPROF_NONE)
      error = match_calls(&self, id);
  free(self.id_of_source);
  sprof_sites_free(&self.calls[SPROF_OLD]);
  sprof_sites_free(&self.calls[SPROF_NEW]);
  return error ? error : sprof_sites_sort(out);
}

bool sprof_find_moved_call(const sprof_sites *calls, uint32_t caller, uint32_t callee,
                           sprof_location *location) {
  if (!calls->pairs.count || location->line > 0xffff)
    return false;
  uint64_t key = sprof_site_key(caller, *location);
  for (sprof_site_run run = sprof_sites_between(calls, key, key); run.at != run.end; run.at++)
    if (run.at->value >> 32 == callee || run.at->value >> 32 == SPROF_NONE) {
      *location = sprof_site_location(&(sprof_pair){run.at->value, 0});
      return true;
    }
  return false;
}
