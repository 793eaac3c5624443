/* C++ and Rust names for people. For the main thread only. */
#ifndef SPROF_TOOLS_DEMANGLE_H
#define SPROF_TOOLS_DEMANGLE_H

#include <sampleprof/context.h>

/* The demangled name, valid until the next call, or `name` itself if it is not mangled. */
sprof_name demangle(sprof_name name);

/* The `base_name` of a sprof_program: stores the demangled name without its parameters, and returns
 * its size, or 0 if the name is not mangled or does not fit. */
size_t demangle_base_name(void *context, const char *mangled, size_t size, char *out,
                          size_t capacity);

/* The `is_alias` of every --function: whether `typed` is the demangled form of `stored`, with or
 * without its parameters, template arguments and outer scopes. Blanks do not count. */
bool demangles_to(void *context, const sprof_name *stored, const sprof_name *typed);

/* What --function=TEXT asks for: a name as stored or demangled, a GUID, or a context of those. */
static inline sprof_query function_query(const char *text) {
  return (sprof_query){.size = sizeof(sprof_query), .text = text, .is_alias = demangles_to};
}

#endif
