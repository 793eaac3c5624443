/* The JSON inside a report, which page/model.js reads. */
#ifndef SPROF_TOOLS_REPORT_DATA_H
#define SPROF_TOOLS_REPORT_DATA_H

#include "cli.h"

typedef struct report_input {
  const char *path; /* NULL for a base that is not given */
  sprof_reader *reader;
  sprof_profile *profile;
} report_input;

typedef struct report_request {
  report_input inputs[2]; /* by SPROF_OLD and SPROF_NEW */
  uint64_t max_size;
  bool demangled;
} report_request;

/* Appends the data, folded so that it fits `max_size` after `used` other bytes. */
sprof_error *write_report_data(const report_request *request, uint64_t used, sprof_output *output);

#endif
