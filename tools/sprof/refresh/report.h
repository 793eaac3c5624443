/* What sprof refresh prints. */
#ifndef SPROF_TOOLS_REFRESH_REPORT_H
#define SPROF_TOOLS_REFRESH_REPORT_H

#include "ranking.h"

/* With NULL settings, for when standard output has the profile, it notes only a loss. */
sprof_error *print_refresh(const sprof_profile *old, const sprof_refresh *refresh,
                           const ranking_settings *settings);

#endif
