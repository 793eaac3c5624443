/* A list of functions by samples, as match and refresh print one. */
#ifndef SPROF_TOOLS_RANKING_H
#define SPROF_TOOLS_RANKING_H

#include "cli.h"
#include "json.h"

typedef struct ranking_settings {
  uint64_t top;
  bool json;
  bool demangle;
} ranking_settings;

/* The default of --top limits only the text. */
#define RANKING_DEFAULTS {.top = UINT64_MAX}

/* The rows of a command's table, for settings that have a ranking_settings named `ranking`. */
/* clang-format off */
#define RANKING_FLAGS(settings)                                                                    \
  {"json", 0, CLI_SWITCH, offsetof(settings, ranking.json), NULL, "Print JSON", 0},                \
  {"top", 0, CLI_COUNT, offsetof(settings, ranking.top), "N",                                      \
   "List the N largest entries, or all for 0 (default: 30 in text, all in JSON)", 0},              \
  {"demangle", 0, CLI_SWITCH, offsetof(settings, ranking.demangle), NULL,                          \
   "Demangle C++ and Rust names", 0}
/* clang-format on */

typedef struct ranking_row {
  sprof_name name;
  uint64_t samples;
  const char *kind;
} ranking_row;

double percent_of(uint64_t part, uint64_t whole);
/* For printing with two decimals: only all is 100.00%. */
double shown_percent(uint64_t part, uint64_t whole);

/* Whether row number `index` is to be listed. */
bool ranking_lists(const ranking_settings *settings, size_t index);
/* Prints one of the rows' names, as asked. */
void ranking_print_name(const ranking_settings *settings, sprof_name name);
/* Prints a row up to its name; and the rest, from ": " on. */
void ranking_print_start(const ranking_settings *settings, const ranking_row *row, uint64_t total);
void ranking_print_detail(const ranking_settings *settings, const char *detail);
/* Says how many of `count` rows were left out, if any were. */
void ranking_print_end(const ranking_settings *settings, size_t count);

/* Puts the name under `key`, and if asked the demangled one under `demangled_key`. */
void ranking_put_name(json *out, const ranking_settings *settings, const char *key,
                      const char *demangled_key, sprof_name name);
/* Prints what `put` makes to standard output. */
sprof_error *ranking_print_json(void (*put)(json *out, const void *context), const void *context);

#endif
