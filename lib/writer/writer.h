/* The entry point of each output format. Options have been checked, and the host has been warned
 * of what the format cannot hold. */
#ifndef SPROF_WRITER_WRITER_H
#define SPROF_WRITER_WRITER_H

#include "model/profile/profile.h"

#include <sampleprof/writer.h>

sprof_error *sprof_write_text(const sprof_profile *profile, const sprof_write_options *options,
                              sprof_output *output);

/* For the binary formats, the profile holds no name that it does not use, and `options->summary`
 * is set. */
sprof_error *sprof_write_raw(const sprof_profile *profile, const sprof_write_options *options,
                             sprof_output *output);
sprof_error *sprof_write_gcov(const sprof_profile *profile, const sprof_write_options *options,
                              sprof_output *output);
sprof_error *sprof_write_extbinary(const sprof_profile *profile, const sprof_write_options *options,
                                   sprof_output *output);

#endif
