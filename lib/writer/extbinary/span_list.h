/* A binary file as a list of spans, so that names and bodies are never copied to be written. */
#ifndef SPROF_WRITER_EXTBINARY_SPAN_LIST_H
#define SPROF_WRITER_EXTBINARY_SPAN_LIST_H

#include "model/profile/profile.h"

#include <sampleprof/io.h>

/* A zeroed list is empty. One that runs out of memory says so in `failed`. */
typedef struct sprof_span_list {
  SPROF_ARRAY(sprof_span) spans;
  uint64_t size;
  sprof_pool pool; /* the bytes that the list owns */
  bool failed;
} sprof_span_list;

/* Borrows the bytes. */
void sprof_span_list_add(sprof_span_list *list, sprof_span bytes);
/* Takes over the buffer's bytes, or its failure, and leaves it empty. */
void sprof_span_list_take(sprof_span_list *list, sprof_buffer *buffer);
/* Copies them all into one run that the list then holds as its only span. */
sprof_span sprof_span_list_flatten(sprof_span_list *list);
/* Where each span starts, for the caller to free, or NULL without memory. */
uint64_t *sprof_span_list_starts(const sprof_span_list *list);
/* The `size` bytes at `offset` as one run, in `spare` if they must be gathered. The data is NULL
 * without memory. */
sprof_span sprof_span_list_range(const sprof_span_list *list, const uint64_t *starts,
                                 uint64_t offset, size_t size, sprof_buffer *spare);
/* Writes a list that has not failed. */
sprof_error *sprof_span_list_write(const sprof_span_list *list, uint32_t threads,
                                   sprof_output *output);
void sprof_span_list_free(sprof_span_list *list);

/* The records that raw binary and extbinary share. */
void sprof_put_magic(sprof_buffer *buffer, uint64_t magic, uint64_t version);
void sprof_put_summary(sprof_buffer *buffer, const sprof_summary *summary);
/* Names `first` up to `end`, each ending in a NUL, with GUIDs in decimal. */
void sprof_span_list_add_names(sprof_span_list *list, const sprof_strings *names, uint32_t first,
                               uint32_t end);

/* The entry's body with `encoding`: its own bytes if it has that, or else new ones in `pool`. */
sprof_error *sprof_body_as(const sprof_profile *profile, const sprof_entry *entry,
                           uint32_t encoding, sprof_function *scratch, sprof_pool *pool,
                           sprof_span *out);

#endif
