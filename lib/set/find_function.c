/* Lookups in a set. What they need beyond the open set, threads make for themselves and publish by
 * compare-and-swap. A thread that loses the race frees its own and takes the winner's. */
#include "set/compact_profile.h"
#include "set/set.h"
#include "synth/synthesize_function.h"

#include <stdlib.h>

/* The functions of all inputs, loaded or not. */
typedef struct sprof_set_roster {
  sprof_profile *list; /* of names alone */
  SPROF_ARRAY(sprof_name) homeless;
} roster;

/* A node of a trie that only grows. Each level goes by the next bits of the GUID. */
enum { TRIE_BITS = 2, TRIE_WIDTH = 1 << TRIE_BITS };
typedef struct sprof_synthetic {
  uint64_t guid;
  sprof_set_match match; /* owns its profile */
  _Atomic(struct sprof_synthetic *) children[TRIE_WIDTH];
} synthetic;

static void roster_free(roster *self) {
  if (!self)
    return;
  sprof_profile_release(self->list);
  free(self->homeless.items);
  free(self);
}

/* The trie is no deeper than a GUID is long. */
static void synthetic_free(synthetic *node) {
  if (!node)
    return;
  for (size_t i = 0; i < TRIE_WIDTH; i++)
    synthetic_free(atomic_load(&node->children[i]));
  sprof_profile_release((sprof_profile *)node->match.profile);
  free(node);
}

void sprof_set_late_free(sprof_set_late *late) {
  if (!late)
    return;
  roster_free(atomic_load(&late->roster));
  synthetic_free(atomic_load(&late->synthetics));
  free(late);
}

static sprof_error *read_roster(const sprof_set *set, roster *self) {
  SPROF_TRY(sprof_held_inputs_list(&set->held, &self->list));
  for (uint32_t i = 0; i < self->list->names.count; i++) {
    sprof_name name = sprof_profile_name(self->list, i);
    uint32_t id = sprof_set_resident(set, name);
    if ((id == SPROF_NONE || !set->residents[id].defined) && !SPROF_PUSH(self->homeless, name))
      return sprof_no_memory();
  }
  return NULL;
}

/* NULL after an error. */
static const roster *roster_of(const sprof_set *set, sprof_error **error) {
  roster *published = atomic_load(&set->late->roster);
  if (published)
    return published;
  roster *own = calloc(1, sizeof *own);
  *error = own ? read_roster(set, own) : sprof_no_memory();
  if (!*error && atomic_compare_exchange_strong(&set->late->roster, &published, own))
    return own;
  roster_free(own);
  return published;
}

/* What a name comes to in the loaded part of the inputs. */
typedef struct resolution {
  uint32_t id;  /* of a profiled function in `merged`, or SPROF_NONE */
  bool settled; /* the part that was not loaded cannot have it either */
} resolution;

static bool is_loaded(const sprof_set *set, sprof_name name) {
  return set->is_whole || sprof_symbols_find(set->wanted, name, true) != SPROF_NONE;
}

/* A module's symbol goes by its own policy, and any other name by the one given. */
static resolution resolve(const sprof_set *set, sprof_name name, uint32_t policy) {
  sprof_name_key key;
  uint32_t original = sprof_string_set_find(&set->originals, sprof_name_to_span(name, &key));
  if (original != SPROF_NONE)
    return (resolution){set->meanings.items[original], true};
  name = sprof_name_canonical(name, policy, set->merged->keeps_uniq);
  uint32_t id = sprof_set_resident(set, name);
  return (resolution){id, id != SPROF_NONE || is_loaded(set, name)};
}

/* A name that is no module's symbol may be the profile's own spelling, or may need its suffix cut.
 */
static uint32_t resolve_any(const sprof_set *set, sprof_name name) {
  resolution exact = resolve(set, name, SPROF_POLICY_NONE);
  return exact.id != SPROF_NONE ? exact.id : resolve(set, name, SPROF_POLICY_SELECTED).id;
}

static sprof_set_match match_of(const sprof_set *set, uint32_t id) {
  if (id == SPROF_NONE)
    return (sprof_set_match){.index = SPROF_NONE};
  return (sprof_set_match){.profile = set->merged, .index = set->residents[id].index};
}

sprof_set_match sprof_set_find(const sprof_set *set, sprof_name name) {
  return match_of(set, resolve_any(set, name));
}

uint32_t sprof_set_home(const sprof_set *set, sprof_name name) {
  uint32_t id = resolve_any(set, name);
  return id == SPROF_NONE ? SPROF_NONE : set->residents[id].home;
}

static sprof_error *is_in_inputs(const sprof_set *set, sprof_name name, uint32_t policy,
                                 bool *out) {
  resolution found = resolve(set, name, policy);
  *out = found.id != SPROF_NONE;
  if (found.settled)
    return NULL;
  sprof_error *error = NULL;
  const roster *all = roster_of(set, &error);
  if (!all)
    return error;
  name = sprof_name_canonical(name, policy, set->merged->keeps_uniq);
  *out = sprof_profile_find_name(all->list, name) != SPROF_NONE;
  return NULL;
}

sprof_error *sprof_set_contains(const sprof_set *set, sprof_name name, bool *out) {
  SPROF_TRY(is_in_inputs(set, name, SPROF_POLICY_NONE, out));
  return *out ? NULL : is_in_inputs(set, name, SPROF_POLICY_SELECTED, out);
}

sprof_error *sprof_set_homeless(const sprof_set *set, const sprof_name **names, size_t *count) {
  *names = NULL;
  *count = 0;
  sprof_error *error = NULL;
  const roster *all = roster_of(set, &error);
  if (!all)
    return error;
  *names = all->homeless.items;
  *count = all->homeless.count;
  return NULL;
}

/* The node for `guid`. If there is none, `fresh` becomes it, unless that is NULL. */
static synthetic *find_synthetic(sprof_set_late *late, uint64_t guid, synthetic *fresh) {
  _Atomic(synthetic *) *link = &late->synthetics;
  for (uint64_t path = guid;; path >>= TRIE_BITS) {
    synthetic *node = atomic_load(link);
    if (!node && (!fresh || atomic_compare_exchange_strong(link, &node, fresh)))
      return fresh;
    if (node->guid == guid)
      return node;
    link = &node->children[path % TRIE_WIDTH];
  }
}

static sprof_error *synthesize_match(const sprof_set *set, const sprof_module_function *function,
                                     sprof_name canonical, sprof_set_match *out) {
  uint32_t flags = set->merged->flags & SPROF_SYNTHESIZED_FLAGS;
  sprof_synthesis synthesis = {set->seed, set->merged->keeps_uniq, flags & SPROF_PROFILE_CONTEXT};
  sprof_builder *builder = NULL;
  sprof_profile *built = NULL;
  SPROF_TRY(sprof_builder_new(flags, &builder));
  sprof_error *error = sprof_synthesize_function(&synthesis, function, builder);
  if (!error)
    error = sprof_builder_finish(builder, NULL, &built);
  sprof_builder_free(builder);
  SPROF_TRY(error);
  /* A set may hold very many, and a builder's profile has room to spare. */
  sprof_profile *profile = sprof_profile_compact(built);
  sprof_profile_release(built);
  if (!profile)
    return sprof_no_memory();
  profile->keeps_uniq = synthesis.keep_uniq;
  *out = (sprof_set_match){profile, sprof_profile_find(profile, canonical), true};
  return NULL;
}

static sprof_error *synthesize(const sprof_set *set, const sprof_module_function *function,
                               sprof_set_match *out) {
  sprof_name name = sprof_name_canonical(function->name, function->policy, set->merged->keeps_uniq);
  uint64_t guid = sprof_name_guid(name);
  const synthetic *node = find_synthetic(set->late, guid, NULL);
  if (!node) {
    synthetic *own = calloc(1, sizeof *own);
    if (!own)
      return sprof_no_memory();
    own->guid = guid;
    sprof_error *error = synthesize_match(set, function, name, &own->match);
    node = error ? NULL : find_synthetic(set->late, guid, own);
    if (node != own)
      synthetic_free(own);
    SPROF_TRY(error);
  }
  *out = node->match;
  return NULL;
}

sprof_error *sprof_set_find_or_synthesize(const sprof_set *set,
                                          const sprof_module_function *function,
                                          sprof_set_match *out) {
  resolution found = resolve(set, function->name, function->policy);
  *out = match_of(set, found.id);
  if (found.id != SPROF_NONE)
    return NULL;
  bool unloaded = false;
  if (!found.settled)
    SPROF_TRY(is_in_inputs(set, function->name, function->policy, &unloaded));
  if (unloaded)
    return sprof_fail(SPROF_ERROR_ARGUMENT,
                      "%s has real samples that were not loaded, because no module of the set "
                      "names it",
                      sprof_label_of(function->name).text);
  return synthesize(set, function, out);
}
