/* The symbol map. Each symbol enters its spellings for both values of the uniq flag, which is why
 * one map serves any profile. */
#include "canon/symbols.h"

#include "canon/guid_index.h"

#include <stdatomic.h>
#include <stdlib.h>

/* The arrays are indexed by keep_uniq. */
typedef struct form {
  uint32_t original; /* the symbol of this very name, or SPROF_NONE */
  uint32_t owner[2]; /* what sprof_symbols_find() gives */
  bool canonical[2];
  bool selected[2];
} form;

typedef struct symbol {
  void *handle;
  uint32_t form;
  uint32_t policy;
  uint32_t flags;
} symbol;

struct sprof_symbols {
  sprof_string_set spellings;
  SPROF_ARRAY(form) forms;
  SPROF_ARRAY(symbol) symbols;
  bool has_guids;
  _Atomic(sprof_guid_index *) by_guid; /* made on first use, dropped by any change */
};

sprof_error *sprof_symbols_new(sprof_symbols **out) {
  *out = calloc(1, sizeof **out);
  return *out ? NULL : sprof_no_memory();
}

void sprof_symbols_free(sprof_symbols *symbols) {
  if (!symbols)
    return;
  sprof_string_set_free(&symbols->spellings);
  free(symbols->forms.items);
  free(symbols->symbols.items);
  free(atomic_load(&symbols->by_guid));
  free(symbols);
}

/* The form of a name, or SPROF_NONE without memory. */
static uint32_t enter(sprof_symbols *symbols, sprof_name name) {
  if (!SPROF_RESERVE(symbols->forms, 1U))
    return SPROF_NONE;
  sprof_name_key key;
  uint32_t id = sprof_string_set_intern(&symbols->spellings, sprof_name_to_span(name, &key));
  if (id == symbols->forms.count) {
    symbols->forms.items[symbols->forms.count++] =
        (form){.original = SPROF_NONE, .owner = {SPROF_NONE, SPROF_NONE}};
    symbols->has_guids |= !name.text;
    free(atomic_exchange(&symbols->by_guid, NULL));
  }
  return id;
}

static void claim(uint32_t *owner, uint32_t index) {
  *owner = *owner == SPROF_NONE || *owner == index ? index : SPROF_AMBIGUOUS;
}

static bool is_empty(sprof_name name) { return name.text ? name.size == 0 : name.guid == 0; }

/* Enters what `policy` leaves of a name whose own form is `original`. Nothing may be left. */
static bool enter_cut(sprof_symbols *symbols, sprof_name name, uint32_t original, uint32_t policy,
                      bool keep_uniq, uint32_t *out) {
  sprof_name cut = sprof_name_canonical(name, policy, keep_uniq);
  *out = SPROF_NONE;
  if (is_empty(cut))
    return true;
  *out = cut.size == name.size ? original : enter(symbols, cut);
  return *out != SPROF_NONE;
}

sprof_error *sprof_symbols_add(sprof_symbols *symbols, const sprof_symbol *added) {
  if (added->policy > SPROF_POLICY_NONE)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "%u is not a suffix policy", added->policy);
  SPROF_TRY(sprof_name_check(added->name));
  if (is_empty(added->name))
    return NULL;

  uint32_t original = enter(symbols, added->name);
  uint32_t canonical[2] = {original, original};
  uint32_t selected[2] = {original, original};
  bool has_suffix = added->name.text && memchr(added->name.text, '.', added->name.size);
  bool fits = original != SPROF_NONE && SPROF_RESERVE(symbols->symbols, 1U);
  for (int uniq = 0; uniq < 2 && fits && has_suffix; uniq++)
    fits = enter_cut(symbols, added->name, original, added->policy, uniq, &canonical[uniq]) &&
           enter_cut(symbols, added->name, original, SPROF_POLICY_SELECTED, uniq, &selected[uniq]);
  if (!fits)
    return sprof_no_memory();

  form *forms = symbols->forms.items;
  symbol entry = {added->handle, original, added->policy, added->flags};
  uint32_t index = forms[original].original;
  if (index == SPROF_NONE) {
    index = forms[original].original = (uint32_t)symbols->symbols.count++;
    symbols->symbols.items[index] = entry;
  } else if (symbols->symbols.items[index].flags & ~entry.flags & SPROF_SYMBOL_DECLARATION) {
    symbols->symbols.items[index] = entry;
  }
  for (int uniq = 0; uniq < 2; uniq++) {
    claim(&forms[original].owner[uniq], index);
    if (canonical[uniq] != SPROF_NONE) {
      claim(&forms[canonical[uniq]].owner[uniq], index);
      forms[canonical[uniq]].canonical[uniq] = true;
    }
    if (selected[uniq] != SPROF_NONE)
      forms[selected[uniq]].selected[uniq] = true;
  }
  return NULL;
}

static uint32_t find_spelling(const sprof_symbols *symbols, sprof_name name) {
  sprof_name_key key;
  return sprof_string_set_find(&symbols->spellings, sprof_name_to_span(name, &key));
}

static uint32_t find_original(const sprof_symbols *symbols, sprof_name name) {
  uint32_t id = find_spelling(symbols, name);
  return id == SPROF_NONE ? SPROF_NONE : symbols->forms.items[id].original;
}

sprof_error *sprof_symbols_add_alias(sprof_symbols *symbols, sprof_name alias, sprof_name name) {
  SPROF_TRY(sprof_name_check(alias));
  uint32_t index = find_original(symbols, name);
  if (index == SPROF_NONE)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "cannot add an alias of '%s', which is not a symbol",
                      sprof_label_of(name).text);
  if (is_empty(alias))
    return NULL;
  uint32_t id = enter(symbols, alias);
  if (id == SPROF_NONE)
    return sprof_no_memory();
  for (int uniq = 0; uniq < 2; uniq++) {
    claim(&symbols->forms.items[id].owner[uniq], index);
    symbols->forms.items[id].canonical[uniq] = true;
  }
  return NULL;
}

uint32_t sprof_symbols_count(const sprof_symbols *symbols) {
  return (uint32_t)symbols->symbols.count;
}

sprof_strings sprof_symbols_forms(const sprof_symbols *symbols) {
  return sprof_string_set_view(&symbols->spellings);
}

uint32_t sprof_symbols_find_form(const sprof_symbols *symbols, sprof_span spelling) {
  return sprof_string_set_find(&symbols->spellings, spelling);
}

bool sprof_symbols_have_guids(const sprof_symbols *symbols) {
  sprof_strings forms = sprof_symbols_forms(symbols);
  for (uint32_t i = 0; i < forms.count; i++)
    if (sprof_span_is_guid(sprof_strings_at(&forms, i)))
      return true;
  return false;
}

sprof_symbol sprof_symbols_at(const sprof_symbols *symbols, uint32_t index) {
  if (index >= symbols->symbols.count)
    return (sprof_symbol){0};
  const symbol *entry = &symbols->symbols.items[index];
  sprof_strings forms = sprof_symbols_forms(symbols);
  return (sprof_symbol){sprof_names_at(&forms, entry->form), entry->handle, entry->policy,
                        entry->flags};
}

uint32_t sprof_symbols_find(const sprof_symbols *symbols, sprof_name name, bool keep_uniq) {
  uint32_t id = find_spelling(symbols, name);
  if (id == SPROF_NONE && name.text && symbols->has_guids) {
    id = find_spelling(symbols, (sprof_name){.guid = sprof_name_guid(name)});
  } else if (id == SPROF_NONE && !name.text) {
    sprof_strings forms = sprof_symbols_forms(symbols);
    id = sprof_guid_lookup(&((sprof_symbols *)symbols)->by_guid, &forms, name.guid);
  }
  return id == SPROF_NONE ? SPROF_NONE : symbols->forms.items[id].owner[keep_uniq];
}

sprof_name sprof_symbols_canonical(const sprof_symbols *symbols, sprof_name name, bool keep_uniq) {
  uint32_t index = symbols ? find_original(symbols, name) : SPROF_NONE;
  uint32_t policy =
      index == SPROF_NONE ? SPROF_POLICY_SELECTED : symbols->symbols.items[index].policy;
  return sprof_name_canonical(name, policy, keep_uniq);
}

bool sprof_symbols_wants(const sprof_symbols *symbols, uint32_t id, bool keep_uniq,
                         bool for_compiler) {
  const form *entry = &symbols->forms.items[id];
  return entry->canonical[keep_uniq] ||
         (for_compiler && (entry->selected[keep_uniq] || entry->original != SPROF_NONE));
}

bool sprof_symbols_define(const sprof_symbols *symbols, sprof_name name, bool keep_uniq) {
  uint32_t index = symbols ? sprof_symbols_find(symbols, name, keep_uniq) : SPROF_NONE;
  return index < SPROF_AMBIGUOUS &&
         !(symbols->symbols.items[index].flags & SPROF_SYMBOL_DECLARATION);
}
