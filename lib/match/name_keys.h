/* The parts of a function's name that survive each kind of change. All take spelled names. */
#ifndef SPROF_MATCH_NAME_KEYS_H
#define SPROF_MATCH_NAME_KEYS_H

#include "base/buffer.h"

bool sprof_name_has(sprof_name name, const char *part);

/* The name as the front end gave it: without the suffixes of later passes, but with .__uniq.N. A
 * GUID comes back as it is. */
sprof_name sprof_name_original(sprof_name name);

/* The name without any suffix. Clang also mangles a static C function that it makes unique, so the
 * `plain` stem of "_ZL3fooi.__uniq.1" is "foo". */
sprof_name sprof_name_stem(sprof_name name, bool plain);

bool sprof_name_is_rust(sprof_name stem);

/* Appends the stem without what changes from one toolchain or build to the next: Rust's hashes, and
 * the version in libc++'s ABI tags. */
void sprof_put_unhashed(sprof_buffer *out, sprof_name stem);

/* Appends what tells apart the several symbols of one C++ constructor or destructor. */
void sprof_put_variant(sprof_buffer *out, sprof_name stem);
/* Whether the names are those of the complete and the base variant of one constructor or
 * destructor. */
bool sprof_names_are_variants(sprof_name complete, sprof_name base);

#endif
