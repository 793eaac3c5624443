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
  uint64_t *numbers; /* room for RUN + RECORD */
} packer;

SPROF_INLINE uint8_t *flush(packer *out) {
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

SPROF_INLINE void put_pair(packer *out, uint64_t first, uint64_t second) {
  *out->next++ = first;
  *out->next++ = second;
}

SPROF_INLINE void put_vtables(packer *out, const sprof_function *function,
                              const sprof_frame *frame) {
  const sprof_vtable *vtables = function->vtables.items;
  uint32_t end = frame->first_vtable + frame->vtable_count;
  uint32_t sites = 0;
  for (uint32_t i = frame->first_vtable; i < end; i = sprof_vtables_site_end(vtables, i, end))
    sites++;
  begin_record(out);
  *out->next++ = sites;
  for (uint32_t i = frame->first_vtable; i < end;) {
    uint32_t site_end = sprof_vtables_site_end(vtables, i, end);
    put_pair(out, vtables[i].location.line, vtables[i].location.discriminator);
    *out->next++ = site_end - i;
    for (; i < site_end; i++) {
      put_pair(out, vtables[i].name, vtables[i].count);
      begin_record(out);
    }
  }
}

SPROF_INLINE void put_line(packer *out, const sprof_line *line, const sprof_target *targets) {
  begin_record(out);
  put_pair(out, line->location.line, line->location.discriminator);
  put_pair(out, line->count, line->target_count);
  if (SPROF_LIKELY(!line->target_count))
    return;
  for (uint32_t i = line->first_target; i < line->first_target + line->target_count; i++) {
    begin_record(out);
    put_pair(out, targets[i].name, targets[i].count);
  }
}

uint8_t *sprof_encode_body(uint8_t *at, const sprof_function *function, uint32_t encoding) {
  const sprof_frame *frames = function->frames.items;
  const sprof_line *lines = function->lines.items;
  const sprof_target *targets = function->targets.items;
  uint64_t numbers[RUN + RECORD];
  packer out = {at, numbers, numbers};
  put_pair(&out, function->head, function->key);
  for (uint32_t i = 0, count = (uint32_t)function->frames.count; i < count; i++) {
    begin_record(&out);
    if (i) {
      put_pair(&out, frames[i].site.line, frames[i].site.discriminator);
      *out.next++ = frames[i].name;
    }
    put_pair(&out, frames[i].total, frames[i].line_count);
    for (uint32_t k = frames[i].first_line, end = k + frames[i].line_count; k < end; k++) {
      put_line(&out, &lines[k], targets);
      if (encoding & SPROF_ENTRY_LINE_FLAGS)
        *out.next++ = lines[k].flags;
    }
    *out.next++ = frames[i].inlinee_count;
    /* A node's vtable counts follow its last inlinee. */
    if (encoding & SPROF_ENTRY_VTABLES)
      for (uint32_t open = i; open != SPROF_NONE && frames[open].end == i + 1;
           open = frames[open].parent)
        put_vtables(&out, function, &frames[open]);
  }
  return flush(&out);
}

/* Checksums are too long to gain from packing. */
uint8_t *sprof_encode_metadata(uint8_t *at, const sprof_function *function, uint32_t encoding) {
  const sprof_frame *frames = function->frames.items;
  for (size_t i = 0, count = encoding & SPROF_ENTRY_NESTED ? function->frames.count : 1; i < count;
       i++) {
    if (i) {
      at =
          sprof_write_uleb(sprof_write_uleb(at, frames[i].site.line), frames[i].site.discriminator);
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
