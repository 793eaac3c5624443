/* The sections that --index adds. */
#ifndef SPROF_WRITER_EXTBINARY_INDEX_H
#define SPROF_WRITER_EXTBINARY_INDEX_H

#include "writer/extbinary/sections.h"

/* The profile with every name replaced by its GUID. */
sprof_error *sprof_hash_names(const sprof_profile *profile, const sprof_host *host,
                              sprof_profile **out);

/* The profile as an indexed file holds it: with `md5` its names are GUIDs, and so in their order,
 * and its entries are in the order of their keys, which only the extbinary writer can take. */
sprof_error *sprof_index_arrange(const sprof_profile *profile, bool md5, const sprof_host *host,
                                 sprof_profile **out);

/* Fills the index of an image whose other sections have their final sizes. */
sprof_error *sprof_index_fill(sprof_image *image);

/* Appends the checksum section for all that is in `file`. */
sprof_error *sprof_checksums_append(sprof_span_list *file, const sprof_host *host);

#endif
