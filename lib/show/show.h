/* The parts that `show` prints. */
#ifndef SPROF_SHOW_SHOW_H
#define SPROF_SHOW_SHOW_H

#include "model/combine/each_function.h"
#include "show/places.h"

#include <sampleprof/show.h>

sprof_error *sprof_show_text(const sprof_profile *profile, const sprof_host *host,
                             sprof_output *output);
sprof_error *sprof_show_json(const sprof_profile *profile, const sprof_host *host,
                             sprof_output *output);
sprof_error *sprof_show_folded(const sprof_profile *profile, const sprof_host *host,
                               sprof_output *output);
sprof_error *sprof_show_places_text(const sprof_profile *profile, const sprof_places *places,
                                    sprof_output *output);
sprof_error *sprof_show_places_json(const sprof_profile *profile, const sprof_places *places,
                                    sprof_output *output);
sprof_error *sprof_show_symbol_list(const sprof_profile *profile, sprof_output *output);
sprof_error *sprof_show_summary(const sprof_summary *summary, sprof_output *output);
/* `row_limit` is 0 for all rows. */
sprof_error *sprof_show_hot_list(const sprof_profile *profile, const sprof_summary *summary,
                                 uint32_t row_limit, const sprof_host *host, sprof_output *output);

/* The profile under the same ids, with its names as the options want them shown. Its tables need
 * not ascend, so it is only fit to be printed. */
sprof_error *sprof_show_respell(const sprof_profile *profile, const sprof_show_options *options,
                                sprof_profile **out);

/* Writes and empties the buffer once it holds enough, so that a long list takes little memory. */
sprof_error *sprof_show_spill(sprof_buffer *text, sprof_output *output);
/* Writes the rest unless there is an `error`, and frees the buffer. Returns the first error. */
sprof_error *sprof_show_finish(sprof_buffer *text, sprof_error *error, sprof_output *output);

#endif
