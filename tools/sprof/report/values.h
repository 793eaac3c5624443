/* Counts and text in a report's JSON, and the room that they take. */
#ifndef SPROF_TOOLS_REPORT_VALUES_H
#define SPROF_TOOLS_REPORT_VALUES_H

#include "json.h"

/* A number, or a string if JavaScript would round it. */
void add_count(json *out, const char *key, uint64_t count);
/* An element of an array: the count, or null. */
void add_count_if(json *out, bool present, uint64_t count);
/* An element of an array: a line offset. */
void add_offset(json *out, int64_t offset);

/* Sizes err on the large side, and include a comma. */
uint64_t count_size(uint64_t count);
uint64_t text_size(sprof_name text);

/* The text, cut to a size that somebody might read. Valid until the next call. */
sprof_name shorten(sprof_name text);

#endif
