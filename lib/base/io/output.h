/* What the writers need of an output beyond the public calls. */
#ifndef SPROF_BASE_IO_OUTPUT_H
#define SPROF_BASE_IO_OUTPUT_H

#include "base/buffer.h"

#include <sampleprof/io.h>

bool sprof_output_is_terminal(const sprof_output *output);
/* The path for messages, or NULL. */
const char *sprof_output_label(const sprof_output *output);

/* Lets the commit replace a file without waiting for the disk. */
void sprof_output_skip_sync(sprof_output *output);

/* Hands over what a memory output holds, and leaves it empty. */
sprof_buffer sprof_output_take(sprof_output *output);

/* A hint that `size` more bytes will be written. */
void sprof_output_expect(sprof_output *output, uint64_t size);

#endif
