/* Reading the section table's meaning. */
#include "reader/extbinary/section_roles.h"

#include "format/extbinary.h"
#include "model/function/codec.h"

#include <inttypes.h>

static const sprof_section **slot_of(sprof_section_roles *plan, const sprof_section *section) {
  int half = (section->flags & SPROF_ANY_FLAT) != 0;
  switch (section->type) {
  case SPROF_SECTION_SUMMARY:
    return &plan->summary;
  case SPROF_SECTION_NAMES:
    return &plan->names;
  case SPROF_SECTION_CONTEXTS:
    return &plan->contexts;
  case SPROF_SECTION_SYMBOLS:
    return &plan->symbols;
  case SPROF_SECTION_METADATA:
    return &plan->metadata;
  case SPROF_SECTION_OFFSETS:
    return &plan->offsets[half];
  case SPROF_SECTION_BODIES:
    return &plan->bodies[half];
  case SPROF_SECTION_INDEX:
    return &plan->index;
  case SPROF_SECTION_CHECKSUMS:
    return &plan->checksums;
  default:
    return NULL;
  }
}

bool sprof_section_is_unknown(const sprof_section *section) {
  sprof_section_roles plan;
  return section->size && !slot_of(&plan, section);
}

static uint32_t flag_if(const sprof_section *section, uint64_t bits, uint32_t flag) {
  return section && section->flags & bits ? flag : 0;
}

static sprof_error *fail_at(const sprof_section *section, sprof_error *error) {
  return sprof_error_at_offset(error, sprof_section_name(section->type), section->offset);
}

sprof_error *sprof_roles_read(const sprof_reader *reader, sprof_section_roles *plan) {
  *plan = (sprof_section_roles){0};
  const sprof_section *unknown = NULL;
  const sprof_section *metadata = NULL;
  bool lists_bodies = false;
  bool after_13 = false;
  for (size_t i = 0; i < reader->layout.section_count; i++) {
    const sprof_section *section = &reader->layout.sections[i];
    const sprof_section **slot = slot_of(plan, section);
    unknown = sprof_section_is_unknown(section) ? section : unknown;
    metadata = slot == &plan->metadata ? section : metadata;
    lists_bodies |= section->type == SPROF_SECTION_BODIES;
    after_13 |= slot == &plan->contexts || slot == &plan->bodies[1];
    if (slot && section->size && *slot)
      return fail_at(section,
                     sprof_fail(SPROF_ERROR_UNSUPPORTED, "the file has two such sections"));
    if (slot && section->size)
      *slot = section;
  }
  if (!lists_bodies && unknown)
    return fail_at(unknown, sprof_fail(SPROF_ERROR_UNSUPPORTED,
                                       "the file has no function bodies that can be read; its "
                                       "samples may be in this section of unknown type %" PRIu64,
                                       unknown->type));
  if (!lists_bodies)
    return sprof_error_at_offset(
        sprof_fail(SPROF_ERROR_MALFORMED, "the section table lists no function bodies"), "header",
        0);

  /* LLVM ignores the flags of an empty section, but without functions they are all there is. */
  metadata = plan->bodies[0] || plan->bodies[1] ? plan->metadata : metadata;
  plan->flags = flag_if(plan->summary, SPROF_SUMMARY_PARTIAL, SPROF_PROFILE_PARTIAL) |
                flag_if(plan->summary, SPROF_SUMMARY_CONTEXT, SPROF_PROFILE_CONTEXT) |
                flag_if(plan->summary, SPROF_SUMMARY_FS, SPROF_PROFILE_FS) |
                flag_if(plan->summary, SPROF_SUMMARY_PREINLINED, SPROF_PROFILE_PREINLINED) |
                flag_if(plan->summary, SPROF_SUMMARY_VTABLES, SPROF_PROFILE_VTABLES) |
                flag_if(plan->names, SPROF_NAMES_MD5 | SPROF_NAMES_FIXED | SPROF_NAMES_EYTZINGER,
                        SPROF_PROFILE_MD5) |
                flag_if(plan->names, SPROF_NAMES_UNIQ, SPROF_PROFILE_UNIQ) |
                flag_if(metadata, SPROF_METADATA_PROBE, SPROF_PROFILE_PROBE);
  bool by_context = plan->flags & SPROF_PROFILE_CONTEXT;
  plan->body_encoding = flag_if(plan->summary, SPROF_SUMMARY_VTABLES, SPROF_ENTRY_VTABLES);
  plan->metadata_encoding = flag_if(metadata, SPROF_METADATA_PROBE, SPROF_ENTRY_CHECKSUMS) |
                            flag_if(metadata, SPROF_METADATA_ATTRIBUTES, SPROF_ENTRY_ATTRIBUTES) |
                            (after_13 && !by_context ? SPROF_ENTRY_NESTED : 0U);
  plan->contexts_are_names = by_context && !after_13;
  if (by_context && after_13 && !plan->contexts && (plan->bodies[0] || plan->bodies[1]))
    return fail_at(plan->summary,
                   sprof_fail(SPROF_ERROR_MALFORMED,
                              "the profile is context-sensitive but its contexts were not stored, "
                              "as happens with llvm-profdata's --split-layout"));
  return NULL;
}

sprof_error *sprof_roles_open(sprof_reader *reader, const sprof_section *section,
                              sprof_cursor *out) {
  *out = sprof_cursor_of((sprof_span){0}, NULL, 0);
  return section ? sprof_section_open(reader, section, out) : NULL;
}

sprof_error *sprof_roles_start(sprof_reader *reader, const sprof_section_roles *plan,
                               sprof_profile **out) {
  sprof_profile *profile = *out = sprof_profile_new(plan->flags);
  if (!profile)
    return sprof_no_memory();
  profile->owner = sprof_source_owner(reader->source);
  profile->keeps_uniq = plan->flags & SPROF_PROFILE_UNIQ;
  profile->has_symbol_list = plan->symbols;
  const sprof_section *largest_first[] = {plan->names,      plan->bodies[0], plan->symbols,
                                          plan->bodies[1],  plan->contexts,  plan->metadata,
                                          plan->offsets[0], plan->offsets[1]};
  SPROF_TRY(sprof_sections_inflate(reader, largest_first, SPROF_COUNT_OF(largest_first)));
  if (!plan->summary)
    return NULL;
  sprof_cursor in;
  SPROF_TRY(sprof_section_open(reader, plan->summary, &in));
  profile->stored_summary = sprof_read_summary(&in, &profile->pool);
  return sprof_cursor_finish(&in);
}

sprof_error *sprof_roles_open_offsets(sprof_reader *reader, const sprof_section_roles *plan,
                                      int half, uint32_t key_count, uint64_t bodies_size,
                                      sprof_offsets *out) {
  const sprof_section *section = plan->offsets[half];
  *out =
      (sprof_offsets){.key_count = key_count, .next_key = SPROF_NONE, .bodies_size = bodies_size};
  SPROF_TRY(sprof_section_open(reader, section, &out->in));
  if (!(section->flags & SPROF_OFFSETS_EYTZINGER)) {
    out->left = sprof_cursor_count(&out->in, 2);
    return sprof_cursor_error(&out->in);
  }
  if (!flag_if(plan->names, SPROF_NAMES_EYTZINGER, 1) || plan->flags & SPROF_PROFILE_CONTEXT)
    return fail_at(section, sprof_fail(SPROF_ERROR_MALFORMED,
                                       "an Eytzinger offset table needs an Eytzinger name table "
                                       "and no contexts"));
  /* The name table starts with the sizes of its arrays, the first two for the two halves. */
  sprof_cursor names;
  SPROF_TRY(sprof_section_open(reader, plan->names, &names));
  out->next_key = half ? sprof_cursor_count(&names, sizeof(uint64_t)) : 0;
  out->left = sprof_cursor_count(&names, sizeof(uint64_t));
  return sprof_cursor_error(&names);
}

void sprof_roles_next_metadata(const sprof_section_roles *plan, sprof_cursor *in,
                               uint32_t name_count, uint32_t key_count, sprof_entry *entry) {
  entry->key = sprof_cursor_below(in, key_count, "function index");
  entry->metadata = in->at;
  sprof_decode_metadata(in, name_count, plan->metadata_encoding, NULL);
  entry->metadata_size = (uint32_t)sprof_min((size_t)(in->at - entry->metadata), UINT32_MAX);
}
