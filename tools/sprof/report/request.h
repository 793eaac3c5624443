/* What a report is asked to show. */
#ifndef SPROF_TOOLS_REPORT_REQUEST_H
#define SPROF_TOOLS_REPORT_REQUEST_H

#include "cli.h"

typedef struct report_input {
  const char *path; /* NULL for a base that is not given */
  sprof_reader *reader;
  sprof_profile *profile;
} report_input;

typedef struct report_request {
  report_input inputs[2];       /* by SPROF_OLD and SPROF_NEW */
  const sprof_sources *sources; /* of the new profile, or NULL */
  sprof_annotate_options annotate;
  uint64_t max_size;
  bool demangled;
} report_request;

#endif
