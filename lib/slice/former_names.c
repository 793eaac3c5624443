/* Exact slices.
 *
 * LLVM's stale matching gives a function without samples the profile of a callee that the module
 * does not know, taking it for renamed, and loads that profile on demand. The renamed function's
 * callees may have been renamed too. So a slice grows by one hop of unknown callees for each
 * function without samples. */
#include "base/error.h"
#include "slice/other_modules.h"

#include <sampleprof/function.h>
#include <stdlib.h>

/* Past either of these, more loading costs more than LLVM's reading the whole file. */
enum { MAX_HOPS = 8, MAX_CANDIDATES = 4096 };

/* The search for one module's slice. */
typedef struct search {
  const sprof_module *module;
  sprof_symbols *symbols; /* the module's, then the candidates for a former name */
  uint32_t hops;
  uint32_t candidate_count;
  bool is_done;
} search;

static sprof_error *search_start(search *state, const sprof_module *module) {
  *state = (search){.module = module};
  SPROF_TRY(sprof_symbols_new(&state->symbols));
  return sprof_symbols_add_module(state->symbols, module);
}

static bool search_is_too_wide(const search *state) {
  return state->hops > MAX_HOPS || state->candidate_count > MAX_CANDIDATES;
}

static uint32_t count_unsampled(const sprof_module *module, const sprof_profile *slice) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < module->function_count; i++) {
    sprof_name name = sprof_name_canonical(module->functions[i].name, SPROF_POLICY_SELECTED,
                                           sprof_profile_keeps_uniq(slice));
    count += !(module->functions[i].flags & SPROF_SYMBOL_DECLARATION) &&
             sprof_profile_find_name(slice, name) == SPROF_NONE &&
             !sprof_profile_lists_symbol(slice, name);
  }
  return count;
}

enum { CALLER = 1, CALLEE = 2 };

/* Marks the callees of the frames whose names are marked as callers. */
static void mark_callees(const sprof_function *function, uint8_t *marks) {
  const sprof_frame *frame;
  for (uint32_t i = 0; (frame = sprof_function_frame(function, i)); i++) {
    if (i && marks[sprof_function_frame(function, frame->parent)->name] & CALLER)
      marks[frame->name] |= CALLEE;
    const sprof_line *lines = sprof_function_lines(function, i);
    /* LLVM takes a line with several targets for an indirect call, and tries none of them. */
    for (uint32_t j = 0; marks[frame->name] & CALLER && j < frame->line_count; j++)
      if (lines[j].target_count == 1)
        marks[sprof_function_targets(function, &lines[j])->name] |= CALLEE;
  }
}

static sprof_error *add_candidates(search *state, const sprof_profile *slice, uint8_t *marks) {
  bool keep_uniq = sprof_profile_keeps_uniq(slice);
  for (uint32_t i = 0; i < sprof_symbols_count(state->symbols); i++) {
    sprof_symbol symbol = sprof_symbols_at(state->symbols, i);
    uint32_t policy = symbol.handle ? SPROF_POLICY_SELECTED : SPROF_POLICY_NONE;
    uint32_t id =
        sprof_profile_find_name(slice, sprof_name_canonical(symbol.name, policy, keep_uniq));
    if (id != SPROF_NONE && !(symbol.flags & SPROF_SYMBOL_DECLARATION))
      marks[id] = CALLER;
  }
  sprof_function *function;
  sprof_error *error = sprof_function_new(&function);
  for (uint32_t i = 0; !error && i < sprof_profile_function_count(slice); i++)
    if (!(error = sprof_profile_decode(slice, i, function)))
      mark_callees(function, marks);
  sprof_function_free(function);

  for (uint32_t id = 0; !error && id < sprof_profile_name_count(slice); id++) {
    sprof_symbol candidate = {.name = sprof_profile_name(slice, id), .policy = SPROF_POLICY_NONE};
    if (marks[id] & CALLEE && candidate.name.size &&
        sprof_symbols_find(state->symbols, candidate.name, keep_uniq) == SPROF_NONE) {
      error = sprof_symbols_add(state->symbols, &candidate);
      state->candidate_count++;
    }
  }
  return error;
}

/* Given the slice for the present symbols, either finds it complete or adds one hop to them. */
static sprof_error *search_step(search *state, const sprof_profile *slice, uint32_t flags) {
  uint32_t kind = sprof_profile_flags(slice);
  state->is_done = !(flags & SPROF_SLICE_STALE || kind & SPROF_PROFILE_PROBE) ||
                   kind & SPROF_PROFILE_MD5 || state->hops >= count_unsampled(state->module, slice);
  if (state->is_done)
    return NULL;
  uint8_t *marks = calloc(sprof_profile_name_count(slice) + (size_t)1, 1);
  uint32_t known = state->candidate_count;
  sprof_error *error = marks ? add_candidates(state, slice, marks) : sprof_no_memory();
  free(marks);
  state->is_done = state->candidate_count == known;
  state->hops += !state->is_done;
  return error;
}

/* What rules out a slice, given the one by the module's names. `whole` is NULL unless LLVM would
 * load all of the file. */
static sprof_error *find_obstacle(sprof_reader *reader, const search *state,
                                  const sprof_profile *slice, const sprof_profile *whole,
                                  uint32_t flags, const char **obstacle) {
  uint32_t support;
  SPROF_TRY(sprof_reader_llvm_support(reader, slice, &support));
  if (support == SPROF_LLVM_MAY_MISREAD)
    *obstacle = "LLVM may read it in its own way; sprof convert writes it plainly";
  if (*obstacle || !whole)
    return NULL;
  return sprof_other_modules_check(whole, state->module, state->symbols, flags, obstacle);
}

sprof_error *sprof_reader_slice(sprof_reader *reader, const sprof_module *module, uint32_t flags,
                                sprof_profile **out, const char **obstacle) {
  *out = NULL;
  *obstacle = NULL;
  search state;
  sprof_error *error = search_start(&state, module);
  sprof_selection selection = {
      .size = sizeof selection, .symbols = state.symbols, .flags = SPROF_SELECT_FOR_COMPILER};
  uint32_t format = sprof_reader_format(reader);
  sprof_profile *whole = NULL;
  /* Loaded first, so that the slices come from it and the file is read once. */
  if (!error && !(flags & SPROF_SLICE_AS_EXTBINARY) && format != SPROF_FORMAT_EXTBINARY &&
      format != SPROF_FORMAT_COMPACT)
    error = sprof_reader_load(reader, NULL, &whole);
  while (!error && !*obstacle && !*out) {
    sprof_profile *slice;
    error = sprof_reader_load(reader, &selection, &slice);
    if (!error && !state.hops && !(flags & SPROF_SLICE_AS_EXTBINARY))
      error = find_obstacle(reader, &state, slice, whole, flags, obstacle);
    if (!error && !*obstacle)
      error = search_step(&state, slice, flags);
    if (!error && state.is_done)
      *out = slice;
    else
      sprof_profile_release(slice);
    if (!error && search_is_too_wide(&state))
      *obstacle = "too many of its functions could be this module's under a former name";
  }
  sprof_profile_release(whole);
  sprof_symbols_free(state.symbols);
  return error;
}

typedef struct batch {
  const sprof_input *inputs;
  size_t input_count;
  sprof_set_options options;
  search *searches;
  sprof_set_module *members;
  size_t count;
  sprof_profile *whole; /* made on first need */
} batch;

static sprof_error *batch_whole(batch *work, sprof_profile **out) {
  sprof_merge_options options = {
      .size = sizeof options, .host = work->options.host, .read = work->options.read};
  if (!work->whole)
    SPROF_TRY(sprof_merge(work->inputs, work->input_count, &options, &work->whole));
  *out = sprof_profile_retain(work->whole);
  return NULL;
}

/* Opens the set for the present symbols, and takes each unfinished search one step further. */
static sprof_error *batch_step(batch *work, uint32_t flags, sprof_profile **out, size_t *left) {
  sprof_set *set;
  SPROF_TRY(sprof_set_open(work->inputs, work->input_count, work->members, work->count,
                           &work->options, &set));
  sprof_error *error = NULL;
  for (uint32_t i = 0; !error && i < work->count; i++)
    if (!work->searches[i].is_done)
      error = sprof_set_select(set, i, SPROF_SELECT_FOR_COMPILER, &out[i]);
  sprof_set_free(set);
  for (size_t i = 0; !error && i < work->count; i++) {
    search *state = &work->searches[i];
    if (state->is_done)
      continue;
    error = search_step(state, out[i], flags);
    if (!state->is_done) {
      sprof_profile_release(out[i]);
      out[i] = NULL;
    }
    if (!error && search_is_too_wide(state)) {
      state->is_done = true;
      error = batch_whole(work, &out[i]);
    }
    *left -= state->is_done;
  }
  return error;
}

sprof_error *sprof_set_slice(const sprof_input *inputs, size_t input_count,
                             const sprof_set_options *options, const sprof_module *modules,
                             size_t count, uint32_t flags, sprof_profile **out) {
  for (size_t i = 0; i < count; i++)
    out[i] = NULL;
  batch work = {.inputs = inputs, .input_count = input_count, .count = count};
  SPROF_TRY(sprof_options_copy(&work.options, sizeof work.options, options));
  work.options.size = sizeof work.options;
  work.searches = calloc(count + 1, sizeof *work.searches);
  work.members = calloc(count + 1, sizeof *work.members);
  if (!work.searches || !work.members) {
    free(work.searches);
    free(work.members);
    return sprof_no_memory();
  }
  sprof_error *error = NULL;
  for (size_t i = 0; !error && i < count; i++) {
    error = search_start(&work.searches[i], &modules[i]);
    work.members[i].symbols = work.searches[i].symbols;
  }
  for (size_t left = count; !error && left;)
    error = batch_step(&work, flags, out, &left);
  for (size_t i = 0; i < count; i++) {
    sprof_symbols_free(work.searches[i].symbols);
    if (error) {
      sprof_profile_release(out[i]);
      out[i] = NULL;
    }
  }
  sprof_profile_release(work.whole);
  free(work.searches);
  free(work.members);
  return error;
}
