/* Encoding a canonical function. */
#include "base/uleb.h"
#include "model/codec.h"

uint32_t sprof_encoding_of(const sprof_function *function) {
  uint64_t checksums = 0;
  uint32_t attributes = 0;
  uint32_t line_flags = 0;
  for (size_t i = 0; i < function->frames.count; i++) {
    checksums |= function->frames.items[i].checksum;
    attributes |= function->frames.items[i].attributes;
  }
  for (size_t i = 0; i < function->lines.count; i++)
    line_flags |= function->lines.items[i].flags;
  return (checksums ? SPROF_ENTRY_CHECKSUMS | SPROF_ENTRY_NESTED : 0U) |
         (attributes ? SPROF_ENTRY_ATTRIBUTES | SPROF_ENTRY_NESTED : 0U) |
         (line_flags ? SPROF_ENTRY_LINE_FLAGS : 0U) |
         (function->vtables.count ? SPROF_ENTRY_VTABLES : 0U) |
         (function->frames.count > 1 ? SPROF_ENTRY_HAS_INLINEES : 0U) |
         (function->flat ? SPROF_ENTRY_FLAT : 0U) |
         (function->overflowed ? SPROF_ENTRY_OVERFLOWED : 0U);
}

size_t sprof_encoded_bound(const sprof_function *function) {
  enum { WORD = 5, COUNT = SPROF_ULEB_MAX };
  return (size_t)3 * COUNT + function->frames.count * (11 * WORD + 2 * COUNT) +
         function->lines.count * (4 * WORD + COUNT) + function->targets.count * (WORD + COUNT) +
         function->vtables.count * (4 * WORD + COUNT);
}

SPROF_INLINE uint8_t *write_location(uint8_t *at, sprof_location location) {
  return sprof_write_any_uleb(sprof_write_uleb(at, location.line), location.discriminator);
}

static uint8_t *write_vtables(uint8_t *at, const sprof_function *function,
                              const sprof_frame *frame) {
  const sprof_vtable *vtables = function->vtables.items;
  uint32_t end = frame->first_vtable + frame->vtable_count;
  uint32_t sites = 0;
  for (uint32_t i = frame->first_vtable; i < end; i = sprof_vtables_site_end(vtables, i, end))
    sites++;
  at = sprof_write_uleb(at, sites);
  for (uint32_t i = frame->first_vtable; i < end;) {
    uint32_t site_end = sprof_vtables_site_end(vtables, i, end);
    at = sprof_write_uleb(write_location(at, vtables[i].location), site_end - i);
    for (; i < site_end; i++)
      at = sprof_write_uleb(sprof_write_uleb(at, vtables[i].name), vtables[i].count);
  }
  return at;
}

SPROF_INLINE uint8_t *write_lines(uint8_t *at, const sprof_function *function,
                                  const sprof_frame *frame, uint32_t encoding) {
  const sprof_line *lines = function->lines.items;
  const sprof_target *targets = function->targets.items;
  at = sprof_write_uleb(at, frame->line_count);
  for (uint32_t i = frame->first_line, end = i + frame->line_count; i < end; i++) {
    sprof_line line = lines[i];
    at = sprof_write_any_uleb(write_location(at, line.location), line.count);
    at = sprof_write_uleb(at, line.target_count);
    for (uint32_t k = 0; k < line.target_count; k++) {
      sprof_target target = targets[line.first_target + k];
      at = sprof_write_any_uleb(sprof_write_any_uleb(at, target.name), target.count);
    }
    if (encoding & SPROF_ENTRY_LINE_FLAGS)
      at = sprof_write_uleb(at, line.flags);
  }
  return at;
}

uint8_t *sprof_encode_body(uint8_t *at, const sprof_function *function, uint32_t encoding) {
  const sprof_frame *frames = function->frames.items;
  at = sprof_write_any_uleb(at, function->head);
  for (uint32_t i = 0, count = (uint32_t)function->frames.count; i < count; i++) {
    if (i)
      at = write_location(at, frames[i].site);
    at = sprof_write_any_uleb(at, i ? frames[i].name : function->key);
    at = write_lines(sprof_write_any_uleb(at, frames[i].total), function, &frames[i], encoding);
    at = sprof_write_uleb(at, frames[i].inlinee_count);
    /* A node's vtable counts follow its last inlinee. */
    if (encoding & SPROF_ENTRY_VTABLES)
      for (uint32_t open = i; open != SPROF_NONE && frames[open].end == i + 1;
           open = frames[open].parent)
        at = write_vtables(at, function, &frames[open]);
  }
  return at;
}

uint8_t *sprof_encode_metadata(uint8_t *at, const sprof_function *function, uint32_t encoding) {
  size_t count = encoding & SPROF_ENTRY_NESTED ? function->frames.count : 1;
  for (size_t i = 0; i < count; i++) {
    const sprof_frame *frame = &function->frames.items[i];
    if (i)
      at = sprof_write_any_uleb(write_location(at, frame->site), frame->name);
    if (encoding & SPROF_ENTRY_CHECKSUMS)
      at = sprof_write_uleb(at, frame->checksum);
    if (encoding & SPROF_ENTRY_ATTRIBUTES)
      at = sprof_write_uleb(at, frame->attributes);
    if (encoding & SPROF_ENTRY_NESTED)
      at = sprof_write_uleb(at, frame->inlinee_count);
  }
  return at;
}
