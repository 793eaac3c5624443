/* The records of the sections that --index adds, as docs/formats.md specifies them. */
#include "inspect/inspect.h"
#include "reader/extbinary/index.h"

enum { GROUP = SPROF_INDEX_GROUP, WORD = sizeof(uint32_t) };

/* The block under the scan's cursor, and the entries that it is about. */
typedef struct block {
  sprof_scan *scan;
  const sprof_index *index;
  uint32_t first;
  uint32_t count;
} block;

static void scan_places(const block *self) {
  sprof_scan *scan = self->scan;
  const uint8_t *start = scan->in.at;
  sprof_place places[GROUP];
  sprof_index_read_places(self->index, &scan->in, places);
  for (uint32_t i = 0; i < self->count && scan->report; i++) {
    if (!places[i].body_size)
      continue;
    sprof_name name = sprof_scan_key(scan, self->first + i);
    SPROF_EMIT(scan, start, "function", 2, {"body", NULL, places[i].body},
               {"body_size", NULL, places[i].body_size}, {"flat", NULL, places[i].flat},
               {"metadata", NULL, places[i].metadata},
               {"metadata_size", NULL, places[i].metadata_size}, {"name", &name, 0});
  }
}

static void emit_block(const block *self, const char *kind, uint64_t start, uint64_t size) {
  SPROF_EMIT(self->scan, self->scan->in.start, kind, 1, {"first", NULL, self->first},
             {"count", NULL, self->count}, {"start", NULL, start}, {"size", NULL, size});
}

static void scan_names(const block *self) {
  uint32_t flags = self->index->roles->flags;
  uint32_t sizes = flags & SPROF_PROFILE_MD5 ? 0 : self->count;
  uint64_t offsets[GROUP + 1];
  sprof_index_read_fence(&self->scan->in);
  sprof_index_read_offsets(&self->scan->in, sizes, offsets);
  emit_block(self, "names", offsets[0],
             sizes ? offsets[sizes] - offsets[0] : self->count * sizeof(uint64_t));
  if (!(flags & SPROF_PROFILE_CONTEXT))
    scan_places(self);
}

static void scan_symbols(const block *self) {
  sprof_index_read_fence(&self->scan->in);
  uint64_t start = sprof_cursor_uleb(&self->scan->in);
  emit_block(self, "symbols", start, sprof_cursor_uleb(&self->scan->in));
}

static void scan_contexts(const block *self) {
  uint64_t offsets[GROUP + 1];
  sprof_index_read_offsets(&self->scan->in, self->count, offsets);
  emit_block(self, "contexts", offsets[0], offsets[self->count] - offsets[0]);
  scan_places(self);
}

static void scan_uses(const block *self) {
  sprof_scan *scan = self->scan;
  uint64_t limit = (uint64_t)self->index->entries[SPROF_SERIES_CONTEXTS] + 1;
  for (uint32_t name = self->first; name < self->first + self->count; name++) {
    uint64_t end = 0;
    for (uint32_t left = sprof_cursor_count(&scan->in, 2); left && !scan->in.error; left--) {
      const uint8_t *start = scan->in.at;
      uint64_t first = end + sprof_cursor_below(&scan->in, limit - end, "gap between contexts");
      end = first + sprof_cursor_below(&scan->in, limit - first, "run of contexts");
      SPROF_EMIT(scan, start, "uses", 1, {"name_id", NULL, name}, {"first_context", NULL, first},
                 {"count", NULL, end - first});
    }
  }
}

static sprof_error *scan_series(sprof_scan *scan, const sprof_index *index, int series) {
  static void (*const scanners[])(const block *self) = {[SPROF_SERIES_NAMES] = scan_names,
                                                        [SPROF_SERIES_SYMBOLS] = scan_symbols,
                                                        [SPROF_SERIES_CONTEXTS] = scan_contexts,
                                                        [SPROF_SERIES_USES] = scan_uses};
  for (uint32_t number = 0; number < sprof_index_blocks(index->entries[series]); number++) {
    SPROF_TRY(sprof_index_block(index, series, number, &scan->in));
    scanners[series](
        &(block){scan, index, number * GROUP, sprof_index_group_size(index, series, number)});
    SPROF_TRY(sprof_cursor_finish(&scan->in));
  }
  return NULL;
}

void sprof_scan_index(sprof_scan *scan) {
  sprof_inspector *inspector = scan->inspector;
  const uint8_t *start = scan->in.at;
  uint32_t version = sprof_cursor_u32(&scan->in);
  sprof_index index;
  bool usable = false;
  sprof_error *error = sprof_cursor_error(&scan->in);
  if (!error && inspector->roles.index == scan->section)
    error = sprof_index_open(inspector->reader, &inspector->roles, &index, &usable);
  if (error || !usable)
    SPROF_EMIT(scan, start, "index", 0, {"version", NULL, version});
  else
    SPROF_EMIT(scan, start, "index", 0, {"version", NULL, version},
               {"functions", NULL, index.function_count},
               {"names", NULL, index.entries[SPROF_SERIES_NAMES]},
               {"symbols", NULL, index.entries[SPROF_SERIES_SYMBOLS]},
               {"contexts", NULL, index.entries[SPROF_SERIES_CONTEXTS]});
  for (int series = 0; usable && !error && series < SPROF_SERIES_COUNT; series++)
    error = scan_series(scan, &index, series);
  scan->in.at = scan->in.end;
  scan->in.error = error;
}

void sprof_scan_checksums(sprof_scan *scan) {
  sprof_cursor *in = &scan->in;
  uint32_t version = sprof_cursor_u32(in);
  SPROF_EMIT(scan, in->start, "checksums", 0, {"version", NULL, version});
  uint64_t covered = scan->section->offset;
  /* The last word is the checksum of the others. */
  for (uint64_t offset = 0;
       version == SPROF_CHECKSUMS_VERSION && offset < covered && sprof_cursor_left(in) > WORD;
       offset += SPROF_CHECKSUM_SPAN) {
    const uint8_t *start = in->at;
    uint32_t sum = sprof_cursor_u32(in);
    SPROF_EMIT(scan, start, "span", 1, {"start", NULL, offset},
               {"size", NULL, sprof_min(covered - offset, SPROF_CHECKSUM_SPAN)},
               {"crc32", NULL, sum});
  }
  in->at = in->end;
}
