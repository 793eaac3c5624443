/* Attributing sorted counters to source lines or to pseudo probes. The binary's places or probes
 * must be loaded for the functions that they touch. */
#ifndef SPROF_GENERATE_PROFILE_ATTRIBUTE_H
#define SPROF_GENERATE_PROFILE_ATTRIBUTE_H

#include "generate/profile/draft.h"

sprof_error *sprof_attribute_lines(sprof_draft *draft, const sprof_counters *counters,
                                   const sprof_settings *settings);
sprof_error *sprof_attribute_line_contexts(sprof_draft *draft, const sprof_counters *counters,
                                           const sprof_settings *settings);
sprof_error *sprof_attribute_probes(sprof_draft *draft, const sprof_counters *counters,
                                    const sprof_settings *settings);
sprof_error *sprof_attribute_probe_contexts(sprof_draft *draft, const sprof_counters *counters,
                                            const sprof_settings *settings);

#endif
