/* Several weighted profiles opened as one, for a compiler that is given several modules.
 *
 * Only the modules' functions are loaded and merged. Any number of threads may use an open set, and
 * no call takes a lock. Whatever a call returns lives as long as the set, unless it says otherwise.
 * Names are given as a module spells them, or as the profile does. */
#ifndef SAMPLEPROF_SET_H
#define SAMPLEPROF_SET_H

#include "merge.h"
#include "module.h"

typedef struct sprof_set sprof_set;

enum { SPROF_SET_MODULE_INLINE_ONLY = 1 /* it is not being compiled, but may be inlined from */ };

/* Modules are numbered by their place in the caller's array. This struct never changes. */
typedef struct sprof_set_module {
  const sprof_symbols *symbols; /* borrowed, and unchanged, until the set is freed */
  uint64_t flags;
} sprof_set_module;

enum {
  /* Merge the whole inputs, for the summary that sprof_merge() would give. Without this, the
   * summary of several inputs is estimated from theirs, as if they were runs of one program. */
  SPROF_SET_EXACT_SUMMARY = 1 << 0,
  /* Functions that no module defines belong to `options.home`, so the whole inputs are merged. */
  SPROF_SET_HOUSE_HOMELESS = 1 << 1
};

typedef struct sprof_set_options {
  size_t size;                    /* sizeof(sprof_set_options) */
  const sprof_host *host;         /* used only while the set is opened */
  const sprof_read_options *read; /* for the files, which are read with the host above */
  uint32_t flags;
  uint32_t home; /* a module that is being compiled */
  uint64_t seed; /* for sprof_set_find_or_synthesize() */
} sprof_set_options;

/* The inputs are those of sprof_merge(). There may be none, and there may be no modules. */
SPROF_API sprof_error *sprof_set_open(const sprof_input *inputs, size_t input_count,
                                      const sprof_set_module *modules, size_t module_count,
                                      const sprof_set_options *options, sprof_set **out);
SPROF_API void sprof_set_free(sprof_set *set);

/* All that was loaded, merged, under the set's summary and the flags of the whole inputs. */
SPROF_API const sprof_profile *sprof_set_profile(const sprof_set *set);

/* What loading one module from the merge of the whole inputs would give. `flags` are
 * SPROF_SELECT_*. The caller releases `*out`, which may outlive the set. */
SPROF_API sprof_error *sprof_set_select(const sprof_set *set, uint32_t module, uint64_t flags,
                                        sprof_profile **out);

/* The answer to a lookup. This struct never changes. */
typedef struct sprof_set_match {
  const sprof_profile *profile; /* NULL for a miss */
  /* The function's number in `profile`. It is SPROF_NONE for a miss, and for a function of a
   * context-sensitive profile that was only sampled under callers. */
  uint32_t index;
  bool synthetic;
} sprof_set_match;

/* The samples of a function that a module defines or declares. They are never synthetic. */
SPROF_API sprof_set_match sprof_set_find(const sprof_set *set, sprof_name name);

/* As sprof_set_find(), but a function that no input has gets the samples that sprof_synthesize()
 * would give it. The first description of a name stands: all threads get one and the same answer.
 * It is an error if an input has the function but the set did not load it. */
SPROF_API sprof_error *sprof_set_find_or_synthesize(const sprof_set *set,
                                                    const sprof_module_function *function,
                                                    sprof_set_match *out);

/* Whether any input has the function at top level or as the leaf of a context, loaded or not. The
 * first question about a function that no module names lists the functions of all inputs. */
SPROF_API sprof_error *sprof_set_contains(const sprof_set *set, sprof_name name, bool *out);

/* The one module that a profiled function belongs to, or SPROF_NONE: of those that define it, the
 * first that is being compiled, or else the first. */
SPROF_API uint32_t sprof_set_home(const sprof_set *set, sprof_name name);

/* A profiled function in one module. This struct comes in arrays and never changes. */
typedef struct sprof_set_function {
  sprof_name name; /* as the profile spells it */
  uint32_t index;  /* in sprof_set_profile(), as in sprof_set_match */
  uint32_t symbol; /* in the module's symbols; SPROF_NONE for a homeless function */
  uint32_t home;   /* another module, if that defines it too */
  uint32_t reserved;
} sprof_set_function;

/* The profiled functions that a module defines or houses, in name order. */
SPROF_API const sprof_set_function *sprof_set_functions(const sprof_set *set, uint32_t module,
                                                        size_t *count);

/* The functions of the inputs that no module defines, in name order. */
SPROF_API sprof_error *sprof_set_homeless(const sprof_set *set, const sprof_name **names,
                                          size_t *count);

#endif
