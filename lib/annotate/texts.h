/* The text of a binary's source files: finding each, and telling whether it is what was compiled.
 */
#ifndef SPROF_ANNOTATE_TEXTS_H
#define SPROF_ANNOTATE_TEXTS_H

#include "base/array.h"
#include "base/io/input.h"

#include <sampleprof/annotate.h>

typedef struct sprof_text {
  sprof_listing_file file; /* its path is NULL until it is first asked for */
  sprof_content content;
  SPROF_ARRAY(sprof_span) lines; /* none unless the state comes with text */
  uint32_t last_code_line;
  uint32_t last_function; /* 1 + the index of the last that starts in this file, or 0 */
} sprof_text;

typedef struct sprof_texts {
  const sprof_sources *sources;
  const sprof_annotate_options *options; /* is not used after sprof_texts_judge() */
  sprof_text *items;                     /* by the index of the file */
  uint32_t *earlier; /* by function: the one before it in its file, given like `last_function` */
} sprof_texts;

/* Fails if a root is no folder. `texts` is to be freed in either case. */
sprof_error *sprof_texts_start(sprof_texts *texts, const sprof_sources *sources,
                               const sprof_annotate_options *options);
void sprof_texts_free(sprof_texts *texts);

/* Reads a file on first use. NULL without memory. */
const sprof_text *sprof_texts_get(sprof_texts *texts, uint32_t file);
/* Warns of the files so far that are missing or in doubt. */
sprof_error *sprof_texts_judge(const sprof_texts *texts);

/* How many blanks and tabs a line starts with. */
size_t sprof_indent_of(sprof_span line);

#endif
