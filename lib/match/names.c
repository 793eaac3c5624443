/* Matching a profile's names with a program's, and explaining the near misses. */
#include "match/match.h"

#include "match/name_keys.h"

#include <sampleprof/io.h>
#include <stdlib.h>

static const char uniq[] = ".__uniq.";

uint32_t sprof_match_id(const sprof_profile *profile, sprof_name name, uint32_t policy) {
  return sprof_profile_find_name(
      profile, sprof_name_canonical(name, policy, sprof_profile_keeps_uniq(profile)));
}

static sprof_span span_of(sprof_name name) {
  return (sprof_span){(const uint8_t *)name.text, name.size};
}

static bool is_defined(const sprof_module_function *function) {
  return !(function->flags & SPROF_SYMBOL_DECLARATION);
}

static void raise_verdict(sprof_name_verdict *verdict, uint8_t to, sprof_name near,
                          uint32_t module) {
  if (verdict->verdict < to)
    *verdict = (sprof_name_verdict){.near = near, .module = module, .verdict = to};
}

/* The functions of the module in hand that have one canonical name. */
typedef struct claim {
  const sprof_module_function *first;
  const sprof_module_function *second;
  uint32_t module; /* plus one */
} claim;

/* Modules are compiled apart, so only functions of the same one make a name ambiguous. */
static void match_module(const sprof_profile *profile, const sprof_module *module, uint32_t index,
                         claim *claims, sprof_name_verdict *verdicts) {
  const sprof_module_function *end = module->functions + module->function_count;
  for (const sprof_module_function *at = module->functions; at != end; at++) {
    uint32_t id = sprof_match_id(profile, at->name, at->policy);
    if (id == SPROF_NONE)
      continue;
    if (claims[id].module != index + 1)
      claims[id] = (claim){at, NULL, index + 1};
    else if (!claims[id].second &&
             !sprof_span_equal(span_of(claims[id].first->name), span_of(at->name)))
      claims[id].second = at;
  }
  for (const sprof_module_function *at = module->functions; at != end; at++) {
    uint32_t id = sprof_match_id(profile, at->name, at->policy);
    if (id != SPROF_NONE && !is_defined(at)) {
      verdicts[id].is_declared = true;
    } else if (id != SPROF_NONE && !claims[id].second) {
      raise_verdict(&verdicts[id], SPROF_NAME_DEFINED, at->name, index);
    } else if (id != SPROF_NONE && verdicts[id].verdict < SPROF_NAME_AMBIGUOUS) {
      raise_verdict(&verdicts[id], SPROF_NAME_AMBIGUOUS, claims[id].first->name, index);
      verdicts[id].rival = claims[id].second->name;
    }
  }
}

/* Optimized IR may have a function only as inlined copies. */
static void match_inlined(const sprof_profile *profile, const sprof_module_function *function,
                          uint32_t module, sprof_name_verdict *verdicts) {
  for (uint32_t i = 1; i < function->frame_count; i++) {
    uint32_t id = sprof_match_id(profile, function->frames[i].name, SPROF_POLICY_SELECTED);
    if (id != SPROF_NONE && verdicts[id].verdict != SPROF_NAME_AMBIGUOUS)
      raise_verdict(&verdicts[id], SPROF_NAME_DEFINED, function->frames[i].name, module);
  }
}

/* The program's defined functions by stem. */
typedef struct stems {
  sprof_string_set set;
  SPROF_ARRAY(sprof_name_verdict) owners;
} stems;

/* Tries each form of the name, which finds bare GUIDs too, and enters its stems. */
static bool match_near(const sprof_profile *profile, sprof_name name, uint32_t module, stems *index,
                       sprof_name_verdict *verdicts) {
  const sprof_name forms[] = {sprof_name_stem(name, false),
                              sprof_name_stem(name, sprof_name_has(name, uniq)), name,
                              sprof_name_canonical(name, SPROF_POLICY_SELECTED, true),
                              sprof_name_canonical(name, SPROF_POLICY_SELECTED, false)};
  for (size_t i = 0; forms[0].size != name.size && i < SPROF_COUNT_OF(forms); i++) {
    uint32_t id = sprof_profile_find_name(profile, forms[i]);
    if (id != SPROF_NONE)
      raise_verdict(&verdicts[id], SPROF_NAME_NEAR, name, module);
  }
  uint32_t stem = forms[0].size ? sprof_string_set_intern(&index->set, span_of(forms[0])) : 0;
  return !forms[0].size || stem < index->owners.count ||
         (stem != SPROF_NONE &&
          SPROF_PUSH(index->owners, (sprof_name_verdict){.near = name, .module = module}));
}

static void match_stems(const sprof_profile *profile, const stems *index,
                        sprof_name_verdict *verdicts) {
  for (uint32_t id = 0; id < sprof_profile_name_count(profile); id++) {
    sprof_name name = sprof_profile_name(profile, id);
    for (int plain = 0; plain < 2 && !verdicts[id].verdict && sprof_name_has(name, "."); plain++) {
      uint32_t stem = sprof_string_set_find(
          &index->set, span_of(sprof_name_stem(name, plain && sprof_name_has(name, uniq))));
      if (stem < index->owners.count)
        raise_verdict(&verdicts[id], SPROF_NAME_NEAR, index->owners.items[stem].near,
                      index->owners.items[stem].module);
    }
  }
}

sprof_error *sprof_match_names(const sprof_profile *profile, const sprof_module *modules,
                               size_t count, sprof_name_verdict *verdicts) {
  stems index = {0};
  claim *claims = sprof_allocate_zeroed(sprof_profile_name_count(profile), sizeof *claims);
  bool ok = claims != NULL;
  for (uint32_t i = 0; ok && i < count; i++) {
    match_module(profile, &modules[i], i, claims, verdicts);
    for (uint32_t j = 0; ok && j < modules[i].function_count; j++) {
      const sprof_module_function *function = &modules[i].functions[j];
      match_inlined(profile, function, i, verdicts);
      ok = !is_defined(function) || !function->name.text ||
           match_near(profile, function->name, i, &index, verdicts);
    }
  }
  if (ok)
    match_stems(profile, &index, verdicts);
  sprof_string_set_free(&index.set);
  free(index.owners.items);
  free(claims);
  return ok ? NULL : sprof_no_memory();
}

void sprof_match_put_name(sprof_buffer *out, sprof_name name) {
  if (!name.text) {
    sprof_put_name(out, name);
    return;
  }
  size_t size = sprof_escape(name.text, name.size, NULL, 0);
  uint8_t *room = sprof_buffer_reserve(out, size + 1);
  if (room)
    sprof_buffer_commit(out, room + sprof_escape(name.text, name.size, (char *)room, size + 1));
}

static const char *suffix_remedy(const sprof_profile *profile, sprof_name name, sprof_name near) {
  sprof_name with_uniq = sprof_name_canonical(near, SPROF_POLICY_SELECTED, true);
  bool is_same_uniq = sprof_name_guid(with_uniq) ==
                      sprof_name_guid(sprof_name_canonical(name, SPROF_POLICY_SELECTED, true));
  if (sprof_name_has(near, uniq) && is_same_uniq && !sprof_profile_keeps_uniq(profile))
    return "the profile lacks the uniq flag; write it again from its names with "
           "sprof merge --use-md5, which keeps the flag";
  if (sprof_name_has(name, uniq) && !sprof_name_has(near, uniq))
    return "compile with -funique-internal-linkage-names";
  if (sprof_name_has(name, uniq) && !is_same_uniq)
    return "the suffix is a hash of the source path; compile under the profiled build's path, or "
           "map to it with -fmacro-prefix-map";
  if (sprof_name_has(near, uniq) && !is_same_uniq)
    return "compile without -funique-internal-linkage-names";
  if (sprof_name_canonical(name, SPROF_POLICY_SELECTED, true).size < name.size)
    return "cut the profile's suffixes with sprof merge --strip-suffixes";
  return "sprof refresh renames it";
}

void sprof_match_explain(sprof_buffer *out, const sprof_profile *profile, uint32_t id,
                         const sprof_name_verdict *verdict) {
  if (verdict->verdict == SPROF_NAME_ABSENT) {
    sprof_put_text(out, verdict->is_declared ? "it is only declared" : "");
    return;
  }
  sprof_put_text(out, "the program has ");
  sprof_match_put_name(out, verdict->near);
  if (verdict->verdict == SPROF_NAME_NEAR) {
    sprof_put_format(out, "; %s",
                     suffix_remedy(profile, sprof_profile_name(profile, id), verdict->near));
    return;
  }
  sprof_put_text(out, " and ");
  sprof_match_put_name(out, verdict->rival);
  sprof_put_text(out, "; tell them apart with -funique-internal-linkage-names, in the profiled "
                      "build too");
}
