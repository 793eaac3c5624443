/* Two versions of a function as one list of nodes, and the trees that hold such lists. */
#ifndef SPROF_COMPARE_ALIGN_RECORDS_H
#define SPROF_COMPARE_ALIGN_RECORDS_H

#include "compare/align_profiles.h"

#include <sampleprof/tree.h>

typedef SPROF_ARRAY(sprof_node) sprof_nodes;

struct sprof_tree {
  sprof_nodes nodes;
  const sprof_alignment *join; /* whose ids the names are: a diff's, or else `own_join` */
  sprof_alignment own_join;
};

/* Joins two profiles after flattening both, if only one has contexts. The join holds a reference to
 * each, until sprof_sides_free(), which is due after a failure too. */
sprof_error *sprof_sides_join(sprof_alignment *join, const sprof_profile *old_profile,
                              const sprof_profile *new_profile, const sprof_host *host);
void sprof_sides_free(sprof_alignment *join);

/* The join's id of the name at `position` in a function's context, and the site there. */
uint32_t sprof_sides_frame(const sprof_alignment *join, uint32_t side, uint32_t index,
                           uint32_t position, sprof_location *site);

/* The sum of the totals, which may not fit 64 bits. */
sprof_u128 sprof_sum_of_totals(const sprof_profile *profile);

static inline double sprof_share(uint64_t count, double whole) {
  return whole > 0 ? (double)count / whole : 0;
}

/* A node that neither side has yet. */
static inline sprof_node sprof_node_of(uint32_t kind, uint32_t depth, uint32_t name) {
  return (sprof_node){
      .kind = kind, .depth = depth, .name = name, .function = {SPROF_NONE, SPROF_NONE}};
}

/* Buffers that are reused from one function to the next. A zeroed pairing is ready. */
typedef struct sprof_record_alignment {
  sprof_function functions[2];
  sprof_nodes nodes;
  SPROF_ARRAY(sprof_target) targets; /* of one line of each side, by name */
  bool failed;
} sprof_record_alignment;

/* Fills `pairing->nodes`, in preorder, from the functions of these indexes, of which one may be
 * SPROF_NONE. Node 0 is the function, and counts only its own total. */
sprof_error *sprof_record_alignment_fill(sprof_record_alignment *pairing,
                                         const sprof_alignment *join, const uint32_t function[2]);
void sprof_record_alignment_free(sprof_record_alignment *pairing);

#endif
