/* Colour on standard output. */
#ifndef SPROF_TOOLS_COLOUR_H
#define SPROF_TOOLS_COLOUR_H

#include "cli.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BOLD "\033[1m"
#define PLAIN "\033[0m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define BLUE "\033[34m"
#define CYAN "\033[36m"

enum { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };

/* The row of a command's table, for settings that have a uint32_t named `colour`. */
/* clang-format off */
#define COLOUR_FLAG(settings)                                                                      \
  {"color", 0, CLI_CHOICE, offsetof(settings, colour), "auto|always|never",                        \
   "By default, colour on a terminal unless NO_COLOR is set", 0}
/* clang-format on */

static inline bool wants_colour(uint32_t choice) {
  if (choice != COLOUR_AUTO)
    return choice == COLOUR_ALWAYS;
  const char *no_colour = getenv("NO_COLOR");
  const char *terminal = getenv("TERM");
  return isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
         !(terminal && strcmp(terminal, "dumb") == 0);
}

#endif
