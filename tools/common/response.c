/* Response files: "@FILE" stands for the arguments in FILE, split and quoted as by LLVM's tools. */
#include "internal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_NESTING = 32 };

/* The lines that were split are kept, since arguments live as long as the process. */
typedef struct kept_line {
  struct kept_line *previous;
  char text[];
} kept_line;

static kept_line *last_kept;

static sprof_error *expand(const char *argument, int depth, cli_list *out);

/* Unquotes the word at `*rest` in place and steps past it. False if a quote is left open. */
static bool take_word(char **rest) {
  char *in = *rest;
  char *out = in;
  char quote = 0;
  for (; *in && (quote || (*in != ' ' && *in != '\t')); in++) {
    if (*in == '\\' && in[1])
      *out++ = *++in;
    else if (*in == quote)
      quote = 0;
    else if (!quote && (*in == '"' || *in == '\''))
      quote = *in;
    else
      *out++ = *in;
  }
  *rest = in + strspn(in, " \t");
  *out = '\0';
  return !quote;
}

static sprof_error *expand_line(const char *path, const sprof_list *lines, size_t index, int depth,
                                cli_list *out) {
  const char *text = sprof_list_item(lines, index);
  kept_line *line = malloc(sizeof *line + strlen(text) + 1);
  if (!line)
    return cli_no_memory();
  line->previous = last_kept;
  last_kept = line;
  char *rest = strcpy(line->text, text);
  sprof_error *error = NULL;
  while (*rest && !error) {
    const char *word = rest;
    if (!take_word(&rest))
      return cli_error(SPROF_ERROR_ARGUMENT, "%s:%" PRIu64 ": a quote is not closed", path,
                       sprof_list_line(lines, index));
    error = expand(word, depth + 1, out);
  }
  return error;
}

static sprof_error *expand(const char *argument, int depth, cli_list *out) {
  const char *path = argument + 1;
  /* As in LLVM, an argument that names no file is an ordinary one. */
  if (argument[0] != '@' || (access(path, F_OK) != 0 && errno == ENOENT))
    return cli_append(out, argument);
  if (depth == MAX_NESTING)
    return cli_error(SPROF_ERROR_LIMIT, "%s: response files include each other without end", path);
  sprof_list *lines = NULL;
  sprof_error *error = sprof_list_read(path, false, &lines);
  for (size_t i = 0; !error && i < sprof_list_count(lines); i++)
    error = expand_line(path, lines, i, depth, out);
  sprof_list_free(lines);
  return error;
}

sprof_error *cli_expand(const char *argument, cli_list *out) { return expand(argument, 0, out); }
