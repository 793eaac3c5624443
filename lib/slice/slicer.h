/* The inside of a slicer: where its functions come from, and what it keeps between modules. */
#ifndef SPROF_SLICE_SLICER_H
#define SPROF_SLICE_SLICER_H

#include "slice/call_graph.h"
#include "slice/namesakes.h"

struct sprof_slicer {
  sprof_slice_options options;
  sprof_host host;
  sprof_reader *reader; /* borrowed; NULL for a merge */
  uint32_t load_count;

  /* A merge holds just its modules' functions until all are needed. */
  const sprof_input *inputs;
  sprof_symbols *symbols; /* of all its modules */
  sprof_set *set;

  /* Each is made on first need. */
  bool is_judged;
  const char *obstacle;
  sprof_profile *whole;
  sprof_strings names; /* the name table as LLVM reads it */
  sprof_pool pool;
  sprof_namesakes namesakes;
  sprof_call_graph calls; /* of `whole` */
};

/* The functions of `symbols`. `flags` are SPROF_SELECT_*. */
sprof_error *sprof_slicer_load(sprof_slicer *slicer, const sprof_symbols *symbols, uint64_t flags,
                               sprof_profile **out);
/* Fills `slicer->whole`, or `slicer->names`. */
sprof_error *sprof_slicer_load_whole(sprof_slicer *slicer);
sprof_error *sprof_slicer_load_names(sprof_slicer *slicer);

/* Whether the compiler would load every function of the file, and not only the module's. */
bool sprof_slicer_llvm_loads_all(const sprof_slicer *slicer);

#endif
