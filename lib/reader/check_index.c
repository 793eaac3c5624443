/* Checking the index by using it: a module that has every name must load as the whole file does. */
#include "reader/check.h"
#include "reader/index.h"

static sprof_error *add_all(sprof_symbols *symbols, const sprof_strings *names) {
  for (uint32_t id = 0; id < names->count; id++)
    SPROF_TRY(sprof_symbols_add(
        symbols, &(sprof_symbol){.name = sprof_names_at(names, id), .policy = SPROF_POLICY_NONE}));
  return NULL;
}

static bool same_function(const sprof_profile *whole, const sprof_profile *found, uint32_t index) {
  const sprof_entry *entry = &whole->entries[index];
  const sprof_entry *twin = &found->entries[index];
  return entry->total == twin->total && entry->head == twin->head && entry->key == twin->key &&
         (entry->flags & SPROF_ENTRY_FLAT) == (twin->flags & SPROF_ENTRY_FLAT);
}

static bool same_strings(const sprof_strings *a, const sprof_strings *b) {
  bool same = a->count == b->count;
  for (uint32_t id = 0; same && id < a->count; id++)
    same = sprof_span_equal(sprof_strings_at(a, id), sprof_strings_at(b, id));
  return same;
}

/* No module has the empty name, so a profile with one cannot be compared this way. */
static bool has_empty_name(const sprof_strings *names) {
  return names->count && !sprof_strings_at(names, 0).size;
}

static sprof_error *compare(const sprof_index *index, const sprof_profile *whole,
                            const sprof_profile *found) {
  bool same = index->function_count == whole->entry_count &&
              (has_empty_name(&whole->symbols) || same_strings(&whole->symbols, &found->symbols));
  if (!has_empty_name(&whole->names)) {
    same = same && found->entry_count == whole->entry_count &&
           same_strings(&whole->names, &found->names);
    for (uint32_t i = 0; same && i < whole->entry_count; i++)
      same = same_function(whole, found, i);
  }
  return same ? NULL : sprof_index_fault(index, "it does not find what the file holds");
}

static sprof_error *check_index(sprof_reader *reader, const sprof_profile *whole) {
  sprof_plan plan;
  sprof_index index;
  bool usable;
  SPROF_TRY(sprof_plan_read(reader, &plan));
  SPROF_TRY(sprof_index_open(reader, &plan, &index, &usable));
  /* A whole load has turned decimal names into GUIDs if the flags differ. */
  if (!usable || (plan.flags ^ whole->flags) & SPROF_PROFILE_MD5)
    return NULL;

  sprof_symbols *symbols;
  SPROF_TRY(sprof_symbols_new(&symbols));
  sprof_profile *found = NULL;
  sprof_error *error = add_all(symbols, &whole->names);
  if (!error)
    error = add_all(symbols, &whole->symbols);
  if (!error)
    error = sprof_read_module(reader, &(sprof_selection){.symbols = symbols}, &found);
  if (found)
    error = compare(&index, whole, found);
  sprof_profile_release(found);
  sprof_symbols_free(symbols);
  return error;
}

void sprof_check_index(sprof_check *check, const sprof_profile *profile) {
  sprof_reader *reader = check->inspector->reader;
  if (reader->format == SPROF_FORMAT_EXTBINARY)
    sprof_check_found(check, SPROF_FINDING_FAULT, check_index(reader, profile));
}
