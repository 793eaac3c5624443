/* The header of perf.data, its table of events and its list of build ids. */
#include "generate/recording/perf_header.h"

#include "base/cursor.h"

#include <inttypes.h>

enum { PIPE_HEADER_SIZE = 16, FILE_HEADER_SIZE = 104, SECTION_SIZE = 16 };
enum { FEATURE_WORDS = 4, FEATURE_BUILD_IDS = 2, FEATURE_DIRECTORY = 24 };

/* Reads an offset and a size, and gives the part of the file that they name. */
static sprof_span read_section(sprof_cursor *in, sprof_span file, const char *what) {
  uint64_t offset = sprof_cursor_u64(in), size = sprof_cursor_u64(in);
  if (offset <= file.size && size <= file.size - offset)
    return (sprof_span){file.data + offset, size};
  sprof_cursor_fail(in,
                    "the file is cut short or damaged: %s should be %" PRIu64
                    " bytes at offset %" PRIu64 ", but it ends at %zu",
                    what, size, offset, file.size);
  return (sprof_span){file.data, 0};
}

static sprof_cursor cursor_in(sprof_span file, sprof_span part, const char *section) {
  return sprof_cursor_of(part, section, (uint64_t)(part.data - file.data));
}

static sprof_error *read_events(sprof_span file, sprof_span table, uint64_t entry_size,
                                sprof_perf_events *events) {
  sprof_cursor in = cursor_in(file, table, "events");
  if (entry_size <= SECTION_SIZE || !table.size || table.size % entry_size)
    sprof_cursor_fail(&in, "%zu bytes are no list of events of %" PRIu64 " bytes each", table.size,
                      entry_size);
  for (size_t id_bytes = 0; !in.error && sprof_cursor_left(&in);) {
    size_t size = entry_size - SECTION_SIZE;
    sprof_span attr = {sprof_cursor_bytes(&in, size), size};
    sprof_span ids = read_section(&in, file, "an event's ids");
    if ((id_bytes += ids.size) > file.size)
      sprof_cursor_fail(&in, "the events' lists of ids overlap");
    sprof_error *error = in.error ? NULL : sprof_perf_events_add(events, attr, ids);
    if (error)
      sprof_cursor_fail_with(&in, error);
  }
  return sprof_cursor_error(&in);
}

static sprof_error *read_build_ids(sprof_span file, sprof_span list, sprof_perf_changes *changes) {
  sprof_cursor in = cursor_in(file, list, "build ids");
  while (!in.error && sprof_cursor_left(&in)) {
    size_t size = sprof_cursor_left(&in) < SPROF_RECORD_HEADER_SIZE ? 0 : sprof_record_size(in.at);
    const uint8_t *record = sprof_cursor_bytes(&in, sprof_max(size, SPROF_RECORD_HEADER_SIZE));
    sprof_error *error = record ? sprof_perf_changes_add_build_id(changes, record) : NULL;
    if (error)
      sprof_cursor_fail_with(&in, error);
  }
  return sprof_cursor_error(&in);
}

/* After the records comes a section for each feature whose bit is set. */
static sprof_error *read_features(sprof_span file, sprof_span records, const uint64_t *features,
                                  sprof_perf_changes *changes) {
  const uint8_t *table = records.data + records.size;
  sprof_cursor in =
      cursor_in(file, (sprof_span){table, (size_t)(file.data + file.size - table)}, "features");
  sprof_span build_ids = {file.data, 0};
  for (size_t bit = 0; bit < 64 * (size_t)FEATURE_WORDS; bit++) {
    if (!sprof_bits_have(features, bit))
      continue;
    sprof_span section = read_section(&in, file, "a section after the records");
    if (bit == FEATURE_BUILD_IDS)
      build_ids = section;
  }
  SPROF_TRY(sprof_cursor_error(&in));
  return read_build_ids(file, build_ids, changes);
}

static sprof_error *read_file_header(sprof_feed *feed, sprof_perf_events *events,
                                     sprof_perf_changes *changes, bool *unfinished) {
  sprof_span file = feed->window;
  sprof_cursor in = sprof_cursor_of(file, "header", 0);
  sprof_cursor_bytes(&in, PIPE_HEADER_SIZE);
  uint64_t entry_size = sprof_cursor_u64(&in), features[FEATURE_WORDS];
  sprof_span table = read_section(&in, file, "the events");
  sprof_span records = read_section(&in, file, "the records");
  sprof_cursor_bytes(&in, SECTION_SIZE);
  for (size_t i = 0; i < FEATURE_WORDS; i++)
    features[i] = sprof_cursor_u64(&in);
  SPROF_TRY(sprof_cursor_error(&in));
  if (sprof_bits_have(features, FEATURE_DIRECTORY))
    return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                      "is one file of a directory that `perf record --threads` made; join them "
                      "with `perf inject -i DIRECTORY -o FILE`");
  SPROF_TRY(read_events(file, table, entry_size, events));
  sprof_feed_take(feed, (size_t)(records.data - file.data));
  if ((*unfinished = !records.size))
    return NULL;
  feed->window.size = records.size;
  return read_features(file, records, features, changes);
}

sprof_error *sprof_perf_header_read(sprof_feed *feed, sprof_perf_events *events,
                                    sprof_perf_changes *changes, bool *unfinished) {
  sprof_cursor in = sprof_cursor_of(feed->window, "header", 0);
  sprof_cursor_u64(&in);
  uint64_t size = sprof_cursor_u64(&in);
  if (size != PIPE_HEADER_SIZE && size < FILE_HEADER_SIZE)
    sprof_cursor_fail(&in, "a header of %" PRIu64 " bytes is not one that perf writes", size);
  SPROF_TRY(sprof_cursor_error(&in));
  if (size == PIPE_HEADER_SIZE) {
    sprof_feed_take(feed, PIPE_HEADER_SIZE);
    return NULL;
  }
  SPROF_TRY(sprof_feed_all(feed));
  return read_file_header(feed, events, changes, unfinished);
}
