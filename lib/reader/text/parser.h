/* Turning a run of whole functions in the text format into entries of a draft. */
#ifndef SPROF_READER_TEXT_PARSER_H
#define SPROF_READER_TEXT_PARSER_H

#include "reader/text/keeper.h"

/* Places are the starts of lines, or NULL. A zeroed part with its text set is ready. */
typedef struct sprof_text_part {
  sprof_span text;
  const sprof_draft *draft; /* the keeper's, in which its functions are from `first` up to `end` */
  size_t first;
  size_t end;
  const uint8_t *error_place;
  const uint8_t *first_header[2]; /* of a plain function, and of a context */
  const uint8_t *odd_indent;      /* a line that LLVM gives to another frame than it seems in */
  SPROF_OWN_CACHE_LINES;
} sprof_text_part;

/* After an error the keeper is fit only to be freed. */
sprof_error *sprof_parse_text(sprof_text_part *part, sprof_keeper *keeper);

/* The first function's header that starts after `at` and not after `limit`, or NULL. */
const uint8_t *sprof_next_header(const uint8_t *at, const uint8_t *limit, const uint8_t *end);

#endif
