/* Which module each function of a set belongs to, in time linear in the modules' symbols. */
#include "canon/symbols.h"
#include "set/set.h"

#include "base/sort.h"

#include <stdlib.h>

typedef struct housing {
  sprof_set *set;
  SPROF_ARRAY(sprof_pair) defined; /* by the module in hand: a name of `merged`, and a symbol */
} housing;

uint32_t sprof_set_resident(const sprof_set *set, sprof_name name) {
  uint32_t id = sprof_profile_find_name(set->merged, name);
  return id != SPROF_NONE && set->residents[id].profiled ? id : SPROF_NONE;
}

/* The contexts under a module's function bring in some of the samples of other functions. Those
 * functions do not count as loaded. */
static sprof_error *find_residents(sprof_set *set) {
  const sprof_profile *merged = set->merged;
  set->residents = sprof_allocate(merged->names.count, sizeof *set->residents);
  if (!set->residents)
    return sprof_no_memory();
  for (uint32_t id = 0; id < merged->names.count; id++)
    set->residents[id] = (sprof_resident){.index = SPROF_NONE, .home = SPROF_NONE};
  for (uint32_t index = 0; index < merged->entry_count; index++) {
    uint32_t id = sprof_profile_leaf(merged, merged->entries[index].key);
    sprof_resident *resident = &set->residents[id];
    resident->profiled =
        resident->profiled || set->is_whole ||
        sprof_symbols_find(set->wanted, sprof_profile_name(merged, id), true) != SPROF_NONE;
    if (sprof_profile_context_length(merged, index) == 1)
      resident->index = index;
  }
  return NULL;
}

/* Notes that the module's symbol `index` goes by `name` in profiles. */
static sprof_error *bind_name(housing *self, const sprof_symbols *symbols, uint32_t index,
                              sprof_name name) {
  sprof_set *set = self->set;
  sprof_symbol symbol = sprof_symbols_at(symbols, index);
  sprof_name_key key;
  uint32_t original =
      sprof_string_set_intern(&set->originals, sprof_name_to_span(symbol.name, &key));
  if (original == SPROF_NONE ||
      (original == set->meanings.count && !SPROF_PUSH(set->meanings, SPROF_NONE)))
    return sprof_no_memory();
  uint32_t id = sprof_set_resident(set, name);
  if (set->meanings.items[original] == SPROF_NONE)
    set->meanings.items[original] = id;
  if (id == SPROF_NONE || symbol.flags & SPROF_SYMBOL_DECLARATION)
    return NULL;
  return SPROF_PUSH(self->defined, (sprof_pair){id, index}) ? NULL : sprof_no_memory();
}

/* Canonical names come first, so they win over aliases. */
static sprof_error *bind_symbols(housing *self, const sprof_symbols *symbols) {
  bool keep_uniq = self->set->merged->keeps_uniq;
  for (uint32_t index = 0; index < sprof_symbols_count(symbols); index++) {
    sprof_symbol symbol = sprof_symbols_at(symbols, index);
    SPROF_TRY(bind_name(self, symbols, index,
                        sprof_name_canonical(symbol.name, symbol.policy, keep_uniq)));
  }
  sprof_strings forms = sprof_symbols_forms(symbols);
  for (uint32_t form = 0; form < forms.count; form++) {
    sprof_name name = sprof_names_at(&forms, form);
    uint32_t index = sprof_symbols_find(symbols, name, keep_uniq);
    if (index < SPROF_AMBIGUOUS && sprof_symbols_wants(symbols, form, keep_uniq, false))
      SPROF_TRY(bind_name(self, symbols, index, name));
  }
  return NULL;
}

/* Lists the functions in `self->defined` as the module's, and makes it the home of those without.
 */
static sprof_error *move_in(housing *self, uint32_t module) {
  sprof_set *set = self->set;
  if (!sprof_sort_pairs(self->defined.items, self->defined.count))
    return sprof_no_memory();
  set->members[module].functions.count = 0;
  for (size_t i = 0; i < self->defined.count; i++) {
    sprof_pair pair = self->defined.items[i];
    if (i && pair.key == self->defined.items[i - 1].key)
      continue;
    sprof_resident *resident = &set->residents[pair.key];
    resident->defined |= pair.value != SPROF_NONE;
    if (resident->home == SPROF_NONE)
      resident->home = module;
    sprof_set_function function = {sprof_profile_name(set->merged, (uint32_t)pair.key),
                                   resident->index, (uint32_t)pair.value, resident->home, 0};
    if (!SPROF_PUSH(set->members[module].functions, function))
      return sprof_no_memory();
  }
  return NULL;
}

static sprof_error *house_members(housing *self, uint64_t flags) {
  for (uint32_t module = 0; module < self->set->member_count; module++) {
    const sprof_set_module *member = &self->set->members[module].module;
    if (member->flags != flags)
      continue;
    self->defined.count = 0;
    SPROF_TRY(bind_symbols(self, member->symbols));
    SPROF_TRY(move_in(self, module));
  }
  return NULL;
}

static sprof_error *house_homeless(housing *self, uint32_t shelter) {
  const sprof_set *set = self->set;
  self->defined.count = 0;
  SPROF_TRY(bind_symbols(self, set->members[shelter].module.symbols));
  for (uint32_t id = 0; id < set->merged->names.count; id++)
    if (set->residents[id].profiled && !set->residents[id].defined &&
        !SPROF_PUSH(self->defined, (sprof_pair){id, SPROF_NONE}))
      return sprof_no_memory();
  return move_in(self, shelter);
}

sprof_error *sprof_set_assign_homes(sprof_set *set, uint32_t shelter) {
  SPROF_TRY(find_residents(set));
  housing self = {.set = set};
  sprof_error *error = house_members(&self, 0);
  if (!error)
    error = house_members(&self, SPROF_SET_MODULE_INLINE_ONLY);
  if (!error && shelter != SPROF_NONE)
    error = house_homeless(&self, shelter);
  free(self.defined.items);
  return error;
}
