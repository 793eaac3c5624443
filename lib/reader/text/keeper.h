/* What becomes of a function once it is parsed: its names are interned, and it is counted and
 * stored. Functions wait until they have enough names between them to be looked up together. */
#ifndef SPROF_READER_TEXT_KEEPER_H
#define SPROF_READER_TEXT_KEEPER_H

#include "base/shared_set.h"
#include "model/draft.h"
#include "model/profile/count_tally.h"
#include "reader/text/skim.h"

/* A function in preorder, whose ids are places in the keeper's `names`. */
typedef struct sprof_parsed {
  sprof_function function;
  sprof_buffer context; /* empty for a plain function */
  size_t names_end;     /* of its places */
  bool disordered;      /* by the spelling of its names; or it has vtable counts */
  bool has_lists;       /* some line has several targets, which may repeat a name */
} sprof_parsed;

enum { SPROF_MOST_WAITING = 32 };

/* One for each thread. The caller sets the members up to `skim`, and zeroes the rest. */
typedef struct sprof_keeper {
  sprof_interner interner;
  sprof_tally *tally; /* or NULL */
  uint32_t worker;
  sprof_skim *skim;  /* NULL to keep all functions */
  sprof_draft draft; /* its own table of names stays empty */
  sprof_spans names;
  bool saw_number; /* a name that starts with a digit, and so may be a GUID */
  size_t count;    /* of those that wait; the one being parsed follows them */
  sprof_parsed functions[SPROF_MOST_WAITING];
  SPROF_OWN_CACHE_LINES;
} sprof_keeper;

static inline bool sprof_keeper_gave_up(const sprof_keeper *self) {
  return self->skim && self->skim->gave_up;
}

/* Takes the function that has just been parsed. */
sprof_error *sprof_keeper_take(sprof_keeper *self);
/* Stores those that wait. */
sprof_error *sprof_keeper_flush(sprof_keeper *self);
void sprof_keeper_free(sprof_keeper *self);

#endif
