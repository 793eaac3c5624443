/* The records of LLVM's sections, read one by one in their stored order. */
#include "format/context_text.h"
#include "inspect/inspect.h"

static bool going(const sprof_scan *scan) { return !scan->in.error; }
static bool has_more(const sprof_scan *scan) { return going(scan) && sprof_cursor_left(&scan->in); }

void sprof_scan_emit(const sprof_scan *scan, const uint8_t *start, const char *kind, uint32_t depth,
                     const sprof_field *fields, size_t field_count) {
  uint64_t offset = scan->in.origin + (uint64_t)(start - scan->in.start);
  if (going(scan))
    scan->report(scan->context, &(sprof_record){kind, fields, field_count, offset, depth});
}

static void require_memory(sprof_scan *scan, bool obtained) {
  if (!obtained)
    sprof_cursor_fail_with(&scan->in, sprof_no_memory());
}

static const sprof_name *name_at(const sprof_scan *scan, uint64_t id) {
  static const sprof_name unknown = {"?", 1, 0};
  const sprof_stored_names *table = &scan->inspector->names;
  return id < table->names.count ? &table->names.items[id] : &unknown;
}

static uint32_t read_name_id(sprof_scan *scan) {
  const sprof_stored_names *table = &scan->inspector->names;
  return sprof_cursor_below(&scan->in, table->damaged ? SPROF_NONE : table->names.count,
                            "name index");
}

static bool keys_are_contexts(const sprof_scan *scan) {
  return scan->summary_flags & SPROF_SUMMARY_CONTEXT && scan->inspector->contexts.section;
}

static uint32_t read_key(sprof_scan *scan) {
  const sprof_stored_contexts *table = &scan->inspector->contexts;
  if (!keys_are_contexts(scan))
    return read_name_id(scan);
  return sprof_cursor_below(&scan->in, table->damaged ? SPROF_NONE : table->contexts.count,
                            "context index");
}

static sprof_location read_location(sprof_cursor *in, uint64_t line_limit) {
  uint32_t line = sprof_cursor_below(in, line_limit + 1, "line offset");
  return (sprof_location){line, sprof_cursor_below(in, UINT64_C(1) << 32, "discriminator")};
}

sprof_name sprof_scan_key(sprof_scan *scan, uint32_t key) {
  const sprof_stored_contexts *table = &scan->inspector->contexts;
  if (!keys_are_contexts(scan) || key >= table->contexts.count)
    return *name_at(scan, keys_are_contexts(scan) ? SPROF_NONE : key);
  sprof_cursor in = sprof_cursor_of(table->contexts.items[key], NULL, 0);
  sprof_buffer *text = &scan->key_text;
  text->size = 0;
  for (uint64_t left = sprof_cursor_uleb(&in); left; left--) {
    sprof_name name = *name_at(scan, sprof_cursor_uleb(&in));
    sprof_put_frame(text, (sprof_context_frame){name, read_location(&in, SPROF_MAX_LINE)},
                    left == 1);
  }
  require_memory(scan, !text->failed);
  return (sprof_name){text->data ? (const char *)text->data : "", text->size, 0};
}

static void scan_summary(sprof_scan *scan) {
  const uint8_t *start = scan->in.at;
  uint64_t values[5];
  for (size_t i = 0; i < SPROF_COUNT_OF(values); i++)
    values[i] = sprof_cursor_uleb(&scan->in);
  SPROF_EMIT(scan, start, "summary", 0, {"total", NULL, values[0]}, {"max_count", NULL, values[1]},
             {"max_head", NULL, values[2]}, {"counts", NULL, values[3]},
             {"functions", NULL, values[4]});
  for (uint32_t left = sprof_cursor_count(&scan->in, 3); left && going(scan); left--) {
    start = scan->in.at;
    for (size_t i = 0; i < 3; i++)
      values[i] = sprof_cursor_uleb(&scan->in);
    SPROF_EMIT(scan, start, "cutoff", 1, {"millionths", NULL, values[0]},
               {"min_count", NULL, values[1]}, {"counts", NULL, values[2]});
  }
}

static sprof_name read_string(sprof_cursor *in) {
  const char *text = (const char *)in->at;
  size_t size = strnlen(text, sprof_cursor_left(in));
  if (size == sprof_cursor_left(in))
    sprof_cursor_fail(in, "a name has no end");
  sprof_cursor_bytes(in, size + 1);
  return (sprof_name){text, size, 0};
}

static sprof_name read_stored_name(sprof_cursor *in, uint64_t flags) {
  if (flags & (SPROF_NAMES_FIXED | SPROF_NAMES_EYTZINGER))
    return (sprof_name){.guid = sprof_cursor_u64(in)};
  return flags & SPROF_NAMES_MD5 ? (sprof_name){.guid = sprof_cursor_uleb(in)} : read_string(in);
}

static void scan_names(sprof_scan *scan) {
  sprof_stored_names *table = &scan->inspector->names;
  uint64_t flags = scan->section->flags;
  uint64_t count = table->first_array_count = sprof_cursor_count(&scan->in, 1);
  for (int more_arrays = flags & SPROF_NAMES_EYTZINGER ? 2 : 0; more_arrays; more_arrays--)
    count += sprof_cursor_count(&scan->in, 1);
  table->names.count = 0;
  for (uint64_t id = 0; id < count && going(scan); id++) {
    const uint8_t *start = scan->in.at;
    sprof_name name = read_stored_name(&scan->in, flags);
    SPROF_EMIT(scan, start, "name", 0, {"id", NULL, id}, {"name", &name, 0});
    require_memory(scan, !going(scan) || SPROF_PUSH(table->names, name));
  }
  table->section = scan->section;
  table->damaged = !going(scan);
}

static void scan_symbols(sprof_scan *scan) {
  uint64_t flags = scan->section->flags & SPROF_SYMBOLS_MD5 ? SPROF_NAMES_FIXED : 0;
  while (has_more(scan)) {
    const uint8_t *start = scan->in.at;
    sprof_name name = read_stored_name(&scan->in, flags);
    SPROF_EMIT(scan, start, "symbol", 0, {"name", &name, 0});
  }
}

static void scan_contexts(sprof_scan *scan) {
  sprof_stored_contexts *table = &scan->inspector->contexts;
  table->contexts.count = 0;
  for (uint32_t id = 0, count = sprof_cursor_count(&scan->in, 1); id < count && going(scan); id++) {
    const uint8_t *context = scan->in.at;
    uint32_t length = sprof_cursor_count(&scan->in, 3);
    SPROF_EMIT(scan, context, "context", 0, {"id", NULL, id}, {"frames", NULL, length});
    for (; length && going(scan); length--) {
      const uint8_t *start = scan->in.at;
      uint32_t name = read_name_id(scan);
      sprof_location site = read_location(&scan->in, SPROF_MAX_LINE);
      SPROF_EMIT(scan, start, "frame", 1, {"line", NULL, site.line},
                 {"discriminator", NULL, site.discriminator}, {"name", name_at(scan, name), 0});
    }
    sprof_span encoded = {context, (size_t)(scan->in.at - context)};
    require_memory(scan, !going(scan) || SPROF_PUSH(table->contexts, encoded));
  }
  table->section = scan->section;
  table->damaged = !going(scan);
}

static sprof_name key_if_reported(sprof_scan *scan, uint32_t key) {
  return scan->report ? sprof_scan_key(scan, key) : (sprof_name){0};
}

static void place(sprof_scan *scan, const uint8_t *start, uint32_t key, uint64_t body) {
  uint64_t position = scan->in.origin + (uint64_t)(start - scan->in.start);
  if (scan->listings && going(scan))
    require_memory(scan, SPROF_PUSH(*scan->listings, (sprof_listing){body, position, key}));
}

static void add_offset(sprof_scan *scan, const uint8_t *start, uint32_t key, uint64_t body) {
  sprof_name name = key_if_reported(scan, key);
  SPROF_EMIT(scan, start, "entry", 0, {"id", NULL, key}, {"body", NULL, body}, {"name", &name, 0});
  place(scan, start, key, body);
}

/* These offsets run parallel to the name table's first array or, for the flat part, its second. */
static void scan_eytzinger_offsets(sprof_scan *scan) {
  uint32_t key =
      scan->section->flags & SPROF_ANY_FLAT ? scan->inspector->names.first_array_count : 0;
  for (; has_more(scan); key++) {
    const uint8_t *start = scan->in.at;
    uint32_t body = sprof_cursor_u32(&scan->in);
    if (body != SPROF_NONE)
      add_offset(scan, start, key, body);
  }
}

static void scan_offsets(sprof_scan *scan) {
  if (scan->section->flags & SPROF_OFFSETS_EYTZINGER) {
    scan_eytzinger_offsets(scan);
    return;
  }
  for (uint32_t left = sprof_cursor_count(&scan->in, 2); left && going(scan); left--) {
    const uint8_t *start = scan->in.at;
    uint32_t key = read_key(scan);
    add_offset(scan, start, key, sprof_cursor_uleb(&scan->in));
  }
}

/* Call targets and vtables: a count of them, and then each one's name and count. */
static void scan_counted_names(sprof_scan *scan, const char *kind, uint32_t depth) {
  for (uint32_t left = sprof_cursor_count(&scan->in, 2); left && going(scan); left--) {
    const uint8_t *start = scan->in.at;
    uint32_t name = read_name_id(scan);
    uint64_t count = sprof_cursor_uleb(&scan->in);
    SPROF_EMIT(scan, start, kind, depth, {"count", NULL, count}, {"name", name_at(scan, name), 0});
  }
}

static uint32_t read_inlinee_count(sprof_scan *scan, uint32_t depth) {
  uint32_t count = sprof_cursor_count(&scan->in, 4);
  if (count && depth > SPROF_MAX_INLINE_DEPTH)
    sprof_cursor_fail_with(&scan->in, sprof_fail(SPROF_ERROR_LIMIT, "inlining is deeper than %d",
                                                 SPROF_MAX_INLINE_DEPTH));
  return count;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than SPROF_MAX_INLINE_DEPTH */
static void scan_node(sprof_scan *scan, uint32_t depth) {
  sprof_cursor *in = &scan->in;
  for (uint32_t left = sprof_cursor_count(in, 4); left && going(scan); left--) {
    const uint8_t *start = in->at;
    sprof_location at = read_location(in, SPROF_MAX_LINE);
    uint64_t count = sprof_cursor_uleb(in);
    SPROF_EMIT(scan, start, "line", depth, {"line", NULL, at.line},
               {"discriminator", NULL, at.discriminator}, {"count", NULL, count});
    scan_counted_names(scan, "target", depth + 1);
  }
  for (uint32_t left = read_inlinee_count(scan, depth); left && going(scan); left--) {
    const uint8_t *start = in->at;
    sprof_location at = read_location(in, UINT32_MAX);
    uint32_t name = read_name_id(scan);
    uint64_t total = sprof_cursor_uleb(in);
    SPROF_EMIT(scan, start, "inlinee", depth, {"line", NULL, at.line},
               {"discriminator", NULL, at.discriminator}, {"total", NULL, total},
               {"name", name_at(scan, name), 0});
    scan_node(scan, depth + 1);
  }
  if (!(scan->summary_flags & SPROF_SUMMARY_VTABLES))
    return;
  for (uint32_t left = sprof_cursor_count(in, 3); left && going(scan); left--) {
    const uint8_t *start = in->at;
    sprof_location at = read_location(in, SPROF_MAX_LINE);
    SPROF_EMIT(scan, start, "vtables", depth, {"line", NULL, at.line},
               {"discriminator", NULL, at.discriminator});
    scan_counted_names(scan, "vtable", depth + 1);
  }
}

static void scan_bodies(sprof_scan *scan) {
  while (has_more(scan)) {
    const uint8_t *start = scan->in.at;
    uint64_t head = sprof_cursor_uleb(&scan->in);
    uint32_t key = read_key(scan);
    uint64_t total = sprof_cursor_uleb(&scan->in);
    sprof_name name = key_if_reported(scan, key);
    SPROF_EMIT(scan, start, "function", 0, {"total", NULL, total}, {"head", NULL, head},
               {"name", &name, 0});
    place(scan, start, key, (uint64_t)(start - scan->in.start));
    scan_node(scan, 1);
  }
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than SPROF_MAX_INLINE_DEPTH */
static void scan_metadata_node(sprof_scan *scan, uint32_t depth) {
  const uint8_t *start = scan->in.at;
  sprof_location at = depth ? read_location(&scan->in, UINT32_MAX) : (sprof_location){0};
  sprof_name name =
      depth ? *name_at(scan, read_name_id(scan)) : key_if_reported(scan, read_key(scan));
  uint64_t flags = scan->section->flags;
  uint64_t checksum = flags & SPROF_METADATA_PROBE ? sprof_cursor_uleb(&scan->in) : 0;
  uint64_t attributes = flags & SPROF_METADATA_ATTRIBUTES ? sprof_cursor_uleb(&scan->in) : 0;
  if (depth)
    SPROF_EMIT(scan, start, "inlinee", depth, {"line", NULL, at.line},
               {"discriminator", NULL, at.discriminator}, {"checksum", NULL, checksum},
               {"attributes", NULL, attributes}, {"name", &name, 0});
  else
    SPROF_EMIT(scan, start, "function", 0, {"checksum", NULL, checksum},
               {"attributes", NULL, attributes}, {"name", &name, 0});
  if (scan->inspector->roles.metadata_encoding & SPROF_ENTRY_NESTED)
    for (uint32_t left = read_inlinee_count(scan, depth + 1); left && going(scan); left--)
      scan_metadata_node(scan, depth + 1);
}

static void scan_metadata(sprof_scan *scan) {
  while (has_more(scan))
    scan_metadata_node(scan, 0);
}

void sprof_scan_run(sprof_scan *scan) {
  static const struct {
    uint64_t type;
    void (*run)(sprof_scan *scan);
  } scanners[] = {
      {SPROF_SECTION_SUMMARY, scan_summary},
      {SPROF_SECTION_NAMES, scan_names},
      {SPROF_SECTION_SYMBOLS, scan_symbols},
      {SPROF_SECTION_OFFSETS, scan_offsets},
      {SPROF_SECTION_METADATA, scan_metadata},
      {SPROF_SECTION_CONTEXTS, scan_contexts},
      {SPROF_SECTION_BODIES, scan_bodies},
      {SPROF_SECTION_INDEX, sprof_scan_index},
      {SPROF_SECTION_CHECKSUMS, sprof_scan_checksums},
  };
  for (size_t i = 0; i < SPROF_COUNT_OF(scanners) && scan->section->size; i++) {
    if (scanners[i].type == scan->section->type) {
      scanners[i].run(scan);
      return;
    }
  }
  scan->in.at = scan->in.end;
}
