/* Names that would not read back from text, which has no quoting. */
#ifndef SPROF_WRITER_TEXT_NAMES_H
#define SPROF_WRITER_TEXT_NAMES_H

#include "base/strings.h"

/* Where a name cannot stand. */
enum {
  SPROF_HAZARD_HEADER = 1,
  SPROF_HAZARD_FRAME = 2, /* between the brackets of a context */
  SPROF_HAZARD_INLINEE = 4,
  SPROF_HAZARD_TARGET = 8,   /* unless its size is given */
  SPROF_HAZARD_ANYWHERE = 16 /* comes with all the others */
};

/* The hazards of each name, for the caller to free, or NULL if no name has any. */
sprof_error *sprof_text_hazards(const sprof_strings *names, uint32_t threads, uint8_t **out);

#endif
