/* The state file of sprof bisect: a line that names the bisection, and a line for each verdict. */
#ifndef SPROF_TOOLS_JOURNAL_H
#define SPROF_TOOLS_JOURNAL_H

#include "cli.h"

typedef struct journal_entry {
  uint64_t trial;
  uint32_t verdict;
} journal_entry;

typedef struct journal {
  char *path;
  uint64_t fingerprint;
  journal_entry *entries;
  size_t count;
} journal;

/* Reads the file at `path`, or starts one. With NULL, the name follows from the contents of the
 * profiles, the command and `form`, a number for how the mixes are written. journal_free() is due
 * after a failure too. */
sprof_error *journal_open(journal *state, const char *path, const sprof_diff *diff,
                          cli_list command, uint64_t form);
/* Adds a verdict, and replaces the file so that an interruption cannot tear it. */
sprof_error *journal_add(journal *state, journal_entry entry);
void journal_free(journal *state);

const char *verdict_word(uint32_t verdict);

#endif
