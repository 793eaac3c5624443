/* Raw binary, and the compact binary of LLVM 16 and older. */
#include "canon/symbols.h"
#include "format/extbinary.h"
#include "reader/extbinary/bodies.h"
#include "reader/extbinary/tables.h"

#include <inttypes.h>

/* A compact file's bodies end where its offset table starts. */
static void set_table_aside(sprof_cursor *in, uint32_t name_count) {
  uint64_t position = sprof_cursor_u64(in);
  if (position < sprof_cursor_offset(in) ||
      position - sprof_cursor_offset(in) > sprof_cursor_left(in))
    sprof_cursor_fail(
        in, "the offset table at %" PRIu64 " is outside the file, which is truncated or damaged",
        position);
  if (in->error)
    return;
  sprof_offsets table = {*in, 0, name_count, SPROF_NONE, position};
  in->end = table.in.at = in->start + position;
  table.in.section = "offset table";
  table.left = sprof_cursor_count(&table.in, 2);
  uint32_t key;
  uint64_t offset;
  while (sprof_offsets_next(&table, &key, &offset)) {
  }
  in->error = sprof_cursor_finish(&table.in);
}

SPROF_INLINE void skip_numbers(sprof_stream *in, uint64_t count) {
  const uint8_t *at = in->at;
  for (; count && at != in->end; at++)
    count -= *at < 0x80;
  in->at = at;
  in->failed |= count != 0;
}

/* Passes over one function, and returns the id of its name. Inlinees follow their parent's lines,
 * so a count of those still to come does for a stack. Each takes bytes, which bounds that count. */
static uint64_t skip_body(sprof_stream *in) {
  skip_numbers(in, 1); /* head */
  uint64_t name = sprof_stream_uleb(in);
  for (uint64_t pending = 0;; pending--) {
    skip_numbers(in, 1); /* total */
    for (uint64_t lines = sprof_stream_small(in); lines && !in->failed; lines--) {
      skip_numbers(in, 3); /* location and count */
      skip_numbers(in, 2 * sprof_min(sprof_stream_small(in), INT64_MAX));
    }
    pending += sprof_min(sprof_stream_small(in), (uint64_t)(in->end - in->at) + 1);
    in->failed |= pending > (uint64_t)(in->end - in->at);
    if (!pending || in->failed)
      return name;
    skip_numbers(in, 3); /* site and name */
  }
}

/* A number may be the GUID of any name. */
static bool is_foreign(sprof_span name, const sprof_symbols *symbols) {
  uint64_t guid;
  return sprof_symbols_find_form(symbols, name) == SPROF_NONE &&
         !sprof_name_spells_guid(sprof_name_from_span(name), &guid);
}

/* As sprof_walk_bodies(), but other modules' functions are only counted. One that cannot be skipped
 * is decoded, which explains what is wrong with it. */
static sprof_error *walk_module(sprof_cursor *in, const sprof_profile *profile,
                                const sprof_symbols *symbols, sprof_entries *entries,
                                uint64_t *skipped) {
  while (sprof_cursor_left(in)) {
    sprof_stream ahead = {in->at, in->end, false};
    uint64_t id = skip_body(&ahead);
    if (ahead.failed || id >= profile->names.count)
      return sprof_walk_bodies(in, profile, 0, entries);
    sprof_cursor body = *in;
    body.end = in->at = ahead.at;
    if (is_foreign(sprof_strings_at(&profile->names, (uint32_t)id), symbols))
      ++*skipped;
    else
      SPROF_TRY(sprof_walk_bodies(&body, profile, 0, entries));
  }
  return NULL;
}

static sprof_error *read_file(sprof_reader *reader, sprof_span bytes, const sprof_symbols *symbols,
                              sprof_profile *profile) {
  bool compact = reader->format == SPROF_FORMAT_COMPACT;
  sprof_cursor in = sprof_cursor_of(bytes, "summary", 0);
  sprof_cursor_bytes(&in, reader->layout.header_size);
  profile->stored_summary = sprof_read_summary(&in, &profile->pool);
  in.section = "name table";
  sprof_read_names(&in, compact ? SPROF_NAMES_MD5 : 0, &profile->pool, &profile->names);
  if (compact)
    set_table_aside(&in, profile->names.count);
  SPROF_TRY(sprof_cursor_error(&in));
  profile->flags = (compact ? SPROF_PROFILE_MD5 : 0U) |
                   (sprof_names_have_uniq(&profile->names, 1) ? SPROF_PROFILE_UNIQ : 0U);

  in.section = "function bodies";
  sprof_entries entries = {0};
  uint64_t skipped = 0;
  sprof_error *error = symbols ? walk_module(&in, profile, symbols, &entries, &skipped)
                               : sprof_walk_bodies(&in, profile, 0, &entries);
  if (entries.items && !sprof_pool_adopt(&profile->pool, entries.items) && !error)
    error = sprof_no_memory();
  SPROF_TRY(error);
  profile->entries = entries.items;
  profile->entry_count = (uint32_t)entries.count;
  reader->function_count = entries.count + skipped;
  /* Nothing else marks the end of a raw file, so a cut between two functions shows only here. */
  if (!compact && reader->function_count < profile->stored_summary->function_count)
    SPROF_TRY(sprof_error_at_offset(sprof_fail(SPROF_ERROR_MALFORMED,
                                               "the file is truncated: its summary counts %" PRIu64
                                               " functions, but it has %" PRIu64,
                                               profile->stored_summary->function_count,
                                               reader->function_count),
                                    in.section, bytes.size));
  bool agree;
  return sprof_check_bodies(reader, profile, NULL, &agree);
}

sprof_error *sprof_read_raw(sprof_reader *reader, sprof_span bytes, const sprof_symbols *symbols,
                            sprof_profile **out) {
  sprof_profile *profile = sprof_profile_new(0);
  if (!profile)
    return sprof_profile_deliver(NULL, sprof_no_memory(), out);
  profile->owner = sprof_source_owner(reader->source);
  sprof_error *error = read_file(reader, bytes, symbols, profile);
  return error ? sprof_profile_deliver(profile, error, out)
               : sprof_settle_file(reader, profile, out);
}
