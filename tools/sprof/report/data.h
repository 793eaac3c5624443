/* The JSON inside a report, which page/model.js reads. */
#ifndef SPROF_TOOLS_REPORT_DATA_H
#define SPROF_TOOLS_REPORT_DATA_H

#include "request.h"

/* Appends the data, folded so that it fits `max_size` after `used` other bytes. */
sprof_error *write_report_data(const report_request *request, uint64_t used, sprof_output *output);

#endif
