/* The inside of a profile.
 *
 *   entries, in function order --> key --> names, or contexts --> names
 *      |                                   ascending string tables
 *      +--> body, metadata: in extbinary encoding, in the file or in the pool
 *
 * Every profile that a caller sees is canonical: the tables ascend, so ids compare as names and
 * contexts do and none repeats; no two entries have one key; and each body is in LLVM's order.
 * Tables may hold more than the entries use. A profile that is not yet so is "loose", and only
 * sprof_combine() takes one. */
#ifndef SPROF_MODEL_PROFILE_PROFILE_H
#define SPROF_MODEL_PROFILE_PROFILE_H

#include "canon/names.h"
#include "model/function/function.h"

#include <stdatomic.h>

/* How an entry is encoded, and where it came from. */
enum {
  SPROF_ENTRY_VTABLES = 1 << 0,    /* each node ends in vtable counts */
  SPROF_ENTRY_CHECKSUMS = 1 << 1,  /* the metadata has checksums */
  SPROF_ENTRY_ATTRIBUTES = 1 << 2, /* the metadata has attributes */
  SPROF_ENTRY_NESTED = 1 << 3,     /* the metadata goes on into the inlinees */
  SPROF_ENTRY_LINE_FLAGS = 1 << 4, /* each line is followed by its flags; never so in a file */
  SPROF_ENTRY_FLAT = 1 << 5,       /* see sprof_function.flat */
  SPROF_ENTRY_HAS_INLINEES = 1 << 6,
  SPROF_ENTRY_OVERFLOWED = 1 << 7,   /* a count was cut, and nobody has been warned yet */
  SPROF_ENTRY_OWN_METADATA = 1 << 8, /* it was encoded here; a file's may leave inlinees out */
  SPROF_ENTRY_MARKED = 1 << 9        /* see sprof_store_add_marked() */
};

typedef struct sprof_entry {
  const uint8_t *body;     /* head, key, and the rest of the node */
  const uint8_t *metadata; /* what follows the key in the metadata record, or NULL */
  uint64_t total;
  uint64_t head;
  uint32_t body_size;
  uint32_t metadata_size;
  uint32_t key;
  uint32_t leaf; /* the name of frame 0, which for a context would take two more cache misses */
  uint32_t flags;
} sprof_entry;

/* Asks the processor for an entry's bytes, a few entries before they are decoded. */
static inline void sprof_entry_prefetch(const sprof_entry *entry) {
  enum { LINE = 64, LINES = 6 };
  /* A masked load of a body's last bytes waits for all 64, even those past its end. */
  for (size_t i = 0; i < LINES; i++) {
    uintptr_t place = (uintptr_t)entry->body + sprof_min(i * LINE, entry->body_size + LINE - 1);
    sprof_prefetch((const void *)place); /* NOLINT(performance-no-int-to-ptr) */
  }
  for (size_t i = 0; entry->metadata && i < LINES / 2; i++)
    sprof_prefetch(entry->metadata + sprof_min(i * LINE, entry->metadata_size));
}

/* Something that a profile's pointers lead into, and how to let go of it. */
typedef struct sprof_owner {
  void *object;
  void (*release)(void *object);
} sprof_owner;

struct sprof_profile {
  atomic_size_t references;
  uint32_t flags;
  bool loose;
  bool unchecked; /* loose, and nobody has looked at its bodies; see sprof_profile_open_unchecked()
                   */
  bool keeps_uniq;
  bool has_symbol_list; /* a selection may have a list of which no name is left */
  bool is_slice;        /* selected by module: its names, summary and flags are written as is */
  bool all_names_used;  /* known to need no pruning when it is written */
  sprof_strings names;
  sprof_strings contexts; /* see format/context.h */
  sprof_strings symbols;
  sprof_entry *entries;
  uint32_t entry_count;
  uint32_t *entry_of_key; /* SPROF_NONE for a key without a function */
  const sprof_summary *stored_summary;

  /* What only gcov has. The timestamps are by name id, and 0 or past the count is none. */
  uint32_t gcov_versions; /* bit v for each version read, with "*704" as 0 */
  bool has_sources;       /* some names are as SPROF_READ_GCOV_SOURCES leaves them */
  uint32_t timestamp_count;
  uint64_t *timestamps;

  /* Made on first use and published by compare-and-swap. Each is one malloc'd block. */
  _Atomic(sprof_summary *) computed_summary;
  _Atomic(struct sprof_guid_index *) name_guids;
  _Atomic(struct sprof_guid_index *) symbol_guids;
  _Atomic(uint32_t *) context_uses; /* see model/excerpt.c */

  sprof_pool pool;
  sprof_owner owner;
};

static inline bool sprof_profile_has_contexts(const sprof_profile *profile) {
  return profile->flags & SPROF_PROFILE_CONTEXT;
}

/* The table that keys index. */
static inline const sprof_strings *sprof_profile_keys(const sprof_profile *profile) {
  return sprof_profile_has_contexts(profile) ? &profile->contexts : &profile->names;
}

/* When the function with this name id was first sampled, or 0. */
static inline uint64_t sprof_profile_timestamp(const sprof_profile *profile, uint32_t name) {
  return name < profile->timestamp_count ? profile->timestamps[name] : 0;
}

/* Keeps the earlier of two timestamps. */
static inline void sprof_timestamp_add(uint64_t *kept, uint64_t timestamp) {
  if (timestamp && (!*kept || timestamp < *kept))
    *kept = timestamp;
}

/* An empty profile with one reference, or NULL without memory. */
sprof_profile *sprof_profile_new(uint32_t flags);

/* A profile that shares everything with `source` and keeps it alive, or NULL without memory. The
 * caller may change its flags and replace its tables or entries, from its own pool, before anyone
 * else sees it. It has the source's stored summary, so clear that if the counts change. */
sprof_profile *sprof_profile_derive(const sprof_profile *source);

/* Fills a zeroed struct with the same, to be borrowed and not released. */
void sprof_profile_view(const sprof_profile *source, sprof_profile *view);

/* A new reference to the profile, as another's owner. */
sprof_owner sprof_profile_owner(const sprof_profile *profile);

/* The end of a call that makes a profile: stores it in `*out`, or on an error releases it and
 * stores NULL. Returns `error`. */
sprof_error *sprof_profile_deliver(sprof_profile *profile, sprof_error *error, sprof_profile **out);

/* Puts entries with distinct keys in function order and fills `entry_of_key`. They may move to
 * a new array. */
sprof_error *sprof_profile_seal(sprof_profile *profile, uint32_t threads);

/* The functions i for which keep[i] is set, with no stored summary. Nothing is re-encoded. */
sprof_error *sprof_profile_subset(const sprof_profile *profile, const bool *keep,
                                  sprof_profile **out);

/* The id of the function's name, or of its context's leaf. */
uint32_t sprof_profile_leaf(const sprof_profile *profile, uint32_t key);

/* Appends a key as LLVM prints it: a name, or "main:1 @ f" without brackets. */
void sprof_put_key(sprof_buffer *buffer, const sprof_profile *profile, uint32_t key);

/* The same for a message. */
sprof_label sprof_key_label(const sprof_profile *profile, uint32_t key);

/* "context-sensitive probe-based", "line-based" and so on, for messages. */
const char *sprof_profile_kind(uint32_t flags);

/* Fails, naming both, unless the profiles agree on contexts and on probes. One without functions
 * agrees with any. */
sprof_error *sprof_kinds_check(const sprof_profile *first, const char *first_label,
                               const sprof_profile *second, const char *second_label);

#endif
