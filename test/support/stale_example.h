/* A small program's lines and profiles, to refresh along any diff. Its source is the old side of
 * Inputs/diffs/edits.diff. */
#ifndef SPROF_TEST_STALE_EXAMPLE_H
#define SPROF_TEST_STALE_EXAMPLE_H

#include <sampleprof/sampleprof.h>

/* The profile as text: with inlinees, or else with contexts. */
const char *stale_example_profile(bool has_contexts);

/* With `has_program`, the new program has "work", "twice" and "_Z3putl". If the diff speaks of
 * "start", it has the lines of that too, as Inputs/diffs/split.diff leaves them. */
sprof_error *stale_example_refresh(const sprof_profile *profile, const char *diff, size_t size,
                                   bool has_program, sprof_refresh **out);

#endif
