/* Opening several inputs at once. Much of opening one file takes one thread, so files of like size
 * are opened sooner side by side than one after another. */
#ifndef SPROF_MERGE_OPEN_AHEAD_H
#define SPROF_MERGE_OPEN_AHEAD_H

#include <sampleprof/merge.h>

/* Opens the inputs with sprof_profile_open_unchecked(). False if one has a fault or a warning, or
 * could not be read again to report it. The caller zeroes `profiles`, and releases them either
 * way. */
bool sprof_open_ahead(const sprof_input *inputs, size_t count, const sprof_read_options *read,
                      uint32_t threads, sprof_profile **profiles);

/* The size of an input that is a regular file, and so can be read again, or else 0. */
uint64_t sprof_input_file_size(const sprof_input *input);

#endif
