/* The checksums that --index adds. */
#ifndef SPROF_READER_CHECKSUMS_H
#define SPROF_READER_CHECKSUMS_H

#include "reader/plan.h"

/* Checks every byte of a file that has checksums, and passes any other. */
sprof_error *sprof_verify_checksums(sprof_reader *reader, const sprof_plan *plan);

#endif
