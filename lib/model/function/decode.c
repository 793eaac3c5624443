/* Decoding bodies and metadata. Every count is checked against the bytes that are left, and every
 * id against its table. */
#include "format/extbinary.h"
#include "model/function/decode_fast.h"
#include "model/function/scratch.h"

/* The fewest bytes that each kind of record takes. */
enum { LINE_BYTES = 4, TARGET_BYTES = 2, INLINEE_BYTES = 6, VTABLE_SITE_BYTES = 3 };

#define WORD_LIMIT (UINT64_C(1) << 32)

static sprof_location read_location(sprof_cursor *in, uint64_t line_limit) {
  uint32_t line = sprof_cursor_below(in, line_limit, "line offset");
  return (sprof_location){line, sprof_cursor_below(in, WORD_LIMIT, "discriminator")};
}

static void require(sprof_cursor *in, bool fits) {
  if (!fits)
    sprof_cursor_fail_with(in, sprof_no_memory());
}

static void read_vtables(sprof_cursor *in, uint32_t name_count, sprof_function *function,
                         uint32_t frame) {
  for (uint32_t sites = sprof_cursor_count(in, VTABLE_SITE_BYTES); sites && !in->error; sites--) {
    sprof_location location = read_location(in, SPROF_MAX_LINE + 1);
    for (uint32_t left = sprof_cursor_count(in, TARGET_BYTES); left && !in->error; left--) {
      uint32_t name = sprof_cursor_below(in, name_count, "name index");
      require(in,
              sprof_function_add_vtable(function, frame, location, name, sprof_cursor_uleb(in)));
    }
  }
}

typedef struct plain {
  sprof_cursor *in;
  uint32_t name_count;
  uint32_t encoding;
  sprof_function *function;
} plain;

static void read_lines(const plain *self, uint32_t frame) {
  sprof_cursor *in = self->in;
  sprof_function *function = self->function;
  for (uint32_t lines = sprof_cursor_count(in, LINE_BYTES); lines && !in->error; lines--) {
    sprof_location location = read_location(in, SPROF_MAX_LINE + 1);
    require(in, sprof_function_add_line(function, frame, location, sprof_cursor_uleb(in)));
    for (uint32_t left = sprof_cursor_count(in, TARGET_BYTES); left && !in->error; left--) {
      uint32_t name = sprof_cursor_below(in, self->name_count, "name index");
      require(in, sprof_function_add_target(function, name, sprof_cursor_uleb(in)));
    }
    if (self->encoding & SPROF_ENTRY_LINE_FLAGS && !in->error)
      function->lines.items[function->lines.count - 1].flags = (uint32_t)sprof_cursor_uleb(in);
  }
}

static void read_node(const plain *self, uint32_t parent, sprof_location site, uint32_t name,
                      uint32_t depth) {
  sprof_cursor *in = self->in;
  if (depth > SPROF_MAX_INLINE_DEPTH)
    sprof_cursor_fail_with(in, sprof_too_deep());
  uint32_t frame =
      sprof_function_add_frame(self->function, parent, site, name, sprof_cursor_uleb(in));
  require(in, frame != SPROF_NONE);
  read_lines(self, frame);
  for (uint32_t left = sprof_cursor_count(in, INLINEE_BYTES); left && !in->error; left--) {
    site = read_location(in, WORD_LIMIT);
    read_node(self, frame, site, sprof_cursor_below(in, self->name_count, "name index"), depth + 1);
  }
  if (self->encoding & SPROF_ENTRY_VTABLES)
    read_vtables(in, self->name_count, self->function, frame);
}

void sprof_decode_body_plain(sprof_cursor *in, sprof_bounds bounds, uint32_t encoding,
                             sprof_function *function) {
  sprof_function_clear(function);
  function->head = sprof_cursor_uleb(in);
  function->key = sprof_cursor_below(in, bounds.keys, "function index");
  read_node(&(plain){in, bounds.names, encoding, function}, SPROF_NONE, (sprof_location){0},
            function->key, 0);
  sprof_error *error =
      in->error ? NULL : sprof_function_normalize(function, (sprof_rules){0}, NULL);
  if (error)
    sprof_cursor_fail_with(in, error);
}

bool sprof_decode_body(sprof_cursor *in, bool exact, sprof_bounds bounds, uint32_t encoding,
                       sprof_function *function) {
  size_t size = sprof_decode_body_fast(sprof_cursor_rest(in), exact, bounds, encoding, function);
  in->at += size;
  if (!size)
    sprof_decode_body_plain(in, bounds, encoding, function);
  return size;
}

/* Records normally follow the frames one for one. Any other becomes a new frame without samples,
 * which normalizing then joins to its twin. */
static void read_metadata(const plain *self, uint32_t frame, uint32_t depth) {
  sprof_cursor *in = self->in;
  sprof_function *function = self->function;
  if (depth > SPROF_MAX_INLINE_DEPTH)
    sprof_cursor_fail_with(in, sprof_too_deep());
  uint64_t checksum = self->encoding & SPROF_ENTRY_CHECKSUMS ? sprof_cursor_uleb(in) : 0;
  uint32_t attributes = self->encoding & SPROF_ENTRY_ATTRIBUTES
                            ? sprof_cursor_below(in, WORD_LIMIT, "attribute word")
                            : 0;
  if (function && !in->error) {
    function->frames.items[frame].checksum = checksum;
    function->frames.items[frame].attributes = attributes;
  }
  uint32_t left = self->encoding & SPROF_ENTRY_NESTED ? sprof_cursor_count(in, 4) : 0;
  for (uint32_t expected = frame + 1; left && !in->error; left--) {
    sprof_frame record = {.site = read_location(in, WORD_LIMIT)};
    record.name = sprof_cursor_below(in, self->name_count, "name index");
    uint32_t inlinee = expected;
    if (function && expected < function->frames.items[frame].end &&
        sprof_frame_key(&function->frames.items[expected]) == sprof_frame_key(&record)) {
      expected = function->frames.items[expected].end;
    } else if (function) {
      inlinee = sprof_function_add_frame(function, frame, record.site, record.name, 0);
      require(in, inlinee != SPROF_NONE);
    }
    read_metadata(self, inlinee, depth + 1);
  }
}

void sprof_decode_metadata(sprof_cursor *in, uint32_t name_count, uint32_t encoding,
                           sprof_function *function) {
  sprof_span rest = sprof_cursor_rest(in);
  size_t size = function ? 0 : sprof_measure_metadata(rest, encoding);
  if (size || (function && sprof_decode_metadata_fast(rest, encoding, function))) {
    in->at += function ? rest.size : size;
    return;
  }
  read_metadata(&(plain){in, name_count, encoding, function}, 0, 0);
  if (!function || in->error || function->frames.count == function->frames.items[0].end)
    return;
  sprof_error *error = sprof_function_normalize(function, (sprof_rules){0}, NULL);
  if (error)
    sprof_cursor_fail_with(in, error);
}

sprof_frame sprof_decode_root_metadata(const sprof_entry *entry) {
  sprof_frame root = {0};
  if (!entry->metadata)
    return root;
  sprof_cursor in = sprof_cursor_of((sprof_span){entry->metadata, entry->metadata_size}, NULL, 0);
  root.checksum = entry->flags & SPROF_ENTRY_CHECKSUMS ? sprof_cursor_uleb(&in) : 0;
  root.attributes = entry->flags & SPROF_ENTRY_ATTRIBUTES ? (uint32_t)sprof_cursor_uleb(&in) : 0;
  sprof_error_free(in.error);
  return root;
}

sprof_error *sprof_decode_entry(const sprof_profile *profile, const sprof_entry *entry,
                                sprof_function *function) {
  sprof_cursor in = sprof_cursor_of((sprof_span){entry->body, entry->body_size}, NULL, 0);
  sprof_decode_body(&in, true, sprof_profile_bounds(profile), entry->flags, function);
  if (profile->unchecked && (sprof_cursor_left(&in) || function->key != entry->key))
    sprof_cursor_fail(&in, "the offset table does not match the function bodies");
  if (entry->metadata && !in.error) {
    in = sprof_cursor_of((sprof_span){entry->metadata, entry->metadata_size}, NULL, 0);
    sprof_decode_metadata(&in, profile->names.count, entry->flags, function);
  }
  if (in.error) {
    sprof_function_clear(function);
    return in.error;
  }
  function->profile = profile;
  function->flat = entry->flags & SPROF_ENTRY_FLAT;
  function->overflowed |= (entry->flags & SPROF_ENTRY_OVERFLOWED) != 0;
  if (sprof_profile_has_contexts(profile))
    function->frames.items[0].name = entry->leaf;
  return NULL;
}

sprof_error *sprof_profile_decode(const sprof_profile *profile, uint32_t index,
                                  sprof_function *function) {
  if (index < profile->entry_count)
    return sprof_decode_entry(profile, &profile->entries[index], function);
  sprof_function_clear(function);
  return sprof_fail(SPROF_ERROR_ARGUMENT, "there is no function %u: the profile has %u", index,
                    profile->entry_count);
}
