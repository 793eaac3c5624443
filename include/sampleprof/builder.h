/* Making a profile from nothing.
 *
 * Records may come in any order, and repeats add up. Names are copied. A builder keeps its first
 * error and ignores later calls, so only sprof_builder_finish() needs a check. One thread at a
 * time may use a builder. */
#ifndef SAMPLEPROF_BUILDER_H
#define SAMPLEPROF_BUILDER_H

#include "function.h"

typedef struct sprof_builder sprof_builder;

/* `flags` are SPROF_PROFILE_*. Those that follow from the content are set without being asked:
 * contexts, checksums, the should-inline attribute, GUIDs, the uniq suffix and vtable counts. */
SPROF_API sprof_error *sprof_builder_new(uint32_t flags, sprof_builder **out);
SPROF_API void sprof_builder_free(sprof_builder *builder);

/* Each `begin` opens a frame, which takes records until its sprof_builder_end(). */
SPROF_API void sprof_builder_begin_function(sprof_builder *builder, sprof_name name, uint64_t total,
                                            uint64_t head);
SPROF_API void sprof_builder_begin_context(sprof_builder *builder,
                                           const sprof_context_frame *frames, size_t count,
                                           uint64_t total, uint64_t head);
SPROF_API void sprof_builder_begin_inlinee(sprof_builder *builder, sprof_location site,
                                           sprof_name name, uint64_t total);
SPROF_API void sprof_builder_end(sprof_builder *builder);

/* Lines go up to 65535. A target does not add to its line's count, nor a line to any total. */
SPROF_API void sprof_builder_add_line(sprof_builder *builder, sprof_location location,
                                      uint64_t count);
SPROF_API void sprof_builder_add_target(sprof_builder *builder, sprof_location location,
                                        sprof_name name, uint64_t count);
SPROF_API void sprof_builder_add_vtable(sprof_builder *builder, sprof_location location,
                                        sprof_name name, uint64_t count);
SPROF_API void sprof_builder_set_checksum(sprof_builder *builder, uint64_t checksum);
SPROF_API void sprof_builder_set_attributes(sprof_builder *builder, uint32_t attributes);

/* Adds all of a function decoded from another profile. No frame may be open. */
SPROF_API void sprof_builder_add_function(sprof_builder *builder, const sprof_function *function);
/* Adds a name to the symbol list. */
SPROF_API void sprof_builder_add_symbol(sprof_builder *builder, sprof_name name);

/* Makes a profile of everything added so far. The caller still frees the builder. */
SPROF_API sprof_error *sprof_builder_finish(sprof_builder *builder, const sprof_host *host,
                                            sprof_profile **out);

#endif
