/* Loading one module of a text file. Text stores neither a summary nor a table of names, so every
 * line is still parsed, but other modules' functions are only counted, and then dropped. */
#ifndef SPROF_READER_TEXT_SKIM_H
#define SPROF_READER_TEXT_SKIM_H

#include "base/parallel.h"
#include "base/sort.h"
#include "format/text_fields.h"
#include "model/profile/count_tally.h"

/* One for each thread. */
typedef struct sprof_skim {
  const sprof_symbols *symbols;
  bool has_uniq;
  bool gave_up;                    /* the summary or the names can be told only from a whole read */
  SPROF_ARRAY(sprof_pair) headers; /* a hash of each function's name */
  SPROF_OWN_CACHE_LINES;
} sprof_skim;

/* Takes the names of a function, of which its own is the first. `*skipped` is cleared if the module
 * needs it. If it stays set, only the module's names are left in the list: a load keeps those that
 * the profile has anywhere. */
sprof_error *sprof_skim_function(sprof_skim *skim, sprof_spans *names, bool *skipped);

/* Gathers the findings of all threads in the first. That gives up if a function comes twice, since
 * its counts would then add up. */
sprof_error *sprof_skims_gather(sprof_skim *skims, size_t count);

/* Gives the new profile of the kept functions the flags and the summary of the whole. */
sprof_error *sprof_skim_complete(const sprof_skim *gathered, sprof_tally *tally,
                                 sprof_profile *profile);

#endif
