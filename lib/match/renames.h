/* Pairing the profile's names that a program lacks with the program's names that are new. */
#ifndef SPROF_MATCH_RENAMES_H
#define SPROF_MATCH_RENAMES_H

#include "match/code.h"

/* What is known of one of the profile's names from outside the profile. Each part may be zero. */
typedef struct sprof_name_clue {
  sprof_name spelling; /* of a GUID */
  sprof_name edited;   /* the name, after what a diff did to the function's first line */
  const char *file;    /* the path of the file that has the function now */
  uint32_t line;       /* where a diff leaves it, if it was the only function on its line */
} sprof_name_clue;

typedef struct sprof_rename {
  const char *reason; /* for people, if it is renamed */
  uint64_t samples;   /* of its frames */
  uint32_t function;  /* the program's that it became or, if ambiguous, may have */
  uint32_t rival;     /* another such; or SPROF_NONE, if it is another old name that competes */
  uint8_t state;
} sprof_rename;

enum { SPROF_STILL_THERE, SPROF_VANISHED, SPROF_RENAMED, SPROF_RENAME_IS_AMBIGUOUS };

typedef struct sprof_renames {
  /* The caller's. All but `code` may be NULL. */
  sprof_code *code;
  const sprof_name_clue *clues; /* by name id */
  const sprof_sources *profiled;
  uint64_t (*name_class)(void *context, const char *name, size_t size);
  void *name_class_context;

  sprof_rename *items; /* by name id */
  bool *is_new;        /* by function of the program: no old name is known to stand for it */
  sprof_sites records; /* the profile's, in and of the names that vanished */
} sprof_renames;

/* Fills the second half. The caller frees it in any case. */
sprof_error *sprof_renames_find(sprof_renames *renames);
void sprof_renames_free(sprof_renames *renames);

static inline bool sprof_rename_is_open(const sprof_rename *rename) {
  return rename->state == SPROF_VANISHED || rename->state == SPROF_RENAME_IS_AMBIGUOUS;
}

/* The program's function for one of the profile's names, or SPROF_NONE. */
static inline uint32_t sprof_successor(const sprof_renames *renames, uint32_t id) {
  if (id == SPROF_NONE)
    return id;
  const sprof_rename *rename = &renames->items[id];
  return rename->state == SPROF_RENAMED ? rename->function : renames->code->function_of_id[id];
}

/* Takes pairs of a name id and a function that it may have become, and renames the ids for which
 * neither has another partner. Adds their number to `*count`, and frees the pairs. */
sprof_error *sprof_renames_settle(sprof_renames *renames, sprof_sites *pairs, const char *reason,
                                  size_t *count);

/* The last resort of sprof_renames_find(). */
sprof_error *sprof_renames_by_calls(sprof_renames *renames);

/* Appends "it may be A or B", or the like. */
void sprof_put_ambiguity(sprof_buffer *out, const sprof_code *code, const sprof_rename *rename);

#endif
