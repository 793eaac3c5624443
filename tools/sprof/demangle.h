/* C++ and Rust names for people. For the main thread only. */
#ifndef SPROF_TOOLS_DEMANGLE_H
#define SPROF_TOOLS_DEMANGLE_H

#include <sampleprof/base.h>

/* The demangled name, valid until the next call, or `name` itself if it is not mangled. */
sprof_name demangle(sprof_name name);

/* Whether `text` is the demangled name, with or without its parameters. */
bool demangles_to(sprof_name name, const char *text);

#endif
