/* Seeded profiles of every kind, for property tests. Only the public API makes them. */
#ifndef SPROF_TEST_GENERATE_H
#define SPROF_TEST_GENERATE_H

#include <sampleprof/sampleprof.h>

/* SplitMix64: the same numbers on every machine. */
uint64_t random_next(uint64_t *state);
uint32_t random_below(uint64_t *state, uint32_t limit);
/* A number of 1 to `most_bits` bits, with each width as likely as the others. */
uint64_t random_width(uint64_t *state, uint32_t most_bits);

typedef struct profile_kind {
  const char *label;
  uint32_t flags; /* SPROF_PROFILE_* */
} profile_kind;

/* Each flag alone, and the combinations that compilers use. The first is plain. */
extern const profile_kind profile_kinds[];
extern const size_t profile_kind_count;

typedef struct profile_shape {
  uint64_t seed;
  /* Names and checksums follow from this alone, so profiles of one program merge cleanly. */
  uint64_t program;
  uint32_t flags;          /* SPROF_PROFILE_* */
  uint32_t function_count; /* at most; repeats add up */
  bool symbol_list;
  bool huge_counts; /* up to 2^50, where they are otherwise below 2^24 */
} profile_shape;

/* Names are drawn from this many, some of which get no samples. */
uint32_t generated_name_count(const profile_shape *shape);

typedef struct generated_name {
  char text[160];
} generated_name;
/* The spelling of name `index`, also where the profile holds its GUID. */
generated_name generate_name(const profile_shape *shape, uint32_t index);

/* Records come unsorted and repeated, with ties and zeros among the counts. LLVM's text format can
 * hold all but the FS, partial and MD5 flags and the symbol list. */
sprof_error *generate_profile(const profile_shape *shape, sprof_profile **out);

#endif
