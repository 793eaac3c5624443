/* Reading the section table's meaning. */
#include "reader/extbinary/section_roles.h"

#include "format/extbinary.h"
#include "model/function/codec.h"

#include <inttypes.h>

static const sprof_section **slot_of(sprof_section_roles *roles, const sprof_section *section) {
  int half = (section->flags & SPROF_ANY_FLAT) != 0;
  switch (section->type) {
  case SPROF_SECTION_SUMMARY:
    return &roles->summary;
  case SPROF_SECTION_NAMES:
    return &roles->names;
  case SPROF_SECTION_CONTEXTS:
    return &roles->contexts;
  case SPROF_SECTION_SYMBOLS:
    return &roles->symbols;
  case SPROF_SECTION_METADATA:
    return &roles->metadata;
  case SPROF_SECTION_OFFSETS:
    return &roles->offsets[half];
  case SPROF_SECTION_BODIES:
    return &roles->bodies[half];
  case SPROF_SECTION_INDEX:
    return &roles->index;
  case SPROF_SECTION_CHECKSUMS:
    return &roles->checksums;
  default:
    return NULL;
  }
}

bool sprof_section_is_unknown(const sprof_section *section) {
  sprof_section_roles roles;
  return section->size && !slot_of(&roles, section);
}

static uint32_t flag_if(const sprof_section *section, uint64_t bits, uint32_t flag) {
  return section && section->flags & bits ? flag : 0;
}

static sprof_error *fail_at(const sprof_section *section, sprof_error *error) {
  return sprof_error_at_offset(error, sprof_section_name(section->type), section->offset);
}

sprof_error *sprof_roles_read(const sprof_reader *reader, sprof_section_roles *roles) {
  *roles = (sprof_section_roles){0};
  const sprof_section *unknown = NULL;
  const sprof_section *metadata = NULL;
  bool lists_bodies = false;
  bool after_13 = false;
  for (size_t i = 0; i < reader->layout.section_count; i++) {
    const sprof_section *section = &reader->layout.sections[i];
    const sprof_section **slot = slot_of(roles, section);
    unknown = sprof_section_is_unknown(section) ? section : unknown;
    metadata = slot == &roles->metadata ? section : metadata;
    lists_bodies |= section->type == SPROF_SECTION_BODIES;
    after_13 |= slot == &roles->contexts || slot == &roles->bodies[1];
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
  metadata = roles->bodies[0] || roles->bodies[1] ? roles->metadata : metadata;
  roles->flags = flag_if(roles->summary, SPROF_SUMMARY_PARTIAL, SPROF_PROFILE_PARTIAL) |
                 flag_if(roles->summary, SPROF_SUMMARY_CONTEXT, SPROF_PROFILE_CONTEXT) |
                 flag_if(roles->summary, SPROF_SUMMARY_FS, SPROF_PROFILE_FS) |
                 flag_if(roles->summary, SPROF_SUMMARY_PREINLINED, SPROF_PROFILE_PREINLINED) |
                 flag_if(roles->summary, SPROF_SUMMARY_VTABLES, SPROF_PROFILE_VTABLES) |
                 flag_if(roles->names, SPROF_NAMES_MD5 | SPROF_NAMES_FIXED | SPROF_NAMES_EYTZINGER,
                         SPROF_PROFILE_MD5) |
                 flag_if(roles->names, SPROF_NAMES_UNIQ, SPROF_PROFILE_UNIQ) |
                 flag_if(metadata, SPROF_METADATA_PROBE, SPROF_PROFILE_PROBE);
  bool by_context = roles->flags & SPROF_PROFILE_CONTEXT;
  roles->body_encoding = flag_if(roles->summary, SPROF_SUMMARY_VTABLES, SPROF_ENTRY_VTABLES);
  roles->metadata_encoding = flag_if(metadata, SPROF_METADATA_PROBE, SPROF_ENTRY_CHECKSUMS) |
                             flag_if(metadata, SPROF_METADATA_ATTRIBUTES, SPROF_ENTRY_ATTRIBUTES) |
                             (after_13 && !by_context ? SPROF_ENTRY_NESTED : 0U);
  roles->contexts_are_names = by_context && !after_13;
  if (by_context && after_13 && !roles->contexts && (roles->bodies[0] || roles->bodies[1]))
    return fail_at(roles->summary,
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

sprof_error *sprof_roles_start(sprof_reader *reader, const sprof_section_roles *roles,
                               sprof_profile **out) {
  sprof_profile *profile = *out = sprof_profile_new(roles->flags);
  if (!profile)
    return sprof_no_memory();
  profile->owner = sprof_source_owner(reader->source);
  profile->keeps_uniq = roles->flags & SPROF_PROFILE_UNIQ;
  profile->has_symbol_list = roles->symbols;
  const sprof_section *largest_first[] = {roles->names,      roles->bodies[0], roles->symbols,
                                          roles->bodies[1],  roles->contexts,  roles->metadata,
                                          roles->offsets[0], roles->offsets[1]};
  SPROF_TRY(sprof_sections_inflate(reader, largest_first, SPROF_COUNT_OF(largest_first)));
  if (!roles->summary)
    return NULL;
  sprof_cursor in;
  SPROF_TRY(sprof_section_open(reader, roles->summary, &in));
  profile->stored_summary = sprof_read_summary(&in, &profile->pool);
  return sprof_cursor_finish(&in);
}

sprof_error *sprof_roles_open_offsets(sprof_reader *reader, const sprof_section_roles *roles,
                                      int half, uint32_t key_count, uint64_t bodies_size,
                                      sprof_offsets *out) {
  const sprof_section *section = roles->offsets[half];
  *out =
      (sprof_offsets){.key_count = key_count, .next_key = SPROF_NONE, .bodies_size = bodies_size};
  SPROF_TRY(sprof_section_open(reader, section, &out->in));
  if (!(section->flags & SPROF_OFFSETS_EYTZINGER)) {
    out->left = sprof_cursor_count(&out->in, 2);
    return sprof_cursor_error(&out->in);
  }
  if (!flag_if(roles->names, SPROF_NAMES_EYTZINGER, 1) || roles->flags & SPROF_PROFILE_CONTEXT)
    return fail_at(section, sprof_fail(SPROF_ERROR_MALFORMED,
                                       "an Eytzinger offset table needs an Eytzinger name table "
                                       "and no contexts"));
  /* The name table starts with the sizes of its arrays, the first two for the two halves. */
  sprof_cursor names;
  SPROF_TRY(sprof_section_open(reader, roles->names, &names));
  out->next_key = half ? sprof_cursor_count(&names, sizeof(uint64_t)) : 0;
  out->left = sprof_cursor_count(&names, sizeof(uint64_t));
  return sprof_cursor_error(&names);
}

void sprof_roles_next_metadata(const sprof_section_roles *roles, sprof_cursor *in,
                               uint32_t name_count, uint32_t key_count, sprof_entry *entry) {
  entry->key = sprof_cursor_below(in, key_count, "function index");
  entry->metadata = in->at;
  sprof_decode_metadata(in, name_count, roles->metadata_encoding, NULL);
  entry->metadata_size = (uint32_t)sprof_min((size_t)(in->at - entry->metadata), UINT32_MAX);
}
