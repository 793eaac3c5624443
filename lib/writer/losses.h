/* What an output format cannot hold. */
#ifndef SPROF_WRITER_LOSSES_H
#define SPROF_WRITER_LOSSES_H

#include "model/profile/profile.h"

#include <sampleprof/writer.h>

/* Refuses a profile that the format would make meaningless, and warns of each lesser loss. */
sprof_error *sprof_report_losses(const sprof_profile *profile, const sprof_write_options *options,
                                 const char *label);

/* Warns if there is no function. A slice, or any part that is given the summary of its whole, may
 * well have none. */
sprof_error *sprof_report_emptiness(const sprof_profile *profile,
                                    const sprof_write_options *options, const char *label);

#endif
