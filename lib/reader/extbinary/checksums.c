/* A CRC-32 for each 64 KiB, which catches every flipped bit and says roughly where it is. */
#include "reader/extbinary/checksums.h"

#include "base/parallel.h"
#include "format/extbinary.h"
#include "format/index.h"

#include <inttypes.h>
#include <libdeflate.h>

enum { WORD = sizeof(uint32_t) };

sprof_error *sprof_checksums_verify(const sprof_checksums *self, size_t item) {
  size_t start = item * SPROF_CHECKSUM_SPAN;
  size_t size = (size_t)sprof_min(self->covered.size - start, SPROF_CHECKSUM_SPAN);
  if (libdeflate_crc32(0, self->covered.data + start, size) ==
      sprof_load32(self->sums + item * WORD))
    return NULL;
  const char *part = "header";
  for (size_t i = 0; i < self->layout->section_count; i++) {
    const sprof_section *section = &self->layout->sections[i];
    if (start >= section->offset && start - section->offset < section->size)
      part = sprof_section_name(section->type);
  }
  return sprof_error_at_offset(
      sprof_fail(SPROF_ERROR_MALFORMED,
                 "checksum mismatch: the file is damaged somewhere in the %zu bytes from here",
                 size),
      part, start);
}

static sprof_error *read_version(sprof_reader *reader, const sprof_section *section,
                                 uint32_t *out) {
  *out = 0;
  sprof_span word;
  if (!section || section->size < WORD)
    return NULL;
  SPROF_TRY(sprof_source_view(reader->source, section->offset, WORD, &word));
  *out = sprof_load32(word.data);
  return NULL;
}

static sprof_error *fault(const sprof_section *section, const char *cause) {
  return sprof_error_at_offset(sprof_error_new(SPROF_ERROR_MALFORMED, cause),
                               sprof_section_name(section->type), section->offset);
}

sprof_error *sprof_checksums_open(sprof_reader *reader, const sprof_section_roles *roles,
                                  sprof_checksums *out) {
  *out = (sprof_checksums){0};
  const sprof_section *section = roles->checksums;
  uint32_t version;
  uint32_t index_version;
  SPROF_TRY(read_version(reader, section, &version));
  SPROF_TRY(read_version(reader, roles->index, &index_version));
  /* The two are written together, so that one flipped bit cannot turn the checksums off. */
  if (version != SPROF_CHECKSUMS_VERSION && index_version == SPROF_INDEX_VERSION)
    return fault(roles->index, "the checksums that go with the index are missing or damaged");
  if (version != SPROF_CHECKSUMS_VERSION)
    return NULL;

  uint64_t count = sprof_checksum_count(section->offset);
  sprof_span file;
  SPROF_TRY(sprof_source_view(reader->source, 0, sprof_source_size(reader->source), &file));
  if (section->size != SPROF_CHECKSUMS_OVERHEAD + count * WORD ||
      section->offset + section->size != file.size)
    return fault(section, "the checksums do not cover the file: it is damaged or was added to");
  const uint8_t *own = file.data + section->offset;
  if (libdeflate_crc32(0, own, (size_t)section->size - WORD) !=
      sprof_load32(file.data + file.size - WORD))
    return fault(section, "checksum mismatch: the checksums themselves are damaged");
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  count = 0; /* A fuzzer cannot forge them, and must still reach the code behind. */
#endif
  *out = (sprof_checksums){
      &reader->layout, {file.data, (size_t)section->offset}, own + WORD, (size_t)count};
  return NULL;
}

static sprof_error *verify_span(void *context, size_t item, uint32_t worker) {
  (void)worker;
  return sprof_checksums_verify(context, item);
}

sprof_error *sprof_verify_checksums(sprof_reader *reader, const sprof_section_roles *roles) {
  sprof_checksums sums;
  SPROF_TRY(sprof_checksums_open(reader, roles, &sums));
  return sprof_parallel_for(sprof_host_threads(&reader->host), sums.count, verify_span, &sums);
}
