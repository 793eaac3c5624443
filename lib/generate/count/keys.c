/* Contexts of lines and of probes, with their recursion collapsed. */
#include "generate/count/keys.h"

#include <stdlib.h>

/* Copies the frames one at a time, and takes the last `run` back whenever they repeat. `equal`
 * counts the frames at the end that are the same as the one `run` places before. */
static size_t collapse(sprof_edge *frames, size_t count, size_t run) {
  size_t kept = run, equal = 0;
  for (size_t i = run; i < count; i++) {
    frames[kept] = frames[i];
    equal = sprof_edge_equal(frames[kept], frames[kept - run]) ? equal + 1 : 0;
    kept++;
    if (equal < run)
      continue;
    kept -= run;
    for (equal = 0; equal + run < kept &&
                    sprof_edge_equal(frames[kept - 1 - equal], frames[kept - 1 - equal - run]);)
      equal++;
  }
  return kept;
}

void sprof_frames_shorten(sprof_path *frames, uint64_t max_run, uint64_t depth) {
  for (size_t run = 1; run <= max_run && run <= frames->count / 2; run++)
    frames->count = collapse(frames->items, frames->count, run);
  if (frames->count > depth) {
    memmove(frames->items, frames->items + frames->count - depth, depth * sizeof *frames->items);
    frames->count = depth;
  }
}

uint32_t sprof_context_add(sprof_trie *contexts, sprof_path *callers, uint32_t leaf,
                           const sprof_settings *settings) {
  sprof_frames_shorten(callers, settings->max_recursion_length, settings->max_context_depth);
  if (!SPROF_PUSH(*callers, (sprof_edge){0, leaf})) {
    contexts->failed = true;
    return SPROF_ROOT;
  }
  for (size_t i = callers->count; i-- > 0;)
    callers->items[i].site = i ? callers->items[i - 1].site : 0;
  return sprof_trie_add(contexts, callers->items, callers->count);
}

typedef struct keyer {
  const sprof_binary *binary;
  const sprof_settings *settings;
  sprof_counters *out;
  sprof_trie *stacks; /* each node's value is the index of its call's place */
  sprof_path calls;   /* the frames of the current stack */
  bool is_known;      /* all its calls have some */
  uint32_t stack;
  sprof_table by_scope; /* the contexts under that stack */
  sprof_path frames;
} keyer;

/* Appends the inline stack of a scope, leaf first. */
static bool push_scopes(const sprof_binary *binary, uint32_t scope, sprof_location location,
                        sprof_path *frames) {
  for (const sprof_scope *one; scope != SPROF_NONE; scope = one->parent, location = one->site) {
    one = &binary->places.scopes.items[scope];
    if (!SPROF_PUSH(*frames, (sprof_edge){sprof_site_of(sprof_binary_location(binary, location)),
                                          one->name}))
      return false;
  }
  return true;
}

static bool enter_stack(keyer *self, uint32_t stack) {
  const sprof_places *places = &self->binary->places;
  self->stack = stack;
  self->calls.count = 0;
  self->is_known = true;
  for (sprof_trie_node *node; stack != SPROF_ROOT; stack = node->parent) {
    node = &self->stacks->nodes.items[stack];
    if (node->value == SPROF_NONE)
      node->value = (uint32_t)(sprof_place_at(places, node->edge.site) - places->places.items);
    const sprof_place *place = &places->places.items[node->value];
    self->is_known &= place->scope != SPROF_NONE;
    if (!push_scopes(self->binary, place->scope, place->location, &self->calls))
      return false;
  }
  sprof_path_reverse(&self->calls, 0);
  return true;
}

/* Appends a counter under the context of a scope within the current stack. */
static bool put(keyer *self, sprof_counter_list *list, sprof_counter counter, uint32_t scope) {
  counter.context = SPROF_ROOT;
  if (scope == SPROF_NONE || !self->is_known)
    return SPROF_PUSH(*list, counter);
  const sprof_scope *leaf = &self->binary->places.scopes.items[scope];
  sprof_slot *slot = sprof_table_get(&self->by_scope, self->stack, scope);
  if (!slot)
    return false;
  if (slot->id == SPROF_NONE) {
    sprof_path *frames = &self->frames;
    if (!SPROF_RESERVE(*frames, self->calls.count + 1))
      return false;
    for (frames->count = 0; frames->count < self->calls.count; frames->count++)
      frames->items[frames->count] = self->calls.items[frames->count];
    if (!push_scopes(self->binary, leaf->parent, leaf->site, frames))
      return false;
    sprof_path_reverse(frames, self->calls.count);
    slot->id = sprof_context_add(&self->out->contexts, frames, leaf->name, self->settings);
  }
  counter.context = slot->id;
  counter.inlined = leaf->parent != SPROF_NONE;
  return SPROF_PUSH(*list, counter);
}

/* Whether two inline stacks are alike in all but their leaves. */
static bool have_same_callers(const sprof_binary *binary, uint32_t a, uint32_t b) {
  const sprof_scope *scopes = binary->places.scopes.items;
  if (a == SPROF_NONE || b == SPROF_NONE || scopes[a].depth != scopes[b].depth)
    return false;
  for (; a != b && scopes[a].depth; a = scopes[a].parent, b = scopes[b].parent)
    if (sprof_site_of(scopes[a].site) != sprof_site_of(scopes[b].site) ||
        scopes[scopes[a].parent].name != scopes[scopes[b].parent].name)
      return false;
  return true;
}

/* Cuts a range wherever it enters or leaves inlined code. */
static bool put_range(keyer *self, sprof_counter range) {
  const sprof_binary *binary = self->binary;
  const sprof_place *place = sprof_place_at(&binary->places, range.from);
  sprof_counter part = range;
  uint32_t first_scope = place->scope;
  for (part.to = part.from; part.to < range.to;) {
    uint64_t next = sprof_code_next(&binary->code, part.to);
    place = sprof_place_advance(place, next);
    if (!have_same_callers(binary, first_scope, place->scope)) {
      if (!put(self, &self->out->ranges, part, first_scope))
        return false;
      part.from = next;
      first_scope = place->scope;
    }
    part.to = next;
  }
  return put(self, &self->out->ranges, part, first_scope);
}

bool sprof_keys_of_lines(sprof_counters *unwound, const sprof_binary *binary,
                         const sprof_settings *settings, sprof_counters *out) {
  keyer self = {.binary = binary, .settings = settings, .out = out, .stacks = &unwound->contexts};
  bool ok = true;
  size_t range_at = 0, branch_at = 0;
  for (uint32_t stack = 0; ok && stack < unwound->contexts.nodes.count; stack++) {
    sprof_counter_run ranges = sprof_counters_take(&unwound->ranges, &range_at, stack);
    sprof_counter_run branches = sprof_counters_take(&unwound->branches, &branch_at, stack);
    ok = (!ranges.count && !branches.count) || enter_stack(&self, stack);
    for (size_t i = 0; ok && i < ranges.count; i++)
      ok = put_range(&self, ranges.items[i]);
    for (size_t i = 0; ok && i < branches.count; i++)
      ok = put(&self, &out->branches, branches.items[i],
               sprof_place_at(&binary->places, branches.items[i].from)->scope);
    sprof_table_free(&self.by_scope);
  }
  free(self.calls.items);
  free(self.frames.items);
  return ok && !out->contexts.failed;
}

static bool put_under_calls(sprof_trie *stacks, const sprof_counter_list *list,
                            const sprof_settings *settings, sprof_trie *contexts,
                            sprof_counter_list *out) {
  uint64_t depth = sprof_min(settings->max_context_depth, settings->max_address_context_depth);
  sprof_path calls = {0};
  bool ok = SPROF_RESERVE(*out, list->count);
  for (size_t i = 0; ok && i < list->count; i++) {
    sprof_counter counter = list->items[i];
    uint32_t *context = &stacks->nodes.items[counter.context].value;
    if (*context == SPROF_NONE && (ok = sprof_trie_path(stacks, counter.context, &calls))) {
      sprof_frames_shorten(&calls, settings->max_recursion_length, depth);
      *context = sprof_trie_add(contexts, calls.items, calls.count);
    }
    counter.context = *context;
    out->items[out->count++] = counter;
  }
  free(calls.items);
  return ok && !contexts->failed;
}

bool sprof_keys_of_probes(sprof_counters *unwound, const sprof_settings *settings,
                          sprof_counters *out) {
  sprof_trie *stacks = &unwound->contexts;
  return put_under_calls(stacks, &unwound->ranges, settings, &out->contexts, &out->ranges) &&
         put_under_calls(stacks, &unwound->branches, settings, &out->contexts, &out->branches);
}
