/* The index against the tables, by use: a module with every name must get the whole profile. */
#include "inspect/check.h"

#include "reader/extbinary/index.h"

static sprof_error *add_names(sprof_symbols *symbols, const sprof_strings *names) {
  for (uint32_t id = 0; id < names->count; id++)
    SPROF_TRY(sprof_symbols_add(
        symbols, &(sprof_symbol){.name = sprof_names_at(names, id), .policy = SPROF_POLICY_NONE}));
  return NULL;
}

/* `*out` stays NULL if the file has to be read whole. */
static sprof_error *load_by_index(sprof_reader *reader, const sprof_profile *whole,
                                  sprof_profile **out) {
  sprof_symbols *symbols;
  sprof_error *error = sprof_symbols_new(&symbols);
  if (!error)
    error = add_names(symbols, &whole->names);
  if (!error)
    error = add_names(symbols, &whole->symbols);
  sprof_selection all = {.size = sizeof all, .symbols = symbols};
  if (!error)
    error = sprof_read_module(reader, &all, NULL, out);
  sprof_symbols_free(symbols);
  return error;
}

/* No module has a symbol with the empty name. */
static bool is_empty(sprof_name name) { return name.text && !name.size; }

static bool is_same(const sprof_profile *a, uint32_t i, const sprof_profile *b, uint32_t j) {
  sprof_span names[] = {sprof_strings_at(&a->names, sprof_profile_leaf(a, a->entries[i].key)),
                        sprof_strings_at(&b->names, sprof_profile_leaf(b, b->entries[j].key))};
  return a->entries[i].total == b->entries[j].total && a->entries[i].head == b->entries[j].head &&
         sprof_span_equal(names[0], names[1]);
}

static void compare(sprof_check *check, const sprof_profile *whole, const sprof_profile *found) {
  const sprof_section *section = check->inspector->roles.index;
  uint32_t next = 0;
  for (uint32_t i = 0; i < whole->entry_count; i++) {
    sprof_name name = sprof_profile_function_name(whole, i);
    if (next < found->entry_count && is_same(whole, i, found, next))
      next++;
    else if (!is_empty(name))
      sprof_check_say(check, SPROF_FINDING_FAULT, section, "the index does not lead to %s",
                      sprof_label_of(name).text);
  }
  for (uint32_t i = 0; i < whole->symbols.count; i++) {
    sprof_name name = sprof_profile_symbol(whole, i);
    if (!is_empty(name) && !sprof_profile_lists_symbol(found, name))
      sprof_check_say(check, SPROF_FINDING_FAULT, section,
                      "the index does not lead to %s in the symbol list",
                      sprof_label_of(name).text);
  }
}

/* A load through the index takes this on trust. */
static bool names_ascend(const sprof_stored_names *table) {
  for (size_t i = 1; i < table->names.count; i++) {
    sprof_name_key keys[2];
    if (sprof_span_compare(sprof_name_to_span(table->names.items[i - 1], &keys[0]),
                           sprof_name_to_span(table->names.items[i], &keys[1])) >= 0)
      return false;
  }
  return true;
}

void sprof_check_index(sprof_check *check, const sprof_profile *profile) {
  sprof_inspector *inspector = check->inspector;
  sprof_index index;
  bool usable;
  if (!inspector->roles.index ||
      sprof_check_found(check, SPROF_FINDING_FAULT,
                        sprof_index_open(inspector->reader, &inspector->roles, &index, &usable)))
    return;
  if (!usable) {
    sprof_check_say(check, SPROF_FINDING_NOTE, inspector->roles.index,
                    "the index is of an unknown version, and is ignored");
    return;
  }
  if (index.function_count != profile->entry_count ||
      index.entries[SPROF_SERIES_NAMES] != inspector->names.names.count ||
      index.entries[SPROF_SERIES_CONTEXTS] != inspector->contexts.contexts.count) {
    sprof_check_say(check, SPROF_FINDING_FAULT, inspector->roles.index,
                    "the index counts other functions, names or contexts than the file has");
    return;
  }
  if (!names_ascend(&inspector->names)) {
    sprof_check_say(check, SPROF_FINDING_FAULT, inspector->names.section,
                    "the names are not in order, as the index needs them");
    return;
  }
  if ((inspector->roles.flags ^ profile->flags) & SPROF_PROFILE_MD5)
    return; /* only the whole load has turned decimal names into GUIDs */
  sprof_profile *found = NULL;
  if (sprof_check_found(check, SPROF_FINDING_FAULT,
                        load_by_index(inspector->reader, profile, &found)))
    return;
  if (found)
    compare(check, profile, found);
  sprof_profile_release(found);
}
