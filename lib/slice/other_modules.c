/* How the functions of other modules bear on a compile that loads all of a profile.
 *
 * From extbinary, LLVM loads only the module's own functions. From any other format it loads those
 * of other modules too, and they reach the module's code in three ways: their contexts join the
 * context tree, their inlinees feed stale matching, and their calls join the call graph, whose
 * strongly connected components give the order of annotation. */
#include "slice/other_modules.h"

#include "base/array.h"
#include "base/error.h"

#include <sampleprof/function.h>
#include <stdlib.h>
#include <string.h>

/* What is known of each name. */
enum {
  IN_MODULE = 1 << 0,
  DEFINED = 1 << 1,
  HAS_FRAME = 1 << 2,
  CALLED_BY_OTHER = 1 << 3,
  SEEN_BACKWARD = 1 << 4,
  SEEN_FORWARD = 1 << 5,
  INLINER = 1 << 6,        /* defined, and the loader may inline into it */
  LEADS_TO_MODULE = 1 << 7 /* its profile has a call from which a defined function is reached */
};

enum { CALLER, CALLEE };

typedef struct call {
  uint32_t ends[2];
  uint32_t owner; /* the function whose profile has it */
  bool is_others;
} call;

typedef struct survey {
  const sprof_profile *profile;
  uint32_t name_count;
  uint8_t *marks;
  SPROF_ARRAY(call) calls;
  bool failed; /* out of memory */

  uint32_t owner; /* the function in hand */
  bool is_other;
  bool has_other;
  bool other_holds_module; /* has a frame of a defined function */
  bool calls_unknown;      /* a defined function calls a name that the module lacks */
} survey;

static uint32_t id_of(const survey *state, sprof_name name, uint32_t policy) {
  bool keep_uniq = sprof_profile_keeps_uniq(state->profile);
  return sprof_profile_find_name(state->profile, sprof_name_canonical(name, policy, keep_uniq));
}

static void mark_module(survey *state, const sprof_module *module) {
  for (uint32_t i = 0; i < module->function_count; i++) {
    const sprof_module_function *function = &module->functions[i];
    uint32_t policies[] = {function->policy, SPROF_POLICY_SELECTED, SPROF_POLICY_NONE};
    for (size_t j = 0; j < SPROF_COUNT_OF(policies); j++) {
      uint32_t id = id_of(state, function->name, policies[j]);
      if (id != SPROF_NONE)
        state->marks[id] |=
            function->flags & SPROF_SYMBOL_DECLARATION ? IN_MODULE : IN_MODULE | DEFINED;
    }
  }
}

static void note_call(survey *state, uint32_t caller, uint32_t callee) {
  state->failed |=
      !SPROF_PUSH(state->calls, (call){{caller, callee}, state->owner, state->is_other});
  state->calls_unknown |= state->marks[caller] & DEFINED && !(state->marks[callee] & IN_MODULE);
  if (state->is_other)
    state->marks[callee] |= CALLED_BY_OTHER;
}

static bool has_contexts(const survey *state) {
  return sprof_profile_flags(state->profile) & SPROF_PROFILE_CONTEXT;
}

static void note_inliner(survey *state, uint32_t name) {
  if (!state->is_other && state->marks[name] & DEFINED)
    state->marks[name] |= INLINER;
}

static void note_frames(survey *state, const sprof_function *function) {
  const sprof_frame *frame;
  for (uint32_t i = 0; (frame = sprof_function_frame(function, i)); i++) {
    state->marks[frame->name] |= HAS_FRAME;
    state->other_holds_module |= state->is_other && state->marks[frame->name] & DEFINED;
    if (i) {
      uint32_t parent = sprof_function_frame(function, frame->parent)->name;
      note_call(state, parent, frame->name);
      note_inliner(state, parent);
    }
    const sprof_line *lines = sprof_function_lines(function, i);
    for (uint32_t j = 0; j < frame->line_count; j++)
      for (uint32_t k = 0; k < lines[j].target_count; k++)
        note_call(state, frame->name, sprof_function_targets(function, &lines[j])[k].name);
  }
}

/* `frames` has room for the longest context. */
static void note_context(survey *state, uint32_t index, const sprof_profile *loaded,
                         sprof_context_frame *frames) {
  uint32_t length = sprof_profile_context_length(state->profile, index);
  for (uint32_t i = 0; i < length; i++)
    frames[i] = sprof_profile_context_frame(state->profile, index, i);
  state->is_other = sprof_profile_find_context(loaded, frames, length) == SPROF_NONE;
  state->has_other |= state->is_other;
  for (uint32_t i = 0, caller = 0; i < length; i++) {
    uint32_t name = sprof_profile_find_name(state->profile, frames[i].name);
    state->other_holds_module |= state->is_other && state->marks[name] & DEFINED;
    if (i)
      note_call(state, caller, name);
    if (has_contexts(state))
      note_inliner(state, name);
    caller = name;
  }
}

static sprof_error *note_functions(survey *state, const sprof_symbols *symbols) {
  sprof_selection selection = {.size = sizeof selection, .symbols = symbols};
  sprof_profile *loaded = NULL;
  sprof_function *function = NULL;
  sprof_context_frame *frames = malloc(SPROF_MAX_CONTEXT_LENGTH * sizeof *frames);
  if (!frames)
    return sprof_no_memory();
  sprof_error *error = sprof_function_new(&function);
  if (!error)
    error = sprof_profile_select(state->profile, &selection, &loaded);
  for (uint32_t i = 0; !error && i < sprof_profile_function_count(state->profile); i++) {
    note_context(state, i, loaded, frames);
    if (!(error = sprof_profile_decode(state->profile, i, function)))
      note_frames(state, function);
  }
  sprof_profile_release(loaded);
  sprof_function_free(function);
  free(frames);
  return error || !state->failed ? error : sprof_no_memory();
}

static bool has_function_without_frame(const survey *state, const sprof_module *module) {
  for (uint32_t i = 0; i < module->function_count; i++) {
    uint32_t id = id_of(state, module->functions[i].name, SPROF_POLICY_SELECTED);
    if (!(module->functions[i].flags & SPROF_SYMBOL_DECLARATION) &&
        (id == SPROF_NONE || !(state->marks[id] & HAS_FRAME)))
      return true;
  }
  return false;
}

/* The calls in one direction. Those of name n are `targets` from next[n] up to ends[n]. */
typedef struct graph {
  size_t *next;
  size_t *ends;
  uint32_t *targets;
  uint32_t *stack;
  uint8_t seen; /* the mark of a visited name */
} graph;

static bool graph_build(graph *out, const survey *state, int from) {
  out->next = sprof_allocate(state->name_count, sizeof *out->next);
  out->ends = sprof_allocate_zeroed(state->name_count, sizeof *out->ends);
  out->targets = sprof_allocate(state->calls.count, sizeof *out->targets);
  out->stack = sprof_allocate(state->name_count, sizeof *out->stack);
  if (!out->next || !out->ends || !out->targets || !out->stack)
    return false;
  for (size_t i = 0; i < state->calls.count; i++)
    out->ends[state->calls.items[i].ends[from]]++;
  for (size_t i = 0, total = 0; i < state->name_count; i++)
    out->next[i] = out->ends[i] = total += out->ends[i];
  for (size_t i = 0; i < state->calls.count; i++) {
    const uint32_t *ends = state->calls.items[i].ends;
    out->targets[--out->next[ends[from]]] = ends[!from];
  }
  return true;
}

static void graph_free(graph *calls) {
  free(calls->next);
  free(calls->ends);
  free(calls->targets);
  free(calls->stack);
}

/* Searches depth first from `root` among the unseen names that have all the marks in `within`.
 * Stores them in `finished`, which may be NULL, as it leaves them. Returns how many are defined. */
static size_t graph_search(graph *calls, uint8_t *marks, uint32_t root, uint8_t within,
                           uint32_t **finished) {
  size_t depth = 0, defined_count = 0;
  for (uint32_t name = root;;) {
    if ((marks[name] & (within | calls->seen)) == within) {
      marks[name] |= calls->seen;
      defined_count += (marks[name] & DEFINED) != 0;
      calls->stack[depth++] = name;
    }
    for (; depth && calls->next[calls->stack[depth - 1]] == calls->ends[calls->stack[depth - 1]];
         depth--)
      if (finished)
        *(*finished)++ = calls->stack[depth - 1];
    if (!depth)
      return defined_count;
    name = calls->targets[calls->next[calls->stack[depth - 1]]++];
  }
}

typedef struct ranked_name {
  sprof_name name;
  uint32_t id;
} ranked_name;

static int compare_names(const void *a, const void *b) {
  const sprof_name *x = &((const ranked_name *)a)->name, *y = &((const ranked_name *)b)->name;
  size_t size = x->size < y->size ? x->size : y->size;
  int order = size ? memcmp(x->text, y->text, size) : 0;
  return order ? order : (x->size > y->size) - (x->size < y->size);
}

/* The last name first, since graph_build() reverses the calls. */
static int compare_callees(const void *a, const void *b, void *ranks) {
  uint32_t x = ((const uint32_t *)ranks)[((const call *)a)->ends[CALLEE]];
  uint32_t y = ((const uint32_t *)ranks)[((const call *)b)->ends[CALLEE]];
  return (x < y) - (x > y);
}

/* Stores the inliners in the order in which a search from each of `roots` leaves them. `order` has
 * room for every name. Returns how many there are, or 0 when out of memory. */
static size_t order_inliners(survey *state, const ranked_name *roots, size_t root_count,
                             uint32_t *order) {
  graph forward = {.seen = SEEN_FORWARD};
  uint32_t *end = order;
  for (size_t i = 0; i < root_count; i++)
    state->marks[roots[i].id] &= (uint8_t)~SEEN_FORWARD;
  bool ready = graph_build(&forward, state, CALLER);
  for (size_t i = 0; ready && i < root_count; i++)
    graph_search(&forward, state->marks, roots[i].id, SEEN_BACKWARD, &end);
  graph_free(&forward);
  size_t count = 0;
  for (const uint32_t *name = order; name != end; name++)
    if (state->marks[*name] & INLINER)
      order[count++] = *name;
  return count;
}

static void drop_calls_of_others(survey *state) {
  size_t count = 0;
  for (size_t i = 0; i < state->calls.count; i++)
    if (!state->calls.items[i].is_others)
      state->calls.items[count++] = state->calls.items[i];
  state->calls.count = count;
}

/* LLVM searches the call graph depth first, taking roots and callees by name. This repeats its
 * search with and without the other modules. No inliner may lie on a cycle. */
static sprof_error *compare_orders(survey *state, bool *differ) {
  ranked_name *roots = sprof_allocate(state->name_count, sizeof *roots);
  uint32_t *with = sprof_allocate_zeroed(state->name_count, sizeof *with);
  uint32_t *without = sprof_allocate_zeroed(state->name_count, sizeof *without);
  size_t root_count = 0, count = 0;
  if (roots && with && without) {
    for (uint32_t id = 0; id < state->name_count; id++)
      if (state->marks[id] & SEEN_BACKWARD)
        roots[root_count++] = (ranked_name){sprof_profile_name(state->profile, id), id};
    qsort(roots, root_count, sizeof *roots, compare_names);
    uint32_t *ranks = without;
    for (uint32_t i = 0; i < root_count; i++)
      ranks[roots[i].id] = i;
    qsort_r(state->calls.items, state->calls.count, sizeof(call), compare_callees, ranks);
    count = order_inliners(state, roots, root_count, with);
    drop_calls_of_others(state);
    count = count ? order_inliners(state, roots, root_count, without) : 0;
    *differ = memcmp(with, without, count * sizeof *with) != 0;
  }
  free(roots);
  free(with);
  free(without);
  return count ? NULL : sprof_no_memory();
}

/* What the names from which a defined function can be reached are like. */
typedef struct ancestry {
  bool is_reached;       /* by another module's call */
  bool has_cycle;        /* through two defined functions */
  bool inliner_on_cycle; /* of any functions */
  size_t inliner_count;
} ancestry;

/* Kosaraju's two searches. They leave those names marked SEEN_BACKWARD. */
static sprof_error *find_ancestry(survey *state, ancestry *out) {
  graph backward = {.seen = SEEN_BACKWARD}, forward = {.seen = SEEN_FORWARD};
  uint32_t *finished = sprof_allocate(state->name_count, sizeof *finished), *end = finished;
  uint32_t *component = sprof_allocate(state->name_count, sizeof *component);
  bool ready = finished && component && graph_build(&backward, state, CALLEE) &&
               graph_build(&forward, state, CALLER);
  for (uint32_t name = 0; ready && name < state->name_count; name++)
    if (state->marks[name] & DEFINED)
      graph_search(&backward, state->marks, name, 0, &end);
  while (end != finished) {
    uint32_t name = *--end, *last = component;
    out->is_reached |= (state->marks[name] & CALLED_BY_OTHER) != 0;
    out->inliner_count += (state->marks[name] & INLINER) != 0;
    out->has_cycle |= graph_search(&forward, state->marks, name, SEEN_BACKWARD, &last) > 1;
    for (const uint32_t *member = component; last - component > 1 && member != last; member++)
      out->inliner_on_cycle |= (state->marks[*member] & INLINER) != 0;
  }
  graph_free(&backward);
  graph_free(&forward);
  free(finished);
  free(component);
  return ready ? NULL : sprof_no_memory();
}

/* Off cycles, a caller comes before its callees with or without other modules. Between other
 * functions the order shows only if both inline, since that adds declarations and uses to the
 * module. */
static sprof_error *check_order(survey *state, const char **obstacle) {
  ancestry found = {0};
  SPROF_TRY(find_ancestry(state, &found));
  bool differs = found.is_reached && found.has_cycle;
  if (found.is_reached && !differs && found.inliner_count > 1) {
    differs = found.inliner_on_cycle || has_contexts(state);
    if (!differs)
      SPROF_TRY(compare_orders(state, &differs));
  }
  if (differs)
    *obstacle = "calls from other modules decide the order in which LLVM annotates this one; "
                "sprof convert writes extbinary, where they do not";
  return NULL;
}

static sprof_error *judge(survey *state, const sprof_callers *callers, const sprof_module *module,
                          uint32_t flags, const char **obstacle) {
  uint32_t kind = sprof_profile_flags(state->profile);
  bool is_stale = flags & SPROF_SLICE_STALE || kind & SPROF_PROFILE_PROBE;
  if (!state->has_other &&
      sprof_profile_function_count(state->profile) == sprof_profile_function_count(callers->whole))
    *obstacle = "the module needs every function";
  else if (callers->has_flat)
    *obstacle = "LLVM's summary of text with !Flat marks depends on the phase of the compile";
  else if (state->other_holds_module && (is_stale || kind & SPROF_PROFILE_CONTEXT))
    *obstacle = "LLVM also reads this module's frames inside other modules' functions";
  else if (is_stale && state->calls_unknown && has_function_without_frame(state, module))
    *obstacle = "LLVM may look for a renamed function anywhere in it";
  else
    return check_order(state, obstacle);
  return NULL;
}

sprof_error *sprof_other_modules_check(sprof_callers *callers, const sprof_module *module,
                                       const sprof_symbols *symbols, uint32_t flags,
                                       const char **obstacle) {
  *obstacle = NULL;
  sprof_profile *part;
  SPROF_TRY(sprof_callers_select(callers, module, &part));
  survey state = {.profile = part, .name_count = sprof_profile_name_count(part)};
  state.marks = sprof_allocate_zeroed(state.name_count, 1);
  if (!state.marks) {
    sprof_profile_release(part);
    return sprof_no_memory();
  }
  mark_module(&state, module);
  sprof_error *error = note_functions(&state, symbols);
  if (!error)
    error = judge(&state, callers, module, flags, obstacle);
  free(state.calls.items);
  free(state.marks);
  sprof_profile_release(part);
  return error;
}

static bool is_needed(void *context, sprof_name name) {
  const survey *state = context;
  return state->marks[sprof_profile_find_name(state->profile, name)] & (DEFINED | LEADS_TO_MODULE);
}

static sprof_error *mark_needed(survey *state) {
  sprof_function *function;
  sprof_error *error = sprof_function_new(&function);
  for (uint32_t i = 0; !error && i < sprof_profile_function_count(state->profile); i++)
    if (!(error = sprof_profile_decode(state->profile, i, function))) {
      state->owner = sprof_function_frame(function, 0)->name;
      note_frames(state, function);
    }
  sprof_function_free(function);
  if (error || state->failed)
    return error ? error : sprof_no_memory();
  ancestry found = {0};
  SPROF_TRY(find_ancestry(state, &found));
  for (size_t i = 0; i < state->calls.count; i++)
    if (state->marks[state->calls.items[i].ends[CALLEE]] & SEEN_BACKWARD)
      state->marks[state->calls.items[i].owner] |= LEADS_TO_MODULE;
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
  survey state = {.profile = slice, .name_count = sprof_profile_name_count(slice)};
  if (!(state.marks = sprof_allocate_zeroed(state.name_count, 1)))
    return sprof_no_memory();
  mark_module(&state, module);
  sprof_symbols *symbols = NULL;
  sprof_error *error = mark_needed(&state);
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
  free(state.calls.items);
  free(state.marks);
  return error;
}
