/* Opening a profile set, and handing out its merged profile. */
#include "set/set.h"

#include "canon/symbols.h"
#include "model/combine/combine.h"
#include "model/summary.h"

#include <stdlib.h>

enum { KNOWN_FLAGS = SPROF_SET_EXACT_SUMMARY | SPROF_SET_HOUSE_HOMELESS };

static sprof_error *check_arguments(const sprof_set_module *modules, size_t count,
                                    const sprof_set_options *options) {
  SPROF_TRY(sprof_check_flags(options->flags, KNOWN_FLAGS, "set"));
  for (size_t i = 0; i < count; i++) {
    if (!modules[i].symbols)
      return sprof_fail(SPROF_ERROR_ARGUMENT, "module %zu has no symbol map", i);
    SPROF_TRY(sprof_check_flags(modules[i].flags, SPROF_SET_MODULE_INLINE_ONLY, "module"));
  }
  if (options->flags & SPROF_SET_HOUSE_HOMELESS &&
      (options->home >= count || modules[options->home].flags & SPROF_SET_MODULE_INLINE_ONLY))
    return sprof_fail(SPROF_ERROR_ARGUMENT,
                      "the home of the homeless, module %u, is not one that is being compiled",
                      options->home);
  return NULL;
}

/* Which spelling of a symbol counts depends on the uniq flag of the merge, which no one input
 * tells. So every spelling is loaded from each. */
static sprof_error *enter_modules(sprof_set *set, const sprof_set_module *modules, size_t count) {
  set->members = sprof_allocate_zeroed(count, sizeof *set->members);
  if (!set->members)
    return sprof_no_memory();
  set->member_count = count;
  SPROF_TRY(sprof_symbols_new(&set->wanted));
  for (size_t i = 0; i < count; i++) {
    set->members[i].module = modules[i];
    sprof_strings forms = sprof_symbols_forms(modules[i].symbols);
    for (uint32_t form = 0; form < forms.count; form++) {
      sprof_symbol symbol = {.name = sprof_names_at(&forms, form), .policy = SPROF_POLICY_NONE};
      SPROF_TRY(sprof_symbols_add(set->wanted, &symbol));
    }
  }
  return NULL;
}

static sprof_error *merge_whole(sprof_set *set, const sprof_input *inputs, size_t count,
                                const sprof_set_options *options) {
  sprof_merge_options merge = {.size = sizeof merge, .host = options->host, .read = options->read};
  sprof_profile *sum = NULL;
  SPROF_TRY(sprof_merge(inputs, count, &merge, &sum));
  set->merged = sprof_profile_derive(sum);
  sprof_error *error =
      set->merged ? sprof_profile_fresh_summary(sum, options->host, &set->merged->stored_summary)
                  : sprof_no_memory();
  if (!error)
    error = sprof_held_inputs_open(&set->held, &(sprof_input){.profile = sum}, 1, NULL);
  sprof_profile_release(sum);
  return error;
}

/* The extbinary file of a merge cannot mix spellings and GUIDs, so it has only GUIDs. */
static sprof_error *hash_names(sprof_profile **merged, const sprof_host *host) {
  sprof_profile *mixed = *merged;
  sprof_string_set keys = {0};
  bool fits = true;
  for (uint32_t id = 0; fits && id < mixed->names.count; id++) {
    sprof_name_key key;
    sprof_name guid = {.guid = sprof_name_guid(sprof_profile_name(mixed, id))};
    fits = sprof_string_set_append(&keys, sprof_name_to_span(guid, &key)) != SPROF_NONE;
  }
  sprof_strings names = sprof_string_set_view(&keys);
  sprof_profile *hashed = NULL;
  sprof_error *error = fits ? sprof_profile_rename(mixed, &names, (sprof_rules){0}, host, &hashed)
                            : sprof_no_memory();
  sprof_string_set_free(&keys);
  if (!hashed)
    return error;
  *merged = hashed;
  hashed->flags = mixed->flags;
  error = sprof_profile_store_summary(hashed, mixed->stored_summary);
  sprof_profile_release(mixed);
  return error;
}

/* Makes the merge what it would be once written as extbinary and read back, whatever the formats
 * and layouts of the inputs. */
static sprof_error *conform_to_file(sprof_profile **sum, const sprof_host *host) {
  if ((*sum)->flags & SPROF_PROFILE_MD5 &&
      sprof_names_guid_count(&(*sum)->names) < (*sum)->names.count)
    SPROF_TRY(hash_names(sum, host));
  sprof_profile *merged = *sum;
  sprof_entry *entries = sprof_pool_allocate(&merged->pool, merged->entry_count, sizeof *entries);
  if (!entries)
    return sprof_no_memory();
  for (uint32_t i = 0; i < merged->entry_count; i++) {
    entries[i] = merged->entries[i];
    entries[i].flags &= ~(uint32_t)SPROF_ENTRY_FLAT;
  }
  merged->entries = entries;
  merged->keeps_uniq = merged->flags & SPROF_PROFILE_UNIQ;
  merged->is_slice = true;
  return NULL;
}

static sprof_error *fill(sprof_set *set, const sprof_input *inputs, size_t count,
                         const sprof_set_options *options) {
  bool houses = options->flags & SPROF_SET_HOUSE_HOMELESS;
  set->seed = options->seed;
  set->is_whole = houses || options->flags & SPROF_SET_EXACT_SUMMARY;
  if (set->is_whole) {
    SPROF_TRY(merge_whole(set, inputs, count, options));
  } else {
    SPROF_TRY(sprof_held_inputs_open(&set->held, inputs, count, options->read));
    SPROF_TRY(
        sprof_held_inputs_merge(&set->held, inputs, set->wanted, options->host, &set->merged));
  }
  SPROF_TRY(conform_to_file(&set->merged, options->host));
  return sprof_set_assign_homes(set, houses ? options->home : SPROF_NONE);
}

sprof_error *sprof_set_open(const sprof_input *inputs, size_t input_count,
                            const sprof_set_module *modules, size_t module_count,
                            const sprof_set_options *options, sprof_set **out) {
  *out = NULL;
  sprof_set_options own;
  SPROF_TRY(sprof_options_copy(&own, sizeof own, options));
  SPROF_TRY(check_arguments(modules, module_count, &own));
  sprof_set *set = calloc(1, sizeof *set);
  if (!set)
    return sprof_no_memory();
  set->late = calloc(1, sizeof *set->late);
  sprof_error *error = set->late ? enter_modules(set, modules, module_count) : sprof_no_memory();
  if (!error)
    error = fill(set, inputs, input_count, &own);
  if (error)
    sprof_set_free(set);
  else
    *out = set;
  return error;
}

sprof_error *sprof_set_merge_whole(const sprof_set *set, const sprof_input *inputs,
                                   const sprof_host *host, sprof_profile **out) {
  if (set->is_whole) {
    *out = sprof_profile_retain(set->merged);
    return NULL;
  }
  SPROF_TRY(sprof_held_inputs_merge(&set->held, inputs, NULL, host, out));
  sprof_error *error = conform_to_file(out, host);
  return sprof_profile_deliver(*out, error, out);
}

void sprof_set_free(sprof_set *set) {
  if (!set)
    return;
  sprof_set_late_free(set->late);
  for (size_t i = 0; i < set->member_count; i++)
    free(set->members[i].functions.items);
  free(set->members);
  free(set->residents);
  sprof_string_set_free(&set->originals);
  free(set->meanings.items);
  sprof_symbols_free(set->wanted);
  sprof_profile_release(set->merged);
  sprof_held_inputs_free(&set->held);
  free(set);
}

const sprof_profile *sprof_set_profile(const sprof_set *set) { return set->merged; }

sprof_error *sprof_set_select(const sprof_set *set, uint32_t module, uint64_t flags,
                              sprof_profile **out) {
  *out = NULL;
  if (module >= set->member_count)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "a set of %zu modules has no module %u",
                      set->member_count, module);
  sprof_selection selection = {
      .size = sizeof selection, .symbols = set->members[module].module.symbols, .flags = flags};
  return sprof_profile_select(set->merged, &selection, out);
}

const sprof_set_function *sprof_set_functions(const sprof_set *set, uint32_t module,
                                              size_t *count) {
  *count = module < set->member_count ? set->members[module].functions.count : 0;
  return *count ? set->members[module].functions.items : NULL;
}
