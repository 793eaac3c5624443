/* Choosing functions by regular expression.
 *
 * A name and its GUID are one, so each word of a pattern is looked up among the names. Where the
 * profile has it in the other form, the word is an alias, and a function matches if it does either
 * as the profile spells it or with the aliases put in. */
#include "base/parallel.h"
#include "edit/pattern/pattern.h"
#include "format/context.h"
#include "format/context_text.h"
#include "format/gcov.h"
#include "model/combine/each_function.h"
#include "model/try_query.h"

#include <sampleprof/edit.h>
#include <stdlib.h>

enum { CHUNK = 2048, KEEP = 1, DROP = 2 };

typedef struct pattern {
  const sprof_profile *profile;
  sprof_pattern compiled;
  sprof_matcher matchers[SPROF_MAX_THREADS];
  bool found_a_name;  /* among its words */
  bool missed_a_name; /* one of its words may be a part of a name */
  const sprof_host *host;
  sprof_string_set aliases;
  uint32_t *alias_of_name; /* plus one; NULL without aliases */
  /* The pass under way: over the functions or else the names, marking those that match. */
  bool by_function;
  bool *marks;
} pattern;

static bool is_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }

/* Whether the word has a letter, and is no context. */
static bool could_be_part(sprof_name word) {
  bool has_letter = false;
  for (size_t i = 0; i < word.size; i++)
    has_letter |= is_letter(word.text[i]);
  return has_letter && !memchr(word.text, ':', word.size) && !memchr(word.text, '@', word.size);
}

static sprof_error *add_alias(pattern *state, sprof_name word) {
  uint64_t guid;
  bool is_guid = sprof_name_spells_guid(word, &guid);
  uint32_t id =
      sprof_profile_find_name(state->profile, is_guid ? (sprof_name){.guid = guid} : word);
  state->found_a_name |= id != SPROF_NONE;
  state->missed_a_name |= id == SPROF_NONE && could_be_part(word);
  if (id == SPROF_NONE || !sprof_profile_name(state->profile, id).text == is_guid)
    return NULL;
  if (!state->alias_of_name)
    state->alias_of_name = sprof_allocate_zeroed(state->profile->names.count, sizeof(uint32_t));
  uint32_t alias =
      sprof_string_set_append(&state->aliases, (sprof_span){(const uint8_t *)word.text, word.size});
  if (!state->alias_of_name || alias == SPROF_NONE)
    return sprof_no_memory();
  state->alias_of_name[id] = alias + 1;
  return NULL;
}

/* Tries as names the pieces of `text` between any of `separators`, without their backslashes. */
static sprof_error *add_aliases(pattern *state, const char *text, const char *separators) {
  sprof_buffer word = {0};
  sprof_error *error = NULL;
  for (const char *at = text; !error; at++) {
    if (*at && !strchr(separators, *at)) {
      at += *at == '\\' && at[1];
      sprof_put_byte(&word, (uint8_t)*at);
      continue;
    }
    error = sprof_buffer_error(&word);
    if (!error && word.size)
      error = add_alias(state, (sprof_name){(const char *)word.data, word.size, 0});
    word.size = 0;
    if (!*at)
      break;
  }
  sprof_buffer_free(&word);
  return error;
}

/* Whether the pattern has a letter, and so cannot be meant for a GUID's digits, and also one of
 * `wildcards`, unless that is NULL, that no backslash protects. */
static bool has_letter_and(const char *text, const char *wildcards) {
  bool has_letter = false, has_wildcard = !wildcards;
  for (const char *at = text; *at; at++) {
    if (*at == '\\' && at[1])
      at++;
    else
      has_wildcard |= wildcards && strchr(wildcards, *at);
    has_letter |= is_letter(*at);
  }
  return has_letter && has_wildcard;
}

static sprof_error *find_aliases(pattern *state, const char *text) {
  uint32_t bare = sprof_names_guid_count(&state->profile->names);
  if (!bare && !strpbrk(text, "0123456789"))
    return NULL;
  SPROF_TRY(add_aliases(state, text, ""));
  bool is_a_name = state->found_a_name;
  state->missed_a_name = false;
  SPROF_TRY(add_aliases(state, text, "^$|()"));
  bool missed = state->missed_a_name;
  SPROF_TRY(add_aliases(state, text, "^$|(): @"));
  /* A word that is no name of the profile may be part of one, unless it is anchored. */
  bool anchored = text[0] == '^' && text[strlen(text) - 1] == '$';
  bool too_vague = (text[0] != '?' && has_letter_and(text, "[{*+?")) ||
                   (!state->found_a_name && has_letter_and(text, anchored ? "." : NULL));
  if (!bare || is_a_name || (!too_vague && (anchored || !missed)))
    return NULL;
  if (!too_vague)
    return sprof_warn(state->host, sprof_fail(SPROF_ERROR_UNSUPPORTED,
                                              "a word of the pattern '%s' is no whole name of the "
                                              "profile, and a part of one cannot match MD5 hashes",
                                              text));
  return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                    "the pattern '%s' cannot match MD5 hashes; give whole names, as in ^NAME$, or "
                    "spell the hashes first",
                    text);
}

static sprof_error *prepare(pattern *state, const char *text) {
  SPROF_TRY(sprof_pattern_compile(&state->compiled, text));
  if (state->compiled.false_friend)
    SPROF_TRY(sprof_warn(state->host,
                         sprof_fail(SPROF_ERROR_ARGUMENT,
                                    "as in LLVM, '%.2s' in a pattern is no operator; there are "
                                    "[[:alnum:]_], [[:digit:]], [[:<:]], [[:>:]] and {0,N}",
                                    state->compiled.false_friend)));
  return find_aliases(state, text);
}

static sprof_name name_at(const pattern *state, uint32_t id, bool aliased) {
  if (aliased && state->alias_of_name[id]) {
    sprof_strings aliases = sprof_string_set_view(&state->aliases);
    return sprof_names_at(&aliases, state->alias_of_name[id] - 1);
  }
  sprof_name name = sprof_names_at(&state->profile->names, id);
  if (state->profile->has_sources)
    name.size = sprof_symbol_size(name);
  return name;
}

static void put_subject(sprof_buffer *text, const pattern *state, uint32_t item, bool aliased) {
  const sprof_profile *profile = state->profile;
  uint32_t id = state->by_function ? profile->entries[item].key : item;
  text->size = 0;
  if (!state->by_function || !sprof_profile_has_contexts(profile)) {
    sprof_put_name(text, name_at(state, id, aliased));
    return;
  }
  sprof_span context = sprof_strings_at(&profile->contexts, id);
  for (uint32_t i = 0, length = sprof_context_length(context); i < length; i++) {
    sprof_context_frame frame = {name_at(state, sprof_context_name(context, i), aliased),
                                 sprof_context_site(context, i)};
    sprof_put_frame(text, frame, i + 1 == length);
  }
}

static uint32_t subject_count(const pattern *state) {
  return state->by_function ? state->profile->entry_count : state->profile->names.count;
}

static sprof_error *match_item(pattern *state, uint32_t item, uint32_t worker, sprof_buffer *text) {
  bool found = false;
  for (int aliased = 0; !found && aliased <= !!state->alias_of_name; aliased++) {
    put_subject(text, state, item, aliased);
    SPROF_TRY(sprof_buffer_error(text));
    SPROF_TRY(sprof_pattern_search(&state->compiled, &state->matchers[worker],
                                   sprof_buffer_span(text), &found));
  }
  state->marks[item] = found;
  return NULL;
}

static sprof_error *match_chunk(void *context, size_t chunk, uint32_t worker) {
  sprof_buffer text = {0};
  sprof_error *error = NULL;
  size_t end = sprof_min((chunk + 1) * CHUNK, subject_count(context));
  for (size_t i = chunk * CHUNK; i < end && !error; i++)
    error = match_item(context, (uint32_t)i, worker, &text);
  sprof_buffer_free(&text);
  return error;
}

static sprof_error *match_all(pattern *state, bool by_function, bool *marks) {
  state->by_function = by_function;
  state->marks = marks;
  return sprof_parallel_for(sprof_host_threads(state->host),
                            ((size_t)subject_count(state) + CHUNK - 1) / CHUNK, match_chunk, state);
}

/* Which patterns match each function and, if inlinees are filtered, each name. */
typedef struct verdicts {
  uint8_t wanted; /* the marks of whatever stays */
  uint8_t *functions;
  uint8_t *names; /* directly after those, or NULL */
} verdicts;

/* In this and the next, `found` has a place for each function and then, `with_names`, each name. */
static sprof_error *find_by_pattern(const sprof_profile *profile, const char *text, bool with_names,
                                    const sprof_host *host, bool *found) {
  pattern state = {.profile = profile, .host = host};
  sprof_error *error = prepare(&state, text);
  if (!error)
    error = match_all(&state, true, found);
  if (!error && with_names)
    error = match_all(&state, false, found + profile->entry_count);
  for (size_t i = 0; i < SPROF_COUNT_OF(state.matchers); i++)
    sprof_matcher_free(&state.matchers[i]);
  sprof_pattern_free(&state.compiled);
  sprof_string_set_free(&state.aliases);
  free(state.alias_of_name);
  return error;
}

static sprof_error *find_by_query(const sprof_profile *profile, const sprof_query *query,
                                  bool with_names, bool *found) {
  uint32_t count;
  sprof_error *error = sprof_profile_try_query(profile, query, found, &count);
  if (error || !with_names)
    return error;
  return sprof_profile_query_names(profile, query, found + profile->entry_count, &count);
}

/* Sets `found`, of `count` places, by the text as a pattern or else as a query. */
static sprof_error *find(const sprof_profile *profile, const char *text,
                         const sprof_filter_options *options, bool *found, size_t count) {
  bool with_names = options->flags & SPROF_FILTER_INLINEES;
  sprof_query query = {.size = sizeof query,
                       .text = text,
                       .is_alias = options->is_alias,
                       .alias_context = options->alias_context};
  /* As a pattern, this would be a set of characters, which nearly every name has one of. */
  if (text[0] == '[' && strchr(text, ']') == strchr(text, 0) - 1 &&
      strstr(text, SPROF_FRAME_SEPARATOR))
    return find_by_query(profile, &query, with_names, found);
  sprof_error *refusal = find_by_pattern(profile, text, with_names, options->host, found);
  if (refusal ? sprof_error_code(refusal) == SPROF_ERROR_NO_MEMORY : !!memchr(found, true, count))
    return refusal;
  sprof_error *error = find_by_query(profile, &query, with_names, found);
  if (!error && !memchr(found, true, count))
    return refusal;
  sprof_error_free(refusal);
  return error;
}

static sprof_error *apply_pattern(const sprof_profile *profile, const char *text, uint8_t mark,
                                  const sprof_filter_options *options, verdicts *out) {
  if (!text || !*text)
    return NULL;
  out->wanted |= mark & KEEP;
  size_t count = (size_t)profile->entry_count + (out->names ? profile->names.count : 0);
  bool *found = sprof_allocate_zeroed(count, sizeof *found);
  if (!found)
    return sprof_no_memory();
  sprof_error *error = find(profile, text, options, found, count);
  for (size_t i = 0; i < count; i++)
    out->functions[i] |= found[i] ? mark : 0;
  free(found);
  return error;
}

/* The frames of a context stand for inlined copies: it goes with any of them, and stays if all do.
 */
static uint8_t frame_marks(const verdicts *found, sprof_span context) {
  uint8_t all = KEEP, any = 0;
  for (uint32_t i = 0; i < sprof_context_length(context); i++) {
    all &= found->names[sprof_context_name(context, i)];
    any |= found->names[sprof_context_name(context, i)];
  }
  return all | (any & DROP);
}

static sprof_error *keep_functions(const sprof_profile *profile, const verdicts *found,
                                   sprof_profile **out) {
  bool *keep = sprof_allocate(profile->entry_count, sizeof *keep);
  if (!keep)
    return sprof_no_memory();
  for (uint32_t i = 0; i < profile->entry_count; i++) {
    uint8_t marks = found->functions[i];
    if (found->names && sprof_profile_has_contexts(profile))
      marks |= frame_marks(found, sprof_strings_at(&profile->contexts, profile->entries[i].key));
    keep[i] = marks == found->wanted;
  }
  sprof_error *error = sprof_profile_subset(profile, keep, out);
  free(keep);
  return error;
}

static sprof_error *drop_inlinees(void *context, uint32_t index, sprof_function *function,
                                  uint32_t worker, sprof_store *out) {
  (void)index, (void)worker;
  const verdicts *found = context;
  sprof_frame *frames = function->frames.items;
  bool changed = false;
  for (uint32_t i = 1; i < function->frames.count;) {
    if (found->names[frames[i].name] == found->wanted) {
      i++;
      continue;
    }
    for (uint32_t caller = frames[i].parent; caller != SPROF_NONE; caller = frames[caller].parent)
      frames[caller].total -= sprof_min(frames[caller].total, frames[i].total);
    frames[i].parent = SPROF_REMOVED;
    changed = true;
    i = frames[i].end;
  }
  if (changed)
    SPROF_TRY(sprof_function_normalize(function, (sprof_rules){0}, NULL));
  return sprof_store_add(out, function);
}

static sprof_error *filter(const sprof_profile *profile, const sprof_filter_options *options,
                           verdicts *found, sprof_profile **out) {
  SPROF_TRY(apply_pattern(profile, options->keep, KEEP, options, found));
  SPROF_TRY(apply_pattern(profile, options->drop, DROP, options, found));
  if (!found->names)
    return keep_functions(profile, found, out);
  sprof_profile *kept = NULL;
  SPROF_TRY(keep_functions(profile, found, &kept));
  sprof_rewrite rewrite = {.edit = drop_inlinees, .context = found, .flags = profile->flags};
  sprof_error *error = sprof_profile_rewrite(kept, &rewrite, options->host, out);
  sprof_profile_release(kept);
  return error;
}

sprof_error *sprof_profile_apply_filter(const sprof_profile *profile,
                                        const sprof_filter_options *options, sprof_profile **out) {
  *out = NULL;
  sprof_filter_options own;
  SPROF_TRY(sprof_options_copy(&own, sizeof own, options));
  SPROF_TRY(sprof_check_flags(own.flags, SPROF_FILTER_INLINEES, "filter"));
  uint8_t *marks = sprof_allocate_zeroed((size_t)profile->entry_count + profile->names.count, 1);
  if (!marks)
    return sprof_no_memory();
  verdicts found = {.functions = marks,
                    .names =
                        own.flags & SPROF_FILTER_INLINEES ? marks + profile->entry_count : NULL};
  sprof_error *error = filter(profile, &own, &found, out);
  free(marks);
  return error;
}

sprof_error *sprof_profile_filter(const sprof_profile *profile, const char *keep, const char *drop,
                                  uint32_t flags, const sprof_host *host, sprof_profile **out) {
  sprof_filter_options options = {
      .size = sizeof options, .host = host, .keep = keep, .drop = drop, .flags = flags};
  return sprof_profile_apply_filter(profile, &options, out);
}
