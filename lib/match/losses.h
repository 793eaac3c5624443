/* The samples that a program would lose, by name and kind of loss. */
#ifndef SPROF_MATCH_LOSSES_H
#define SPROF_MATCH_LOSSES_H

#include "match/match.h"
#include "match/renames.h"

enum {
  SPROF_BY_NAME,
  SPROF_BY_CHECKSUM,
  SPROF_BY_DEBUG_INFO,
  SPROF_BY_LINES,
  SPROF_BY_CALLS,
  SPROF_LOSS_KINDS
};

/* The record that lost the most. */
typedef struct sprof_worst {
  uint64_t samples;
  sprof_location location;
  uint32_t callee;
} sprof_worst;

typedef struct sprof_tally {
  uint64_t lost[SPROF_LOSS_KINDS];
  uint64_t checksum; /* one of the profile's that the program lacks */
  sprof_worst worst_line;
  sprof_worst worst_call;
  uint8_t missed; /* a bit for each kind of loss */
  bool is_top_level;
  bool is_matched;
} sprof_tally;

typedef struct sprof_losses {
  const sprof_code *code;
  const sprof_rename *renames; /* these three are by name id */
  sprof_name_verdict *verdicts;
  sprof_tally *tallies;
  sprof_match_totals totals;
  uint64_t left; /* of the total of the function in hand */
  bool has_probes;
} sprof_losses;

/* Fills zeroed losses, for code whose sites have been read. The caller frees them in any case. */
sprof_error *sprof_losses_count(sprof_losses *losses, const sprof_renames *renames);
void sprof_losses_free(sprof_losses *losses);

#endif
