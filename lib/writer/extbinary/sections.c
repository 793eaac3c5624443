/* Encoding LLVM's sections. */
#include "writer/extbinary/sections.h"

#include "base/io/output.h"
#include "base/io/parallel_write.h"
#include "base/uleb.h"
#include "format/context.h"
#include "format/extbinary.h"
#include "model/combine/each_function.h"
#include "model/function/codec.h"

#include <stdlib.h>

static sprof_span_list *open_slot(sprof_image *image, int slot, uint64_t type, uint64_t flags) {
  image->slots[slot].present = true;
  image->slots[slot].section = (sprof_section){.type = type, .flags = flags};
  return &image->slots[slot].content;
}

static uint64_t bits_if(uint64_t condition, uint64_t bits) { return condition ? bits : 0; }

static bool has_vtables(const sprof_image *image) {
  return image->profile->flags & SPROF_PROFILE_VTABLES ||
         image->options->flags & SPROF_WRITE_VTABLES;
}

static void fill_summary(sprof_image *image) {
  uint32_t kind = image->profile->flags;
  uint64_t flags =
      bits_if((kind & SPROF_PROFILE_PARTIAL) | (image->options->flags & SPROF_WRITE_PARTIAL),
              SPROF_SUMMARY_PARTIAL) |
      bits_if(kind & SPROF_PROFILE_CONTEXT, SPROF_SUMMARY_CONTEXT) |
      bits_if(kind & SPROF_PROFILE_FS, SPROF_SUMMARY_FS) |
      bits_if(kind & SPROF_PROFILE_PREINLINED, SPROF_SUMMARY_PREINLINED) |
      bits_if(has_vtables(image), SPROF_SUMMARY_VTABLES);
  sprof_buffer summary = {0};
  sprof_put_summary(&summary, image->options->summary);
  sprof_span_list_take(open_slot(image, SPROF_SLOT_SUMMARY, SPROF_SECTION_SUMMARY, flags),
                       &summary);
}

bool sprof_needs_uniq_flag(const sprof_profile *profile) {
  return (profile->flags & SPROF_PROFILE_MD5 && profile->flags & SPROF_PROFILE_UNIQ) ||
         sprof_names_have_uniq(&profile->names, 1);
}

/* A slice must make the compiler treat the suffix as the whole profile does. */
static bool is_uniq(const sprof_image *image) {
  const sprof_profile *profile = image->profile;
  return profile->is_slice ? profile->keeps_uniq : sprof_needs_uniq_flag(profile);
}

static void fill_names(sprof_image *image) {
  const sprof_strings *names = &image->profile->names;
  bool fixed = image->md5 && !(image->options->flags & SPROF_WRITE_MD5_ULEB);
  sprof_span_list *content =
      open_slot(image, SPROF_SLOT_NAMES, SPROF_SECTION_NAMES,
                bits_if(image->md5, SPROF_NAMES_MD5) | bits_if(fixed, SPROF_NAMES_FIXED) |
                    bits_if(is_uniq(image), SPROF_NAMES_UNIQ));
  sprof_buffer table = {0};
  sprof_put_uleb(&table, names->count);
  if (image->md5) {
    uint64_t *guids = sprof_allocate(names->count, sizeof *guids);
    table.failed |= !guids;
    if (guids)
      sprof_names_guids(names, sprof_host_threads(image->options->host), guids);
    for (uint32_t id = 0; guids && id < names->count; id++)
      (fixed ? sprof_put_u64 : sprof_put_uleb)(&table, guids[id]);
    free(guids);
  }
  sprof_span_list_take(content, &table);
  if (!image->md5)
    sprof_span_list_add_names(content, names, 0, names->count);
}

static void fill_contexts(sprof_image *image) {
  const sprof_strings *contexts = &image->profile->contexts;
  sprof_buffer table = {0};
  sprof_put_uleb(&table, contexts->count);
  for (uint32_t key = 0; key < contexts->count; key++) {
    sprof_span context = sprof_strings_at(contexts, key);
    uint8_t *at = sprof_buffer_reserve(&table, 2 * context.size + SPROF_ULEB_MAX);
    if (!at)
      break;
    at = sprof_write_uleb(at, sprof_context_length(context));
    for (uint32_t i = 0; i < sprof_context_length(context); i++) {
      sprof_location site = sprof_context_site(context, i);
      at = sprof_write_any_uleb(at, sprof_context_name(context, i));
      at = sprof_write_uleb(sprof_write_uleb(at, site.line), site.discriminator);
    }
    sprof_buffer_commit(&table, at);
  }
  sprof_span_list_take(open_slot(image, SPROF_SLOT_CONTEXTS, SPROF_SECTION_CONTEXTS, 0), &table);
}

static sprof_error *fill_bodies(sprof_image *image) {
  const sprof_profile *profile = image->profile;
  sprof_span_list *halves[2] = {open_slot(image, SPROF_SLOT_BODIES, SPROF_SECTION_BODIES, 0), NULL};
  if (image->split)
    halves[1] = open_slot(image, SPROF_SLOT_FLAT_BODIES, SPROF_SECTION_BODIES, SPROF_ANY_FLAT);
  uint32_t encoding = has_vtables(image) ? SPROF_ENTRY_VTABLES : 0;
  sprof_function scratch = {0};
  sprof_error *error = NULL;
  for (uint32_t i = 0; i < profile->entry_count && !error; i++) {
    const sprof_entry *entry = &profile->entries[i];
    bool flat = image->options->flags & SPROF_WRITE_SPLIT
                    ? !(entry->flags & SPROF_ENTRY_HAS_INLINEES)
                    : entry->flags & SPROF_ENTRY_FLAT;
    sprof_span_list *half = halves[flat && image->split];
    image->placements[i] = (sprof_placement){.body = half->size, .flat = half == halves[1]};
    sprof_span body;
    error = sprof_body_as(profile, entry, encoding, &scratch, &half->pool, &body);
    image->placements[i].body_size = (uint32_t)body.size;
    sprof_span_list_add(half, body);
  }
  sprof_function_destroy(&scratch);
  return error;
}

/* In function order; but contexts are in their own order, which module loads rely on. */
static void fill_offsets(sprof_image *image, bool flat) {
  enum { AHEAD = 16 };
  const sprof_profile *profile = image->profile;
  bool ordered = sprof_profile_has_contexts(profile);
  uint32_t count = 0;
  for (uint32_t i = 0; i < profile->entry_count; i++)
    count += image->placements[i].flat == flat;
  sprof_buffer table = {0};
  uint8_t *at = sprof_buffer_reserve(&table, ((size_t)count + 1) * 2 * SPROF_ULEB_MAX);
  if (at) {
    at = sprof_write_uleb(at, count);
    for (uint32_t i = 0; i < (ordered ? profile->contexts.count : profile->entry_count); i++) {
      if (ordered && i + AHEAD < profile->contexts.count &&
          profile->entry_of_key[i + AHEAD] != SPROF_NONE)
        sprof_prefetch(&image->placements[profile->entry_of_key[i + AHEAD]]);
      uint32_t index = ordered ? profile->entry_of_key[i] : i;
      if (index != SPROF_NONE && image->placements[index].flat == flat)
        at = sprof_write_any_uleb(sprof_write_any_uleb(at, ordered ? i : profile->entries[i].key),
                                  image->placements[index].body);
    }
    sprof_buffer_commit(&table, at);
  }
  sprof_span_list_take(
      open_slot(image, flat ? SPROF_SLOT_FLAT_OFFSETS : SPROF_SLOT_OFFSETS, SPROF_SECTION_OFFSETS,
                bits_if(flat, SPROF_ANY_FLAT) | bits_if(ordered, SPROF_OFFSETS_ORDERED)),
      &table);
}

/* Bare GUIDs cannot go in the list. To the compiler an empty list is no list, which changes what
 * it takes for cold, so a slice that has none of the names gets one that no program has. */
static void fill_symbols(sprof_image *image) {
  static const uint8_t placeholder[] = "sampleprof.placeholder";
  const sprof_profile *profile = image->profile;
  sprof_span_list *content = open_slot(image, SPROF_SLOT_SYMBOLS, SPROF_SECTION_SYMBOLS, 0);
  uint32_t first = profile->symbols.count && !sprof_strings_at(&profile->symbols, 0).size;
  sprof_span_list_add_names(content, &profile->symbols, 0, first);
  sprof_span_list_add_names(content, &profile->symbols,
                            first + sprof_names_guid_count(&profile->symbols),
                            profile->symbols.count);
  if (!content->size && profile->is_slice && profile->has_symbol_list)
    sprof_span_list_add(content, (sprof_span){placeholder, sizeof placeholder});
}

typedef struct metadata_job {
  sprof_image *image;
  uint32_t encoding;
  sprof_batches batches;
  atomic_bool lost;
} metadata_job;

/* Appends what follows the key. The body is decoded only if there is no other way. */
static sprof_error *put_metadata(metadata_job *self, const sprof_entry *entry,
                                 sprof_function *function, sprof_buffer *out) {
  const uint32_t form = SPROF_ENTRY_CHECKSUMS | SPROF_ENTRY_ATTRIBUTES | SPROF_ENTRY_NESTED;
  if (entry->flags & SPROF_ENTRY_OWN_METADATA && (entry->flags & form) == self->encoding) {
    sprof_put(out, entry->metadata, entry->metadata_size);
    return NULL;
  }
  if (!(entry->flags & SPROF_ENTRY_HAS_INLINEES)) {
    sprof_frame root = sprof_decode_root_metadata(entry);
    if (self->encoding & SPROF_ENTRY_CHECKSUMS)
      sprof_put_uleb(out, root.checksum);
    if (self->encoding & SPROF_ENTRY_ATTRIBUTES)
      sprof_put_uleb(out, root.attributes);
    if (self->encoding & SPROF_ENTRY_NESTED)
      sprof_put_uleb(out, 0);
    return NULL;
  }
  SPROF_TRY(sprof_decode_entry(self->image->profile, entry, function));
  uint8_t *start = sprof_buffer_reserve(out, sprof_encoded_bound(function));
  if (!start)
    return sprof_no_memory();
  sprof_buffer_commit(out, sprof_encode_metadata(start, function, self->encoding));
  for (size_t i = 1; !(self->encoding & SPROF_ENTRY_NESTED) && i < function->frames.count; i++)
    if (function->frames.items[i].checksum || function->frames.items[i].attributes)
      atomic_store(&self->lost, true);
  return NULL;
}

static sprof_error *put_metadata_batch(void *context, size_t batch, uint32_t worker,
                                       sprof_buffer *out) {
  (void)worker;
  enum { AHEAD = 16 };
  metadata_job *self = context;
  const sprof_entry *entries = self->image->profile->entries;
  sprof_function function = {0};
  sprof_error *error = NULL;
  uint32_t end = self->batches.items[batch + 1];
  for (uint32_t i = self->batches.items[batch]; i < end && !error; i++) {
    sprof_prefetch(entries[sprof_min(i + AHEAD, end - 1)].metadata);
    size_t start = out->size;
    sprof_put_uleb(out, entries[i].key);
    error = put_metadata(self, &entries[i], &function, out);
    self->image->placements[i].metadata_size = (uint32_t)(out->size - start);
  }
  sprof_function_destroy(&function);
  return error;
}

/* LLVM stores attributes only for contexts and pre-inlined profiles, and reads them for any. */
static uint32_t metadata_encoding(const sprof_profile *profile) {
  uint32_t encoding = 0;
  for (uint32_t i = 0; i < profile->entry_count; i++)
    encoding |= profile->entries[i].flags & SPROF_ENTRY_ATTRIBUTES;
  if (profile->flags & (SPROF_PROFILE_CONTEXT | SPROF_PROFILE_PREINLINED))
    encoding |= SPROF_ENTRY_ATTRIBUTES;
  if (profile->flags & SPROF_PROFILE_PROBE)
    encoding |= SPROF_ENTRY_CHECKSUMS;
  return encoding && !sprof_profile_has_contexts(profile) ? encoding | SPROF_ENTRY_NESTED
                                                          : encoding;
}

static sprof_error *fill_metadata(sprof_image *image) {
  const sprof_profile *profile = image->profile;
  metadata_job self = {.image = image, .encoding = metadata_encoding(profile)};
  sprof_span_list *content =
      open_slot(image, SPROF_SLOT_METADATA, SPROF_SECTION_METADATA,
                bits_if(self.encoding & SPROF_ENTRY_CHECKSUMS, SPROF_METADATA_PROBE) |
                    bits_if(self.encoding & SPROF_ENTRY_ATTRIBUTES, SPROF_METADATA_ATTRIBUTES));
  if (!self.encoding)
    return NULL;
  /* LLVM ignores the flags of an empty section, so a key without a function gets a blank record. */
  if (!profile->entry_count && sprof_profile_keys(profile)->count) {
    static const uint8_t blank[4] = {0};
    sprof_span_list_add(content,
                        (sprof_span){blank, 1 + (size_t)__builtin_popcount(self.encoding)});
    return NULL;
  }

  sprof_output *memory;
  SPROF_TRY(sprof_output_open_memory(&memory));
  sprof_error *error =
      sprof_batches_plan(profile->entries, profile->entry_count, SPROF_BATCH_SIZE, &self.batches)
          ? sprof_parallel_write(sprof_host_threads(image->options->host), self.batches.count - 1,
                                 put_metadata_batch, &self, memory)
          : sprof_no_memory();
  free(self.batches.items);
  sprof_buffer records = sprof_output_take(memory);
  sprof_span_list_take(content, &records);
  sprof_output_free(memory);
  SPROF_TRY(error);
  uint64_t offset = 0;
  for (uint32_t i = 0; i < profile->entry_count; i++) {
    image->placements[i].metadata = offset;
    offset += image->placements[i].metadata_size;
  }
  if (!atomic_load(&self.lost))
    return NULL;
  return sprof_warn(image->options->host,
                    sprof_fail(SPROF_ERROR_LOSS, "extbinary cannot hold the checksums and "
                                                 "attributes of inlinees inside contexts"));
}

/* A load through the index does not read the names that it points to, so damage shows only now. */
static sprof_error *check_scattered_names(const sprof_strings *names) {
  enum { AHEAD = 12 };
  for (uint32_t id = 0; id < names->count && !sprof_strings_are_packed(names); id++) {
    sprof_strings_prefetch(names, (uint32_t)sprof_min(id + AHEAD, names->count - 1));
    sprof_span name = sprof_strings_at(names, id);
    if (!sprof_span_is_guid(name) && memchr(name.data, 0, name.size + 1) != name.data + name.size)
      return sprof_fail(SPROF_ERROR_MALFORMED,
                        "the name table of the input is damaged at '%s'; try sprof check",
                        sprof_label_of(sprof_name_from_span(name)).text);
  }
  return NULL;
}

enum { TASK_BODIES, TASK_CONTEXTS, TASK_NAMES, TASK_COUNT };

/* Each task has its own slots. */
static sprof_error *fill_some(void *context, size_t task, uint32_t worker) {
  (void)worker;
  sprof_image *image = context;
  if (task == TASK_BODIES) {
    SPROF_TRY(fill_bodies(image));
    fill_offsets(image, false);
    if (image->split)
      fill_offsets(image, true);
  } else if (task == TASK_NAMES) {
    fill_names(image);
    fill_symbols(image);
  } else if (!image->split || sprof_profile_has_contexts(image->profile)) {
    /* LLVM's split layout has no context table, and so makes an unreadable file of contexts. */
    fill_contexts(image);
  }
  return NULL;
}

sprof_error *sprof_image_fill(sprof_image *image) {
  enum { WORTH_A_THREAD = 10000 };
  const sprof_profile *profile = image->profile;
  image->md5 = image->options->flags & (SPROF_WRITE_MD5 | SPROF_WRITE_MD5_ULEB) ||
               profile->flags & SPROF_PROFILE_MD5;
  image->split = image->options->flags & SPROF_WRITE_SPLIT;
  for (uint32_t i = 0; profile->is_slice && i < profile->entry_count; i++)
    image->split |= (profile->entries[i].flags & SPROF_ENTRY_FLAT) != 0;
  image->placements = sprof_allocate(profile->entry_count, sizeof *image->placements);
  if (!image->placements)
    return sprof_no_memory();

  SPROF_TRY(check_scattered_names(&profile->names));
  fill_summary(image);
  uint32_t threads =
      profile->entry_count < WORTH_A_THREAD ? 1 : sprof_host_threads(image->options->host);
  SPROF_TRY(sprof_parallel_for(threads, TASK_COUNT, fill_some, image));
  SPROF_TRY(fill_metadata(image));
  for (int slot = 0; slot < SPROF_SLOT_COUNT; slot++)
    if (image->slots[slot].content.failed)
      return sprof_no_memory();
  return NULL;
}

void sprof_image_free(sprof_image *image) {
  for (int slot = 0; slot < SPROF_SLOT_COUNT; slot++)
    sprof_span_list_free(&image->slots[slot].content);
  free(image->placements);
}
