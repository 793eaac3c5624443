/* Raw binary, and the compact binary of LLVM 16 and older. */
#include "model/format.h"
#include "reader/bodies.h"
#include "reader/tables.h"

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

static sprof_error *read_file(sprof_reader *reader, sprof_span bytes, sprof_profile *profile) {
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
                   (sprof_names_have_uniq(&profile->names) ? SPROF_PROFILE_UNIQ : 0U);

  in.section = "function bodies";
  sprof_entries entries = {0};
  sprof_error *error = sprof_walk_bodies(&in, profile, 0, &entries);
  if (entries.items && !sprof_pool_adopt(&profile->pool, entries.items) && !error)
    error = sprof_no_memory();
  SPROF_TRY(error);
  profile->entries = entries.items;
  profile->entry_count = (uint32_t)entries.count;
  /* Nothing else marks the end of a raw file, so a cut between two functions shows only here. */
  if (!compact && entries.count < profile->stored_summary->function_count)
    SPROF_TRY(
        sprof_error_at_offset(sprof_fail(SPROF_ERROR_MALFORMED,
                                         "the file is truncated: its summary counts %" PRIu64
                                         " functions, but it has %zu",
                                         profile->stored_summary->function_count, entries.count),
                              in.section, bytes.size));
  bool agree;
  return sprof_check_bodies(reader, profile, NULL, &agree);
}

sprof_error *sprof_read_raw(sprof_reader *reader, sprof_span bytes, sprof_profile **out) {
  sprof_profile *profile = sprof_profile_new(0);
  if (!profile)
    return sprof_profile_deliver(NULL, sprof_no_memory(), out);
  profile->owner = sprof_source_owner(reader->source);
  sprof_error *error = read_file(reader, bytes, profile);
  return error ? sprof_profile_deliver(profile, error, out)
               : sprof_settle_file(reader, profile, out);
}
