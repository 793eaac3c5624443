/* What a report says of a profile as a whole: its totals, flags, summary and sections. */
#ifndef SPROF_TOOLS_REPORT_FACTS_H
#define SPROF_TOOLS_REPORT_FACTS_H

#include "json.h"
#include "request.h"

/* An object, or null for a base that is not given. `shown` is the input's profile, or its
 * flattened form. */
sprof_error *add_facts(json *out, const char *key, const report_input *input,
                       const sprof_profile *shown);

#endif
