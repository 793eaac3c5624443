/* What `sprof diff` says of each function, for a report against a base. */
#ifndef SPROF_TOOLS_REPORT_STATUSES_H
#define SPROF_TOOLS_REPORT_STATUSES_H

#include "json.h"

enum { STATUS_COUNT = 7 };

typedef struct status_table {
  uint8_t *of_function[2]; /* by its index in each of the diff's profiles */
  size_t counts[STATUS_COUNT];
} status_table;

/* Fills `table`, which is to be freed after a failure too. */
sprof_error *status_table_fill(status_table *table, const sprof_diff *diff);
void status_table_free(status_table *table);

/* The status of the function with these indexes, as an index of "statuses". */
uint32_t status_of(const status_table *table, const uint32_t function[2]);

/* The member "statuses": each one's word, and how many functions have it. */
void add_statuses(json *out, const status_table *table);

#endif
