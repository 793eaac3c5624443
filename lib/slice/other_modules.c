/* How the functions of other modules bear on a compile that loads all of a profile.
 *
 * From extbinary, LLVM loads only the module's own functions. From any other format it loads those
 * of other modules too, and they reach the module's code in three ways: their contexts join the
 * context tree, their inlinees feed stale matching, and their calls join the call graph, whose
 * strongly connected components give the order of annotation. */
#include "slice/other_modules.h"

#include "base/error.h"
#include "base/sort.h"

#include <stdlib.h>

/* The whole profile's graph beside that of the functions which LLVM would load from extbinary.
 * What the first has more of comes from other modules, so the work follows the module's size. */
typedef struct survey {
  const sprof_call_graph *whole;
  sprof_call_graph own;
  SPROF_ARRAY(sprof_pair) members; /* ascending ids in the whole, and whether each is defined */
} survey;

/* The loader tries several spellings of a function. */
enum { SPELLING_COUNT = 3 };

static uint32_t find_spelling(const sprof_profile *profile, const sprof_module_function *function,
                              size_t spelling) {
  uint32_t policies[SPELLING_COUNT] = {SPROF_POLICY_SELECTED, function->policy, SPROF_POLICY_NONE};
  return sprof_profile_find_name(profile, sprof_name_canonical(function->name, policies[spelling],
                                                               sprof_profile_keeps_uniq(profile)));
}

static bool is_defined(const sprof_module_function *function) {
  return !(function->flags & SPROF_SYMBOL_DECLARATION);
}

/* The id in one graph of a name of the other, or SPROF_NONE. */
static uint32_t id_in(const sprof_call_graph *to, const sprof_call_graph *from, uint64_t id) {
  return sprof_profile_find_name(to->profile, sprof_profile_name(from->profile, (uint32_t)id));
}

static bool list_members(survey *self, const sprof_module *module) {
  if (!SPROF_RESERVE(self->members, (size_t)module->function_count * SPELLING_COUNT + 1))
    return false;
  sprof_pair *members = self->members.items;
  size_t count = 0;
  for (uint32_t i = 0; i < module->function_count; i++)
    for (size_t spelling = 0; spelling < SPELLING_COUNT; spelling++) {
      uint32_t id = find_spelling(self->whole->profile, &module->functions[i], spelling);
      if (id != SPROF_NONE)
        members[count++] = (sprof_pair){id, is_defined(&module->functions[i])};
    }
  if (!sprof_sort_pairs(members, count))
    return false;
  for (size_t i = 0; i < count; i++) {
    if (self->members.count && members[self->members.count - 1].key == members[i].key)
      members[self->members.count - 1].value |= members[i].value;
    else
      members[self->members.count++] = members[i];
  }
  return true;
}

static void aim_at_definitions(sprof_call_graph *graph, const sprof_module *module) {
  for (uint32_t i = 0; i < module->function_count; i++)
    for (size_t spelling = 0; is_defined(&module->functions[i]) && spelling < SPELLING_COUNT;
         spelling++) {
      uint32_t id = find_spelling(graph->profile, &module->functions[i], spelling);
      if (id != SPROF_NONE)
        sprof_call_graph_add_goal(graph, id);
    }
}

static int compare_keys(const void *a, const void *b) {
  uint64_t x = ((const sprof_pair *)a)->key, y = ((const sprof_pair *)b)->key;
  return (x > y) - (x < y);
}

static bool calls_unknown_name(const survey *self) {
  const sprof_neighbours *callees = &self->whole->callees;
  for (size_t i = 0; i < self->members.count; i++) {
    sprof_pair caller = self->members.items[i];
    for (size_t at = callees->starts[caller.key];
         caller.value && at < callees->starts[caller.key + 1]; at++)
      if (!bsearch(&(sprof_pair){.key = callees->names[at]}, self->members.items,
                   self->members.count, sizeof(sprof_pair), compare_keys))
        return true;
  }
  return false;
}

static bool has_function_without_body(const survey *self, const sprof_module *module) {
  for (uint32_t i = 0; i < module->function_count; i++) {
    uint32_t id = find_spelling(self->whole->profile, &module->functions[i], 0);
    if (is_defined(&module->functions[i]) && (id == SPROF_NONE || !self->whole->nodes[id].has_body))
      return true;
  }
  return false;
}

static bool others_hold_frames(const survey *self) {
  for (size_t i = 0; i < self->members.count; i++) {
    sprof_pair member = self->members.items[i];
    uint32_t own = id_in(&self->own, self->whole, member.key);
    if (member.value && self->whole->nodes[member.key].frame_count >
                            (own == SPROF_NONE ? 0 : self->own.nodes[own].frame_count))
      return true;
  }
  return false;
}

/* Whether a chain of calls to a definition has one of another module. The last such call goes to a
 * definition, or to a name from which the module's own calls lead to one. */
static bool is_reached_by_others(const survey *self) {
  const sprof_neighbours *callers = &self->whole->callers;
  for (size_t i = 0; i < self->members.count; i++) {
    sprof_pair member = self->members.items[i];
    if (member.value && id_in(&self->own, self->whole, member.key) == SPROF_NONE &&
        sprof_neighbour_count(callers, (uint32_t)member.key))
      return true;
  }
  for (uint32_t id = 0; id < sprof_profile_name_count(self->own.profile); id++)
    if (self->own.nodes[id].leads_to_goal &&
        sprof_neighbour_count(callers, id_in(self->whole, &self->own, id)) >
            sprof_neighbour_count(&self->own.callers, id))
      return true;
  return false;
}

/* Whether two definitions share a cycle. `pairs` has room for every member. */
static sprof_error *find_shared_cycle(const survey *self, sprof_pair *pairs, bool *out) {
  size_t count = 0;
  for (size_t i = 0; i < self->members.count; i++)
    if (self->members.items[i].value)
      pairs[count++] = (sprof_pair){self->whole->nodes[self->members.items[i].key].component, 0};
  if (!sprof_sort_pairs(pairs, count))
    return sprof_no_memory();
  for (size_t i = 1; i < count; i++)
    *out |= pairs[i - 1].key == pairs[i].key;
  return NULL;
}

/* Off cycles, a caller comes before its callees with or without other modules. Between other
 * functions the order shows only if both inline, since that adds declarations and uses to the
 * module. */
static sprof_error *compare_inliners(const survey *self, sprof_pair *ranks, bool *differ) {
  bool is_unsure = sprof_profile_flags(self->whole->profile) & SPROF_PROFILE_CONTEXT;
  size_t count = 0;
  for (size_t i = 0; i < self->members.count; i++) {
    sprof_pair member = self->members.items[i];
    uint32_t own = member.value ? id_in(&self->own, self->whole, member.key) : SPROF_NONE;
    if (own == SPROF_NONE || !self->own.nodes[own].inlines)
      continue;
    is_unsure |= self->whole->nodes[member.key].is_on_cycle;
    ranks[count++] = (sprof_pair){self->whole->nodes[member.key].rank, self->own.nodes[own].rank};
  }
  if (!sprof_sort_pairs(ranks, count))
    return sprof_no_memory();
  for (size_t i = 1; i < count; i++)
    *differ |= is_unsure || ranks[i - 1].value > ranks[i].value;
  return NULL;
}

static sprof_error *check_order(survey *self, const sprof_module *module, const char **obstacle) {
  aim_at_definitions(&self->own, module);
  if (!is_reached_by_others(self))
    return NULL;
  bool differs = false;
  sprof_pair *pairs = sprof_allocate(self->members.count, sizeof *pairs);
  sprof_error *error = pairs ? find_shared_cycle(self, pairs, &differs) : sprof_no_memory();
  if (pairs && !error)
    error = compare_inliners(self, pairs, &differs);
  free(pairs);
  if (differs)
    *obstacle = "calls from other modules decide the order in which LLVM annotates this one; "
                "sprof convert writes extbinary, where they do not";
  return error;
}

static sprof_error *judge(survey *self, const sprof_module *module, uint32_t flags,
                          const char **obstacle) {
  const sprof_profile *whole = self->whole->profile;
  uint32_t kind = sprof_profile_flags(whole);
  bool is_stale = flags & SPROF_SLICE_STALE || kind & SPROF_PROFILE_PROBE;
  if (sprof_profile_function_count(self->own.profile) == sprof_profile_function_count(whole))
    *obstacle = "the module needs every function";
  else if (self->whole->has_flat)
    *obstacle = "LLVM's summary of text with !Flat marks depends on the phase of the compile";
  else if ((is_stale || kind & SPROF_PROFILE_CONTEXT) && others_hold_frames(self))
    *obstacle = "LLVM also reads this module's frames inside other modules' functions";
  else if (is_stale && calls_unknown_name(self) && has_function_without_body(self, module))
    *obstacle = "LLVM may look for a renamed function anywhere in it";
  else
    return check_order(self, module, obstacle);
  return NULL;
}

sprof_error *sprof_other_modules_check(const sprof_call_graph *whole, const sprof_module *module,
                                       const sprof_symbols *symbols, uint32_t flags,
                                       const char **obstacle) {
  *obstacle = NULL;
  sprof_selection selection = {.size = sizeof selection, .symbols = symbols};
  sprof_profile *loaded;
  SPROF_TRY(sprof_profile_select(whole->profile, &selection, &loaded));
  survey self = {.whole = whole};
  sprof_error *error = sprof_call_graph_build(&self.own, loaded);
  if (!error)
    error = list_members(&self, module) ? judge(&self, module, flags, obstacle) : sprof_no_memory();
  free(self.members.items);
  sprof_call_graph_free(&self.own);
  sprof_profile_release(loaded);
  return error;
}

typedef struct trimming {
  const sprof_profile *slice;
  bool *is_needed; /* by name id */
} trimming;

static bool is_needed(void *context, sprof_name name) {
  const trimming *self = context;
  return self->is_needed[sprof_profile_find_name(self->slice, name)];
}

/* The definitions, and the functions with a call from which one is reached. */
static sprof_error *mark_needed(const trimming *self, const sprof_module *module) {
  sprof_call_graph graph = {0};
  SPROF_TRY(sprof_call_graph_build(&graph, self->slice));
  aim_at_definitions(&graph, module);
  for (size_t i = 0; i < graph.calls.count; i++)
    self->is_needed[graph.calls.items[i].owner] |=
        graph.nodes[graph.calls.items[i].callee].leads_to_goal;
  for (uint32_t id = 0; id < sprof_profile_name_count(self->slice); id++)
    self->is_needed[id] |= graph.nodes[id].is_goal;
  sprof_call_graph_free(&graph);
  return NULL;
}

/* Of a declared function's line profile the loader uses only the calls, for its order. */
sprof_error *sprof_slice_trim(const sprof_profile *slice, const sprof_module *module,
                              uint32_t flags, sprof_profile **out) {
  *out = NULL;
  SPROF_TRY(sprof_check_flags(flags, SPROF_SLICE_STALE | SPROF_SLICE_AS_EXTBINARY, "slice"));
  if (flags & SPROF_SLICE_STALE ||
      sprof_profile_flags(slice) & (SPROF_PROFILE_PROBE | SPROF_PROFILE_CONTEXT)) {
    *out = sprof_profile_retain(slice);
    return NULL;
  }
  trimming state = {slice, sprof_allocate_zeroed(sprof_profile_name_count(slice), sizeof(bool))};
  if (!state.is_needed)
    return sprof_no_memory();
  sprof_symbols *symbols = NULL;
  sprof_error *error = mark_needed(&state, module);
  if (!error && !(error = sprof_symbols_new(&symbols)))
    error = sprof_symbols_add_module(symbols, module);
  sprof_selection selection = {.size = sizeof selection,
                               .symbols = symbols,
                               .keep = is_needed,
                               .keep_context = &state,
                               .flags = SPROF_SELECT_FOR_COMPILER};
  if (!error)
    error = sprof_profile_select(slice, &selection, out);
  sprof_symbols_free(symbols);
  free(state.is_needed);
  return error;
}
