/* The parts that `show` prints. */
#ifndef SPROF_SHOW_SHOW_H
#define SPROF_SHOW_SHOW_H

#include "model/combine/each_function.h"

#include <sampleprof/show.h>

sprof_error *sprof_show_text(const sprof_profile *profile, const sprof_host *host,
                             sprof_output *output);
sprof_error *sprof_show_json(const sprof_profile *profile, const sprof_host *host,
                             sprof_output *output);
sprof_error *sprof_show_folded(const sprof_profile *profile, const sprof_host *host,
                               sprof_output *output);
sprof_error *sprof_show_symbol_list(const sprof_profile *profile, sprof_output *output);
sprof_error *sprof_show_summary(const sprof_profile *profile, sprof_output *output);
/* `row_limit` is 0 for all rows. */
sprof_error *sprof_show_hot_list(const sprof_profile *profile, uint32_t row_limit,
                                 const sprof_host *host, sprof_output *output);

/* The profile under the same ids, with its names as the options want them shown. Its tables need
 * not ascend, so it is only fit to be printed. */
sprof_error *sprof_show_respell(const sprof_profile *profile, const sprof_show_options *options,
                                sprof_profile **out);

/* Writes the buffer, unless it failed, and frees it. */
sprof_error *sprof_show_flush(sprof_buffer *text, sprof_output *output);

#endif
