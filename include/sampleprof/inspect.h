/* Looking at a file as it is stored, damaged or not: its sections, their records, and its faults.
 */
#ifndef SAMPLEPROF_INSPECT_H
#define SAMPLEPROF_INSPECT_H

#include "reader.h"

/* An open file, for one thread at a time. What it returns lives as long as it does. */
typedef struct sprof_inspector sprof_inspector;

/* As sprof_reader_open() and sprof_reader_open_memory(), but a damaged header is no failure. */
SPROF_API sprof_error *sprof_inspector_open(const char *path, const sprof_read_options *options,
                                            sprof_inspector **out);
SPROF_API sprof_error *sprof_inspector_open_memory(const void *bytes, size_t size,
                                                   const char *label,
                                                   const sprof_read_options *options,
                                                   sprof_inspector **out);
SPROF_API void sprof_inspector_free(sprof_inspector *inspector);

/* Only the library makes these; later versions may add fields at the end. */
typedef struct sprof_file_info {
  const char *compression; /* of the whole file: "zstd", "gzip", "xz", "bzip2" or NULL */
  uint64_t size;           /* once that is taken off */
  uint64_t version;        /* 0 for text and gcov */
  uint64_t header_size;
  /* As many as could be read, which may lie outside the file. The parts of a raw or compact file
   * are given as the sections that they would be in extbinary. Text and gcov have none. */
  const sprof_section *sections;
  size_t section_count;
  uint32_t format;
} sprof_file_info;

SPROF_API const sprof_file_info *sprof_inspector_info(const sprof_inspector *inspector);

/* The name of bit 0 to 63 of a section's flags, or NULL if it has no known meaning. */
SPROF_API const char *sprof_section_flag_name(uint64_t type, uint32_t bit);

/* The bytes of section number `index`, inflated if they are compressed. `*offset` is that of the
 * first, as errors and records count. Of a plain section that is cut short, it gives what is left.
 */
SPROF_API sprof_error *sprof_inspector_content(sprof_inspector *inspector, size_t index,
                                               const void **bytes, size_t *size, uint64_t *offset);

typedef struct sprof_field {
  const char *key;
  const sprof_name *name; /* NULL for a number */
  uint64_t number;
} sprof_field;

/* One record of a section. It belongs to the latest record of a lesser depth. */
typedef struct sprof_record {
  const char *kind; /* "function", "line", "target" and so on */
  const sprof_field *fields;
  size_t field_count;
  uint64_t offset;
  uint32_t depth;
} sprof_record;

/* `record` is borrowed. */
typedef void (*sprof_record_fn)(void *context, const sprof_record *record);

/* Reports the records of section number `index` in their stored order, up to the first fault, which
 * it returns. A section of an unknown type has none. */
SPROF_API sprof_error *sprof_inspector_decode(sprof_inspector *inspector, size_t index,
                                              sprof_record_fn report, void *context);

enum {
  SPROF_FINDING_FAULT = 0,   /* the file is damaged, or contradicts itself */
  SPROF_FINDING_WARNING = 1, /* it is valid, but the compiler would ignore or misread some of it */
  SPROF_FINDING_NOTE = 2     /* it is unusual, and likely to be meant */
};

/* `finding` is borrowed. */
typedef void (*sprof_finding_fn)(void *context, uint32_t severity, const sprof_error *finding);

/* Validates the whole file and reports each finding. Those are not errors: the call fails only if
 * it cannot finish, as when memory runs out. */
SPROF_API sprof_error *sprof_inspector_check(sprof_inspector *inspector, sprof_finding_fn report,
                                             void *context);

#endif
