/* Transforms and edits. Each leaves `profile` as it is and gives a reference to the result, which
 * keeps the flags, metadata and symbol list unless the edit is about them. `host` may be NULL. */
#ifndef SAMPLEPROF_EDIT_H
#define SAMPLEPROF_EDIT_H

#include "writer.h"

/* Makes every inlinee, and the leaf of every context, a top-level function. */
SPROF_API sprof_error *sprof_profile_flatten(const sprof_profile *profile, const sprof_host *host,
                                             sprof_profile **out);

enum {
  /* A context that becomes an inlinee also counts towards its function's own profile. */
  SPROF_NEST_KEEP_BASE = 1 << 0
};

/* Makes each context an inlinee of its caller's. A profile without contexts stays as it is. */
SPROF_API sprof_error *sprof_profile_nest(const sprof_profile *profile, uint32_t flags,
                                          const sprof_host *host, sprof_profile **out);

/* The least count at `cutoff` millionths of the profile's own counts, whatever summary its file
 * stored. `flags` may hold one of SPROF_WRITE_SUMMARY_*. */
SPROF_API sprof_error *sprof_profile_threshold(const sprof_profile *profile, uint32_t cutoff,
                                               uint32_t flags, const sprof_host *host,
                                               uint64_t *out);

/* Cuts each context with a total below `threshold` to its last `depth` frames, clears its
 * attributes, and merges those that then coincide. With a depth of 0 they all become one,
 * whose name is empty. sprof_profile_keep_min_samples() trims them. */
SPROF_API sprof_error *sprof_profile_merge_cold(const sprof_profile *profile, uint64_t threshold,
                                                uint32_t depth, const sprof_host *host,
                                                sprof_profile **out);

enum {
  /* Filter inlined copies too. The samples of one that goes leave its callers' totals. */
  SPROF_FILTER_INLINEES = 1 << 0
};

/* Keeps the functions whose name or context matches `keep` and not `drop`. Each is an unanchored
 * regular expression in LLVM's dialect, without back-references, or NULL. A bare GUID matches by
 * its digits, or by a whole name that the pattern spells out; a pattern that needs to see the
 * spelling is an error. Text that fails as a pattern, or matches nothing, is tried as a
 * sprof_query, and so is a context in brackets. */
SPROF_API sprof_error *sprof_profile_filter(const sprof_profile *profile, const char *keep,
                                            const char *drop, uint32_t flags,
                                            const sprof_host *host, sprof_profile **out);

typedef struct sprof_filter_options {
  size_t size; /* sizeof(sprof_filter_options) */
  const sprof_host *host;
  const char *keep;
  const char *drop;
  uint64_t flags;
  /* As in sprof_query. */
  bool (*is_alias)(void *context, const sprof_name *stored, const sprof_name *typed);
  void *alias_context;
} sprof_filter_options;

/* The same, for a caller that knows other ways to write a name. */
SPROF_API sprof_error *sprof_profile_apply_filter(const sprof_profile *profile,
                                                  const sprof_filter_options *options,
                                                  sprof_profile **out);

/* The first `count` functions, which are those with the most samples. */
SPROF_API sprof_error *sprof_profile_keep_hottest(const sprof_profile *profile, uint64_t count,
                                                  sprof_profile **out);
/* The fewest of the hottest functions whose totals reach `percent` of all totals. */
SPROF_API sprof_error *sprof_profile_keep_share(const sprof_profile *profile, double percent,
                                                sprof_profile **out);
/* The functions with a total of at least `samples`. */
SPROF_API sprof_error *sprof_profile_keep_min_samples(const sprof_profile *profile,
                                                      uint64_t samples, sprof_profile **out);
/* Drops the coldest functions, in LLVM's steps, until `options` write at most `size` bytes. */
SPROF_API sprof_error *sprof_profile_limit_size(const sprof_profile *profile, uint64_t size,
                                                const sprof_write_options *options,
                                                sprof_profile **out);

/* Drops each group of at least `group_size` functions with the same body and counts, as a linker
 * leaves them when it folds identical code. `group_size` is at least 2. */
SPROF_API sprof_error *sprof_profile_drop_folded(const sprof_profile *profile, uint64_t group_size,
                                                 sprof_profile **out);

/* Keeps the `count` hottest call targets of each line. The lines' own counts stay. */
SPROF_API sprof_error *sprof_profile_limit_targets(const sprof_profile *profile, uint64_t count,
                                                   const sprof_host *host, sprof_profile **out);

/* Cuts .llvm.N and .part.N from every name, as the compiler does from those it looks up, and
 * merges what then coincides. The .__uniq. suffix tells functions apart, and stays. */
SPROF_API sprof_error *sprof_profile_strip_suffixes(const sprof_profile *profile,
                                                    const sprof_host *host, sprof_profile **out);

/* Spells each bare GUID that belongs to one of `names`, or to a canonical form of one. The host is
 * warned if some are left. */
SPROF_API sprof_error *sprof_profile_spell_names(const sprof_profile *profile,
                                                 const sprof_name *names, size_t count,
                                                 const sprof_host *host, sprof_profile **out);

/* Adds `names` to the symbol list. */
SPROF_API sprof_error *sprof_profile_add_symbols(const sprof_profile *profile,
                                                 const sprof_name *names, size_t count,
                                                 const sprof_host *host, sprof_profile **out);
SPROF_API sprof_error *sprof_profile_drop_symbols(const sprof_profile *profile,
                                                  sprof_profile **out);

#endif
