/* Which version of gcov to write, and what becomes of the source files that version 3 holds. */
#ifndef SPROF_WRITER_GCOV_SOURCES_H
#define SPROF_WRITER_GCOV_SOURCES_H

#include "model/profile/profile.h"

#include <sampleprof/writer.h>

/* Replaces SPROF_GCOV_AS_READ in the options by the version that it stands for. */
sprof_error *sprof_choose_gcov_version(const sprof_profile *profile, sprof_write_options *options);

/* For a profile that has sources. Version 3 keeps them, and gives a name that came from another
 * format the source of its only namesake. Any other output loses them, with a warning. */
sprof_error *sprof_fit_sources(const sprof_profile *profile, const sprof_write_options *options,
                               sprof_profile **out);

#endif
