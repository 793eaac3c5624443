/* The choice between a slice and the whole profile. */
#include "reader/reader.h"
#include "slice/former_names.h"
#include "slice/other_modules.h"

enum { FIRST_LLVM_WITH_VTABLES = 22 };

static const char misread[] = "LLVM may read it in its own way; sprof convert writes it plainly";

static sprof_error *judge_file(sprof_slicer *slicer, const char **obstacle) {
  uint32_t flags = slicer->options.flags;
  if (flags & SPROF_SLICE_REMAPPED)
    *obstacle = "a remapping file may match any of its functions";
  else if (flags & SPROF_SLICE_CUTS_SYMBOLS)
    *obstacle = "-profile-symbol-list-cutoff counts all of its symbols";
  else if (flags & SPROF_SLICE_READS_OTHERWISE && sprof_slicer_llvm_loads_all(slicer))
    *obstacle = "an option changes how LLVM reads this format";
  if (*obstacle || !sprof_slicer_llvm_loads_all(slicer))
    return NULL;
  uint32_t support;
  SPROF_TRY(sprof_reader_llvm_support(slicer->reader, NULL, &support));
  if (support == SPROF_LLVM_MAY_MISREAD ||
      (support == SPROF_LLVM_NEEDS_TIDYING && flags & SPROF_SLICE_UNTIDIED))
    *obstacle = misread;
  return NULL;
}

sprof_error *sprof_slicer_obstacle(sprof_slicer *slicer, const char **obstacle) {
  *obstacle = NULL;
  if (!slicer->is_judged)
    SPROF_TRY(judge_file(slicer, &slicer->obstacle));
  slicer->is_judged = true;
  *obstacle = slicer->obstacle;
  return NULL;
}

/* What rules out the slice by the module's own names. */
static sprof_error *judge_slice(sprof_slicer *slicer, const sprof_module *module,
                                const sprof_symbols *symbols, const sprof_profile *slice,
                                const char **obstacle) {
  sprof_reader *reader = slicer->reader;
  uint32_t major = slicer->options.llvm_major, support = SPROF_LLVM_READS_ALIKE;
  if (slice->flags & SPROF_PROFILE_VTABLES && major && major < FIRST_LLVM_WITH_VTABLES)
    return sprof_error_in_file(
        sprof_fail(SPROF_ERROR_UNSUPPORTED, "this version of LLVM cannot read vtable counts"),
        reader ? reader->label : NULL);
  /* LLVM takes GUIDs that are spelled in decimal for names. */
  if (reader && slice->flags & SPROF_PROFILE_MD5 &&
      !(slicer->options.flags & SPROF_SLICE_AS_EXTBINARY))
    SPROF_TRY(sprof_reader_llvm_support(reader, slice, &support));
  if (support == SPROF_LLVM_MAY_MISREAD)
    *obstacle = misread;
  if (*obstacle || !sprof_slicer_llvm_loads_all(slicer))
    return NULL;
  if (!slicer->calls.profile)
    SPROF_TRY(sprof_call_graph_build(&slicer->calls, slicer->whole));
  return sprof_other_modules_check(&slicer->calls, module, symbols, slicer->options.flags,
                                   obstacle);
}

static sprof_error *slice_exactly(sprof_slicer *slicer, const sprof_module *module,
                                  sprof_symbols *symbols, sprof_profile **out,
                                  const char **obstacle) {
  SPROF_TRY(sprof_slicer_obstacle(slicer, obstacle));
  if (*obstacle)
    return NULL;
  /* Loaded first, so that the slices come from it and the file is read once. */
  if (sprof_slicer_llvm_loads_all(slicer))
    SPROF_TRY(sprof_slicer_load_whole(slicer));
  SPROF_TRY(sprof_slicer_load(slicer, symbols, SPROF_SELECT_FOR_COMPILER, out));
  SPROF_TRY(judge_slice(slicer, module, symbols, *out, obstacle));
  return *obstacle ? NULL : sprof_former_names_add(slicer, module, symbols, out, obstacle);
}

sprof_error *sprof_slicer_slice(sprof_slicer *slicer, const sprof_module *module, uint32_t kind,
                                sprof_profile **out, const char **obstacle) {
  *out = NULL;
  *obstacle = NULL;
  if (kind > SPROF_SLICE_KIND_NAMED)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "%u is not a kind of slice", kind);
  sprof_symbols *symbols;
  SPROF_TRY(sprof_symbols_new(&symbols));
  sprof_error *error = sprof_symbols_add_module(symbols, module);
  if (!error)
    error = kind == SPROF_SLICE_KIND_NAMED ? sprof_slicer_load(slicer, symbols, 0, out)
                                           : slice_exactly(slicer, module, symbols, out, obstacle);
  sprof_symbols_free(symbols);
  if (error || *obstacle) {
    sprof_profile_release(*out);
    *out = NULL;
  }
  return error;
}

sprof_error *sprof_reader_slice(sprof_reader *reader, const sprof_module *module, uint32_t flags,
                                sprof_profile **out, const char **obstacle) {
  *out = NULL;
  *obstacle = NULL;
  sprof_slicer *slicer;
  SPROF_TRY(sprof_slicer_new(
      reader, &(sprof_slice_options){.size = sizeof(sprof_slice_options), .flags = flags},
      &slicer));
  sprof_error *error = sprof_slicer_slice(slicer, module, SPROF_SLICE_KIND_EXACT, out, obstacle);
  sprof_slicer_free(slicer);
  return error;
}

sprof_error *sprof_set_slice(const sprof_input *inputs, size_t input_count,
                             const sprof_set_options *options, const sprof_module *modules,
                             size_t count, uint32_t flags, sprof_profile **out) {
  for (size_t i = 0; i < count; i++)
    out[i] = NULL;
  sprof_set_options set;
  SPROF_TRY(sprof_options_copy(&set, sizeof set, options));
  sprof_slice_options own = {.size = sizeof own, .host = set.host, .flags = flags};
  sprof_slicer *slicer;
  SPROF_TRY(sprof_slicer_new_merged(inputs, input_count, options, modules, count, &own, &slicer));
  sprof_error *error = NULL;
  for (size_t i = 0; !error && i < count; i++) {
    const char *obstacle;
    error = sprof_slicer_slice(slicer, &modules[i], SPROF_SLICE_KIND_EXACT, &out[i], &obstacle);
    if (!error && obstacle && !(error = sprof_slicer_load_whole(slicer)))
      out[i] = sprof_profile_retain(slicer->whole);
  }
  for (size_t i = 0; error && i < count; i++) {
    sprof_profile_release(out[i]);
    out[i] = NULL;
  }
  sprof_slicer_free(slicer);
  return error;
}
