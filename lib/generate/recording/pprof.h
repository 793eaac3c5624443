/* A CPU profile in pprof's format, as a recording of plain samples. */
#ifndef SPROF_GENERATE_RECORDING_PPROF_H
#define SPROF_GENERATE_RECORDING_PPROF_H

#include "generate/recording/feed.h"
#include "generate/recording/sink.h"

/* Whether the bytes start as such a profile may, and as text does not. */
bool sprof_is_pprof(sprof_span start);
/* Takes a feed at its start. Errors carry no path. */
sprof_error *sprof_pprof_read(sprof_feed *feed, const sprof_sink *sink);

#endif
