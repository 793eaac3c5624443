/* The checksums that --index adds. */
#ifndef SPROF_READER_EXTBINARY_CHECKSUMS_H
#define SPROF_READER_EXTBINARY_CHECKSUMS_H

#include "reader/extbinary/section_roles.h"

/* A file's checksums, each of one span of it. */
typedef struct sprof_checksums {
  const sprof_layout *layout;
  sprof_span covered;
  const uint8_t *sums;
  size_t count; /* 0 if the file has none */
} sprof_checksums;

/* Checks the section that holds them. */
sprof_error *sprof_checksums_open(sprof_reader *reader, const sprof_section_roles *roles,
                                  sprof_checksums *out);
sprof_error *sprof_checksums_verify(const sprof_checksums *self, size_t item);

/* Checks every byte of a file that has checksums, and passes any other. */
sprof_error *sprof_verify_checksums(sprof_reader *reader, const sprof_section_roles *roles);

#endif
