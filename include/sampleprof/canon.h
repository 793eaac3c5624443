/* GUIDs, canonical names, and the map of one module's symbols. */
#ifndef SAMPLEPROF_CANON_H
#define SAMPLEPROF_CANON_H

#include "base.h"

/* The first eight bytes of the MD5 of a spelled name, or the GUID of a bare one. */
SPROF_API uint64_t sprof_name_guid(sprof_name name);

/* The values of LLVM's attribute "sample-profile-suffix-elision-policy". */
enum {
  SPROF_POLICY_SELECTED = 0, /* cut .llvm.N, .part.N and .__uniq.N, in that order */
  SPROF_POLICY_ALL = 1,      /* cut at the first dot */
  SPROF_POLICY_NONE = 2
};

/* The prefix of `name` that the compiler looks up. `keep_uniq` spares the .__uniq. suffix; take
 * it from sprof_profile_keeps_uniq(). A bare GUID comes back as it is. */
SPROF_API sprof_name sprof_name_canonical(sprof_name name, uint32_t policy, bool keep_uniq);

/* The functions of one module, by original name, canonical name and alias. One map serves any
 * profile. Once it is filled, any number of threads may read it. */
typedef struct sprof_symbols sprof_symbols;

typedef struct sprof_symbol {
  sprof_name name; /* as the module spells it */
  void *handle;    /* the caller's own */
  uint32_t policy;
  uint32_t flags;
} sprof_symbol;

enum { SPROF_SYMBOL_DECLARATION = 1 /* the module calls it but has no body for it */ };

SPROF_API sprof_error *sprof_symbols_new(sprof_symbols **out);
SPROF_API void sprof_symbols_free(sprof_symbols *symbols);

/* Enters a symbol and copies its name. An empty name is never entered. A name that is already a
 * symbol stays one symbol, and a definition then replaces a declaration. */
SPROF_API sprof_error *sprof_symbols_add(sprof_symbols *symbols, const sprof_symbol *symbol);
/* Makes `alias`, exactly as given, one more name of the symbol whose original name is `name`. */
SPROF_API sprof_error *sprof_symbols_add_alias(sprof_symbols *symbols, sprof_name alias,
                                               sprof_name name);

/* Symbols are numbered in the order of entry. The name is valid until the map next changes. */
SPROF_API uint32_t sprof_symbols_count(const sprof_symbols *symbols);
SPROF_API sprof_symbol sprof_symbols_at(const sprof_symbols *symbols, uint32_t index);

/* The result of a lookup for a name that two symbols share. */
#define SPROF_AMBIGUOUS (UINT32_MAX - 1)

/* The index of the symbol that a profile's name or GUID stands for, SPROF_NONE or
 * SPROF_AMBIGUOUS. */
SPROF_API uint32_t sprof_symbols_find(const sprof_symbols *symbols, sprof_name name,
                                      bool keep_uniq);

/* The canonical form of a callee: under its own policy if it is a symbol of the map, and under
 * SPROF_POLICY_SELECTED if not. `symbols` may be NULL. */
SPROF_API sprof_name sprof_symbols_canonical(const sprof_symbols *symbols, sprof_name name,
                                             bool keep_uniq);

#endif
