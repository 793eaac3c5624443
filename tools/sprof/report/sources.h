/* The annotated source in a report. */
#ifndef SPROF_TOOLS_REPORT_SOURCES_H
#define SPROF_TOOLS_REPORT_SOURCES_H

#include "names.h"

typedef struct source_list {
  const sprof_profile *profile;
  const sprof_annotation *annotation;
  name_list *names;
  bool demangled;
  bool *is_kept; /* by listing; the owner frees it */
} source_list;

/* Keeps the hottest listings that fit, lists their names, and takes the size of both from `*room`.
 */
sprof_error *source_list_fill(source_list *list, uint64_t *room);

/* The members "sources" and "sources_left_out". A source is an array:
 *
 *   indexes of the names that it is for, and rows, each of which is
 *   {file, state} before the lines of a file, or [number, count, text, offsets, calls]. A call is
 *   [index of the name or else its text, count, whether it is inlined] */
void add_sources(json *out, const source_list *list);

#endif
