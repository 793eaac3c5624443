/* Telling the formats apart, and the header and sections of extbinary. */
#include "base/io/other_formats.h"
#include "base/parallel.h"
#include "format/extbinary.h"
#include "reader/reader.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <stdlib.h>

enum { PREFIX_SIZE = 64, MAGIC_SIZE = 9, ENTRY_SIZE = 32, MAX_SECTIONS = 4096 };

static uint32_t detect(sprof_span prefix) {
  static const uint64_t magics[][2] = {{SPROF_MAGIC_EXTBINARY, SPROF_FORMAT_EXTBINARY},
                                       {SPROF_MAGIC_RAW, SPROF_FORMAT_RAW},
                                       {SPROF_MAGIC_COMPACT, SPROF_FORMAT_COMPACT}};
  for (size_t i = 0; i < SPROF_COUNT_OF(magics); i++) {
    uint8_t magic[SPROF_ULEB_MAX];
    sprof_write_uleb(magic, magics[i][0]);
    if (memcmp(prefix.data, magic, (size_t)sprof_min(prefix.size, MAGIC_SIZE)) == 0)
      return (uint32_t)magics[i][1];
  }
  /* A text profile may start with a name like "adcgain", but has no NUL. */
  bool gcov = sprof_span_starts_with(prefix, "adcg") && memchr(prefix.data, 0, prefix.size);
  return gcov ? SPROF_FORMAT_GCOV : SPROF_FORMAT_TEXT;
}

static sprof_error *check_version(uint64_t version) {
  if (version >= SPROF_FILE_VERSION && version <= SPROF_FILE_VERSION_LAST)
    return NULL;
  return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                    "format version %" PRIu64 "%s is not supported; versions %d and %d are",
                    version, version == SPROF_FILE_VERSION_COMPOSITE ? " (composite profiles)" : "",
                    SPROF_FILE_VERSION, SPROF_FILE_VERSION_LAST);
}

static sprof_error *check_placement(const sprof_reader *reader) {
  uint64_t file_size = sprof_source_size(reader->source);
  for (size_t i = 0; i < reader->layout.section_count; i++) {
    const sprof_section *section = &reader->layout.sections[i];
    sprof_error *error = NULL;
    if (section->size &&
        (section->offset > file_size || section->size > file_size - section->offset))
      error = sprof_fail(SPROF_ERROR_MALFORMED,
                         "the section's %" PRIu64 " bytes end past the end of the file, which has "
                         "%" PRIu64 "; the file is truncated or damaged",
                         section->size, file_size);
    else if (section->size && section->offset < reader->layout.header_size)
      error = sprof_fail(SPROF_ERROR_MALFORMED, "the section starts inside the header");
    SPROF_TRY(sprof_error_at_offset(error, sprof_section_name(section->type), section->offset));
  }
  return NULL;
}

/* A count that has lost a bit could hide the index and the checksums, which are listed last. */
static sprof_error *check_count(sprof_reader *reader) {
  const sprof_layout *layout = &reader->layout;
  if (!layout->section_count || layout->sections[0].offset < layout->header_size + ENTRY_SIZE ||
      !layout->sections[0].size)
    return NULL;
  sprof_span next;
  SPROF_TRY(sprof_source_view(reader->source, layout->header_size, sizeof(uint64_t), &next));
  if (sprof_load64(next.data) != SPROF_SECTION_INDEX)
    return NULL;
  return sprof_error_at_offset(
      sprof_fail(SPROF_ERROR_MALFORMED, "the count of sections is damaged: the table has more"),
      "header", layout->header_size);
}

/* Keeps the entries that are there even if the table is cut short. */
static sprof_error *read_section_table(sprof_reader *reader, uint64_t count) {
  sprof_layout *layout = &reader->layout;
  uint64_t start = layout->header_size;
  size_t present = (size_t)sprof_min(sprof_min(count, MAX_SECTIONS),
                                     (sprof_source_size(reader->source) - start) / ENTRY_SIZE);
  sprof_span table;
  SPROF_TRY(sprof_source_view(reader->source, start, present * ENTRY_SIZE, &table));
  layout->sections = sprof_allocate(present, sizeof *layout->sections);
  layout->inflated = sprof_allocate_zeroed(present, sizeof *layout->inflated);
  if (!layout->sections || !layout->inflated)
    return sprof_no_memory();
  for (size_t i = 0; i < present; i++) {
    const uint8_t *entry = table.data + i * ENTRY_SIZE;
    layout->sections[i] = (sprof_section){sprof_load64(entry), sprof_load64(entry + 8),
                                          sprof_load64(entry + 16), sprof_load64(entry + 24)};
  }
  layout->section_count = present;
  layout->header_size += table.size;
  if (present == count) {
    SPROF_TRY(check_placement(reader));
    return check_count(reader);
  }
  return sprof_error_at_offset(
      sprof_fail(SPROF_ERROR_MALFORMED,
                 "the table of %" PRIu64 " sections is truncated, or its count is damaged", count),
      "header", layout->header_size);
}

sprof_error *sprof_read_layout(sprof_reader *reader) {
  sprof_span prefix;
  SPROF_TRY(sprof_source_view(reader->source, 0,
                              sprof_min(sprof_source_size(reader->source), PREFIX_SIZE), &prefix));
  reader->format = SPROF_FORMAT_TEXT;
  if (!prefix.size)
    return sprof_fail(SPROF_ERROR_UNRECOGNIZED, "the file is empty");
  const char *foreign = sprof_describe_other_format(prefix);
  if (foreign)
    return sprof_error_new(SPROF_ERROR_UNRECOGNIZED, foreign);
  reader->format = detect(prefix);
  if (reader->format == SPROF_FORMAT_TEXT || reader->format == SPROF_FORMAT_GCOV)
    return NULL;

  sprof_cursor in = sprof_cursor_of(prefix, "header", 0);
  sprof_cursor_bytes(&in, MAGIC_SIZE);
  reader->layout.version = sprof_cursor_uleb(&in);
  SPROF_TRY(sprof_cursor_error(&in));
  SPROF_TRY(sprof_error_at_offset(check_version(reader->layout.version), "header", MAGIC_SIZE));
  uint64_t count = reader->format == SPROF_FORMAT_EXTBINARY ? sprof_cursor_u64(&in) : 0;
  SPROF_TRY(sprof_cursor_error(&in));
  reader->layout.header_size = sprof_cursor_offset(&in);
  return reader->format == SPROF_FORMAT_EXTBINARY ? read_section_table(reader, count) : NULL;
}

const sprof_section *sprof_reader_unreleased_section(const sprof_reader *reader) {
  for (size_t i = 0; i < reader->layout.section_count; i++) {
    const sprof_section *section = &reader->layout.sections[i];
    if ((section->type == SPROF_SECTION_NAMES && section->flags & SPROF_NAMES_EYTZINGER) ||
        (section->type == SPROF_SECTION_OFFSETS && section->flags & SPROF_OFFSETS_EYTZINGER) ||
        (section->type == SPROF_SECTION_SYMBOLS && section->flags & SPROF_SYMBOLS_MD5))
      return section;
  }
  return NULL;
}

typedef struct inflation {
  const sprof_section *section;
  sprof_span stream;
  uint8_t *content;
  size_t size;
} inflation;

/* Checks the declared size against what the stream could hold, and makes room for it. */
static sprof_error *prepare(sprof_reader *reader, const sprof_section *section, inflation *out) {
  enum { MAX_DEFLATE_RATIO = 1032 };
  sprof_span stored;
  SPROF_TRY(sprof_source_view(reader->source, section->offset, section->size, &stored));
  sprof_cursor in = sprof_cursor_of(stored, sprof_section_name(section->type), section->offset);
  uint64_t size = sprof_cursor_uleb(&in);
  uint64_t stream_size = sprof_cursor_uleb(&in);
  if (size > reader->options.max_inflated_size)
    sprof_cursor_fail_with(&in, sprof_fail(SPROF_ERROR_LIMIT,
                                           "the section inflates to %" PRIu64
                                           " bytes, above the limit of %" PRIu64,
                                           size, reader->options.max_inflated_size));
  if (size / MAX_DEFLATE_RATIO > stream_size)
    sprof_cursor_fail(&in, "%" PRIu64 " compressed bytes cannot inflate to %" PRIu64, stream_size,
                      size);
  const uint8_t *stream = sprof_cursor_bytes(&in, stream_size);
  SPROF_TRY(sprof_cursor_error(&in));
  *out = (inflation){section,
                     {stream, (size_t)stream_size},
                     sprof_pool_allocate(sprof_source_pool(reader->source), (size_t)size, 1),
                     (size_t)size};
  return out->content ? NULL : sprof_no_memory();
}

static sprof_error *inflate_one(void *context, size_t item, uint32_t worker) {
  (void)worker;
  const inflation *job = (const inflation *)context + item;
  struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
  if (!decompressor)
    return sprof_no_memory();
  enum libdeflate_result result = libdeflate_zlib_decompress(
      decompressor, job->stream.data, job->stream.size, job->content, job->size, NULL);
  libdeflate_free_decompressor(decompressor);
  if (result == LIBDEFLATE_SUCCESS)
    return NULL;
  return sprof_error_at_offset(sprof_fail(SPROF_ERROR_MALFORMED, "the compressed data is damaged"),
                               sprof_section_name(job->section->type), job->section->offset);
}

static sprof_span *inflated_slot(const sprof_reader *reader, const sprof_section *section) {
  return &reader->layout.inflated[section - reader->layout.sections];
}

sprof_error *sprof_sections_inflate(sprof_reader *reader, const sprof_section *const *sections,
                                    size_t count) {
  inflation *jobs = sprof_allocate_zeroed(count, sizeof *jobs);
  if (!jobs)
    return sprof_no_memory();
  sprof_error *error = NULL;
  size_t pending = 0;
  for (size_t i = 0; i < count && !error; i++) {
    const sprof_section *section = sections[i];
    if (section && section->size && section->flags & SPROF_ANY_COMPRESSED &&
        !inflated_slot(reader, section)->data)
      error = prepare(reader, section, &jobs[pending++]);
  }
  if (!error)
    error = sprof_parallel_for(sprof_host_threads(&reader->host), pending, inflate_one, jobs);
  for (size_t i = 0; i < pending && !error; i++)
    *inflated_slot(reader, jobs[i].section) = (sprof_span){jobs[i].content, jobs[i].size};
  free(jobs);
  return error;
}

sprof_error *sprof_section_open(sprof_reader *reader, const sprof_section *section,
                                sprof_cursor *out) {
  const char *name = sprof_section_name(section->type);
  *out = sprof_cursor_of((sprof_span){0}, name, section->offset);
  if (!section->size)
    return NULL;
  if (section->flags & SPROF_ANY_COMPRESSED) {
    SPROF_TRY(sprof_sections_inflate(reader, &section, 1));
    *out = sprof_cursor_of(*inflated_slot(reader, section), name, 0);
    return NULL;
  }
  sprof_span stored;
  SPROF_TRY(sprof_error_at_offset(
      sprof_source_view(reader->source, section->offset, section->size, &stored), name,
      section->offset));
  *out = sprof_cursor_of(stored, name, section->offset);
  return NULL;
}
