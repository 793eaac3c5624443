/* One pass over all frames, which keeps the hottest of those that a query names, or of lines. */
#include "show/places.h"

#include "format/context.h"
#include "model/combine/each_function.h"

#include <assert.h>
#include <stdlib.h>

/* What is known of a frame of the function in hand. */
typedef struct visit {
  uint32_t node;  /* SPROF_NONE until a place needs it */
  bool on_path;   /* the frames down to it are the first of the query's */
  bool is_named;  /* by the query */
  bool is_inside; /* it is named, or inlined into a frame that is */
} visit;

typedef struct finder {
  const sprof_profile *profile;
  sprof_places *out;
  uint32_t limit;
  uint64_t floor; /* a row with fewer samples can no longer be among the hottest */
  /* The query's frames, and the pairs of a position among them and a name id that it stands for. */
  sprof_context_frame *path;
  size_t path_length;
  sprof_string_set meanings;
  SPROF_ARRAY(visit) visits;
} finder;

static void add(uint64_t *sum, uint64_t more) {
  bool overflowed;
  *sum = sprof_add(*sum, more, &overflowed);
}

static sprof_error *learn_name(finder *self, sprof_query query, uint32_t position, sprof_name name,
                               uint32_t *count) {
  char *text = strndup(name.text, name.size);
  bool *marks = sprof_allocate(self->profile->names.count, sizeof *marks);
  query.text = text;
  sprof_error *error = text && marks
                           ? sprof_profile_query_names(self->profile, &query, marks, count)
                           : sprof_no_memory();
  for (uint32_t id = 0; !error && id < self->profile->names.count; id++) {
    const uint32_t pair[] = {position, id};
    if (marks[id] &&
        sprof_string_set_intern(&self->meanings,
                                (sprof_span){(const uint8_t *)pair, sizeof pair}) == SPROF_NONE)
      error = sprof_no_memory();
  }
  free(text);
  free(marks);
  return error;
}

static sprof_error *learn_query(finder *self, const sprof_query *query) {
  sprof_name whole = sprof_name_of(query->text);
  uint32_t found = 0;
  self->path_length = 1;
  SPROF_TRY(learn_name(self, *query, 0, whole, &found));
  if (found)
    return NULL;
  SPROF_TRY(sprof_context_parse(whole.text, whole.size, NULL, 0, &self->path_length));
  self->path = sprof_allocate(self->path_length, sizeof *self->path);
  if (!self->path)
    return sprof_no_memory();
  SPROF_TRY(sprof_context_parse(whole.text, whole.size, self->path, self->path_length,
                                &self->path_length));
  for (uint32_t i = 0; i < self->path_length && self->path[i].name.size < whole.size; i++)
    SPROF_TRY(learn_name(self, *query, i, self->path[i].name, &found));
  return NULL;
}

static bool means(const finder *self, uint32_t position, uint32_t name) {
  const uint32_t pair[] = {position, name};
  return sprof_string_set_find(&self->meanings, (sprof_span){(const uint8_t *)pair, sizeof pair}) !=
         SPROF_NONE;
}

/* Judges the frame at `depth`, which `caller` reaches through `site`. */
static visit enter(const finder *self, visit caller, uint32_t depth, sprof_location site,
                   uint32_t name) {
  visit callee = {.node = SPROF_NONE};
  if (self->path_length <= 1) {
    callee.is_named = !self->path_length || means(self, 0, name);
  } else if (caller.on_path && depth < self->path_length) {
    callee.on_path =
        means(self, depth, name) &&
        (!depth || sprof_location_key(site) == sprof_location_key(self->path[depth - 1].site));
    callee.is_named = callee.on_path && depth + 1 == self->path_length;
  }
  callee.is_inside = caller.is_inside || callee.is_named;
  return callee;
}

/* A context's samples are not among its callers', so it is inside none of them. */
static visit enter_function(const finder *self, const sprof_function *function) {
  visit last = {.on_path = true};
  if (!sprof_profile_has_contexts(self->profile))
    return enter(self, last, 0, (sprof_location){0}, function->key);
  sprof_span context = sprof_strings_at(&self->profile->contexts, function->key);
  for (uint32_t i = 0; i < sprof_context_length(context); i++)
    last = enter(self, (visit){.on_path = last.on_path}, i,
                 sprof_context_site(context, i ? i - 1 : 0), sprof_context_name(context, i));
  return last;
}

static uint32_t add_node(finder *self, sprof_place_node node) {
  sprof_places *out = self->out;
  return out->nodes.count < SPROF_NONE && SPROF_PUSH(out->nodes, node)
             ? (uint32_t)out->nodes.count - 1
             : SPROF_NONE;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than SPROF_MAX_INLINE_DEPTH */
static uint32_t node_of(finder *self, const sprof_function *function, uint32_t index,
                        uint32_t number) {
  uint32_t *node = &self->visits.items[number].node;
  if (*node != SPROF_NONE)
    return *node;
  if (!number)
    return *node = add_node(self, (sprof_place_node){.parent = SPROF_NONE, .id = index});
  const sprof_frame *frame = &function->frames.items[number];
  uint32_t parent = node_of(self, function, index, frame->parent);
  if (parent != SPROF_NONE)
    *node = add_node(self, (sprof_place_node){frame->site, parent, frame->name});
  return *node;
}

/* The sort is stable, so of equal rows the earlier stay. */
static bool rank_rows(finder *self) {
  sprof_places *out = self->out;
  if (!sprof_sort_pairs(out->rows.items, out->rows.count))
    return false;
  if (self->limit && out->rows.count > self->limit) {
    out->rows.count = self->limit;
    self->floor = ~out->rows.items[self->limit - 1].key;
    add(&self->floor, 1);
  }
  return true;
}

static bool add_row(finder *self, uint64_t samples, uint32_t node) {
  return node != SPROF_NONE && SPROF_PUSH(self->out->rows, (sprof_pair){~samples, node}) &&
         (self->out->rows.count != 2 * (size_t)self->limit || rank_rows(self));
}

static bool add_lines(finder *self, const sprof_function *function, uint32_t index) {
  sprof_places *out = self->out;
  for (size_t i = 0; i < function->lines.count; i++) {
    const sprof_line *line = &function->lines.items[i];
    add(&out->all_samples, line->count);
    if (!line->count || !self->visits.items[line->frame].is_inside)
      continue;
    out->count++;
    add(&out->samples, line->count);
    if (line->count < self->floor)
      continue;
    uint32_t frame = node_of(self, function, index, line->frame);
    if (frame == SPROF_NONE ||
        !add_row(self, line->count,
                 add_node(self, (sprof_place_node){line->location, frame, SPROF_NONE})))
      return false;
  }
  return true;
}

static bool add_copies(finder *self, const sprof_function *function, uint32_t index) {
  sprof_places *out = self->out;
  const visit *visits = self->visits.items;
  bool has_callers = sprof_profile_context_length(self->profile, index) > 1;
  add(&out->all_samples, function->frames.items[0].total);
  for (uint32_t i = 0; i < function->frames.count; i++) {
    const sprof_frame *frame = &function->frames.items[i];
    if (!visits[i].is_named)
      continue;
    if (!i && !has_callers) {
      add(&out->own_samples, frame->total);
      continue;
    }
    out->count++;
    if (!i || !visits[frame->parent].is_inside)
      add(&out->samples, frame->total);
    if (frame->total >= self->floor &&
        !add_row(self, frame->total, node_of(self, function, index, i)))
      return false;
  }
  return true;
}

static sprof_error *search_function(void *context, uint32_t index, sprof_function *function,
                                    uint32_t worker) {
  assert(worker == 0);
  (void)worker;
  finder *self = context;
  if (!SPROF_RESERVE(self->visits, function->frames.count))
    return sprof_no_memory();
  visit *visits = self->visits.items;
  uint32_t callers = sprof_profile_context_length(self->profile, index) - 1;
  visits[0] = enter_function(self, function);
  /* A function is no copy of itself, so those inside it count in full. */
  visits[0].is_inside &= self->out->of_lines || callers;
  for (uint32_t i = 1; i < function->frames.count; i++) {
    const sprof_frame *frame = &function->frames.items[i];
    visits[i] =
        enter(self, visits[frame->parent], callers + frame->depth, frame->site, frame->name);
  }
  uint64_t count_before = self->out->count;
  bool ok = (self->out->of_lines ? add_lines : add_copies)(self, function, index);
  self->out->host_count += self->out->count != count_before;
  return ok ? NULL : sprof_no_memory();
}

sprof_error *sprof_places_find(const sprof_profile *profile, const sprof_query *query,
                               bool of_lines, uint32_t limit, sprof_places *out) {
  assert(query || of_lines);
  *out = (sprof_places){.of_lines = of_lines};
  finder self = {.profile = profile, .out = out, .limit = limit};
  sprof_error *error = query ? learn_query(&self, query) : NULL;
  if (!error && (!query || sprof_string_set_view(&self.meanings).count))
    error = sprof_profile_each(profile, NULL, search_function, &self);
  if (!error && !rank_rows(&self))
    error = sprof_no_memory();
  free(self.path);
  free(self.visits.items);
  sprof_string_set_free(&self.meanings);
  return error;
}

void sprof_places_free(sprof_places *places) {
  free(places->nodes.items);
  free(places->rows.items);
}

bool sprof_places_path(const sprof_places *places, const sprof_profile *profile, size_t row,
                       sprof_place_path *out) {
  const sprof_place_node *nodes = places->nodes.items;
  const sprof_place_node *last = &nodes[places->rows.items[row].value], *root = last;
  uint32_t inlinees = 0;
  for (; root->parent != SPROF_NONE; root = &nodes[root->parent])
    inlinees += root->id != SPROF_NONE;
  uint32_t length = sprof_profile_context_length(profile, root->id);
  out->count = 0;
  if (!SPROF_RESERVE(*out, (size_t)length + inlinees))
    return false;
  for (uint32_t i = 0; i < length; i++)
    out->items[i] = sprof_profile_context_frame(profile, root->id, i);

  size_t at = out->count = (size_t)length + inlinees;
  sprof_location site = {0};
  for (const sprof_place_node *node = last; node != root; node = &nodes[node->parent]) {
    if (node->id != SPROF_NONE)
      out->items[--at] = (sprof_context_frame){sprof_names_at(&profile->names, node->id), site};
    site = node->site;
  }
  out->items[length - 1].site = site;
  return true;
}
