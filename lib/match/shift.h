/* Finding the one shift of lines that would put a function's records back on its code. */
#ifndef SPROF_MATCH_SHIFT_H
#define SPROF_MATCH_SHIFT_H

#include "match/code.h"

typedef struct sprof_shift {
  int32_t distance; /* 0 if no one shift explains the records that do not fit */
  uint32_t from;    /* the first of the profile's lines that is known to have moved */
} sprof_shift;

/* `records` are the profile's for the program's `function`. */
sprof_shift sprof_find_shift(const sprof_code *code, uint32_t function, sprof_site_run records);

#endif
