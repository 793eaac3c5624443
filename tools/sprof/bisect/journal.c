/* The state file of sprof bisect. */
#include "journal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HEADER_START "sprof-bisect 1 "
#define HEADER HEADER_START "%016" PRIx64

enum { LINE_SIZE = 64 };

const char *verdict_word(uint32_t verdict) {
  static const char *const words[] = {"good", "bad", "skip"};
  return words[verdict];
}

static sprof_error *add_profile(sprof_output *bytes, const sprof_diff *diff, uint32_t side) {
  sprof_write_options options = {.size = sizeof options,
                                 .summary = sprof_diff_side_of(diff, side)->summary};
  return sprof_profile_write(sprof_diff_profile(diff, side), bytes, &options);
}

static sprof_error *take_fingerprint(const sprof_diff *diff, cli_list command, uint64_t form,
                                     uint64_t *out) {
  sprof_output *bytes = NULL;
  sprof_error *error = sprof_output_open_memory(&bytes);
  for (uint32_t side = 0; side < 2 && !error; side++)
    error = add_profile(bytes, diff, side);
  if (!error)
    error = sprof_output_write(bytes, &form, sizeof form);
  for (size_t i = 0; i < command.count && !error; i++)
    error = sprof_output_write(bytes, command.items[i], strlen(command.items[i]) + 1);
  if (!error) {
    sprof_name all = {0};
    all.text = sprof_output_bytes(bytes, &all.size);
    *out = sprof_name_guid(all);
  }
  sprof_output_free(bytes);
  return error;
}

static sprof_error *save(const journal *state) {
  char line[LINE_SIZE];
  sprof_output *output = NULL;
  sprof_error *error = sprof_output_open(state->path, &output);
  for (size_t i = 0; i <= state->count && !error; i++) {
    if (i == 0)
      snprintf(line, sizeof line, HEADER "\n", state->fingerprint);
    else
      snprintf(line, sizeof line, "%016" PRIx64 " %s\n", state->entries[i - 1].trial,
               verdict_word(state->entries[i - 1].verdict));
    error = sprof_output_write(output, line, strlen(line));
  }
  if (!error)
    error = sprof_output_commit(output);
  sprof_output_free(output);
  return error;
}

static sprof_error *remember(journal *state, journal_entry entry) {
  journal_entry *entries = reallocarray(state->entries, state->count + 1, sizeof entry);
  if (!entries)
    return cli_no_memory();
  state->entries = entries;
  entries[state->count++] = entry;
  return NULL;
}

static sprof_error *parse_entry(journal *state, const char *text, uint64_t line) {
  char *word = NULL;
  uint64_t trial = strtoull(text, &word, 16);
  for (uint32_t verdict = 0; verdict <= SPROF_VERDICT_SKIP && *word == ' '; verdict++)
    if (strcmp(word + strspn(word, " "), verdict_word(verdict)) == 0)
      return remember(state, (journal_entry){trial, verdict});
  return cli_error(SPROF_ERROR_MALFORMED, "%s:%" PRIu64 ": expected a mix and good, bad or skip",
                   state->path, line);
}

static sprof_error *check_header(const journal *state, const char *text) {
  char expected[LINE_SIZE];
  snprintf(expected, sizeof expected, HEADER, state->fingerprint);
  if (strncmp(text, HEADER_START, strlen(HEADER_START)) != 0)
    return cli_error(SPROF_ERROR_ARGUMENT, "%s is not a state file of sprof bisect", state->path);
  if (strcmp(text, expected) != 0)
    return cli_error(
        SPROF_ERROR_ARGUMENT,
        "%s is the state of other profiles, another command or format; remove it to start over",
        state->path);
  return NULL;
}

static sprof_error *load(journal *state) {
  sprof_list *lines = NULL;
  sprof_error *error = sprof_list_read(state->path, true, &lines);
  for (size_t i = 0; !error && i < sprof_list_count(lines); i++)
    error = i ? parse_entry(state, sprof_list_item(lines, i), sprof_list_line(lines, i))
              : check_header(state, sprof_list_item(lines, i));
  sprof_list_free(lines);
  return error;
}

sprof_error *journal_open(journal *state, const char *path, const sprof_diff *diff,
                          cli_list command, uint64_t form) {
  *state = (journal){0};
  sprof_error *error = take_fingerprint(diff, command, form, &state->fingerprint);
  if (error)
    return error;
  char name[LINE_SIZE];
  snprintf(name, sizeof name, "sprof-bisect-%016" PRIx64 ".state", state->fingerprint);
  state->path = strdup(path ? path : name);
  if (!state->path)
    return cli_no_memory();
  /* Saving at once shows that the file can be written, before the first long run. */
  return access(state->path, F_OK) == 0 ? load(state) : save(state);
}

sprof_error *journal_add(journal *state, journal_entry entry) {
  sprof_error *error = remember(state, entry);
  return error ? error : save(state);
}

void journal_free(journal *state) {
  free(state->path);
  free(state->entries);
}
