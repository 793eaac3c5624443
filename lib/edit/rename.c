/* Edits of names: remapping, cutting suffixes, spelling GUIDs, and the symbol list. */
#include "format/gcov.h"
#include "model/combine/combine.h"

#include <inttypes.h>
#include <sampleprof/edit.h>
#include <sampleprof/merge.h>
#include <stdlib.h>

struct sprof_remapping {
  sprof_string_set guids; /* of the old names, since a name and its GUID are one */
  sprof_string_set names; /* the new name for each */
};

static sprof_span guid_span(sprof_name name, sprof_name_key *key) {
  return sprof_name_to_span((sprof_name){.guid = sprof_name_guid(name)}, key);
}

static bool append_name(sprof_string_set *set, sprof_name name) {
  sprof_name_key key;
  return sprof_string_set_append(set, sprof_name_to_span(name, &key)) != SPROF_NONE;
}

sprof_error *sprof_remapping_new(sprof_remapping **out) {
  *out = calloc(1, sizeof **out);
  return *out ? NULL : sprof_no_memory();
}

static void remapping_destroy(sprof_remapping *remapping) {
  sprof_string_set_free(&remapping->guids);
  sprof_string_set_free(&remapping->names);
}

void sprof_remapping_free(sprof_remapping *remapping) {
  if (remapping)
    remapping_destroy(remapping);
  free(remapping);
}

sprof_error *sprof_remapping_add(sprof_remapping *remapping, sprof_name from, sprof_name to) {
  SPROF_TRY(sprof_name_check(to));
  uint32_t count = sprof_string_set_view(&remapping->names).count;
  sprof_name_key key;
  uint32_t id = sprof_string_set_intern(&remapping->guids, guid_span(from, &key));
  if (id < count || (id == count && append_name(&remapping->names, to)))
    return NULL;
  return sprof_no_memory();
}

/* A word of a list that people write, where digits alone are a GUID. */
static sprof_name name_or_guid(const char *text, size_t size) {
  sprof_name name = {text, size, 0};
  uint64_t guid;
  return sprof_name_spells_guid(name, &guid) ? (sprof_name){.guid = guid} : name;
}

static sprof_error *add_mapping_line(sprof_remapping *remapping, const char *line) {
  static const char blanks[] = " \t";
  size_t from_size = strcspn(line, blanks);
  const char *to = line + from_size + strspn(line + from_size, blanks);
  size_t to_size = strcspn(to, blanks);
  if (!to_size || to[to_size])
    return sprof_fail(SPROF_ERROR_MALFORMED, "expected two names, OLD NEW, but found '%s'",
                      sprof_label_of(sprof_name_of(line)).text);
  return sprof_remapping_add(remapping, name_or_guid(line, from_size), name_or_guid(to, to_size));
}

sprof_error *sprof_remapping_add_file(sprof_remapping *remapping, const char *path) {
  sprof_list *list;
  SPROF_TRY(sprof_list_read(path, true, &list));
  sprof_error *error = NULL;
  for (size_t i = 0; !error && i < sprof_list_count(list); i++)
    error = sprof_error_at_line(add_mapping_line(remapping, sprof_list_item(list, i)),
                                sprof_list_line(list, i));
  sprof_list_free(list);
  return sprof_error_in_file(error, path);
}

/* Gives the new form of a name whose GUID is `guid`. */
typedef sprof_name (*rename_fn)(const void *context, sprof_name name, uint64_t guid);

static bool same_name(sprof_name a, sprof_name b) {
  return a.text == b.text && a.size == b.size && a.guid == b.guid;
}

/* A name that carries a gcov source file is renamed by its symbol, and keeps the file. */
static bool append_sourced(sprof_string_set *out, sprof_name old, rename_fn rename,
                           const void *context, bool *changed) {
  sprof_name symbol = {old.text, sprof_symbol_size(old), 0};
  sprof_name name = rename(context, symbol, sprof_name_guid(symbol));
  *changed |= !same_name(name, symbol);
  sprof_buffer text = {0};
  sprof_put_name(&text, name);
  sprof_put(&text, old.text + symbol.size, old.size - symbol.size);
  bool ok = !text.failed && sprof_string_set_append(out, sprof_buffer_span(&text)) != SPROF_NONE;
  sprof_buffer_free(&text);
  return ok;
}

/* Appends the new form of each name to `out`. */
static sprof_error *rename_table(const sprof_strings *names, rename_fn rename, const void *context,
                                 const sprof_host *host, sprof_string_set *out, bool *changed) {
  uint64_t *guids = sprof_allocate(names->count, sizeof *guids);
  bool ok = guids;
  if (ok)
    sprof_names_guids(names, sprof_host_threads(host), guids);
  for (uint32_t id = 0; ok && id < names->count; id++) {
    sprof_name old = sprof_names_at(names, id);
    if (sprof_symbol_size(old) < old.size) {
      ok = append_sourced(out, old, rename, context, changed);
      continue;
    }
    sprof_name name = rename(context, old, guids[id]);
    *changed |= !same_name(name, old);
    ok = append_name(out, name);
  }
  free(guids);
  return ok ? NULL : sprof_no_memory();
}

static sprof_error *rename_each(const sprof_profile *profile, rename_fn rename, const void *context,
                                const sprof_host *host, sprof_profile **out) {
  *out = NULL;
  sprof_string_set names = {0};
  bool changed = false;
  sprof_error *error = rename_table(&profile->names, rename, context, host, &names, &changed);
  if (!error && changed) {
    sprof_strings table = sprof_string_set_view(&names);
    error =
        sprof_profile_rename(profile, &table, (sprof_rules){.check_checksums = true}, host, out);
  } else if (!error) {
    *out = sprof_profile_retain(profile);
  }
  sprof_string_set_free(&names);
  return error;
}

static sprof_name look_up(const sprof_remapping *remapping, sprof_name name, uint64_t guid) {
  sprof_name_key key;
  sprof_strings names = sprof_string_set_view(&remapping->names);
  uint32_t id =
      sprof_string_set_find(&remapping->guids, guid_span((sprof_name){.guid = guid}, &key));
  return id < names.count ? sprof_names_at(&names, id) : name;
}

static sprof_name remapped(const void *context, sprof_name name, uint64_t guid) {
  sprof_name found = look_up(context, name, guid);
  return name.text ? found : (sprof_name){.guid = sprof_name_guid(found)};
}

sprof_error *sprof_profile_remap(const sprof_profile *profile, const sprof_remapping *remapping,
                                 const sprof_host *host, sprof_profile **out) {
  return rename_each(profile, remapped, remapping, host, out);
}

static sprof_name stripped(const void *context, sprof_name name, uint64_t guid) {
  (void)context, (void)guid;
  for (;;) {
    sprof_name shorter = sprof_name_canonical(name, SPROF_POLICY_SELECTED, true);
    if (!shorter.size || shorter.size == name.size)
      return name;
    name = shorter;
  }
}

sprof_error *sprof_profile_strip_suffixes(const sprof_profile *profile, const sprof_host *host,
                                          sprof_profile **out) {
  *out = NULL;
  uint32_t bare = sprof_names_guid_count(&profile->names);
  if (bare)
    SPROF_TRY(sprof_warn(host, sprof_fail(SPROF_ERROR_UNSUPPORTED,
                                          "%" PRIu32 " names are MD5 hashes, from which no suffix "
                                          "can be cut",
                                          bare)));
  return rename_each(profile, stripped, NULL, host, out);
}

static sprof_name spelled(const void *context, sprof_name name, uint64_t guid) {
  return name.text ? name : look_up(context, name, guid);
}

/* Maps the GUIDs of `name` and of its canonical forms to their text. */
static sprof_error *add_spellings(sprof_remapping *spellings, sprof_name name) {
  const sprof_name forms[] = {name, sprof_name_canonical(name, SPROF_POLICY_SELECTED, true),
                              sprof_name_canonical(name, SPROF_POLICY_SELECTED, false),
                              sprof_name_canonical(name, SPROF_POLICY_ALL, false)};
  for (size_t i = 0; name.text && i < SPROF_COUNT_OF(forms); i++)
    if (!i || forms[i].size != forms[i - 1].size)
      SPROF_TRY(sprof_remapping_add(spellings, forms[i], forms[i]));
  return NULL;
}

/* `profile` with the union of `tables` as its symbol list. */
static sprof_error *with_symbols(const sprof_profile *profile, const sprof_strings *tables,
                                 size_t count, const sprof_host *host, sprof_profile **out) {
  sprof_profile *result = sprof_profile_derive(profile);
  if (!result)
    return sprof_no_memory();
  result->symbols = (sprof_strings){0};
  sprof_error *error = count ? sprof_names_union(tables, NULL, count, sprof_host_threads(host),
                                                 &result->pool, &result->symbols)
                             : NULL;
  result->has_symbol_list = result->symbols.count != 0;
  if (error)
    sprof_profile_release(result);
  else
    *out = result;
  return error;
}

static sprof_error *spell_all(const sprof_profile *profile, const sprof_remapping *spellings,
                              const sprof_host *host, sprof_profile **out) {
  sprof_string_set symbols = {0};
  sprof_profile *renamed = NULL;
  bool changed = false;
  sprof_error *error = rename_each(profile, spelled, spellings, host, &renamed);
  if (!error)
    error = rename_table(&profile->symbols, spelled, spellings, host, &symbols, &changed);
  uint32_t left = error ? 0 : sprof_names_guid_count(&renamed->names);
  if (left)
    error = sprof_warn(host, sprof_fail(SPROF_ERROR_LOSS,
                                        "no name was found for %" PRIu32 " of %" PRIu32
                                        " MD5 hashes, so the profile stays an MD5 one",
                                        left, sprof_names_guid_count(&profile->names)));
  sprof_strings table = sprof_string_set_view(&symbols);
  if (!error)
    error = with_symbols(renamed, &table, 1, host, out);
  sprof_profile_release(renamed);
  sprof_string_set_free(&symbols);
  return error;
}

sprof_error *sprof_profile_spell_names(const sprof_profile *profile, const sprof_name *names,
                                       size_t count, const sprof_host *host, sprof_profile **out) {
  *out = NULL;
  sprof_remapping spellings = {0};
  sprof_error *error = NULL;
  for (size_t i = 0; !error && i < count; i++)
    error = add_spellings(&spellings, names[i]);
  if (!error)
    error = spell_all(profile, &spellings, host, out);
  remapping_destroy(&spellings);
  return error;
}

sprof_error *sprof_profile_add_symbols(const sprof_profile *profile, const sprof_name *names,
                                       size_t count, const sprof_host *host, sprof_profile **out) {
  *out = NULL;
  sprof_string_set added = {0};
  sprof_error *error = NULL;
  for (size_t i = 0; !error && i < count; i++) {
    error = sprof_name_check(names[i]);
    if (!error && !append_name(&added, names[i]))
      error = sprof_no_memory();
  }
  const sprof_strings tables[] = {profile->symbols, sprof_string_set_view(&added)};
  if (!error)
    error = with_symbols(profile, tables, 2, host, out);
  sprof_string_set_free(&added);
  return error;
}

sprof_error *sprof_profile_drop_symbols(const sprof_profile *profile, sprof_profile **out) {
  *out = NULL;
  return with_symbols(profile, NULL, 0, NULL, out);
}
