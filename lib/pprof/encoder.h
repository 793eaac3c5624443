/* A pprof profile being built. Protobuf joins messages that lie end to end, so each string,
 * function, location and sample is packed as a profile of its own as soon as it is known. */
#ifndef SPROF_PPROF_ENCODER_H
#define SPROF_PPROF_ENCODER_H

#include "base/strings.h"
#include "pprof.pb-c.h"

#include <sampleprof/io.h>
#include <sampleprof/source.h>

enum { SPROF_PPROF_SAMPLES, SPROF_PPROF_TOTALS, SPROF_PPROF_VALUE_COUNT };

typedef struct sprof_pprof_line {
  uint32_t function; /* an id */
  uint32_t line;
} sprof_pprof_line;

/* A zeroed one is ready to begin. Lack of memory shows at the end. */
typedef struct sprof_pprof_encoder {
  sprof_buffer bytes;
  sprof_string_set strings;
  sprof_string_set functions;
  sprof_string_set locations;
  sprof_buffer text;
  Sprof__Pprof__Line lines[SPROF_MAX_INLINE_DEPTH + 1];
} sprof_pprof_encoder;

/* `sources` is NULL if there are no files and lines. */
void sprof_pprof_begin(sprof_pprof_encoder *encoder, const sprof_sources *sources);

/* These two give the same id for the same arguments. Lines go from the outermost inwards. */
uint32_t sprof_pprof_function(sprof_pprof_encoder *encoder, sprof_name shown, sprof_name stored,
                              const char *file, uint32_t first_line);
uint32_t sprof_pprof_location(sprof_pprof_encoder *encoder, const sprof_pprof_line *lines,
                              size_t count);

/* `stack` has the ids of locations, leaf first. */
void sprof_pprof_sample(sprof_pprof_encoder *encoder, const uint64_t *stack, size_t depth,
                        const int64_t values[SPROF_PPROF_VALUE_COUNT]);

sprof_error *sprof_pprof_end(const sprof_pprof_encoder *encoder, sprof_output *output);
void sprof_pprof_encoder_free(sprof_pprof_encoder *encoder);

#endif
