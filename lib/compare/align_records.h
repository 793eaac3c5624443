/* Two versions of a function as one list of nodes, and the trees that hold such lists. */
#ifndef SPROF_COMPARE_ALIGN_RECORDS_H
#define SPROF_COMPARE_ALIGN_RECORDS_H

#include "compare/align_profiles.h"

#include <sampleprof/tree.h>

typedef SPROF_ARRAY(sprof_node) sprof_nodes;

struct sprof_tree {
  sprof_nodes nodes;
  const sprof_alignment *alignment; /* whose ids the names are: a diff's, or else `own_alignment` */
  sprof_alignment own_alignment;
};

/* Aligns two profiles after flattening both, if only one has contexts. The alignment holds a
 * reference to each, until sprof_sides_free(), which is due after a failure too. */
sprof_error *sprof_sides_align(sprof_alignment *alignment, const sprof_profile *old_profile,
                               const sprof_profile *new_profile, const sprof_host *host);
void sprof_sides_free(sprof_alignment *alignment);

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

/* Buffers that are reused from one function to the next. Zeroed, they are ready. */
typedef struct sprof_record_alignment {
  sprof_function functions[2];
  sprof_nodes nodes;
  SPROF_ARRAY(sprof_target) targets; /* of one line of each side, by name */
  bool failed;
} sprof_record_alignment;

/* Fills `records->nodes`, in preorder, from the functions of these indexes, of which one may be
 * SPROF_NONE. Node 0 is the function, and counts only its own total. */
sprof_error *sprof_record_alignment_fill(sprof_record_alignment *records,
                                         const sprof_alignment *alignment,
                                         const uint32_t function[2]);
void sprof_record_alignment_free(sprof_record_alignment *records);

#endif
