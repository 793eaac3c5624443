/* A profile: its kind, names, functions, summary and symbol list.
 *
 * A profile never changes, so any number of threads may query one without locks. Whatever a query
 * returns lives as long as the profile. */
#ifndef SAMPLEPROF_PROFILE_H
#define SAMPLEPROF_PROFILE_H

#include "canon.h"

typedef struct sprof_profile sprof_profile;

/* Profiles are reference-counted. Each call that makes one gives the caller one reference. */
SPROF_API sprof_profile *sprof_profile_retain(const sprof_profile *profile);
SPROF_API void sprof_profile_release(sprof_profile *profile);

enum {
  SPROF_PROFILE_CONTEXT = 1 << 0,    /* functions are keyed by calling context */
  SPROF_PROFILE_PROBE = 1 << 1,      /* locations are pseudo-probe ids; there are checksums */
  SPROF_PROFILE_PREINLINED = 1 << 2, /* attributes carry the pre-inliner's decisions */
  SPROF_PROFILE_FS = 1 << 3,         /* discriminators are flow-sensitive */
  SPROF_PROFILE_PARTIAL = 1 << 4,    /* a function without samples need not be cold */
  SPROF_PROFILE_MD5 = 1 << 5,        /* some or all names are bare GUIDs */
  SPROF_PROFILE_UNIQ = 1 << 6,       /* names carry the .__uniq. suffix */
  SPROF_PROFILE_VTABLES = 1 << 7     /* call sites may have vtable counts */
};

SPROF_API uint32_t sprof_profile_flags(const sprof_profile *profile);
/* The word for bit 0 to 31 of the flags, such as "context", or NULL if it has no meaning. */
SPROF_API const char *sprof_profile_flag_name(uint32_t bit);

/* Whether names keep their .__uniq. suffix when they are looked up here. As in LLVM, that is the
 * uniq flag of an extbinary file, and always so for the other formats. */
SPROF_API bool sprof_profile_keeps_uniq(const sprof_profile *profile);

/* Names are numbered in order: GUIDs by value, then strings bytewise. Each occurs once. */
SPROF_API uint32_t sprof_profile_name_count(const sprof_profile *profile);
SPROF_API sprof_name sprof_profile_name(const sprof_profile *profile, uint32_t id);
/* The id of a name, or SPROF_NONE. A name and its GUID find each other. */
SPROF_API uint32_t sprof_profile_find_name(const sprof_profile *profile, sprof_name name);

/* Top-level functions, or contexts, are numbered by total samples, most first, then by name. */
SPROF_API uint32_t sprof_profile_function_count(const sprof_profile *profile);
/* The function's name; for a context, that of its leaf. */
SPROF_API sprof_name sprof_profile_function_name(const sprof_profile *profile, uint32_t index);
SPROF_API uint64_t sprof_profile_function_total(const sprof_profile *profile, uint32_t index);
SPROF_API uint64_t sprof_profile_function_head(const sprof_profile *profile, uint32_t index);
/* The sum of the functions' totals, which stops at UINT64_MAX. */
SPROF_API uint64_t sprof_profile_total_samples(const sprof_profile *profile);

enum { SPROF_DENSITY_ENOUGH = 50 };

/* Warns the host if the profile has no samples, or too few to optimize well. `density`, unless it
 * is NULL, gets the measure: the least mean count per line among the densest functions that hold
 * 99% of the samples. */
SPROF_API sprof_error *sprof_profile_check_density(const sprof_profile *profile,
                                                   const sprof_host *host, double *density);
/* That measure alone, for the functions that hold `cutoff` millionths of the samples. */
SPROF_API sprof_error *sprof_profile_density(const sprof_profile *profile, uint64_t cutoff,
                                             const sprof_host *host, double *out);

/* The index of the function with exactly this name or GUID, or SPROF_NONE. In a context-sensitive
 * profile it finds the context that has no caller. */
SPROF_API uint32_t sprof_profile_find(const sprof_profile *profile, sprof_name name);

/* One frame of a calling context: a function, and where in it the next frame is called. Frames go
 * from the outermost caller to the leaf, whose site is zero. */
typedef struct sprof_context_frame {
  sprof_name name;
  sprof_location site;
} sprof_context_frame;

/* A function of a profile without contexts counts as a context of one frame. */
SPROF_API uint32_t sprof_profile_context_length(const sprof_profile *profile, uint32_t index);
SPROF_API sprof_context_frame sprof_profile_context_frame(const sprof_profile *profile,
                                                          uint32_t index, uint32_t position);
SPROF_API uint32_t sprof_profile_find_context(const sprof_profile *profile,
                                              const sprof_context_frame *frames, size_t count);

/* `count` counts of at least `min_count` make up `cutoff` millionths of all samples. */
typedef struct sprof_cutoff {
  uint64_t cutoff;
  uint64_t min_count;
  uint64_t count;
} sprof_cutoff;

/* Only the library makes summaries; later versions may add fields at the end. */
typedef struct sprof_summary {
  uint64_t total; /* of the body counts */
  uint64_t max_count;
  uint64_t max_head;
  uint64_t count_count;
  uint64_t function_count;
  const sprof_cutoff *cutoffs;
  size_t cutoff_count;
} sprof_summary;

/* The summary that the file stores, or else one computed on first use. A selection has the summary
 * of the whole profile that it came from. */
SPROF_API sprof_error *sprof_profile_summary(const sprof_profile *profile,
                                             const sprof_summary **out);

enum { SPROF_CUTOFF_HOT = 990000, SPROF_CUTOFF_COLD = 999999 };

/* The least count of the first entry that reaches `cutoff`, or 0 if none does. A count is hot from
 * the threshold at SPROF_CUTOFF_HOT up, and cold from the one at SPROF_CUTOFF_COLD down. */
SPROF_API uint64_t sprof_summary_threshold(const sprof_summary *summary, uint32_t cutoff);

/* The symbol list names the functions of the profiled binary, sampled or not, in name order. */
SPROF_API bool sprof_profile_has_symbol_list(const sprof_profile *profile);
SPROF_API uint32_t sprof_profile_symbol_count(const sprof_profile *profile);
SPROF_API sprof_name sprof_profile_symbol(const sprof_profile *profile, uint32_t index);
SPROF_API bool sprof_profile_lists_symbol(const sprof_profile *profile, sprof_name name);

enum {
  /* Leave out the functions of a split layout's flat part, as ThinLTO's post-link does. */
  SPROF_SELECT_SKIP_FLAT = 1 << 0,
  /* Ask `keep` about call targets too. A site that loses one loses all, and is marked
   * SPROF_LINE_INCOMPLETE, so that it never looks more monomorphic than it was. */
  SPROF_SELECT_FILTER_TARGETS = 1 << 1,
  /* Take all that LLVM's loader might consult: functions under the symbols' original and
   * `selected` names too, and every context that has a symbol in any frame. */
  SPROF_SELECT_FOR_COMPILER = 1 << 2
};

/* Which functions to take. One must pass every test that is set. */
typedef struct sprof_selection {
  size_t size; /* sizeof(sprof_selection) */
  /* Functions under a canonical name or alias of the map. Of a context-sensitive profile, contexts
   * that end in one, and those that continue them. The name table then keeps the module's names,
   * and the symbol list keeps no others. */
  const sprof_symbols *symbols;
  /* Asked at most once for each name, on the calling thread. A context goes by its leaf. */
  bool (*keep)(void *context, sprof_name name);
  void *keep_context;
  uint64_t min_samples; /* the least total */
  uint64_t flags;
} sprof_selection;

/* Part of a profile, under the summary and flags of the whole. */
SPROF_API sprof_error *sprof_profile_select(const sprof_profile *profile,
                                            const sprof_selection *selection, sprof_profile **out);

#endif
