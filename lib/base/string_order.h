/* Sorting a table of strings. */
#ifndef SPROF_BASE_STRING_ORDER_H
#define SPROF_BASE_STRING_ORDER_H

#include "base/strings.h"

/* The ids by string, for the caller to free, or NULL without memory. Sets `*repeats` if two strings
 * are equal. */
uint32_t *sprof_strings_order(const sprof_strings *table, uint32_t threads, bool *repeats);

#endif
