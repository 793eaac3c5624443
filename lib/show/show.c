/* `show`: which functions it prints, how little it has to load, and the order of its parts. */
#include "show/show.h"

#include "format/context.h"

#include <stdlib.h>

static const char frame_separator[] = " @ ";
enum { SEPARATOR_SIZE = sizeof frame_separator - 1 };

sprof_error *sprof_show_flush(sprof_buffer *text, sprof_output *output) {
  sprof_error *error = sprof_buffer_error(text);
  if (!error)
    error = sprof_output_write(output, text->data, text->size);
  sprof_buffer_free(text);
  return error;
}

/* The GUID that the text spells in decimal, or else the name itself. */
static sprof_name read_name(const char *text, size_t size) {
  sprof_name name = {text, size, 0};
  uint64_t guid;
  return sprof_name_spells_guid(name, &guid) ? (sprof_name){NULL, 0, guid} : name;
}

static uint32_t find_name(const sprof_profile *profile, const char *text, size_t size) {
  uint32_t id = sprof_profile_find_name(profile, (sprof_name){text, size, 0});
  return id != SPROF_NONE ? id : sprof_profile_find_name(profile, read_name(text, size));
}

/* A context may be given as `show` prints it, or in the brackets of the text format. */
static sprof_name without_brackets(const char *query) {
  size_t size = strlen(query);
  if (size >= 2 && query[0] == '[' && query[size - 1] == ']')
    return (sprof_name){query + 1, size - 2, 0};
  return (sprof_name){query, size, 0};
}

static const char *find_separator(sprof_name text) {
  return memmem(text.text, text.size, frame_separator, SEPARATOR_SIZE);
}

static sprof_name after(sprof_name text, const char *separator) {
  const char *rest = separator + SEPARATOR_SIZE;
  return (sprof_name){rest, text.size - (size_t)(rest - text.text), 0};
}

static sprof_name leaf_of(const char *query) {
  sprof_name rest = without_brackets(query);
  for (const char *separator; (separator = find_separator(rest));)
    rest = after(rest, separator);
  return rest;
}

static bool parse_number(const char *start, const char *end, uint32_t *number) {
  uint64_t value;
  if (!sprof_parse_decimal(start, (size_t)(end - start), &value) || value > UINT32_MAX)
    return false;
  *number = (uint32_t)value;
  return true;
}

/* Appends the frame "NAME:LINE[.DISCRIMINATOR]" to a context. False if the profile has no such. */
static bool put_caller(sprof_buffer *context, const sprof_profile *profile, const char *start,
                       const char *end) {
  const char *colon = memrchr(start, ':', (size_t)(end - start));
  if (!colon)
    return false;
  const char *dot = memchr(colon, '.', (size_t)(end - colon));
  sprof_location site = {0};
  if (!parse_number(colon + 1, dot ? dot : end, &site.line) ||
      (dot && !parse_number(dot + 1, end, &site.discriminator)))
    return false;
  uint32_t name = find_name(profile, start, (size_t)(colon - start));
  sprof_context_put(context, name, site);
  return name != SPROF_NONE;
}

static sprof_error *mark_context(const sprof_profile *profile, const char *query, bool *keep) {
  sprof_buffer context = {0};
  sprof_name rest = without_brackets(query);
  bool known = true;
  for (const char *separator; known && (separator = find_separator(rest));) {
    known = put_caller(&context, profile, rest.text, separator);
    rest = after(rest, separator);
  }
  sprof_context_put(&context, find_name(profile, rest.text, rest.size), (sprof_location){0});
  sprof_error *error = sprof_buffer_error(&context);
  if (known && !error) {
    uint32_t key = sprof_strings_search(&profile->contexts, sprof_buffer_span(&context));
    if (key != SPROF_NONE && profile->entry_of_key[key] != SPROF_NONE)
      keep[profile->entry_of_key[key]] = true;
  }
  sprof_buffer_free(&context);
  return error;
}

static sprof_error *select_matches(const sprof_profile *profile, const char *query,
                                   sprof_profile **out) {
  bool *keep = sprof_allocate_zeroed(profile->entry_count, sizeof *keep);
  if (!keep)
    return sprof_no_memory();
  sprof_error *error = NULL;
  uint32_t name = find_name(profile, query, strlen(query));
  if (name != SPROF_NONE) {
    for (uint32_t i = 0; i < profile->entry_count; i++)
      keep[i] = sprof_profile_leaf(profile, profile->entries[i].key) == name;
  } else if (sprof_profile_has_contexts(profile)) {
    error = mark_context(profile, query, keep);
  }
  if (!error)
    error = sprof_profile_subset(profile, keep, out);
  free(keep);
  return error;
}

static sprof_error *show_functions(const sprof_profile *profile, const sprof_show_options *options,
                                   sprof_output *output) {
  if (options->flags & SPROF_SHOW_FOLDED)
    return sprof_show_folded(profile, options->host, output);
  return options->flags & SPROF_SHOW_JSON ? sprof_show_json(profile, options->host, output)
                                          : sprof_show_text(profile, options->host, output);
}

/* Matches are sought in `profile`, and printed with the names of `shown`. */
static sprof_error *show_matches(const sprof_profile *profile, const sprof_profile *shown,
                                 const sprof_show_options *options, sprof_output *output) {
  sprof_profile *matches = NULL;
  sprof_error *error = select_matches(profile, options->function, &matches);
  if (!matches)
    return error;
  matches->names = shown->names;
  if (!matches->entry_count)
    error = sprof_warn(options->host,
                       sprof_fail(SPROF_ERROR_ARGUMENT,
                                  "no top-level function matches '%s'; give the whole mangled name",
                                  sprof_label_of(sprof_name_of(options->function)).text));
  if (!error)
    error = show_functions(matches, options, output);
  sprof_profile_release(matches);
  return error;
}

static sprof_error *show_parts(const sprof_profile *profile, const sprof_profile *shown,
                               const sprof_show_options *options, sprof_output *output) {
  SPROF_TRY(options->function ? show_matches(profile, shown, options, output)
                              : show_functions(shown, options, output));
  if (options->flags & SPROF_SHOW_SYMBOL_LIST) {
    if (!profile->has_symbol_list)
      SPROF_TRY(sprof_warn(options->host,
                           sprof_fail(SPROF_ERROR_ARGUMENT, "the profile has no symbol list")));
    SPROF_TRY(sprof_show_symbol_list(shown, output));
  }
  if (options->flags & SPROF_SHOW_SUMMARY)
    SPROF_TRY(sprof_show_summary(profile, output));
  if (options->flags & SPROF_SHOW_HOT_LIST)
    SPROF_TRY(sprof_show_hot_list(shown, options->hot_list_rows, options->host, output));
  return NULL;
}

sprof_error *sprof_profile_show(const sprof_profile *profile, sprof_output *output,
                                const sprof_show_options *options) {
  sprof_show_options own;
  SPROF_TRY(sprof_options_copy(&own, sizeof own, options));
  if (own.flags >= SPROF_SHOW_FOLDED << 1)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "unknown flags in the options of show");
  if (own.flags & SPROF_SHOW_FOLDED && own.flags != SPROF_SHOW_FOLDED)
    return sprof_fail(SPROF_ERROR_ARGUMENT,
                      "folded stacks cannot be combined with JSON, a summary or a list");
  sprof_profile *shown = NULL;
  SPROF_TRY(sprof_show_respell(profile, &own, &shown));
  sprof_error *error = show_parts(profile, shown, &own, output);
  sprof_profile_release(shown);
  return error;
}

/* Loads the functions that the query may mean, under the summary of the whole file. */
static sprof_error *load_candidates(sprof_reader *reader, const char *query, sprof_profile **out) {
  sprof_name leaf = leaf_of(query);
  const sprof_name names[] = {sprof_name_of(query), leaf, read_name(leaf.text, leaf.size)};
  sprof_symbols *symbols;
  sprof_error *error = sprof_symbols_new(&symbols);
  for (size_t i = 0; !error && i < SPROF_COUNT_OF(names); i++)
    error =
        sprof_symbols_add(symbols, &(sprof_symbol){.name = names[i], .policy = SPROF_POLICY_NONE});
  sprof_selection selection = {.size = sizeof selection, .symbols = symbols};
  if (!error)
    error = sprof_reader_load(reader, &selection, out);
  sprof_symbols_free(symbols);
  return error;
}

sprof_error *sprof_reader_show(sprof_reader *reader, sprof_output *output,
                               const sprof_show_options *options) {
  sprof_show_options own;
  SPROF_TRY(sprof_options_copy(&own, sizeof own, options));
  /* A symbol map cannot hold the empty name. */
  bool needs_all = !own.function || !leaf_of(own.function).size ||
                   own.flags & (SPROF_SHOW_SYMBOL_LIST | SPROF_SHOW_HOT_LIST);
  sprof_profile *profile = NULL;
  SPROF_TRY(needs_all ? sprof_reader_load(reader, NULL, &profile)
                      : load_candidates(reader, own.function, &profile));
  sprof_error *error = sprof_profile_show(profile, output, options);
  sprof_profile_release(profile);
  return error;
}
