/* Indexing the names, lines and calls of a program. */
#include "match/code.h"

#include "match/name_keys.h"

#include <stdlib.h>

uint32_t sprof_code_find(const sprof_code *code, sprof_name name) {
  sprof_name_key key;
  return sprof_string_set_find(&code->names, sprof_name_to_span(name, &key));
}

/* Returns the function's number, or SPROF_NONE without memory. */
static uint32_t enter(sprof_code *code, sprof_name name, uint32_t policy, uint32_t module,
                      uint32_t flags) {
  sprof_name_key key;
  name = sprof_name_canonical(name, policy, code->keeps_uniq);
  uint32_t index = code->failed
                       ? SPROF_NONE
                       : sprof_string_set_intern(&code->names, sprof_name_to_span(name, &key));
  sprof_code_function fresh = {.name = name, .module = module};
  if (index == SPROF_NONE ||
      (index == code->functions.count && !SPROF_PUSH(code->functions, fresh))) {
    code->failed = true;
    return SPROF_NONE;
  }
  sprof_code_function *function = &code->functions.items[index];
  if (flags & ~function->flags & SPROF_CODE_DEFINED && !function->source)
    function->module = module;
  function->flags |= flags;
  return index;
}

static const sprof_sources *sources_of(const sprof_code *code, size_t module) {
  return code->program.sources ? code->program.sources[module] : NULL;
}

/* A clone such as "f.cold" or "f.isra.0" shows that the compiler had an "f" to look up. */
static void enter_module_names(sprof_code *code, uint32_t index) {
  const sprof_module *module = &code->program.modules[index];
  for (uint32_t i = 0; i < module->function_count; i++) {
    const sprof_module_function *function = &module->functions[i];
    uint32_t flags = function->flags & SPROF_SYMBOL_DECLARATION ? 0 : SPROF_CODE_DEFINED;
    enter(code, function->name, function->policy, index,
          flags | (function->frame_count ? SPROF_CODE_HAS_BODY : 0));
    sprof_name original = sprof_name_original(function->name);
    if (original.size < function->name.size && !function->frame_count)
      enter(code, original, function->policy, index, flags);
    for (uint32_t j = 0; j < function->site_count;
         j++) /* it may be an alias, which is not listed */
      if (function->sites[j].kind == SPROF_SITE_CALL)
        enter(code, function->sites[j].callee, SPROF_POLICY_SELECTED, index, 0);
    for (uint32_t j = 1; j < function->frame_count; j++)
      enter(code, function->frames[j].name, SPROF_POLICY_SELECTED, index, SPROF_CODE_DEFINED);
  }
  const sprof_sources *sources = sources_of(code, index);
  for (uint32_t i = 0; sources && i < sources->function_count; i++) {
    uint32_t found =
        enter(code, sources->functions[i].name, SPROF_POLICY_SELECTED, index, SPROF_CODE_DEFINED);
    if (found != SPROF_NONE && !code->functions.items[found].source) {
      code->functions.items[found].source = &sources->functions[i];
      code->functions.items[found].module = index;
    }
  }
}

static uint32_t enter_profile_name(sprof_code *code, uint32_t id, uint32_t flags) {
  return enter(code, sprof_profile_name(code->program.profile, id), SPROF_POLICY_NONE, SPROF_NONE,
               flags);
}

sprof_error *sprof_code_index(sprof_code *code, const sprof_profile *profile,
                              const sprof_program *program) {
  SPROF_TRY(sprof_options_copy(&code->program, sizeof code->program, program));
  SPROF_TRY(sprof_check_flags(code->program.flags, SPROF_PROGRAM_PARTIAL, "program"));
  code->profile = profile;
  code->keeps_uniq = sprof_profile_keeps_uniq(profile);
  for (uint32_t i = 0; i < code->program.module_count; i++)
    enter_module_names(code, i);
  const sprof_profile *later = code->program.profile;
  for (uint32_t id = 0; later && id < sprof_profile_name_count(later); id++)
    enter_profile_name(code, id, SPROF_CODE_DEFINED);

  uint32_t name_count = sprof_profile_name_count(profile);
  code->function_of_id = sprof_allocate(name_count, sizeof *code->function_of_id);
  if (code->failed || !code->function_of_id)
    return sprof_no_memory();
  memset(code->function_of_id, 0xff, name_count * sizeof *code->function_of_id);
  for (uint32_t i = 0; i < code->functions.count; i++) {
    sprof_code_function *function = &code->functions.items[i];
    function->id = sprof_profile_find_name(profile, function->name);
    if (function->id != SPROF_NONE)
      code->function_of_id[function->id] = i;
  }
  return NULL;
}

void sprof_code_release(sprof_code *code) {
  sprof_string_set_free(&code->names);
  free(code->functions.items);
  free(code->function_of_id);
  sprof_sites_free(&code->sites);
  sprof_sites_free(&code->callees);
  sprof_sites_free(&code->checksums);
}

static uint32_t find_canonical(const sprof_code *code, sprof_name name, uint32_t policy) {
  return sprof_code_find(code, sprof_name_canonical(name, policy, code->keeps_uniq));
}

/* `spread` is 0 or SPROF_ANY_DISCRIMINATOR. */
static void add_site(sprof_code *code, uint32_t function, sprof_location location, uint32_t spread,
                     uint32_t kind, uint32_t callee) {
  if (function == SPROF_NONE)
    return;
  code->functions.items[function].flags |= SPROF_CODE_HAS_SITES;
  sprof_sites_add(&code->sites, sprof_site_key(function, location) | spread,
                  sprof_site_value(kind, callee));
  if (callee != SPROF_NONE)
    sprof_sites_add(&code->callees, function, callee);
}

static bool wants_probes(const sprof_code *code) {
  return sprof_profile_flags(code->profile) & SPROF_PROFILE_PROBE;
}

static void add_checksum(sprof_code *code, uint32_t function, uint64_t checksum, bool has_probes) {
  /* A function that ThinLTO imported has probes but no descriptor. */
  if (function == SPROF_NONE || (has_probes && !checksum))
    return;
  code->functions.items[function].flags |= SPROF_CODE_HAS_CHECKSUM;
  code->functions.items[function].checksum = checksum;
  if (has_probes)
    sprof_sites_add(&code->checksums, function, checksum);
}

static void read_function(sprof_code *code, const sprof_module *module,
                          const sprof_module_function *function) {
  bool has_probes = module->flags & SPROF_MODULE_PROBES;
  uint32_t spread = module->flags & SPROF_MODULE_NO_DISCRIMINATORS ? SPROF_ANY_DISCRIMINATOR : 0;
  uint32_t *owners = sprof_allocate(function->frame_count, sizeof *owners);
  code->failed |= !owners;
  bool is_comparable = owners && has_probes == wants_probes(code);
  for (uint32_t i = 0; owners && i < function->frame_count; i++) {
    const sprof_module_frame *frame = &function->frames[i];
    owners[i] = find_canonical(code, frame->name, i ? SPROF_POLICY_SELECTED : function->policy);
    if (is_comparable && frame->parent < i)
      add_site(code, owners[frame->parent], frame->site, spread, SPROF_SITE_CALL, owners[i]);
    if (wants_probes(code))
      add_checksum(code, owners[i], frame->checksum, has_probes);
    else if (has_probes && owners[i] != SPROF_NONE) /* its lines are not described */
      code->functions.items[owners[i]].flags &= ~(uint32_t)SPROF_CODE_HAS_BODY;
  }
  for (uint32_t i = 0; is_comparable && i < function->site_count; i++) {
    const sprof_module_site *site = &function->sites[i];
    if (site->frame < function->frame_count)
      add_site(code, owners[site->frame], site->location, spread, site->kind,
               site->kind == SPROF_SITE_CALL
                   ? find_canonical(code, site->callee, SPROF_POLICY_SELECTED)
                   : SPROF_NONE);
  }
  free(owners);
}

static void add_optimized_site(sprof_code *code, uint32_t function, sprof_location location,
                               uint32_t spread, uint32_t callee) {
  add_site(code, function, location, spread,
           callee == SPROF_NONE ? SPROF_SITE_CODE : SPROF_SITE_CALL, callee);
  if (function != SPROF_NONE)
    code->functions.items[function].flags |= SPROF_CODE_IS_OPTIMIZED;
}

/* A binary has the compiler's discriminators only if it was built for profiling. */
static bool has_discriminators(const sprof_sources *sources) {
  for (uint32_t i = 0; !(sources->flags & SPROF_SOURCES_PROBES) && i < sources->function_count; i++)
    for (size_t j = 0; j < sources->functions[i].line_count; j++)
      if (sources->functions[i].lines[j].location.discriminator)
        return true;
  return false;
}

static void read_sources(sprof_code *code, const sprof_sources *sources) {
  uint32_t spread = has_discriminators(sources) ? 0 : SPROF_ANY_DISCRIMINATOR;
  /* Without any first line there are no offsets. GCC gives none to a lambda, which counts from 0.
   */
  bool has_offsets = false;
  for (uint32_t i = 0; i < sources->function_count; i++)
    has_offsets |= sources->functions[i].first_line;
  for (uint32_t i = 0; has_offsets && i < sources->function_count; i++) {
    const sprof_source_function *function = &sources->functions[i];
    uint32_t owner = find_canonical(code, function->name, SPROF_POLICY_SELECTED);
    for (size_t j = 0; j < function->line_count; j++) {
      sprof_source_line line = function->lines[j];
      if (sources->flags & SPROF_SOURCES_FS)
        line.location.discriminator &= SPROF_BASE_DISCRIMINATOR_MASK;
      add_optimized_site(
          code, owner, line.location, spread,
          line.callee < sources->function_count
              ? find_canonical(code, sources->functions[line.callee].name, SPROF_POLICY_SELECTED)
              : SPROF_NONE);
    }
  }
}

static sprof_error *read_profile(sprof_code *code) {
  sprof_sites records = {0};
  sprof_error *error = sprof_sites_of_profile(code->program.profile, NULL, NULL, &records);
  for (size_t i = 0; !error && i < records.pairs.count; i++) {
    const sprof_pair *record = &records.pairs.items[i];
    uint32_t callee = sprof_site_callee(record);
    add_optimized_site(code, enter_profile_name(code, sprof_site_function(record), 0),
                       sprof_site_location(record), 0,
                       callee == SPROF_NONE ? callee : enter_profile_name(code, callee, 0));
  }
  sprof_sites_free(&records);
  return error;
}

sprof_error *sprof_code_read_sites(sprof_code *code) {
  if (code->has_sites)
    return NULL;
  code->has_sites = true;
  for (size_t i = 0; i < code->program.module_count; i++) {
    const sprof_module *module = &code->program.modules[i];
    for (uint32_t j = 0; j < module->function_count; j++)
      if (module->functions[j].frame_count)
        read_function(code, module, &module->functions[j]);
    if (sources_of(code, i) && !wants_probes(code))
      read_sources(code, sources_of(code, i));
  }
  if (code->program.profile)
    SPROF_TRY(read_profile(code));
  if (code->failed)
    return sprof_no_memory();
  SPROF_TRY(sprof_sites_sort(&code->sites));
  SPROF_TRY(sprof_sites_sort(&code->callees));
  return sprof_sites_sort(&code->checksums);
}

static uint32_t least_kind(const sprof_code *code, uint64_t key) {
  sprof_site_run run = sprof_sites_between(&code->sites, key, key);
  return run.at == run.end ? SPROF_NONE : sprof_site_kind(run.at);
}

uint32_t sprof_code_at(const sprof_code *code, uint32_t function, sprof_location location) {
  uint64_t key = sprof_site_key(function, location);
  uint32_t kind = least_kind(code, key);
  return kind < SPROF_SITE_UNREAD
             ? kind
             : (uint32_t)sprof_min(kind, least_kind(code, key | SPROF_ANY_DISCRIMINATOR));
}

static bool has_site(const sprof_code *code, uint32_t function, sprof_location location,
                     uint64_t value) {
  uint64_t key = sprof_site_key(function, location);
  return sprof_sites_have(&code->sites, key, value) ||
         sprof_sites_have(&code->sites, key | SPROF_ANY_DISCRIMINATOR, value);
}

bool sprof_code_calls_at(const sprof_code *code, uint32_t function, sprof_location location,
                         uint32_t callee) {
  return callee != SPROF_NONE &&
         has_site(code, function, location, sprof_site_value(SPROF_SITE_CALL, callee));
}

bool sprof_code_calls(const sprof_code *code, uint32_t function, uint32_t callee) {
  return sprof_sites_have(&code->callees, function, callee);
}

bool sprof_code_may_call(const sprof_code *code, uint32_t function, sprof_location location,
                         uint32_t callee) {
  if (sprof_code_calls_at(code, function, location, callee) ||
      has_site(code, function, location, sprof_site_value(SPROF_SITE_INDIRECT_CALL, SPROF_NONE)))
    return true;
  return sprof_code_flags(code, function) & SPROF_CODE_IS_OPTIMIZED && callee != SPROF_NONE &&
         !sprof_code_calls(code, function, callee) &&
         sprof_code_at(code, function, location) != SPROF_NONE;
}

bool sprof_code_calls_alias_at(const sprof_code *code, uint32_t function, sprof_location location,
                               uint32_t callee) {
  uint64_t key = sprof_site_key(function, (sprof_location){location.line, 0});
  sprof_site_run run = sprof_sites_between(&code->sites, key, key | SPROF_ANY_DISCRIMINATOR);
  for (; callee != SPROF_NONE && run.at != run.end; run.at++)
    if (sprof_site_callee(run.at) != SPROF_NONE &&
        sprof_names_are_variants(code->functions.items[sprof_site_callee(run.at)].name,
                                 code->functions.items[callee].name))
      return true;
  return false;
}

uint32_t sprof_code_last_line(const sprof_code *code, uint32_t function, uint32_t kind) {
  sprof_site_run run = sprof_sites_between(
      &code->sites, sprof_site_key(function, (sprof_location){0}),
      sprof_site_key(function, (sprof_location){INT16_MAX, UINT32_MAX}) | SPROF_ANY_DISCRIMINATOR);
  while (run.at != run.end && sprof_site_kind(run.end - 1) > kind)
    run.end--;
  return run.at == run.end ? 0 : sprof_site_location(run.end - 1).line;
}

const sprof_pair *sprof_code_nearest_call(const sprof_code *code, uint32_t function,
                                          sprof_location location, uint32_t callee) {
  const sprof_pair *nearest = NULL;
  uint64_t key = sprof_site_key(function, location), least = UINT64_MAX;
  sprof_site_run run = sprof_sites_of(&code->sites, function);
  for (; callee != SPROF_NONE && run.at != run.end; run.at++) {
    uint64_t distance = sprof_max(key, run.at->key) - sprof_min(key, run.at->key);
    if (sprof_site_callee(run.at) == callee && distance < least) {
      nearest = run.at;
      least = distance;
    }
  }
  return nearest;
}

bool sprof_code_fits(const sprof_code *code, uint32_t function, sprof_location location,
                     const sprof_pair *record) {
  uint32_t id = sprof_site_callee(record);
  uint32_t callee = id == SPROF_NONE ? id : code->function_of_id[id];
  return sprof_code_calls(code, function, callee)
             ? sprof_code_may_call(code, function, location, callee)
             : sprof_code_at(code, function, location) != SPROF_NONE;
}
