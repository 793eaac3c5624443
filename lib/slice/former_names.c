/* The profiles that LLVM's stale matching may take for those of a module's functions.
 *
 * An orphan is a function that the module defines and the profile does not name. LLVM gives it the
 * profile of a callee that the module does not know, taking it for renamed, and loads that profile
 * on demand. The renamed function's callees may have been renamed too. So a slice grows by one hop
 * of unknown callees for each orphan.
 *
 * Before that, LLVM 23 looks through the whole name table for the orphan's base name, and takes the
 * name that has it if there is just one. So a slice holds that one, or two of several. */
#include "slice/former_names.h"

#include <sampleprof/function.h>
#include <stdlib.h>

/* Past either of the first two, more loading costs more than LLVM's reading the whole file. */
enum { MAX_HOPS = 8, MAX_CANDIDATES = 4096, FIRST_LLVM_WITH_BASE_NAMES = 23 };

/* The search for one module's slice. */
typedef struct search {
  sprof_slicer *slicer;
  /* The module's, which have handles; the candidates for a former name; and as declarations, the
   * names that only keep a base name ambiguous. */
  sprof_symbols *symbols;
  SPROF_ARRAY(sprof_name) orphans;
  uint32_t candidate_count;
  const char *obstacle;
} search;

static sprof_error *find_orphans(search *state, const sprof_module *module,
                                 const sprof_profile *slice) {
  for (uint32_t i = 0; i < module->function_count; i++) {
    sprof_name name = sprof_name_canonical(module->functions[i].name, SPROF_POLICY_SELECTED,
                                           sprof_profile_keeps_uniq(slice));
    if (!(module->functions[i].flags & SPROF_SYMBOL_DECLARATION) &&
        sprof_profile_find_name(slice, name) == SPROF_NONE &&
        !sprof_profile_lists_symbol(slice, name) && !SPROF_PUSH(state->orphans, name))
      return sprof_no_memory();
  }
  return NULL;
}

/* Adds a name that the module does not know. A candidate replaces a declaration. */
static sprof_error *add_name(search *state, sprof_name name, bool keep_uniq, uint32_t flags) {
  uint32_t index = sprof_symbols_find(state->symbols, name, keep_uniq);
  sprof_symbol known = sprof_symbols_at(state->symbols, index);
  if (!name.size || (index != SPROF_NONE && (known.handle || !known.flags)))
    return NULL;
  state->candidate_count += !flags;
  return sprof_symbols_add(
      state->symbols, &(sprof_symbol){.name = name, .policy = SPROF_POLICY_NONE, .flags = flags});
}

static bool has_mangled_orphan(const search *state) {
  for (size_t i = 0; i < state->orphans.count; i++) {
    sprof_name name = state->orphans.items[i];
    if (name.size > 3 && (memcmp(name.text, "_Z", 2) == 0 || memcmp(name.text, "__Z", 3) == 0))
      return true;
  }
  return false;
}

static sprof_error *add_namesakes(search *state, bool keep_uniq) {
  sprof_slicer *slicer = state->slicer;
  uint32_t major = slicer->options.llvm_major;
  if ((major && major < FIRST_LLVM_WITH_BASE_NAMES) || !has_mangled_orphan(state))
    return NULL;
  if (!slicer->options.base_name) {
    state->obstacle = "LLVM 23 may match a function by its demangled name";
    return NULL;
  }
  SPROF_TRY(sprof_slicer_load_names(slicer));
  sprof_namesake_pair *pairs = sprof_allocate_zeroed(state->orphans.count, sizeof *pairs);
  if (!pairs)
    return sprof_no_memory();
  sprof_error *error = sprof_namesakes_find(&slicer->namesakes, &slicer->names,
                                            state->orphans.items, state->orphans.count, pairs);
  for (size_t i = 0; !error && i < state->orphans.count; i++)
    for (uint32_t k = 0; !error && k < pairs[i].count; k++) {
      uint32_t before = sprof_symbols_count(state->symbols);
      error = add_name(state, pairs[i].names[k], keep_uniq,
                       pairs[i].count > 1 ? SPROF_SYMBOL_DECLARATION : 0);
      /* Text and gcov have no name table, but their slices do. */
      if (sprof_symbols_count(state->symbols) > before && sprof_slicer_llvm_loads_all(slicer))
        state->obstacle = "LLVM 23 matches demangled names in its own way in this format";
    }
  free(pairs);
  return error;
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

static sprof_error *add_callees(search *state, const sprof_profile *slice) {
  uint8_t *marks = sprof_allocate_zeroed(sprof_profile_name_count(slice), 1);
  if (!marks)
    return sprof_no_memory();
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

  for (uint32_t id = 0; !error && id < sprof_profile_name_count(slice); id++)
    if (marks[id] & CALLEE)
      error = add_name(state, sprof_profile_name(slice, id), keep_uniq, 0);
  free(marks);
  return error;
}

static sprof_error *reload(const search *state, sprof_profile **slice) {
  if (!state->slicer->reader)
    SPROF_TRY(sprof_slicer_load_whole(state->slicer));
  sprof_profile_release(*slice);
  return sprof_slicer_load(state->slicer, state->symbols, SPROF_SELECT_FOR_COMPILER, slice);
}

static sprof_error *run_search(search *state, const sprof_module *module, sprof_profile **slice) {
  uint32_t own_count = sprof_symbols_count(state->symbols);
  SPROF_TRY(find_orphans(state, module, *slice));
  SPROF_TRY(add_namesakes(state, sprof_profile_keeps_uniq(*slice)));
  if (!state->obstacle && sprof_symbols_count(state->symbols) > own_count)
    SPROF_TRY(reload(state, slice));
  for (size_t hop = 0; !state->obstacle && hop < state->orphans.count; hop++) {
    uint32_t known = state->candidate_count;
    SPROF_TRY(add_callees(state, *slice));
    if (state->candidate_count == known)
      break;
    if (hop == MAX_HOPS || state->candidate_count > MAX_CANDIDATES)
      state->obstacle = "too many of its functions could be this module's under a former name";
    else
      SPROF_TRY(reload(state, slice));
  }
  return NULL;
}

sprof_error *sprof_former_names_add(sprof_slicer *slicer, const sprof_module *module,
                                    sprof_symbols *symbols, sprof_profile **slice,
                                    const char **obstacle) {
  uint32_t kind = sprof_profile_flags(*slice);
  if (!(slicer->options.flags & SPROF_SLICE_STALE || kind & SPROF_PROFILE_PROBE) ||
      kind & SPROF_PROFILE_MD5)
    return NULL;
  search state = {.slicer = slicer, .symbols = symbols};
  sprof_error *error = run_search(&state, module, slice);
  free(state.orphans.items);
  *obstacle = state.obstacle;
  return error;
}
