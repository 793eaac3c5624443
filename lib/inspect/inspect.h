/* The inside of an inspector, and the scan that reads sections as they are stored.
 *
 * The loader sorts, merges and stops at the first fault. A scan does none of that, and shares only
 * the cursor with it, so `check` is a second opinion. */
#ifndef SPROF_INSPECT_INSPECT_H
#define SPROF_INSPECT_INSPECT_H

#include "format/extbinary.h"
#include "reader/extbinary/section_roles.h"

#include <sampleprof/inspect.h>

/* A name table as stored: in any order, and perhaps with repeats. */
typedef struct sprof_stored_names {
  SPROF_ARRAY(sprof_name) names;
  const sprof_section *section; /* that it was read from; NULL until then, or if there is none */
  uint32_t first_array_count;   /* of an Eytzinger table */
  bool damaged;                 /* so any id may be right */
} sprof_stored_names;

typedef struct sprof_stored_contexts {
  SPROF_ARRAY(sprof_span) contexts; /* each as it is encoded */
  const sprof_section *section;
  bool damaged;
} sprof_stored_contexts;

enum { SPROF_PART_LIMIT = 4 };

struct sprof_inspector {
  sprof_reader *reader;
  sprof_error *damage; /* to the header */
  sprof_file_info info;
  sprof_section parts[SPROF_PART_LIMIT]; /* of a raw or compact file */
  sprof_section_roles roles;             /* of an extbinary file, as far as it could be made */
  sprof_stored_names names;
  sprof_stored_contexts contexts;
};

/* A function's key and where its body starts, as the bodies or an offset table have it. */
typedef struct sprof_listing {
  uint64_t body;     /* from the start of the bodies */
  uint64_t position; /* of the record itself, as errors count */
  uint32_t key;
} sprof_listing;
typedef SPROF_ARRAY(sprof_listing) sprof_listings;

typedef struct sprof_scan {
  sprof_inspector *inspector;
  const sprof_section *section;
  sprof_cursor in;
  uint64_t summary_flags;
  sprof_record_fn report; /* NULL only validates */
  void *context;
  sprof_listings *listings; /* collects those of the section, unless it is NULL */
  sprof_buffer key_text;
} sprof_scan;

/* Opens the section, and reads the tables that it refers to. */
sprof_error *sprof_scan_begin(sprof_inspector *inspector, const sprof_section *section,
                              sprof_scan *scan);
/* Reads on to the end of the section or the first fault, which stays in the cursor. */
void sprof_scan_run(sprof_scan *scan);
/* Hands over the fault, if any. Bytes left over are one. */
sprof_error *sprof_scan_end(sprof_scan *scan);

/* The sections that sampleprof adds. */
void sprof_scan_index(sprof_scan *scan);
void sprof_scan_checksums(sprof_scan *scan);

/* Reports a record that began at `start`, unless the scan has failed. */
void sprof_scan_emit(const sprof_scan *scan, const uint8_t *start, const char *kind, uint32_t depth,
                     const sprof_field *fields, size_t field_count);

/* Fields are given as {KEY, NULL, NUMBER} or {KEY, NAME, 0}. */
#define SPROF_EMIT(scan, start, kind, depth, ...)                                                  \
  do {                                                                                             \
    if ((scan)->report) {                                                                          \
      const sprof_field fields[] = {__VA_ARGS__};                                                  \
      sprof_scan_emit(scan, start, kind, depth, fields, SPROF_COUNT_OF(fields));                   \
    }                                                                                              \
  } while (0)

/* The name or context of a function, valid until the next call. */
sprof_name sprof_scan_key(sprof_scan *scan, uint32_t key);

/* The first section of a type that is not empty, or NULL. */
const sprof_section *sprof_inspector_find(const sprof_inspector *inspector, uint64_t type);

#endif
