/* What diff, bisect and report share. */
#include "changes.h"

#include "demangle.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

sprof_error *check_two_paths(const char *first, const char *second) {
  if (strcmp(first, "-") == 0 && strcmp(second, "-") == 0)
    return cli_error(SPROF_ERROR_ARGUMENT, "only one of the profiles can be standard input");
  return NULL;
}

sprof_error *open_diff(const char *old_path, const char *new_path, uint32_t read_flags,
                       sprof_diff **out) {
  sprof_read_options options = {.size = sizeof options, .host = cli_host(), .flags = read_flags};
  sprof_profile *old_profile = NULL;
  sprof_profile *new_profile = NULL;
  *out = NULL;
  sprof_error *error = check_two_paths(old_path, new_path);
  if (!error)
    error = sprof_profile_open(old_path, &options, NULL, &old_profile);
  if (!error)
    error = sprof_profile_open(new_path, &options, NULL, &new_profile);
  if (!error)
    error = sprof_diff_new(old_profile, new_profile, cli_host(), out);
  sprof_profile_release(old_profile);
  sprof_profile_release(new_profile);
  return error;
}

sprof_error *write_json(sprof_output *output, bool indented,
                        sprof_error *(*add)(json *out, const void *context), const void *context) {
  json *out = NULL;
  sprof_error *error = json_start(output, indented, &out);
  if (!error)
    error = add(out, context);
  sprof_error *late = json_finish(out);
  if (!error)
    return late;
  sprof_error_free(late);
  return error;
}

const char *flag_word(uint32_t bit) {
  static const char *const words[] = {"context", "probe", "preinlined", "fs-discriminator",
                                      "partial", "md5",   "uniq",       "vtables"};
  return bit < sizeof words / sizeof *words ? words[bit] : NULL;
}

void json_flags(json *out, const char *key, uint32_t flags) {
  json_begin_array(out, key);
  for (uint32_t bit = 0; flag_word(bit); bit++)
    if (flags & 1U << bit)
      json_text(out, NULL, flag_word(bit));
  json_end_array(out);
}

uint64_t threshold_of(const sprof_diff *diff, uint32_t side, uint32_t cutoff) {
  return sprof_summary_threshold(sprof_diff_side_of(diff, side)->summary, cutoff);
}

void print_flag_change(const sprof_diff_side *before, const sprof_diff_side *after) {
  if (before->flags == after->flags)
    return;
  fputs("flags:", stdout);
  for (uint32_t bit = 0; flag_word(bit); bit++)
    if ((before->flags ^ after->flags) & 1U << bit)
      printf(" %c%s", after->flags & 1U << bit ? '+' : '-', flag_word(bit));
  putchar('\n');
}

void print_symbol_change(const sprof_diff_side *before, const sprof_diff_side *after) {
  if (before->own_symbol_count || after->own_symbol_count)
    printf("symbol list: %" PRIu32 " added, %" PRIu32 " removed\n", after->own_symbol_count,
           before->own_symbol_count);
}

const char *change_word(const sprof_change *change) {
  static const char *const words[] = {"appeared", "vanished", "heated", "cooled", "changed"};
  return words[change->kind];
}

sprof_name name_to_show(sprof_name name, bool demangled) {
  return demangled ? demangle(name) : name;
}

enum { LOCATION_SIZE = 24 };

static const char *spell_location(sprof_location location, char text[LOCATION_SIZE]) {
  snprintf(text, LOCATION_SIZE, location.discriminator ? "%" PRIu32 ".%" PRIu32 : "%" PRIu32,
           location.line, location.discriminator);
  return text;
}

void print_location(sprof_location location) {
  fputs(spell_location(location, (char[LOCATION_SIZE]){0}), stdout);
}

void print_change_name(const sprof_diff *diff, size_t index, bool demangled) {
  uint32_t length = sprof_diff_context_length(diff, index);
  for (uint32_t position = 0; position < length; position++) {
    sprof_context_frame frame = sprof_diff_context_frame(diff, index, position);
    cli_print_name(name_to_show(frame.name, demangled));
    if (position + 1 < length)
      printf(":%s @ ", spell_location(frame.site, (char[LOCATION_SIZE]){0}));
  }
}

typedef bool (*name_test)(sprof_name name, const char *text);

static bool is_stored_as(sprof_name name, const char *text) {
  if (name.text && name.size == strlen(text) && memcmp(name.text, text, name.size) == 0)
    return true;
  if (!name.text && name.guid == sprof_name_guid(sprof_name_of(text)))
    return true;
  return *text && !text[strspn(text, "0123456789")] &&
         strtoull(text, NULL, 10) == sprof_name_guid(name);
}

static bool is_either(sprof_name name, const char *text) {
  return is_stored_as(name, text) || demangles_to(name, text);
}

/* What the user typed, and a copy that is cut into "NAME", "SITE", ... "LEAF". */
typedef struct query {
  const char *whole;
  char *parts;
  uint32_t length;
  name_test test;
} query;

static void cut_context(query *wanted) {
  char *text = wanted->parts;
  size_t size = strlen(text);
  if (size > 2 && text[0] == '[' && text[size - 1] == ']') {
    memmove(text, text + 1, size - 2);
    text[size - 2] = '\0';
  }
  for (char *at; (at = strstr(text, " @ ")); text = at + 1, wanted->length++) {
    char *colon = memrchr(text, ':', (size_t)(at - text));
    if (!colon)
      return;
    *colon = *at = '\0';
    memmove(at + 1, at + 3, strlen(at + 3) + 1);
  }
}

static bool is_context(const sprof_profile *profile, uint32_t index, const query *wanted) {
  if (sprof_profile_context_length(profile, index) != wanted->length)
    return false;
  const char *part = wanted->parts;
  for (uint32_t position = 0;; position++) {
    sprof_context_frame frame = sprof_profile_context_frame(profile, index, position);
    if (!wanted->test(frame.name, part))
      return false;
    if (position + 1 == wanted->length)
      return true;
    part += strlen(part) + 1;
    if (strcmp(part, spell_location(frame.site, (char[LOCATION_SIZE]){0})) != 0)
      return false;
    part += strlen(part) + 1;
  }
}

static bool is_wanted(const sprof_profile *profile, uint32_t index, const query *wanted) {
  return wanted->test(sprof_profile_function_name(profile, index), wanted->whole) ||
         (sprof_profile_flags(profile) & SPROF_PROFILE_CONTEXT &&
          is_context(profile, index, wanted));
}

static bool exists(const sprof_diff *diff, const query *wanted) {
  for (uint32_t side = 0; side < 2; side++) {
    const sprof_profile *profile = sprof_diff_profile(diff, side);
    for (uint32_t i = 0; i < sprof_profile_function_count(profile); i++)
      if (is_wanted(profile, i, wanted))
        return true;
  }
  return false;
}

static sprof_error *mark_changes(const sprof_diff *diff, query *wanted, bool *marks) {
  cut_context(wanted);
  if (!exists(diff, wanted)) {
    wanted->test = is_either;
    if (!exists(diff, wanted))
      return cli_error(SPROF_ERROR_ARGUMENT, "neither profile has a top-level function '%s'",
                       wanted->whole);
  }
  for (size_t i = 0; i < sprof_diff_count(diff); i++) {
    const uint32_t *function = sprof_diff_change(diff, i)->function;
    for (uint32_t side = 0; side < 2 && !marks[i]; side++)
      marks[i] = function[side] != SPROF_NONE &&
                 is_wanted(sprof_diff_profile(diff, side), function[side], wanted);
  }
  return NULL;
}

sprof_error *select_changes(const sprof_diff *diff, const char *wanted, bool **out) {
  query parsed = {wanted, strdup(wanted), 1, is_stored_as};
  *out = calloc(sprof_diff_count(diff) + 1, sizeof **out);
  sprof_error *error = *out && parsed.parts ? mark_changes(diff, &parsed, *out) : cli_no_memory();
  free(parsed.parts);
  return error;
}
