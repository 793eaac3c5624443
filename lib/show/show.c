/* `show`: which functions it prints, how little it has to load, and the order of its parts. */
#include "show/show.h"

#include "model/summary.h"
#include "model/try_query.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
  PLACE_FLAGS = SPROF_SHOW_INLINED | SPROF_SHOW_HOT_LINES,
  LIST_FLAGS = SPROF_SHOW_SYMBOL_LIST | SPROF_SHOW_HOT_LIST,
  KNOWN_FLAGS = SPROF_SHOW_JSON | SPROF_SHOW_FOLDED | SPROF_SHOW_SUMMARY | SPROF_SHOW_BY_CONTEXT |
                PLACE_FLAGS | LIST_FLAGS
};

sprof_error *sprof_show_spill(sprof_buffer *text, sprof_output *output) {
  enum { ENOUGH = 256 << 10 };
  SPROF_TRY(sprof_buffer_error(text));
  if (text->size < ENOUGH)
    return NULL;
  size_t size = text->size;
  text->size = 0;
  return sprof_output_write(output, text->data, size);
}

sprof_error *sprof_show_finish(sprof_buffer *text, sprof_error *error, sprof_output *output) {
  if (!error)
    error = sprof_buffer_error(text);
  if (!error)
    error = sprof_output_write(output, text->data, text->size);
  sprof_buffer_free(text);
  return error;
}

static sprof_query query_of(const sprof_show_options *options) {
  return (sprof_query){.size = sizeof(sprof_query),
                       .text = options->function,
                       .is_alias = options->is_alias,
                       .alias_context = options->alias_context};
}

static sprof_label query_label(const sprof_show_options *options) {
  return sprof_label_of(sprof_name_of(options->function));
}

static sprof_error *select_matches(const sprof_profile *profile, sprof_query query,
                                   sprof_profile **out) {
  bool *keep = sprof_allocate_zeroed(profile->entry_count, sizeof *keep);
  if (!keep)
    return sprof_no_memory();
  uint32_t count;
  sprof_error *error = sprof_profile_try_query(profile, &query, keep, &count);
  if (!error)
    error = sprof_profile_subset(profile, keep, out);
  free(keep);
  return error;
}

static sprof_error *warn_of_no_match(const sprof_profile *profile,
                                     const sprof_show_options *options) {
  sprof_query query = query_of(options);
  sprof_places copies;
  sprof_error *error = sprof_places_find(profile, &query, false, 1, &copies);
  sprof_places_free(&copies);
  if (error)
    return sprof_error_code(error) == SPROF_ERROR_NO_MEMORY ? error
                                                            : sprof_warn(options->host, error);
  if (!copies.count)
    return sprof_warn(options->host,
                      sprof_fail(SPROF_ERROR_ARGUMENT,
                                 "no top-level function matches '%s'; give a whole name",
                                 query_label(options).text));
  return sprof_warn(options->host,
                    sprof_fail(SPROF_ERROR_ARGUMENT,
                               "no top-level function matches '%s'; it exists only inlined, with "
                               "%" PRIu64 " samples in %" PRIu64 " %s, which show --inlined lists",
                               query_label(options).text, copies.samples, copies.count,
                               copies.count == 1 ? "copy" : "copies"));
}

static sprof_error *show_functions(const sprof_profile *profile, const sprof_show_options *options,
                                   sprof_output *output) {
  if (options->flags & SPROF_SHOW_FOLDED)
    return sprof_show_folded(profile, options->host, output);
  return options->flags & SPROF_SHOW_JSON ? sprof_show_json(profile, options->host, output)
                                          : sprof_show_text(profile, options->host, output);
}

/* This and the next seek in `profile`, and print with the names of `shown`. */
static sprof_error *show_matches(const sprof_profile *profile, const sprof_profile *shown,
                                 const sprof_show_options *options, sprof_output *output) {
  sprof_profile *matches = NULL;
  sprof_error *error = select_matches(profile, query_of(options), &matches);
  if (!matches)
    return error;
  matches->names = shown->names;
  if (!matches->entry_count)
    error = warn_of_no_match(profile, options);
  if (!error)
    error = show_functions(matches, options, output);
  sprof_profile_release(matches);
  return error;
}

static sprof_error *show_places(const sprof_profile *profile, const sprof_profile *shown,
                                const sprof_show_options *options, sprof_output *output) {
  sprof_query query = query_of(options);
  bool of_lines = options->flags & SPROF_SHOW_HOT_LINES;
  sprof_places places;
  sprof_error *error = sprof_places_find(profile, query.text ? &query : NULL, of_lines,
                                         options->hot_list_rows, &places);
  if (!error && query.text && !places.count)
    error =
        sprof_warn(options->host, sprof_fail(SPROF_ERROR_ARGUMENT, "the profile has no %s of '%s'",
                                             of_lines ? "sampled line" : "inlined copy",
                                             query_label(options).text));
  if (!error)
    error = options->flags & SPROF_SHOW_JSON ? sprof_show_places_json(shown, &places, output)
                                             : sprof_show_places_text(shown, &places, output);
  sprof_places_free(&places);
  return error;
}

static sprof_error *show_summaries(const sprof_profile *shown, const sprof_summary *summary,
                                   const sprof_show_options *options, sprof_output *output) {
  if (options->flags & SPROF_SHOW_SUMMARY)
    SPROF_TRY(sprof_show_summary(summary, output));
  if (options->flags & SPROF_SHOW_HOT_LIST)
    SPROF_TRY(sprof_show_hot_list(shown, summary, options->hot_list_rows, options->host, output));
  return NULL;
}

static sprof_error *show_parts(const sprof_profile *profile, const sprof_profile *shown,
                               const sprof_show_options *options, sprof_output *output) {
  if (options->flags & PLACE_FLAGS)
    SPROF_TRY(show_places(profile, shown, options, output));
  else
    SPROF_TRY(options->function ? show_matches(profile, shown, options, output)
                                : show_functions(shown, options, output));
  if (options->flags & SPROF_SHOW_SYMBOL_LIST) {
    if (!profile->has_symbol_list)
      SPROF_TRY(sprof_warn(options->host,
                           sprof_fail(SPROF_ERROR_ARGUMENT, "the profile has no symbol list")));
    SPROF_TRY(sprof_show_symbol_list(shown, output));
  }
  if (!(options->flags & (SPROF_SHOW_SUMMARY | SPROF_SHOW_HOT_LIST)))
    return NULL;
  if (profile->stored_summary)
    return show_summaries(shown, profile->stored_summary, options, output);
  sprof_summary *summary;
  SPROF_TRY(sprof_summary_compute(profile, !(options->flags & SPROF_SHOW_BY_CONTEXT), options->host,
                                  &summary));
  sprof_error *error = show_summaries(shown, summary, options, output);
  free(summary);
  return error;
}

static sprof_error *take_options(sprof_show_options *own, const sprof_show_options *given) {
  SPROF_TRY(sprof_options_copy(own, sizeof *own, given));
  SPROF_TRY(sprof_check_flags(own->flags, KNOWN_FLAGS, "show"));
  const char *fault = NULL;
  if (own->flags & SPROF_SHOW_FOLDED &&
      own->flags & ~(uint32_t)(SPROF_SHOW_FOLDED | SPROF_SHOW_BY_CONTEXT))
    fault = "folded stacks cannot be combined with JSON, a summary or a list";
  else if ((own->flags & PLACE_FLAGS) == PLACE_FLAGS)
    fault = "inlined copies cannot be combined with hot lines";
  else if (own->flags & SPROF_SHOW_INLINED && !own->function)
    fault = "name the function whose inlined copies are to be listed";
  return fault ? sprof_fail(SPROF_ERROR_ARGUMENT, "%s", fault) : NULL;
}

sprof_error *sprof_profile_show(const sprof_profile *profile, sprof_output *output,
                                const sprof_show_options *options) {
  sprof_show_options own;
  SPROF_TRY(take_options(&own, options));
  sprof_profile *shown = NULL;
  SPROF_TRY(sprof_show_respell(profile, &own, &shown));
  sprof_error *error = show_parts(profile, shown, &own, output);
  sprof_profile_release(shown);
  return error;
}

static sprof_error *add_candidate(sprof_symbols *symbols, sprof_name name) {
  sprof_symbol symbol = {.name = name, .policy = SPROF_POLICY_NONE};
  SPROF_TRY(sprof_symbols_add(symbols, &symbol));
  symbol.name.text = NULL;
  return sprof_name_spells_guid(name, &symbol.name.guid) ? sprof_symbols_add(symbols, &symbol)
                                                         : NULL;
}

/* The text as a name and, if it is a context, its leaf. */
static sprof_error *add_candidates(sprof_symbols *symbols, sprof_name text) {
  SPROF_TRY(add_candidate(symbols, text));
  size_t length;
  sprof_error *error = sprof_context_parse(text.text, text.size, NULL, 0, &length);
  if (error)
    return sprof_forgive_text(error);
  sprof_context_frame *frames = sprof_allocate(length, sizeof *frames);
  if (!frames)
    return sprof_no_memory();
  error = sprof_context_parse(text.text, text.size, frames, length, &length);
  if (!error)
    error = add_candidate(symbols, frames[length - 1].name);
  free(frames);
  return error;
}

/* Loads the functions that the text names as they are stored, and some more, under the summary of
 * the whole file. `*out` stays NULL if it names none. */
static sprof_error *load_named(sprof_reader *reader, const char *text, sprof_profile **out) {
  sprof_symbols *symbols;
  SPROF_TRY(sprof_symbols_new(&symbols));
  sprof_selection selection = {.size = sizeof selection, .symbols = symbols};
  sprof_profile *candidates = NULL, *matches = NULL;
  sprof_error *error = add_candidates(symbols, sprof_name_of(text));
  if (!error)
    error = sprof_reader_load(reader, &selection, &candidates);
  if (!error)
    error = select_matches(candidates, (sprof_query){.size = sizeof(sprof_query), .text = text},
                           &matches);
  if (matches && matches->entry_count)
    *out = sprof_profile_retain(candidates);
  sprof_profile_release(matches);
  sprof_profile_release(candidates);
  sprof_symbols_free(symbols);
  return error;
}

sprof_error *sprof_reader_show(sprof_reader *reader, sprof_output *output,
                               const sprof_show_options *options) {
  sprof_show_options own;
  SPROF_TRY(take_options(&own, options));
  sprof_profile *profile = NULL;
  if (own.function && !(own.flags & (PLACE_FLAGS | LIST_FLAGS | SPROF_SHOW_BY_CONTEXT)))
    SPROF_TRY(load_named(reader, own.function, &profile));
  if (!profile)
    SPROF_TRY(sprof_reader_load(reader, NULL, &profile));
  sprof_error *error = sprof_profile_show(profile, output, options);
  sprof_profile_release(profile);
  return error;
}
