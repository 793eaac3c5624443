/* Finding the data that makes a bad profile bad, by trying mixes of it with a good one. */
#ifndef SAMPLEPROF_BISECT_H
#define SAMPLEPROF_BISECT_H

#include "diff.h"

/* What a mix can take from the bad profile besides functions. */
enum {
  SPROF_MIX_SYMBOLS = 1 << 0, /* the symbol list */
  SPROF_MIX_FLAGS = 1 << 1,   /* the partial, pre-inlined and FS flags */
  SPROF_MIX_SUMMARY = 1 << 2
};

/* The good profile with some of the bad one's data. A function that the bad profile lacks is taken
 * by leaving it out. */
typedef struct sprof_mix {
  const uint32_t *changes; /* the numbers of the diff's changes that are taken, each once */
  size_t change_count;
  uint32_t parts; /* SPROF_MIX_* */
  uint32_t reserved;
} sprof_mix;

/* Makes the mix of a diff from the good profile to the bad. The summary is not computed anew:
 * sprof_profile_summary() gives that of one side, to be passed to the writer. */
SPROF_API sprof_error *sprof_diff_mix(const sprof_diff *diff, const sprof_mix *mix,
                                      const sprof_host *host, sprof_profile **out);

enum { SPROF_VERDICT_GOOD = 0, SPROF_VERDICT_BAD = 1, SPROF_VERDICT_SKIP = 2 };

enum {
  SPROF_STAGE_GOOD_END = 0, /* takes nothing, and must be good */
  SPROF_STAGE_BAD_END = 1,  /* takes everything, and must be bad */
  SPROF_STAGE_SEARCH = 2,
  SPROF_STAGE_VERIFY = 3 /* takes culprits alone */
};

/* A mix to be judged. Later versions may add fields at the end. */
typedef struct sprof_trial {
  sprof_mix mix;
  uint64_t id; /* a hash of what the mix takes */
  uint32_t stage;
  uint32_t culprit_count; /* found so far */
  uint32_t trials_left;   /* after this one, if there is only one more culprit */
} sprof_trial;

/* Sets `*verdict`. An error ends the search, which then fails with it. */
typedef sprof_error *(*sprof_judge_fn)(void *context, const sprof_trial *trial, uint32_t *verdict);

/* The outcome, which is one block for sprof_bisection_free(). Later versions may add fields. */
typedef struct sprof_bisection {
  sprof_mix culprits; /* a mix that was judged bad */
  /* It was judged good without any one of its culprits. Only skipped trials make this false. */
  bool is_minimal;
} sprof_bisection;

/* Searches for a minimal bad mix, in about log2(n) trials for each culprit among n changes. Mixes
 * keep the good profile's summary unless all the bad functions together are good under it.
 *
 * No mix is judged twice. The trials depend only on the profiles and the verdicts so far, so a
 * search is resumed by giving the same verdicts again. */
SPROF_API sprof_error *sprof_diff_bisect(const sprof_diff *diff, sprof_judge_fn judge,
                                         void *context, sprof_bisection **out);
SPROF_API void sprof_bisection_free(sprof_bisection *bisection);

#endif
