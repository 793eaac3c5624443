/* The parts of a perf.data file that lie around its records. */
#ifndef SPROF_GENERATE_RECORDING_PERF_HEADER_H
#define SPROF_GENERATE_RECORDING_PERF_HEADER_H

#include "generate/recording/feed.h"
#include "generate/recording/perf_changes.h"
#include "generate/recording/perf_events.h"

/* Reads the events and build ids, and leaves only the records in the feed. In a pipe's format all
 * three are records. `*unfinished` says that perf did not live to complete the file. */
sprof_error *sprof_perf_header_read(sprof_feed *feed, sprof_perf_events *events,
                                    sprof_perf_changes *changes, bool *unfinished);

#endif
