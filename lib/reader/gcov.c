/* GCC's AutoFDO format, in the versions "*704", 1, 2 and 3.
 *
 * It stores no totals, so each count is added to its frame and to every caller. Its length words
 * are wrong from version 2 on, and are not used. */
#include "format/gcov.h"
#include "model/combine/combine.h"
#include "model/draft.h"
#include "reader/reader.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MIN_STRING_SIZE = 4, MIN_FUNCTION_SIZE = 20, LINE_SIZE = 16, TARGET_SIZE = 20 };

typedef struct stored_name {
  sprof_name text;
  uint32_t file;
  uint32_t id; /* in the draft, or SPROF_NONE until it is used */
} stored_name;

typedef struct parser {
  sprof_cursor in;
  uint32_t version; /* 1 for "*704" too */
  uint32_t stamp;   /* as sprof_write_options.gcov_version would ask for this file */
  bool padded;      /* strings are counted in words */
  bool keeps_sources;
  sprof_name *files;
  uint32_t file_count;
  sprof_buffer spelling;
  uint64_t *timestamps; /* by draft id */
  stored_name *names;
  uint32_t name_count;
  /* By draft id: the stored name under which a top-level function had samples, plus one. */
  uint32_t *sampled_as;
  sprof_draft draft;
  sprof_function function;
  uint64_t repeated_samples;
  uint64_t namesake_count;
} parser;

static void require(parser *state, bool allocated) {
  if (!allocated)
    sprof_cursor_fail_with(&state->in, sprof_no_memory());
}

static uint32_t read_count(sprof_cursor *in, size_t item_size) {
  uint32_t count = sprof_cursor_u32(in);
  if (count <= sprof_cursor_left(in) / item_size)
    return count;
  sprof_cursor_fail(in, "a count of %" PRIu32 " goes past the end of the file", count);
  return 0;
}

static void read_tag(sprof_cursor *in, uint32_t expected, const char *section) {
  in->section = section;
  uint32_t tag = sprof_cursor_u32(in);
  if (tag != expected)
    sprof_cursor_fail(in, "expected the tag 0x%" PRIx32 " but found 0x%" PRIx32, expected, tag);
}

static sprof_name read_string(parser *state) {
  uint64_t size = (uint64_t)sprof_cursor_u32(&state->in) * (state->padded ? 4 : 1);
  const char *text = (const char *)sprof_cursor_bytes(&state->in, size);
  sprof_name name = {text ? text : "", text ? strnlen(text, size) : 0, 0};
  if (name.size > SPROF_MAX_NAME_SIZE)
    sprof_cursor_fail_with(&state->in, sprof_name_check(name));
  return name;
}

static void read_header(parser *state) {
  sprof_cursor *in = &state->in;
  sprof_cursor_u32(in);
  uint32_t stamp = sprof_cursor_u32(in);
  sprof_cursor_u32(in);
  uint32_t tag = sprof_cursor_left(in) >= 4 ? sprof_load32(in->at) : 0;
  /* create_gcov compares versions as numbers, and so writes version 3 under the old stamp. */
  if (stamp == SPROF_GCOV_STAMP_704)
    state->version = tag == SPROF_GCOV_TAG_SUMMARY ? 3 : 1;
  else if (stamp >= 1 && stamp <= SPROF_GCOV_LAST_VERSION)
    state->version = stamp;
  else if (tag == SPROF_GCOV_TAG_NAMES || tag == SPROF_GCOV_TAG_SUMMARY)
    sprof_cursor_fail_with(in, sprof_fail(SPROF_ERROR_UNSUPPORTED,
                                          "gcov version %" PRIu32 " is not one of *704, 1, 2 and 3",
                                          stamp));
  else
    sprof_cursor_fail_with(in, sprof_fail(SPROF_ERROR_UNRECOGNIZED,
                                          "this is GCC instrumentation data, not a sample "
                                          "profile; use gcov or gcov-tool"));
  state->stamp = stamp == SPROF_GCOV_STAMP_704 && state->version == 1 ? 0 : state->version;
  state->keeps_sources &= state->version >= 3;
}

/* The summary is computed afresh when it is needed. */
static void skip_summary(sprof_cursor *in) {
  enum { FIELDS_SIZE = 5 * 8, CUTOFF_SIZE = 20 };
  read_tag(in, SPROF_GCOV_TAG_SUMMARY, "gcov summary");
  sprof_cursor_bytes(in, FIELDS_SIZE);
  sprof_cursor_bytes(in, sprof_min(sprof_cursor_u64(in), UINT32_MAX) * CUTOFF_SIZE);
}

/* Whether `count` strings of `unit` bytes to a count lead to the functions. */
static bool names_fit(sprof_cursor in, uint32_t count, uint64_t unit) {
  for (; count && !in.error; count--)
    sprof_cursor_bytes(&in, unit * sprof_cursor_u32(&in));
  bool fit = sprof_cursor_u32(&in) == SPROF_GCOV_TAG_FUNCTIONS;
  sprof_error_free(in.error);
  return fit;
}

static void read_files(parser *state) {
  uint32_t count = read_count(&state->in, MIN_STRING_SIZE);
  state->files = sprof_allocate(count, sizeof *state->files);
  require(state, state->files);
  while (!state->in.error && state->file_count < count)
    state->files[state->file_count++] = read_string(state);
}

static void read_names(parser *state) {
  sprof_cursor *in = &state->in;
  read_tag(in, SPROF_GCOV_TAG_NAMES, "gcov names");
  sprof_cursor_u32(in);
  if (state->version >= 3)
    read_files(state);
  uint32_t count = read_count(in, MIN_STRING_SIZE);
  /* Debian's create_gcov writes version 2 with the strings of version 1. */
  state->padded = state->version == 1 || (state->version == 2 && !in->error &&
                                          !names_fit(*in, count, 1) && names_fit(*in, count, 4));
  state->names = sprof_allocate(count, sizeof *state->names);
  state->sampled_as = sprof_allocate_zeroed(count, sizeof *state->sampled_as);
  state->timestamps = sprof_allocate_zeroed(count, sizeof *state->timestamps);
  require(state, state->names && state->sampled_as && state->timestamps);
  for (; !in->error && state->name_count < count; state->name_count++) {
    sprof_name text = read_string(state);
    uint32_t file = state->version >= 3 ? sprof_cursor_u32(in) : SPROF_NONE;
    state->names[state->name_count] = (stored_name){text, file, SPROF_NONE};
  }
}

/* An empty name takes no source, since a table's strings that start with a NUL are GUIDs. Nor
 * does a decimal GUID, which is to become one of those. */
static uint32_t intern(parser *state, const stored_name *name) {
  uint64_t guid;
  if (!state->keeps_sources || !name->text.size ||
      (name->file >= state->file_count && sprof_name_spells_guid(name->text, &guid)))
    return sprof_draft_name(&state->draft, name->text);
  sprof_buffer *spelling = &state->spelling;
  spelling->size = 0;
  sprof_put_name(spelling, name->text);
  sprof_put_byte(spelling, 0);
  if (name->file < state->file_count)
    sprof_put_name(spelling, state->files[name->file]);
  return spelling->failed
             ? SPROF_NONE
             : sprof_string_set_intern(&state->draft.names, sprof_buffer_span(spelling));
}

/* The draft's id for a name index, or 0 after a failure. */
static uint32_t name_id(parser *state, uint64_t index) {
  if (index >= state->name_count) {
    sprof_cursor_fail(&state->in, "name index %" PRIu64 " is not below %" PRIu32, index,
                      state->name_count);
    return 0;
  }
  stored_name *name = &state->names[index];
  if (name->id == SPROF_NONE)
    name->id = intern(state, name);
  require(state, name->id != SPROF_NONE);
  return state->in.error ? 0 : name->id;
}

static sprof_location read_location(sprof_cursor *in) {
  uint32_t word = sprof_cursor_u32(in);
  return (sprof_location){word >> 16, word & 0xffff};
}

static uint64_t read_line(parser *state, uint32_t frame) {
  sprof_cursor *in = &state->in;
  sprof_location location = read_location(in);
  uint32_t target_count = read_count(in, TARGET_SIZE);
  uint64_t count = sprof_cursor_u64(in);
  require(state, sprof_function_add_line(&state->function, frame, location, count));
  for (; !in->error && target_count; target_count--) {
    uint32_t kind = sprof_cursor_u32(in);
    if (kind != SPROF_GCOV_CALL_TARGET)
      sprof_cursor_fail(in, "a value profile has kind %" PRIu32 ", which is not a call target",
                        kind);
    uint32_t name = name_id(state, sprof_cursor_u64(in));
    require(state, sprof_function_add_target(&state->function, name, sprof_cursor_u64(in)));
  }
  return count;
}

/* Reads what follows a node's name index, and returns its total. */
static uint64_t read_node(parser *state, uint32_t name, uint32_t parent, sprof_location site,
                          uint32_t depth) {
  sprof_cursor *in = &state->in;
  sprof_function *function = &state->function;
  if (depth > SPROF_MAX_INLINE_DEPTH)
    sprof_cursor_fail_with(in, sprof_fail(SPROF_ERROR_LIMIT, "inlinees nest more than %d deep",
                                          SPROF_MAX_INLINE_DEPTH));
  uint32_t line_count = read_count(in, LINE_SIZE);
  uint32_t inlinee_count = read_count(in, LINE_SIZE);
  uint32_t frame = sprof_function_add_frame(function, parent, site, name, 0);
  require(state, frame != SPROF_NONE);
  uint64_t total = 0;
  for (; !in->error && line_count; line_count--)
    total = sprof_add(total, read_line(state, frame), &function->overflowed);
  for (; !in->error && inlinee_count; inlinee_count--) {
    sprof_location call = read_location(in);
    uint32_t callee = name_id(state, sprof_cursor_u32(in));
    total =
        sprof_add(total, read_node(state, callee, frame, call, depth + 1), &function->overflowed);
  }
  if (!in->error)
    function->frames.items[frame].total = total;
  return total;
}

/* As in LLVM, a function that comes again is an alias, whose records are a copy: only its head
 * counts. One of the same name from another source file is not. */
static void settle_repeat(parser *state, uint32_t index, uint64_t total) {
  sprof_function *function = &state->function;
  uint32_t *earlier = &state->sampled_as[function->key];
  if (!*earlier) {
    *earlier = total ? index + 1 : 0;
  } else if (state->names[*earlier - 1].file != state->names[index].file) {
    state->namesake_count++;
  } else {
    bool ignored;
    state->repeated_samples = sprof_add(state->repeated_samples, total, &ignored);
    function->frames.count = 1;
    function->frames.items[0].total = 0;
    function->lines.count = function->targets.count = 0;
  }
}

static void read_function(parser *state) {
  sprof_cursor *in = &state->in;
  sprof_function *function = &state->function;
  sprof_function_clear(function);
  function->head = sprof_cursor_u64(in);
  uint64_t timestamp = state->version >= 3 ? sprof_cursor_u64(in) : 0;
  uint32_t index = sprof_cursor_u32(in);
  function->key = name_id(state, index);
  uint64_t total = read_node(state, function->key, SPROF_NONE, (sprof_location){0}, 0);
  if (in->error)
    return;
  settle_repeat(state, index, total);
  sprof_timestamp_add(&state->timestamps[function->key], timestamp);
  sprof_error *error = sprof_function_normalize(function, (sprof_rules){0}, NULL);
  if (!error)
    error = sprof_store_add(&state->draft.store, function);
  if (error)
    sprof_cursor_fail_with(in, error);
}

static void read_functions(parser *state) {
  sprof_cursor *in = &state->in;
  read_tag(in, SPROF_GCOV_TAG_FUNCTIONS, "gcov functions");
  sprof_cursor_u32(in);
  for (uint32_t count = read_count(in, MIN_FUNCTION_SIZE); !in->error && count; count--)
    read_function(state);
}

/* What follows the functions holds no samples and may be absent, but it shows whether a function
 * was left out or the file was cut. */
static void skip_trailer(sprof_cursor *in) {
  enum { WORD = sizeof(uint32_t) };
  if (!sprof_cursor_left(in))
    return;
  read_tag(in, SPROF_GCOV_TAG_MODULES, "gcov modules");
  sprof_cursor_u32(in);
  bool has_modules = sprof_cursor_u32(in) != 0;
  if (!has_modules && sprof_cursor_left(in) && sprof_cursor_u32(in) == SPROF_GCOV_TAG_WORKING_SET)
    sprof_cursor_bytes(in, (uint64_t)sprof_cursor_u32(in) * WORD);
}

/* As in every format without an MD5 table, decimal names are GUIDs. */
static sprof_error *finish(const parser *state, const sprof_host *host, sprof_profile **out) {
  sprof_profile view = {.gcov_versions = 1U << state->stamp,
                        .has_sources = state->keeps_sources,
                        .timestamp_count = state->name_count,
                        .timestamps = state->timestamps};
  sprof_draft_view(&state->draft, &view);
  sprof_pool pool = {0};
  bool restored;
  sprof_error *error = sprof_names_restore_guids(&view.names, &pool, &restored);
  if (!error)
    error = sprof_combine(&(sprof_part){.profile = &view}, 1, (sprof_rules){0}, host, out);
  sprof_pool_free(&pool);
  return error;
}

static sprof_error *parse(parser *state, const sprof_reader *reader, sprof_profile **out) {
  read_header(state);
  if (state->version >= 3)
    skip_summary(&state->in);
  read_names(state);
  read_functions(state);
  skip_trailer(&state->in);
  SPROF_TRY(sprof_cursor_error(&state->in));
  if (state->repeated_samples)
    SPROF_TRY(sprof_reader_warn(
        reader, sprof_fail(SPROF_ERROR_LOSS,
                           "%" PRIu64 " samples of repeated functions were taken for copies, and "
                           "dropped",
                           state->repeated_samples)));
  if (state->namesake_count)
    SPROF_TRY(sprof_reader_warn(
        reader, sprof_fail(SPROF_ERROR_LOSS,
                           "%" PRIu64 " functions share a name with one of another source file, "
                           "and were added to it",
                           state->namesake_count)));
  return finish(state, &reader->host, out);
}

sprof_error *sprof_read_gcov(sprof_reader *reader, sprof_span bytes, sprof_profile **out) {
  *out = NULL;
  parser state = {.in = sprof_cursor_of(bytes, "gcov header", 0),
                  .keeps_sources = reader->options.flags & SPROF_READ_GCOV_SOURCES};
  sprof_error *error = parse(&state, reader, out);
  sprof_function_destroy(&state.function);
  sprof_draft_free(&state.draft);
  free(state.sampled_as);
  free(state.names);
  free(state.files);
  free(state.timestamps);
  sprof_buffer_free(&state.spelling);
  return error;
}
