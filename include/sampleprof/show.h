/* A profile set out for people and scripts, as `llvm-profdata show --sample` prints it. */
#ifndef SAMPLEPROF_SHOW_H
#define SAMPLEPROF_SHOW_H

#include "io.h"
#include "reader.h"

/* The functions always come first. The other parts follow, as text, in this order. */
enum {
  SPROF_SHOW_JSON = 1 << 0, /* the functions as a JSON array */
  SPROF_SHOW_SYMBOL_LIST = 1 << 1,
  SPROF_SHOW_SUMMARY = 1 << 2,
  SPROF_SHOW_HOT_LIST = 1 << 3,
  /* The functions as the stacks that flamegraph.pl and speedscope read, and nothing else: a line
   * "a;b;c COUNT" for each frame whose total exceeds those of its inlinees, by that much. In names,
   * a semicolon is written as a comma and a control byte as a space. */
  SPROF_SHOW_FOLDED = 1 << 4,
  /* In place of the functions, as a table or JSON, hottest first: each inlined copy of `function`;
   * or the lines of the profile, or of `function` and its copies. Each comes with its path. */
  SPROF_SHOW_INLINED = 1 << 5,
  SPROF_SHOW_HOT_LINES = 1 << 6,
  /* A summary that the file does not store counts each context as a function. */
  SPROF_SHOW_BY_CONTEXT = 1 << 7
};

typedef struct sprof_show_options {
  size_t size;            /* sizeof(sprof_show_options) */
  const sprof_host *host; /* is warned if `function` matches nothing, or there is no symbol list */
  /* Shows only what this names, as the text of a sprof_query. */
  const char *function;
  uint32_t flags;
  uint32_t hot_list_rows; /* at most this many, also of copies or lines; 0 lists all */
  /* Gives the text to show for a name, such as its demangled form, which need only last until the
   * next call. It changes neither the order nor what `function` matches. May be NULL. */
  sprof_name (*spell)(void *context, sprof_name name);
  void *spell_context;
  /* The same as `spell`, for languages whose callbacks cannot return a struct. */
  void (*spell_in_place)(void *context, sprof_name *name);
  /* As in sprof_query, for `function`. */
  bool (*is_alias)(void *context, const sprof_name *stored, const sprof_name *typed);
  void *alias_context;
} sprof_show_options;

/* Each appends to `output`, which the caller then commits. */
SPROF_API sprof_error *sprof_profile_show(const sprof_profile *profile, sprof_output *output,
                                          const sprof_show_options *options);
/* The same, after loading no more of the file than the options need. */
SPROF_API sprof_error *sprof_reader_show(sprof_reader *reader, sprof_output *output,
                                         const sprof_show_options *options);
/* The section table, from the header alone. Formats other than extbinary have none to show. */
SPROF_API sprof_error *sprof_reader_show_sections(const sprof_reader *reader, sprof_output *output);

#endif
