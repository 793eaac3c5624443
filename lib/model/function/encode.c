/* Encoding a canonical function: its numbers are lined up, and packed a run at a time. */
#include "base/simd/cpu.h"
#include "base/simd/pack.h"
#include "base/uleb.h"
#include "model/function/codec.h"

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
  return (size_t)3 * COUNT + SPROF_PACK_SLACK + function->frames.count * (11 * WORD + 2 * COUNT) +
         function->lines.count * (4 * WORD + COUNT) + function->targets.count * (WORD + COUNT) +
         function->vtables.count * (4 * WORD + COUNT);
}

enum { RUN = 512, RECORD = 12 };

typedef struct packer {
  uint8_t *at;
  uint64_t *next;
  uint64_t *numbers;  /* room for RUN + RECORD */
  sprof_marks *marks; /* if set, each number is written at once, so that its place is known */
} packer;

SPROF_INLINE uint8_t *flush(packer *out) {
  if (!out->marks)
    out->at =
        sprof_pack(sprof_cpu_level(), out->numbers, (size_t)(out->next - out->numbers), out->at);
  out->next = out->numbers;
  return out->at;
}

/* Makes room for the numbers of one record. */
SPROF_INLINE void begin_record(packer *out) {
  if (SPROF_UNLIKELY(out->next - out->numbers >= RUN))
    flush(out);
}

/* For a number that is nearly always below 128. */
SPROF_INLINE void put_small(packer *out, uint64_t number) {
  if (out->marks)
    out->at = sprof_write_uleb(out->at, number);
  else
    *out->next++ = number;
}

SPROF_INLINE void put_any(packer *out, uint64_t number) {
  if (out->marks)
    out->at = sprof_write_any_uleb(out->at, number);
  else
    *out->next++ = number;
}

SPROF_INLINE void put_location(packer *out, sprof_location location) {
  put_small(out, location.line);
  put_small(out, location.discriminator);
}

SPROF_INLINE void mark(sprof_marks *marks, const uint8_t *at) {
  sprof_store32(marks->next, (uint32_t)(at - marks->start));
  marks->next += sizeof(uint32_t);
}

/* A name and its count. */
SPROF_INLINE void put_named(packer *out, uint32_t name, uint64_t count) {
  if (out->marks)
    mark(out->marks, out->at);
  put_any(out, name);
  put_any(out, count);
}

SPROF_INLINE void put_vtables(packer *out, const sprof_function *function,
                              const sprof_frame *frame) {
  const sprof_vtable *vtables = function->vtables.items;
  uint32_t end = frame->first_vtable + frame->vtable_count;
  uint32_t sites = 0;
  for (uint32_t i = frame->first_vtable; i < end; i = sprof_vtables_site_end(vtables, i, end))
    sites++;
  begin_record(out);
  put_small(out, sites);
  for (uint32_t i = frame->first_vtable; i < end;) {
    uint32_t site_end = sprof_vtables_site_end(vtables, i, end);
    put_location(out, vtables[i].location);
    put_small(out, site_end - i);
    for (; i < site_end; i++) {
      put_named(out, vtables[i].name, vtables[i].count);
      begin_record(out);
    }
  }
}

SPROF_INLINE void put_line(packer *out, const sprof_line *line, const sprof_target *targets) {
  begin_record(out);
  put_location(out, line->location);
  put_any(out, line->count);
  put_small(out, line->target_count);
  if (SPROF_LIKELY(!line->target_count))
    return;
  for (uint32_t i = line->first_target; i < line->first_target + line->target_count; i++) {
    begin_record(out);
    put_named(out, targets[i].name, targets[i].count);
  }
}

SPROF_INLINE uint8_t *encode_body(uint8_t *at, const sprof_function *function, uint32_t encoding,
                                  sprof_marks *marks) {
  const sprof_frame *frames = function->frames.items;
  const sprof_line *lines = function->lines.items;
  const sprof_target *targets = function->targets.items;
  uint64_t numbers[RUN + RECORD];
  packer out = {at, numbers, numbers, marks};
  put_any(&out, function->head);
  put_any(&out, function->key);
  for (uint32_t i = 0, count = (uint32_t)function->frames.count; i < count; i++) {
    begin_record(&out);
    if (i) {
      put_location(&out, frames[i].site);
      put_named(&out, frames[i].name, frames[i].total);
    } else {
      put_any(&out, frames[i].total);
    }
    put_small(&out, frames[i].line_count);
    for (uint32_t k = frames[i].first_line, end = k + frames[i].line_count; k < end; k++) {
      put_line(&out, &lines[k], targets);
      if (encoding & SPROF_ENTRY_LINE_FLAGS)
        put_small(&out, lines[k].flags);
    }
    put_small(&out, frames[i].inlinee_count);
    /* A node's vtable counts follow its last inlinee. */
    if (encoding & SPROF_ENTRY_VTABLES)
      for (uint32_t open = i; open != SPROF_NONE && frames[open].end == i + 1;
           open = frames[open].parent)
        put_vtables(&out, function, &frames[open]);
  }
  return flush(&out);
}

uint8_t *sprof_encode_body(uint8_t *at, const sprof_function *function, uint32_t encoding) {
  return encode_body(at, function, encoding, NULL);
}

uint8_t *sprof_encode_body_marked(uint8_t *at, const sprof_function *function, uint32_t encoding,
                                  sprof_marks *marks) {
  sprof_marks own = *marks;
  at = encode_body(at, function, encoding, &own);
  *marks = own;
  return at;
}

uint8_t *sprof_encode_metadata(uint8_t *at, const sprof_function *function, uint32_t encoding) {
  return sprof_encode_metadata_marked(at, function, encoding, NULL);
}

/* Checksums are too long to gain from packing. */
uint8_t *sprof_encode_metadata_marked(uint8_t *at, const sprof_function *function,
                                      uint32_t encoding, sprof_marks *marks) {
  const sprof_frame *frames = function->frames.items;
  for (size_t i = 0, count = encoding & SPROF_ENTRY_NESTED ? function->frames.count : 1; i < count;
       i++) {
    if (i) {
      at =
          sprof_write_uleb(sprof_write_uleb(at, frames[i].site.line), frames[i].site.discriminator);
      if (marks)
        mark(marks, at);
      at = sprof_write_any_uleb(at, frames[i].name);
    }
    if (encoding & SPROF_ENTRY_CHECKSUMS)
      at = sprof_write_any_uleb(at, frames[i].checksum);
    if (encoding & SPROF_ENTRY_ATTRIBUTES)
      at = sprof_write_uleb(at, frames[i].attributes);
    if (encoding & SPROF_ENTRY_NESTED)
      at = sprof_write_uleb(at, frames[i].inlinee_count);
  }
  return at;
}
