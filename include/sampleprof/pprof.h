/* A profile in the format of pprof.
 *
 * This call is in libsampleprof-pprof, which links protobuf-c. */
#ifndef SAMPLEPROF_PPROF_H
#define SAMPLEPROF_PPROF_H

#include "context.h"
#include "io.h"
#include "source.h"

typedef struct sprof_pprof_options {
  size_t size;            /* sizeof(sprof_pprof_options) */
  const sprof_host *host; /* is warned of samples that have no source, and of counts past 63 bits */
  const sprof_sources *sources; /* gives files and lines, or NULL */
  /* Only the stacks that hold a function which this names, or those of a context; NULL takes all.
   */
  const sprof_query *query;
  /* As in sprof_show_options. The stored name stays as the system name. */
  void (*spell_in_place)(void *context, sprof_name *name);
  void *spell_context;
} sprof_pprof_options;

/* Appends a gzipped profile to `output`, which the caller then commits. A stack is a function's
 * callers, itself and its inlinees. There are two kinds of value: "samples", the counts of lines;
 * and "totals", by how much a frame's total exceeds those of its inlinees. */
SPROF_API sprof_error *sprof_profile_write_pprof(const sprof_profile *profile, sprof_output *output,
                                                 const sprof_pprof_options *options);

#endif
