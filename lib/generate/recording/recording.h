/* The readers of recordings. Each takes a feed at its start. Errors carry no path. */
#ifndef SPROF_GENERATE_RECORDING_RECORDING_H
#define SPROF_GENERATE_RECORDING_RECORDING_H

#include "generate/recording/feed.h"
#include "generate/recording/sink.h"

/* Whether the bytes start as perf.data does, in any version and byte order. */
bool sprof_is_perf_data(sprof_span start);
/* `label` names the input in warnings. */
sprof_error *sprof_perf_data_read(sprof_feed *feed, const char *label, const sprof_sink *sink);

/* The text of `perf script -F ip,brstack --show-mmap-events`. */
sprof_error *sprof_perf_script_read(sprof_feed *feed, const char *label, const sprof_sink *sink);

#endif
