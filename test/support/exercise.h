/* What the fuzzers and the tests of hostile input do with bytes of unknown origin. Refusing them is
 * always right. A broken promise of the library prints its place and aborts. */
#ifndef SPROF_TEST_EXERCISE_H
#define SPROF_TEST_EXERCISE_H

#include <sampleprof/sampleprof.h>

/* SPROF_FORMAT_*, or SPROF_NONE if even the header is refused. */
uint32_t exercise_format(const void *bytes, size_t size);
bool exercise_has_index(const void *bytes, size_t size);

/* Each returns whether the bytes were accepted. */

/* Loads all of it, and asks every query of every function. */
bool exercise_whole(const void *bytes, size_t size);
/* Loads a module of common short names, in several ways. */
bool exercise_module(const void *bytes, size_t size);
/* What is read must be written, in each format that can hold it, and read back the same. */
bool exercise_round_trip(const void *bytes, size_t size);
/* Decodes each section, and checks the file. What passes the check must load. */
bool exercise_inspector(const void *bytes, size_t size);
/* Takes them for a diff. A refresh along it must report every sample that it drops. */
bool exercise_patch(const void *bytes, size_t size);

#endif
