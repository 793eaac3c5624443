/* Calling contexts as text: "main:3 @ parse:2.1 @ skip". */
#ifndef SPROF_FORMAT_CONTEXT_TEXT_H
#define SPROF_FORMAT_CONTEXT_TEXT_H

#include "format/text_fields.h"

#include <sampleprof/context.h>

#define SPROF_FRAME_SEPARATOR " @ "

/* Appends one frame: its name and, unless it is the leaf, its site and the separator. */
void sprof_put_frame(sprof_buffer *out, sprof_context_frame frame, bool is_leaf);

/* Makes `out` the context, in the form of context.h, that the text spells without brackets. Its
 * names are appended to `names`, and its ids are their places there. */
sprof_error *sprof_parse_context(sprof_span text, sprof_spans *names, sprof_buffer *out);

#endif
