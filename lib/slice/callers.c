/* The call graph of a whole profile, backwards. */
#include "slice/callers.h"

#include "base/sort.h"
#include "format/context.h"
#include "model/profile/profile.h"

#include <stdlib.h>

typedef struct edges {
  SPROF_ARRAY(sprof_pair) pairs; /* a callee, and a name that leads to it */
  bool failed;
} edges;

sprof_error *sprof_callers_new(const sprof_profile *whole, sprof_callers **out) {
  if (!(*out = calloc(1, sizeof **out)))
    return sprof_no_memory();
  (*out)->whole = whole;
  for (uint32_t i = 0; i < whole->entry_count; i++)
    (*out)->has_flat |= (whole->entries[i].flags & SPROF_ENTRY_FLAT) != 0;
  return NULL;
}

void sprof_callers_free(sprof_callers *callers) {
  if (!callers)
    return;
  free(callers->starts);
  free(callers->leads);
  free(callers->queue);
  free(callers->seen);
  free(callers);
}

static void add_edge(edges *all, uint32_t callee, uint32_t lead) {
  all->failed |= !SPROF_PUSH(all->pairs, (sprof_pair){callee, lead});
}

/* An inlinee's caller leads on to the function that holds both, and so that is reached too. */
static void add_function(edges *all, const sprof_profile *whole, const sprof_function *function) {
  const sprof_frame *frames = function->frames.items;
  if (sprof_profile_has_contexts(whole)) {
    sprof_span context = sprof_strings_at(&whole->contexts, function->key);
    for (uint32_t i = 1; i < sprof_context_length(context); i++)
      add_edge(all, sprof_context_name(context, i), sprof_context_name(context, i - 1));
  }
  for (size_t i = 1; i < function->frames.count; i++)
    add_edge(all, frames[i].name, frames[frames[i].parent].name);
  for (size_t i = 0; i < function->lines.count; i++) {
    const sprof_line *line = &function->lines.items[i];
    for (uint32_t k = 0; k < line->target_count; k++)
      add_edge(all, function->targets.items[line->first_target + k].name, frames[line->frame].name);
  }
}

static sprof_error *index_edges(sprof_callers *self, edges *all) {
  uint32_t name_count = self->whole->names.count;
  self->starts = sprof_allocate_zeroed((size_t)name_count + 1, sizeof *self->starts);
  self->leads = sprof_allocate(all->pairs.count, sizeof *self->leads);
  self->queue = sprof_allocate(name_count, sizeof *self->queue);
  self->seen = sprof_allocate_zeroed(name_count, sizeof *self->seen);
  if (all->failed || !self->starts || !self->leads || !self->queue || !self->seen)
    return sprof_no_memory();
  for (size_t i = 0; i < all->pairs.count; i++)
    self->starts[all->pairs.items[i].key]++;
  for (uint32_t name = 0; name < name_count; name++)
    self->starts[name + 1] += self->starts[name];
  for (size_t i = 0; i < all->pairs.count; i++)
    self->leads[--self->starts[all->pairs.items[i].key]] = (uint32_t)all->pairs.items[i].value;
  self->is_built = true;
  return NULL;
}

static sprof_error *build_graph(sprof_callers *self) {
  edges all = {0};
  sprof_function *function;
  sprof_error *error = sprof_function_new(&function);
  for (uint32_t i = 0; !error && i < self->whole->entry_count; i++)
    if (!(error = sprof_profile_decode(self->whole, i, function)))
      add_function(&all, self->whole, function);
  if (!error)
    error = index_edges(self, &all);
  sprof_function_free(function);
  free(all.pairs.items);
  return error;
}

static void visit(sprof_callers *self, uint32_t name, uint32_t *count) {
  if (name != SPROF_NONE && !self->seen[name]) {
    self->seen[name] = true;
    self->queue[(*count)++] = name;
  }
}

/* Leaves in the queue the names that lead to the module's definitions, and returns their count. */
static uint32_t find_ancestors(sprof_callers *self, const sprof_module *module) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < module->function_count; i++) {
    const sprof_module_function *function = &module->functions[i];
    for (uint32_t policy = 0;
         !(function->flags & SPROF_SYMBOL_DECLARATION) && policy <= SPROF_POLICY_NONE; policy++) {
      sprof_name name = sprof_name_canonical(function->name, policy, self->whole->keeps_uniq);
      visit(self, sprof_profile_find_name(self->whole, name), &count);
    }
  }
  for (uint32_t i = 0; i < count; i++)
    for (size_t at = self->starts[self->queue[i]]; at < self->starts[self->queue[i] + 1]; at++)
      visit(self, self->leads[at], &count);
  for (uint32_t i = 0; i < count; i++)
    self->seen[self->queue[i]] = false;
  return count;
}

static sprof_error *select_ancestors(const sprof_callers *self, const sprof_module *module,
                                     uint32_t count, sprof_profile **out) {
  sprof_symbols *symbols;
  SPROF_TRY(sprof_symbols_new(&symbols));
  sprof_error *error = sprof_symbols_add_module(symbols, module);
  for (uint32_t i = 0; !error && i < count; i++) {
    sprof_symbol symbol = {.name = sprof_profile_name(self->whole, self->queue[i]),
                           .policy = SPROF_POLICY_NONE};
    error = sprof_symbols_add(symbols, &symbol);
  }
  sprof_selection selection = {
      .size = sizeof selection, .symbols = symbols, .flags = SPROF_SELECT_FOR_COMPILER};
  if (!error)
    error = sprof_profile_select(self->whole, &selection, out);
  sprof_symbols_free(symbols);
  return error;
}

/* The graph costs as much as one check of the whole, and a large part as much again. */
sprof_error *sprof_callers_select(sprof_callers *callers, const sprof_module *module,
                                  sprof_profile **out) {
  *out = NULL;
  if (callers->use_count++ == 1)
    SPROF_TRY(build_graph(callers));
  uint32_t count = callers->is_built ? find_ancestors(callers, module) : UINT32_MAX;
  if (count <= callers->whole->names.count / 2)
    return select_ancestors(callers, module, count, out);
  *out = sprof_profile_retain(callers->whole);
  return NULL;
}
