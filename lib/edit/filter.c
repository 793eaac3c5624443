/* Choosing functions by regular expression.
 *
 * A name and its GUID are one, so each word of a pattern is looked up among the names. Where the
 * profile has it in the other form, the word is an alias, and a function matches if it does either
 * as the profile spells it or with the aliases put in. */
#include "base/parallel.h"
#include "format/context.h"
#include "model/combine/each_function.h"

#include <ctype.h>
#include <regex.h>
#include <sampleprof/edit.h>
#include <stdlib.h>

enum { CHUNK = 2048, KEEP = 1, DROP = 2 };

typedef struct pattern {
  const sprof_profile *profile;
  uint8_t mark; /* KEEP or DROP */
  /* One for each worker, since regexec() locks its expression. */
  regex_t compiled[SPROF_MAX_THREADS];
  uint32_t compiled_count;
  bool found_a_name;  /* among its words */
  bool missed_a_name; /* one of its words may be a part of a name */
  const sprof_host *host;
  sprof_string_set aliases;
  uint32_t *alias_of_name; /* plus one; NULL without aliases */
  /* The pass under way: over the functions or else the names, marking those that match. */
  bool by_function;
  uint8_t *marks;
} pattern;

static const char operators[] = "^$|()[]{}*+?.\\";

/* Whether the word has a letter, and is no context. */
static bool could_be_part(sprof_name word) {
  bool has_letter = false;
  for (size_t i = 0; i < word.size; i++)
    has_letter |= isalpha((unsigned char)word.text[i]) != 0;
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
    has_letter |= isalpha((unsigned char)*at);
  }
  return has_letter && has_wildcard;
}

static sprof_error *compile(pattern *state, const char *text, uint32_t threads) {
  for (; state->compiled_count < threads; state->compiled_count++) {
    regex_t *compiled = &state->compiled[state->compiled_count];
    int status = regcomp(compiled, text, REG_EXTENDED | REG_NOSUB);
    if (status == REG_ESPACE)
      return sprof_no_memory();
    if (status) {
      char cause[128];
      regerror(status, compiled, cause, sizeof cause);
      return sprof_fail(SPROF_ERROR_ARGUMENT, "the pattern '%s' is not valid: %s", text, cause);
    }
  }
  return NULL;
}

static sprof_error *prepare_expression(pattern *state, const char *text, uint32_t threads) {
  SPROF_TRY(compile(state, text, threads));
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
  bool too_vague = has_letter_and(text, "[{*+?") ||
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

/* As in LLVM, a pattern that starts with '?' is a name mangled for Windows, and literal. */
static sprof_error *prepare(pattern *state, const char *text, uint32_t threads) {
  sprof_buffer escaped = {0};
  for (const char *at = text; *at; at++) {
    if (text[0] == '?' && strchr(operators, *at))
      sprof_put_byte(&escaped, '\\');
    sprof_put_byte(&escaped, (uint8_t)*at);
  }
  sprof_put_byte(&escaped, 0);
  sprof_error *error = escaped.failed
                           ? sprof_no_memory()
                           : prepare_expression(state, (const char *)escaped.data, threads);
  sprof_buffer_free(&escaped);
  return error;
}

static void put_name(sprof_buffer *text, const pattern *state, uint32_t id, bool aliased) {
  if (aliased && state->alias_of_name[id]) {
    sprof_strings aliases = sprof_string_set_view(&state->aliases);
    sprof_span alias = sprof_strings_at(&aliases, state->alias_of_name[id] - 1);
    sprof_put(text, alias.data, alias.size);
  } else {
    sprof_put_name(text, sprof_names_at(&state->profile->names, id));
  }
}

static void put_subject(sprof_buffer *text, const pattern *state, uint32_t item, bool aliased) {
  const sprof_profile *profile = state->profile;
  uint32_t id = state->by_function ? profile->entries[item].key : item;
  text->size = 0;
  if (state->by_function && sprof_profile_has_contexts(profile)) {
    sprof_span context = sprof_strings_at(&profile->contexts, id);
    for (uint32_t i = 0; i + 1 < sprof_context_length(context); i++) {
      put_name(text, state, sprof_context_name(context, i), aliased);
      sprof_put_byte(text, ':');
      sprof_put_location(text, sprof_context_site(context, i));
      sprof_put_text(text, " @ ");
    }
    id = sprof_context_leaf(context);
  }
  put_name(text, state, id, aliased);
  sprof_put_byte(text, 0);
}

static uint32_t subject_count(const pattern *state) {
  return state->by_function ? state->profile->entry_count : state->profile->names.count;
}

static sprof_error *match_chunk(void *context, size_t chunk, uint32_t worker) {
  const pattern *state = context;
  sprof_buffer text = {0};
  int status = REG_NOMATCH;
  size_t end = sprof_min((chunk + 1) * CHUNK, subject_count(state));
  for (size_t i = chunk * CHUNK; i < end && status != REG_ESPACE; i++) {
    status = REG_NOMATCH;
    for (int aliased = 0; status == REG_NOMATCH && aliased <= !!state->alias_of_name; aliased++) {
      put_subject(&text, state, (uint32_t)i, aliased);
      status = text.failed ? REG_ESPACE
                           : regexec(&state->compiled[worker], (const char *)text.data, 0, NULL, 0);
    }
    if (!status)
      state->marks[i] |= state->mark;
  }
  sprof_buffer_free(&text);
  return status == REG_ESPACE ? sprof_no_memory() : NULL;
}

static sprof_error *match_all(pattern *state, bool by_function, uint8_t *marks) {
  state->by_function = by_function;
  state->marks = marks;
  return sprof_parallel_for(state->compiled_count,
                            ((size_t)subject_count(state) + CHUNK - 1) / CHUNK, match_chunk, state);
}

/* Which patterns match each function and, if inlinees are filtered, each name. */
typedef struct verdicts {
  uint8_t wanted; /* the marks of whatever stays */
  uint8_t *functions;
  uint8_t *names;
} verdicts;

static sprof_error *apply_pattern(const sprof_profile *profile, const char *text, uint8_t mark,
                                  const sprof_host *host, verdicts *out) {
  if (!text || !*text)
    return NULL;
  out->wanted |= mark & KEEP;
  pattern state = {.profile = profile, .mark = mark, .host = host};
  sprof_error *error = prepare(&state, text, sprof_host_threads(host));
  if (!error)
    error = match_all(&state, true, out->functions);
  if (!error && out->names)
    error = match_all(&state, false, out->names);
  for (uint32_t i = 0; i < state.compiled_count; i++)
    regfree(&state.compiled[i]);
  sprof_string_set_free(&state.aliases);
  free(state.alias_of_name);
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

static sprof_error *filter(const sprof_profile *profile, const char *keep, const char *drop,
                           const sprof_host *host, verdicts *found, sprof_profile **out) {
  SPROF_TRY(apply_pattern(profile, keep, KEEP, host, found));
  SPROF_TRY(apply_pattern(profile, drop, DROP, host, found));
  if (!found->names)
    return keep_functions(profile, found, out);
  sprof_profile *kept = NULL;
  SPROF_TRY(keep_functions(profile, found, &kept));
  sprof_rewrite rewrite = {.edit = drop_inlinees, .context = found, .flags = profile->flags};
  sprof_error *error = sprof_profile_rewrite(kept, &rewrite, host, out);
  sprof_profile_release(kept);
  return error;
}

sprof_error *sprof_profile_filter(const sprof_profile *profile, const char *keep, const char *drop,
                                  uint32_t flags, const sprof_host *host, sprof_profile **out) {
  *out = NULL;
  uint8_t *marks = sprof_allocate_zeroed((size_t)profile->entry_count + profile->names.count, 1);
  if (!marks)
    return sprof_no_memory();
  verdicts found = {.functions = marks,
                    .names = flags & SPROF_FILTER_INLINEES ? marks + profile->entry_count : NULL};
  sprof_error *error = filter(profile, keep, drop, host, &found, out);
  free(marks);
  return error;
}
