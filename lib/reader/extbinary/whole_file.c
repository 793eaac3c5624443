/* Reading a whole extbinary file. The offset table says where each body should lie, so all can be
 * checked in parallel. If that fails, the bodies are read in sequence, as LLVM reads them, to find
 * out whether they or the table are wrong. */
#include "base/parallel.h"
#include "base/sort.h"
#include "format/context.h"
#include "format/context_text.h"
#include "format/extbinary.h"
#include "reader/extbinary/bodies.h"
#include "reader/extbinary/checksums.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct job {
  sprof_reader *reader;
  sprof_section_roles roles;
  sprof_profile *profile;
  sprof_cursor names;
  sprof_cursor contexts;
  sprof_cursor symbols;
  sprof_cursor bodies[SPROF_HALVES];
  sprof_offsets offsets[SPROF_HALVES];
  sprof_cursor metadata;
  SPROF_ARRAY(sprof_pair) listed[SPROF_HALVES]; /* offset and key, by offset */
  sprof_entries entries;
  bool agree; /* the offsets with the bodies, as far as is known */
} job;

/* Gives each name of an LLVM 13 table the context that it spells, under the same id. */
static sprof_error *split_context_names(sprof_profile *profile) {
  sprof_spans spelled = {0};
  sprof_string_set names = {0};
  sprof_string_set contexts = {0};
  sprof_buffer context = {0};
  sprof_error *error = NULL;
  for (uint32_t id = 0, place; id < profile->names.count && !error; id++)
    error = sprof_spans_add_name(&spelled, sprof_strings_at(&profile->names, id), &place);
  for (uint32_t id = 0; id < profile->names.count && !error; id++) {
    sprof_span name = sprof_strings_at(&profile->names, id);
    error = sprof_parse_context(sprof_is_bracketed(name) ? sprof_unbracket(name) : name, &spelled,
                                &context);
    if (!error && sprof_string_set_append(&contexts, sprof_buffer_span(&context)) == SPROF_NONE)
      error = sprof_no_memory();
  }
  for (size_t i = 0; i < spelled.count && !error; i++)
    if (sprof_string_set_append(&names, spelled.items[i]) == SPROF_NONE)
      error = sprof_no_memory();
  free(spelled.items);
  bool settled = sprof_string_set_settle(&names, &profile->pool, &profile->names);
  settled &= sprof_string_set_settle(&contexts, &profile->pool, &profile->contexts);
  sprof_buffer_free(&context);
  profile->loose = true;
  return error || settled ? error : sprof_no_memory();
}

/* What the table of keys says that it holds. Reading it will tell of any fault. */
static uint32_t announced_keys(const job *self) {
  bool by_context = sprof_profile_has_contexts(self->profile) && !self->roles.contexts_are_names;
  const sprof_section *table = by_context ? self->roles.contexts : self->roles.names;
  if (!table)
    return 0;
  sprof_cursor in = by_context ? self->contexts : self->names;
  uint32_t count =
      by_context ? sprof_read_context_count(&in) : sprof_read_name_count(&in, table->flags);
  sprof_error_free(in.error);
  return count;
}

/* Opening may inflate, which is not for several threads at once. */
static sprof_error *open_sections(job *self) {
  const sprof_section_roles *roles = &self->roles;
  SPROF_TRY(sprof_roles_open(self->reader, roles->names, &self->names));
  SPROF_TRY(sprof_roles_open(self->reader, roles->contexts, &self->contexts));
  SPROF_TRY(sprof_roles_open(self->reader, roles->symbols, &self->symbols));
  for (int half = 0; half < SPROF_HALVES; half++) {
    SPROF_TRY(sprof_roles_open(self->reader, roles->bodies[half], &self->bodies[half]));
    if (roles->offsets[half])
      SPROF_TRY(sprof_roles_open_offsets(self->reader, roles, half, announced_keys(self),
                                         sprof_cursor_left(&self->bodies[half]),
                                         &self->offsets[half]));
  }
  return NULL;
}

static sprof_error *read_tables(job *self) {
  const sprof_section_roles *roles = &self->roles;
  sprof_profile *profile = self->profile;
  if (roles->names) {
    sprof_read_names(&self->names, roles->names->flags, &profile->pool, &profile->names);
    SPROF_TRY(sprof_cursor_finish(&self->names));
  }
  if (roles->contexts) {
    sprof_read_contexts(&self->contexts, profile->names.count, &profile->pool, &profile->contexts);
    if (profile->contexts.count && !sprof_profile_has_contexts(profile))
      sprof_cursor_fail(&self->contexts,
                        "there are contexts, but the summary lacks the context flag");
    SPROF_TRY(sprof_cursor_finish(&self->contexts));
  }
  if (roles->symbols) {
    sprof_read_symbols(&self->symbols, roles->symbols->flags,
                       sprof_reader_symbol_limit(self->reader), &profile->pool, &profile->symbols);
    SPROF_TRY(sprof_cursor_finish(&self->symbols));
  }
  return roles->contexts_are_names ? split_context_names(profile) : NULL;
}

static sprof_error *read_offsets(job *self, int half) {
  if (!self->roles.offsets[half])
    return NULL;
  sprof_offsets table = self->offsets[half];
  if (!SPROF_RESERVE(self->listed[half], table.left))
    return sprof_no_memory();
  uint32_t key;
  uint64_t offset;
  while (sprof_offsets_next(&table, &key, &offset))
    self->listed[half].items[self->listed[half].count++] = (sprof_pair){offset, key};
  SPROF_TRY(sprof_cursor_finish(&table.in));
  return sprof_sort_pairs(self->listed[half].items, self->listed[half].count) ? NULL
                                                                              : sprof_no_memory();
}

static uint32_t encoding_of(const job *self, int half) {
  return self->roles.body_encoding | (half ? SPROF_ENTRY_FLAT : 0U);
}

/* Takes each body to run up to the next offset. False if the table cannot be right. */
static bool trust_offsets(job *self, int half) {
  const sprof_pair *listed = self->listed[half].items;
  size_t count = self->listed[half].count;
  size_t size = sprof_cursor_left(&self->bodies[half]);
  bool plausible = count ? listed[0].key == 0 : size == 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t body_size = (i + 1 < count ? listed[i + 1].key : size) - listed[i].key;
    plausible &= body_size <= INT32_MAX;
    self->entries.items[self->entries.count++] =
        (sprof_entry){.body = self->bodies[half].start + listed[i].key,
                      .body_size = (uint32_t)body_size,
                      .key = (uint32_t)listed[i].value,
                      .flags = encoding_of(self, half)};
  }
  return plausible;
}

static sprof_error *list_entries(job *self) {
  for (int half = 0; half < SPROF_HALVES; half++)
    SPROF_TRY(read_offsets(self, half));
  size_t listed = self->listed[0].count + self->listed[1].count;
  if (listed > INT32_MAX || !SPROF_RESERVE(self->entries, listed + 1))
    return sprof_no_memory();
  self->agree = trust_offsets(self, 0) && trust_offsets(self, 1);
  return NULL;
}

static sprof_error *read_tables_or_offsets(void *context, size_t task, uint32_t worker) {
  (void)worker;
  return task == 0 ? read_tables(context) : list_entries(context);
}

static sprof_error *walk_and_compare(job *self, int half) {
  size_t first = self->entries.count;
  sprof_cursor in = self->bodies[half];
  SPROF_TRY(sprof_walk_bodies(&in, self->profile, encoding_of(self, half), &self->entries));
  const sprof_entry *entries = self->entries.items;
  for (size_t i = 0, at = first; i < self->listed[half].count; i++) {
    sprof_pair listed = self->listed[half].items[i];
    while (at < self->entries.count && entries[at].body < in.start + listed.key)
      at++;
    if (at == self->entries.count || entries[at].body != in.start + listed.key ||
        entries[at].key != listed.value)
      return sprof_error_at_offset(
          sprof_fail(SPROF_ERROR_MALFORMED,
                     "the offset table puts '%s' here, but its body does not start here",
                     sprof_key_label(self->profile, (uint32_t)listed.value).text),
          in.section, in.origin + listed.key);
  }
  return NULL;
}

enum { RUN = 64 };

/* `places` has for each key its entry's index + 1, or 0. */
static void attach_run(const job *self, const uint32_t *places, const sprof_entry *records,
                       size_t count) {
  sprof_entry unwanted = {0};
  sprof_entry *entries[RUN];
  for (size_t i = 0; i < count; i++) {
    uint32_t place = places[records[i].key];
    entries[i] = place ? &self->profile->entries[place - 1] : &unwanted;
    sprof_prefetch((const void *)&entries[i]->metadata);
    sprof_prefetch(&entries[i]->flags);
  }
  for (size_t i = 0; i < count; i++) {
    entries[i]->metadata = records[i].metadata;
    entries[i]->metadata_size = records[i].metadata_size;
    entries[i]->flags |= self->roles.metadata_encoding;
  }
}

/* A record goes to the first entry with its key. One for no function is skipped, as in LLVM. They
 * come in no useful order, so they are handed out in runs, whose cache misses overlap. */
static sprof_error *attach_metadata(job *self) {
  sprof_profile *profile = self->profile;
  SPROF_TRY(sprof_section_open(self->reader, self->roles.metadata, &self->metadata));
  uint32_t key_count = sprof_profile_keys(profile)->count;
  uint32_t *places = sprof_allocate_zeroed(key_count, sizeof *places);
  if (!places)
    return sprof_no_memory();
  for (uint32_t i = profile->entry_count; i; i--)
    places[profile->entries[i - 1].key] = i;
  sprof_cursor in = self->metadata;
  while (sprof_cursor_left(&in)) {
    sprof_entry records[RUN];
    size_t count = 0;
    while (count < RUN && sprof_cursor_left(&in))
      sprof_roles_next_metadata(&self->roles, &in, profile->names.count, key_count,
                                &records[count++]);
    if (!in.error)
      attach_run(self, places, records, count);
  }
  free(places);
  return sprof_cursor_error(&in);
}

/* The contexts are read in their own order, since the entries' would miss the cache twice each. */
static sprof_error *find_leaves(sprof_profile *profile) {
  uint32_t *leaves = sprof_allocate(profile->contexts.count, sizeof *leaves);
  if (!leaves)
    return sprof_no_memory();
  for (uint32_t key = 0; key < profile->contexts.count; key++)
    leaves[key] = sprof_context_leaf(sprof_strings_at(&profile->contexts, key));
  bool has_contexts = sprof_profile_has_contexts(profile);
  for (sprof_entry *entry = profile->entries; entry < profile->entries + profile->entry_count;
       entry++)
    entry->leaf = has_contexts ? leaves[entry->key] : entry->key;
  free(leaves);
  return NULL;
}

static sprof_error *complete_entries(job *self) {
  self->profile->entries = self->entries.items;
  self->profile->entry_count = (uint32_t)self->entries.count;
  SPROF_TRY(find_leaves(self->profile));
  return self->roles.metadata ? attach_metadata(self) : NULL;
}

static sprof_error *read_functions(job *self) {
  if (self->agree) {
    SPROF_TRY(complete_entries(self));
    self->profile->unchecked = self->reader->trusts_bodies;
    if (!self->profile->unchecked)
      SPROF_TRY(sprof_check_bodies(self->reader, self->profile, &self->metadata, &self->agree));
  }
  if (self->agree)
    return NULL;
  self->entries.count = 0;
  for (int half = 0; half < SPROF_HALVES; half++)
    SPROF_TRY(walk_and_compare(self, half));
  SPROF_TRY(complete_entries(self));
  return sprof_check_bodies(self->reader, self->profile, &self->metadata, &self->agree);
}

static sprof_error *warn_of_unknown_sections(const sprof_reader *reader) {
  for (size_t i = 0; i < reader->layout.section_count; i++) {
    const sprof_section *section = &reader->layout.sections[i];
    if (sprof_section_is_unknown(section))
      SPROF_TRY(sprof_reader_warn(reader, sprof_fail(SPROF_ERROR_LOSS,
                                                     "skipping the %" PRIu64
                                                     " bytes of a section of unknown type %" PRIu64,
                                                     section->size, section->type)));
  }
  return NULL;
}

static sprof_error *read_file(job *self) {
  SPROF_TRY(sprof_roles_read(self->reader, &self->roles));
  SPROF_TRY(sprof_verify_checksums(self->reader, &self->roles));
  SPROF_TRY(sprof_roles_start(self->reader, &self->roles, &self->profile));
  SPROF_TRY(open_sections(self));
  enum { WORTH_A_THREAD = 10000 };
  uint32_t threads =
      self->offsets[0].left < WORTH_A_THREAD ? 1 : sprof_host_threads(&self->reader->host);
  SPROF_TRY(sprof_parallel_for(threads, 2, read_tables_or_offsets, self));
  SPROF_TRY(read_functions(self));
  return warn_of_unknown_sections(self->reader);
}

sprof_error *sprof_read_extbinary(sprof_reader *reader, sprof_profile **out) {
  job self = {.reader = reader};
  sprof_error *error = read_file(&self);
  for (int half = 0; half < SPROF_HALVES; half++)
    free(self.listed[half].items);
  if (error)
    free(self.entries.items);
  else if (!sprof_pool_adopt(&self.profile->pool, self.entries.items))
    error = sprof_no_memory();
  return error ? sprof_profile_deliver(self.profile, error, out)
               : sprof_settle_file(reader, self.profile, out);
}
