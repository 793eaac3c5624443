/* The two ways to print annotated source. */
#ifndef SPROF_TOOLS_ANNOTATE_H
#define SPROF_TOOLS_ANNOTATE_H

#include "cli.h"

typedef struct annotated {
  const sprof_profile *profile;
  const sprof_annotation *annotation;
  uint64_t context; /* how many lines to keep around those that have samples */
  bool demangled;
  bool coloured;
} annotated;

void print_annotated_text(const annotated *view);
sprof_error *print_annotated_json(const annotated *view);

#endif
