/* Finding renamed functions by what their names and places have in common. Each rule gives old and
 * new names a key, surest rule first, and a key that has one name on each side is a rename. */
#include "match/renames.h"

#include "match/match.h"
#include "match/name_keys.h"

#include <stdlib.h>

/* An old name or a new one. */
typedef struct subject {
  sprof_name name;
  sprof_name edited; /* for a new name, the same */
  const char *file;
  uint32_t line;
} subject;

/* Each appends the key, or is false if the rule does not apply. */
typedef bool (*key_fn)(const sprof_renames *renames, const subject *of, sprof_buffer *key);

static bool put_name(sprof_buffer *key, sprof_name name) {
  sprof_put(key, name.text, name.size);
  return name.size;
}

static bool put_file_name(sprof_buffer *key, const char *path) {
  const char *slash = path ? strrchr(path, '/') : NULL;
  return put_name(key, sprof_name_of(slash ? slash + 1 : path));
}

static bool put_base_name(const sprof_renames *renames, sprof_name stem, sprof_buffer *key) {
  enum { CAPACITY = 1 << 16 };
  const sprof_program *program = &renames->code->program;
  char *room = program->base_name && stem.size ? (char *)sprof_buffer_reserve(key, CAPACITY) : NULL;
  size_t size =
      room ? program->base_name(program->base_name_context, stem.text, stem.size, room, CAPACITY)
           : 0;
  key->size += sprof_min(size, CAPACITY);
  return size;
}

static bool by_class(const sprof_renames *renames, const subject *of, sprof_buffer *key) {
  uint64_t number = renames->name_class ? renames->name_class(renames->name_class_context,
                                                              of->name.text, of->name.size)
                                        : 0;
  sprof_put_u64(key, number);
  return number;
}

static bool by_stem(const sprof_renames *renames, const subject *of, sprof_buffer *key) {
  (void)renames;
  return put_name(key, sprof_name_stem(of->name, false));
}

static bool by_plain_stem(const sprof_renames *renames, const subject *of, sprof_buffer *key) {
  (void)renames;
  return put_name(key, sprof_name_stem(of->name, true));
}

static bool by_stem_and_file(const sprof_renames *renames, const subject *of, sprof_buffer *key) {
  return put_file_name(key, of->file) && by_stem(renames, of, key);
}

static bool by_place(const sprof_renames *renames, const subject *of, sprof_buffer *key) {
  (void)renames;
  sprof_put_u32(key, of->line);
  return of->line && put_file_name(key, of->file);
}

static bool by_edited_name(const sprof_renames *renames, const subject *of, sprof_buffer *key) {
  (void)renames;
  return put_name(key, sprof_name_stem(of->edited, false));
}

static bool by_unhashed(const sprof_renames *renames, const subject *of, sprof_buffer *key) {
  sprof_name stem = sprof_name_stem(of->name, false);
  if (sprof_name_is_rust(stem)) /* which spells out the back references */
    put_base_name(renames, stem, key);
  sprof_put_unhashed(key, stem);
  return true;
}

static bool by_rust_path(const sprof_renames *renames, const subject *of, sprof_buffer *key) {
  sprof_name stem = sprof_name_stem(of->name, false);
  return sprof_name_is_rust(stem) && put_base_name(renames, stem, key);
}

/* A return type brings its ABI tags into the name, so they are part of the signature. */
static void cut_abi_tags(sprof_buffer *key) {
  size_t kept = 0;
  bool is_in_tag = false;
  for (size_t at = 0; at < key->size; at++) {
    is_in_tag |= key->size - at > 5 && memcmp(key->data + at, "[abi:", 5) == 0;
    if (!is_in_tag)
      key->data[kept++] = key->data[at];
    is_in_tag &= key->data[at] != ']';
  }
  key->size = kept;
}

static bool put_cxx_base(const sprof_renames *renames, sprof_name name, sprof_buffer *key) {
  sprof_name stem = sprof_name_stem(name, false);
  if (!stem.size || sprof_name_is_rust(stem) || !put_base_name(renames, stem, key))
    return false;
  cut_abi_tags(key);
  sprof_put_variant(key, stem);
  return true;
}

static bool by_base(const sprof_renames *renames, const subject *of, sprof_buffer *key) {
  return put_cxx_base(renames, of->name, key);
}

/* Keeps apart a method and its const twin, and the static functions of different files. */
static bool by_qualified_base(const sprof_renames *renames, const subject *of, sprof_buffer *key) {
  if (!by_base(renames, of, key))
    return false;
  size_t stem_size = sprof_name_stem(of->name, false).size;
  sprof_put_byte(key, stem_size > 4 && memcmp(of->name.text, "_ZNK", 4) == 0);
  sprof_put(key, of->name.text + stem_size, of->name.size - stem_size);
  return true;
}

static bool by_edited_base(const sprof_renames *renames, const subject *of, sprof_buffer *key) {
  return put_cxx_base(renames, of->edited, key);
}

typedef struct rule {
  key_fn key;
  const char *reason;
} rule;

static const char new_suffix[] = "a new suffix", new_hash[] = "a new hash or version tag",
                  new_signature[] = "a new signature", in_diff[] = "the diff shows it";

static const rule rules[] = {{by_stem_and_file, new_suffix}, {by_stem, new_suffix},
                             {by_unhashed, new_hash},        {by_place, in_diff},
                             {by_edited_name, in_diff},      {by_edited_base, in_diff},
                             {by_rust_path, new_hash},       {by_qualified_base, new_signature},
                             {by_base, new_signature},       {by_plain_stem, new_suffix}};

static subject old_subject(const sprof_renames *renames, uint32_t id) {
  sprof_name_clue clue = renames->clues ? renames->clues[id] : (sprof_name_clue){0};
  sprof_name name = sprof_profile_name(renames->code->profile, id);
  return (subject){sprof_name_original(name.text ? name : clue.spelling), clue.edited, clue.file,
                   clue.line};
}

static subject new_subject(const sprof_code *code, uint32_t index) {
  const sprof_code_function *function = &code->functions.items[index];
  subject result = {.name = function->name, .edited = function->name};
  const sprof_sources *sources = function->source ? code->program.sources[function->module] : NULL;
  if (sources && function->source->file < sources->file_count) {
    result.file = sources->files[function->source->file].path;
    result.line = function->source->first_line;
  }
  return result;
}

static void rename_to(sprof_renames *renames, uint32_t id, uint32_t function, const char *reason) {
  sprof_rename *rename = &renames->items[id];
  rename->state = SPROF_RENAMED;
  rename->function = function;
  rename->reason = reason;
  renames->is_new[function] = false;
}

/* Names that differ only in the suffixes of later passes are one function's. */
static uint64_t old_identity(const sprof_renames *renames, uint32_t id) {
  sprof_name name = old_subject(renames, id).name;
  return sprof_name_guid(name.text ? name : sprof_profile_name(renames->code->profile, id));
}

sprof_error *sprof_renames_settle(sprof_renames *renames, sprof_sites *pairs, const char *reason,
                                  size_t *count) {
  sprof_sites claims = {0};
  sprof_error *error = sprof_sites_sort(pairs);
  for (size_t i = 0; !error && i < pairs->pairs.count; i++)
    sprof_sites_add(&claims, pairs->pairs.items[i].value,
                    old_identity(renames, (uint32_t)pairs->pairs.items[i].key));
  if (!error)
    error = sprof_sites_sort(&claims);
  for (size_t i = 0, end; !error && i < pairs->pairs.count; i = end) {
    const sprof_pair *first = &pairs->pairs.items[i];
    for (end = i; end < pairs->pairs.count && pairs->pairs.items[end].key == first->key;)
      end++;
    sprof_site_run claimants = sprof_sites_between(&claims, first->value, first->value);
    sprof_rename *rename = &renames->items[first->key];
    if (end - i == 1 && claimants.end - claimants.at == 1) {
      rename_to(renames, (uint32_t)first->key, (uint32_t)first->value, reason);
      ++*count;
    } else if (rename->state == SPROF_VANISHED) {
      rename->state = SPROF_RENAME_IS_AMBIGUOUS;
      rename->function = (uint32_t)first->value;
      rename->rival = end - i > 1 ? (uint32_t)first[1].value : SPROF_NONE;
    }
  }
  sprof_sites_free(&claims);
  sprof_sites_free(pairs);
  return error;
}

/* The old names under each key, and the first two new ones: more would say nothing new. */
typedef struct key_table {
  sprof_string_set keys;
  sprof_buffer key;
  sprof_sites old_names; /* key and name id */
  uint32_t (*new_names)[2];
} key_table;

static bool make_key(const sprof_renames *renames, const rule *by, subject of, key_table *table) {
  table->key.size = 0;
  return of.name.size && by->key(renames, &of, &table->key) && !table->key.failed;
}

static bool fill_table(const sprof_renames *renames, const rule *by, key_table *table) {
  const sprof_code *code = renames->code;
  for (uint32_t id = 0; id < sprof_profile_name_count(code->profile); id++) {
    if (!sprof_rename_is_open(&renames->items[id]) ||
        !make_key(renames, by, old_subject(renames, id), table))
      continue;
    uint32_t key = sprof_string_set_intern(&table->keys, sprof_buffer_span(&table->key));
    if (key == SPROF_NONE)
      return false;
    sprof_sites_add(&table->old_names, key, id);
  }
  uint32_t key_count = sprof_string_set_view(&table->keys).count;
  if (!(table->new_names = sprof_allocate(key_count, sizeof *table->new_names)))
    return false;
  memset(table->new_names, 0xff, key_count * sizeof *table->new_names);
  for (uint32_t i = 0; key_count && i < code->functions.count; i++) {
    uint32_t key = renames->is_new[i] && make_key(renames, by, new_subject(code, i), table)
                       ? sprof_string_set_find(&table->keys, sprof_buffer_span(&table->key))
                       : SPROF_NONE;
    if (key != SPROF_NONE && table->new_names[key][1] == SPROF_NONE)
      table->new_names[key][table->new_names[key][0] != SPROF_NONE] = i;
  }
  return !table->key.failed && !table->old_names.failed;
}

static sprof_error *apply_rule(sprof_renames *renames, const rule *by) {
  key_table table = {0};
  sprof_sites pairs = {.failed = !fill_table(renames, by, &table)};
  for (size_t i = 0; !pairs.failed && i < table.old_names.pairs.count; i++) {
    sprof_pair old = table.old_names.pairs.items[i];
    for (size_t j = 0; j < 2 && table.new_names[old.key][j] != SPROF_NONE; j++)
      sprof_sites_add(&pairs, old.value, table.new_names[old.key][j]);
  }
  sprof_string_set_free(&table.keys);
  sprof_buffer_free(&table.key);
  sprof_sites_free(&table.old_names);
  free(table.new_names);
  size_t count = 0;
  return sprof_renames_settle(renames, &pairs, by->reason, &count);
}

/* Only names that the profile uses for functions can vanish: its table also has vtables. */
static sprof_error *mark_vanished(sprof_renames *renames, bool *is_any) {
  const sprof_code *code = renames->code;
  uint32_t count = sprof_profile_name_count(code->profile);
  uint64_t *lacking = sprof_bits_new(count),
           *samples = sprof_allocate_zeroed(count, sizeof *samples);
  sprof_error *error = lacking && samples ? NULL : sprof_no_memory();
  for (uint32_t id = 0; lacking && id < count; id++)
    if (code->function_of_id[id] == SPROF_NONE) {
      sprof_bits_add(lacking, id);
      *is_any = true;
    }
  if (!error && *is_any)
    error = sprof_sites_of_profile(code->profile, lacking, samples, &renames->records);
  for (size_t i = 0; !error && i < renames->records.pairs.count; i++) {
    const sprof_pair *record = &renames->records.pairs.items[i];
    const uint32_t names[] = {sprof_site_function(record), sprof_site_callee(record)};
    for (size_t j = 0; j < 2; j++)
      if (names[j] != SPROF_NONE && sprof_bits_have(lacking, names[j]))
        renames->items[names[j]].state = SPROF_VANISHED;
  }
  for (uint32_t id = 0; !error && id < count; id++)
    if (samples[id])
      renames->items[id] = (sprof_rename){.state = SPROF_VANISHED, .samples = samples[id]};
  free(lacking);
  free(samples);
  return error;
}

/* A function that the profiled binary had is not what another became. */
static void rule_out_old_functions(sprof_renames *renames) {
  const sprof_code *code = renames->code;
  for (uint32_t i = 0; i < code->functions.count; i++)
    renames->is_new[i] &= !sprof_profile_lists_symbol(code->profile, code->functions.items[i].name);
  for (uint32_t i = 0; renames->profiled && i < renames->profiled->function_count; i++) {
    uint32_t function = sprof_code_find(code, renames->profiled->functions[i].name);
    if (function != SPROF_NONE)
      renames->is_new[function] = false;
  }
}

/* The samples of "f.llvm.1" and "f.cold" are those of "f", whatever else "f" has. */
static void cut_suffixes(sprof_renames *renames) {
  for (uint32_t id = 0; id < sprof_profile_name_count(renames->code->profile); id++) {
    sprof_name name =
        sprof_rename_is_open(&renames->items[id]) ? old_subject(renames, id).name : (sprof_name){0};
    uint32_t function = name.size ? sprof_code_find(renames->code, name) : SPROF_NONE;
    if (function != SPROF_NONE)
      rename_to(renames, id, function, new_suffix);
  }
}

sprof_error *sprof_renames_find(sprof_renames *renames) {
  const sprof_code *code = renames->code;
  renames->items =
      sprof_allocate_zeroed(sprof_profile_name_count(code->profile), sizeof *renames->items);
  renames->is_new = sprof_allocate(code->functions.count, sizeof *renames->is_new);
  if (!renames->items || !renames->is_new)
    return sprof_no_memory();
  bool is_any = false;
  SPROF_TRY(mark_vanished(renames, &is_any));
  for (uint32_t i = 0; i < code->functions.count; i++) {
    const sprof_code_function *function = &code->functions.items[i];
    renames->is_new[i] = function->id == SPROF_NONE &&
                         (function->module == SPROF_NONE ||
                          sprof_name_original(function->name).size == function->name.size);
  }
  if (is_any) {
    cut_suffixes(renames);
    SPROF_TRY(apply_rule(renames, &(rule){by_class, "the remapping file says so"}));
  }
  if (is_any || renames->profiled)
    rule_out_old_functions(renames);
  if (!is_any)
    return NULL;
  /* In part of a program, a like name is no evidence: the old one may be another module's. */
  for (size_t i = 0; !(code->program.flags & SPROF_PROGRAM_PARTIAL) && i < SPROF_COUNT_OF(rules);
       i++)
    SPROF_TRY(apply_rule(renames, &rules[i]));
  return sprof_renames_by_calls(renames);
}

void sprof_renames_free(sprof_renames *renames) {
  free(renames->items);
  free(renames->is_new);
  sprof_sites_free(&renames->records);
}

void sprof_put_ambiguity(sprof_buffer *out, const sprof_code *code, const sprof_rename *rename) {
  sprof_put_text(out, "it may be ");
  sprof_match_put_name(out, code->functions.items[rename->function].name);
  if (rename->rival == SPROF_NONE) {
    sprof_put_text(out, " now, but so may another function");
    return;
  }
  sprof_put_text(out, " or ");
  sprof_match_put_name(out, code->functions.items[rename->rival].name);
  sprof_put_text(out, " now");
}
