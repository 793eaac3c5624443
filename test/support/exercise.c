/* Putting untrusted bytes through the library. */
#include "exercise.h"

#include "format/extbinary.h"
#include "stale_example.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define REQUIRE_OK(call) require_ok(call, __LINE__)

static void require(bool holds, const char *what, int line) {
  if (holds)
    return;
  (void)fprintf(stderr, "%s:%d: %s\n", __FILE__, line, what);
  abort();
}

static void require_ok(sprof_error *error, int line) {
  require(!error, error ? sprof_error_message(error) : "", line);
}

static void require_printable(const sprof_error *error) {
  const char *message = sprof_error_message(error);
  REQUIRE(*message && sprof_error_code(error) != SPROF_ERROR_NO_MEMORY);
  for (; *message; message++)
    REQUIRE((uint8_t)*message >= ' ');
}

static bool succeeded(sprof_error *error) {
  if (error)
    require_printable(error);
  sprof_error_free(error);
  return !error;
}

static const sprof_read_options read_options = {.size = sizeof read_options,
                                                .max_inflated_size = 8 << 20};

static sprof_error *load(const void *bytes, size_t size, const sprof_selection *selection,
                         sprof_profile **out) {
  sprof_reader *reader;
  *out = NULL;
  sprof_error *error = sprof_reader_open_memory(bytes, size, "input", &read_options, &reader);
  if (!error)
    error = sprof_reader_load(reader, selection, out);
  sprof_reader_free(reader);
  return error;
}

uint32_t exercise_format(const void *bytes, size_t size) {
  sprof_reader *reader;
  if (!succeeded(sprof_reader_open_memory(bytes, size, NULL, &read_options, &reader)))
    return SPROF_NONE;
  uint32_t format = sprof_reader_format(reader);
  sprof_reader_free(reader);
  return format;
}

static void ignore_guid(void *context, uint64_t guid) {
  (void)context;
  (void)guid;
}

/* A search finds a record only if the records are sorted and distinct. */
static void query_frame(const sprof_profile *profile, const sprof_function *function,
                        uint32_t index) {
  const sprof_frame *frame = sprof_function_frame(function, index);
  REQUIRE(frame->name < sprof_profile_name_count(profile));
  REQUIRE(frame->depth <= SPROF_MAX_INLINE_DEPTH);
  if (index) {
    sprof_call call = {.site = frame->site};
    REQUIRE(sprof_function_find_inlinee(function, frame->parent, &call, 1, NULL) != SPROF_NONE);
  }
  for (uint32_t i = 0; i < frame->line_count; i++) {
    const sprof_line *line = &sprof_function_lines(function, index)[i];
    REQUIRE(sprof_function_find_line(function, index, line->location) == line);
    for (uint32_t j = 0; j < line->target_count; j++) {
      const sprof_target *target = &sprof_function_targets(function, line)[j];
      REQUIRE(target->name < sprof_profile_name_count(profile));
      REQUIRE(j == 0 || target[-1].count >= target->count);
    }
  }
}

static void query(const sprof_profile *profile, bool names_are_checked) {
  for (uint32_t id = 0; names_are_checked && id < sprof_profile_name_count(profile); id++)
    REQUIRE(sprof_profile_find_name(profile, sprof_profile_name(profile, id)) == id);
  for (uint32_t i = 0; i < sprof_profile_symbol_count(profile); i++)
    REQUIRE(sprof_profile_lists_symbol(profile, sprof_profile_symbol(profile, i)));
  sprof_function *function;
  REQUIRE_OK(sprof_function_new(&function));
  for (uint32_t i = 0; i < sprof_profile_function_count(profile); i++) {
    REQUIRE_OK(sprof_profile_decode(profile, i, function));
    uint64_t total = sprof_profile_function_total(profile, i);
    REQUIRE(sprof_function_frame(function, 0)->total == total);
    REQUIRE(i == 0 || sprof_profile_function_total(profile, i - 1) >= total);
    if (names_are_checked && sprof_profile_context_length(profile, i) == 1)
      REQUIRE(sprof_profile_find(profile, sprof_profile_function_name(profile, i)) == i);
    for (uint32_t frame = 0; frame < sprof_function_frame_count(function); frame++)
      query_frame(profile, function, frame);
    REQUIRE(!total || sprof_function_head_estimate(function, 0));
    sprof_function_imports(function, 0, NULL, 1, ignore_guid, NULL);
  }
  sprof_function_free(function);
  if (sprof_profile_flags(profile) & SPROF_PROFILE_CONTEXT && sprof_profile_function_count(profile))
    REQUIRE_OK(sprof_profile_context_imports(profile, 0, NULL, 1, ignore_guid, NULL));
}

bool exercise_has_index(const void *bytes, size_t size) {
  sprof_reader *reader;
  if (!succeeded(sprof_reader_open_memory(bytes, size, NULL, &read_options, &reader)))
    return false;
  size_t count;
  const sprof_section *sections = sprof_reader_sections(reader, &count);
  bool found = false;
  for (size_t i = 0; i < count; i++)
    found |= sections[i].type == SPROF_SECTION_INDEX;
  sprof_reader_free(reader);
  return found;
}

static bool load_and_query(const void *bytes, size_t size, const sprof_selection *selection) {
  sprof_profile *profile;
  if (!succeeded(load(bytes, size, selection, &profile)))
    return false;
  /* A load through an index reads no more names than it needs, and trusts their order. */
  bool names_are_checked = !selection || !exercise_has_index(bytes, size);
  query(profile, names_are_checked);
  sprof_output *output;
  sprof_show_options everything = {.size = sizeof everything,
                                   .flags = SPROF_SHOW_SYMBOL_LIST | SPROF_SHOW_SUMMARY |
                                            SPROF_SHOW_HOT_LIST |
                                            (size % 2 ? SPROF_SHOW_JSON : 0U)};
  REQUIRE_OK(sprof_output_open_memory(&output));
  REQUIRE_OK(sprof_profile_show(profile, output, &everything));
  REQUIRE(succeeded(sprof_profile_write(profile, output, NULL)) || !names_are_checked);
  sprof_output_free(output);
  sprof_profile_release(profile);
  return true;
}

bool exercise_whole(const void *bytes, size_t size) { return load_and_query(bytes, size, NULL); }

static bool note_loss(void *lost, const sprof_error *warning) {
  require_printable(warning);
  *(bool *)lost = true;
  return true;
}

/* NULL if the format refuses the profile. */
static sprof_output *written(const sprof_profile *profile, sprof_write_options options,
                             bool *lost) {
  sprof_host host = {.size = sizeof host, .on_warning = note_loss, .context = lost};
  options.size = sizeof options;
  options.host = &host;
  sprof_output *output;
  REQUIRE_OK(sprof_output_open_memory(&output));
  if (succeeded(sprof_profile_write(profile, output, &options)))
    return output;
  sprof_output_free(output);
  return NULL;
}

/* Frees both. */
static bool same_bytes(sprof_output *a, sprof_output *b) {
  REQUIRE(a && b);
  size_t a_size;
  size_t b_size;
  const void *a_bytes = sprof_output_bytes(a, &a_size);
  const void *b_bytes = sprof_output_bytes(b, &b_size);
  bool same = a_size == b_size && (!a_size || memcmp(a_bytes, b_bytes, a_size) == 0);
  sprof_output_free(a);
  sprof_output_free(b);
  return same;
}

static bool keep_most(void *context, sprof_name name) {
  (void)context;
  return sprof_name_guid(name) % 4 != 0;
}

/* Only text and raw binary are held to this: the tables of a damaged extbinary may disagree. */
static void require_skipping_is_exact(const void *bytes, size_t size,
                                      const sprof_selection *selection) {
  uint32_t format = exercise_format(bytes, size);
  sprof_profile *whole;
  if ((format != SPROF_FORMAT_TEXT && format != SPROF_FORMAT_RAW) ||
      !succeeded(load(bytes, size, NULL, &whole)))
    return;
  sprof_profile *loaded;
  sprof_profile *selected;
  bool lost;
  REQUIRE_OK(load(bytes, size, selection, &loaded));
  REQUIRE_OK(sprof_profile_select(whole, selection, &selected));
  REQUIRE(same_bytes(written(loaded, (sprof_write_options){0}, &lost),
                     written(selected, (sprof_write_options){0}, &lost)));
  sprof_profile_release(selected);
  sprof_profile_release(loaded);
  sprof_profile_release(whole);
}

bool exercise_module(const void *bytes, size_t size) {
  static const char *const names[] = {"main", "f.llvm.1", "g", "parse.__uniq.1", "emit", "malloc"};
  sprof_symbols *symbols;
  REQUIRE_OK(sprof_symbols_new(&symbols));
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    REQUIRE_OK(sprof_symbols_add(symbols, &(sprof_symbol){.name = sprof_name_of(names[i])}));
  sprof_selection selection = {.size = sizeof selection, .symbols = symbols};
  bool accepted = load_and_query(bytes, size, &selection);
  require_skipping_is_exact(bytes, size, &selection);
  selection.keep = keep_most;
  selection.flags = size % 8; /* any mix of the three */
  accepted |= load_and_query(bytes, size, &selection);
  sprof_symbols_free(symbols);
  return accepted;
}

/* The functions as text, once every name is hashed, so that a name and its GUID are the same. */
static sprof_output *content_of(const sprof_profile *profile) {
  bool lost;
  sprof_output *hashed = written(profile, (sprof_write_options){.flags = SPROF_WRITE_MD5}, &lost);
  REQUIRE(hashed);
  size_t size;
  const void *bytes = sprof_output_bytes(hashed, &size);
  sprof_profile *copy;
  sprof_output *text;
  REQUIRE_OK(load(bytes, size, NULL, &copy));
  REQUIRE_OK(sprof_output_open_memory(&text));
  REQUIRE_OK(sprof_profile_show(copy, text, NULL));
  sprof_profile_release(copy);
  sprof_output_free(hashed);
  return text;
}

/* Where GUIDs are written in decimal, one of up to 32 bits cannot be told from a name of digits. */
static bool has_small_number(const sprof_profile *profile) {
  for (uint32_t id = 0; id < sprof_profile_name_count(profile); id++) {
    sprof_name name = sprof_profile_name(profile, id);
    size_t digits = 0;
    while (digits < name.size && name.text[digits] >= '0' && name.text[digits] <= '9')
      digits++;
    if (name.text ? digits && digits == name.size : name.guid <= UINT32_MAX)
      return true;
  }
  return false;
}

static void round_trip(const sprof_profile *profile, sprof_write_options options) {
  bool lost = false;
  sprof_output *output = written(profile, options, &lost);
  REQUIRE(output || options.format != SPROF_FORMAT_EXTBINARY || options.flags & SPROF_WRITE_SPLIT);
  size_t size = 0;
  const void *bytes = output ? sprof_output_bytes(output, &size) : NULL;
  /* Text may have been told to hold names that it cannot. */
  if (!size || (lost && options.format == SPROF_FORMAT_TEXT)) {
    sprof_output_free(output);
    return;
  }
  sprof_profile *copy;
  REQUIRE_OK(load(bytes, size, NULL, &copy));
  if (!lost && !has_small_number(profile))
    REQUIRE(same_bytes(content_of(copy), content_of(profile)));
  sprof_profile_release(copy);
  sprof_output_free(output);
}

bool exercise_round_trip(const void *bytes, size_t size) {
  static const sprof_write_options others[] = {
      {.format = SPROF_FORMAT_RAW},
      {.format = SPROF_FORMAT_GCOV},
      {.format = SPROF_FORMAT_TEXT, .flags = SPROF_WRITE_SPLIT},
      {.flags = SPROF_WRITE_SPLIT},
      {.flags = SPROF_WRITE_INDEX},
      {.flags = SPROF_WRITE_MD5_ULEB | SPROF_WRITE_COMPRESS}};
  sprof_profile *profile;
  if (!succeeded(load(bytes, size, NULL, &profile)))
    return false;
  round_trip(profile, (sprof_write_options){.format = SPROF_FORMAT_EXTBINARY});
  round_trip(profile, (sprof_write_options){.format = SPROF_FORMAT_TEXT});
  round_trip(profile, others[size % (sizeof others / sizeof *others)]);
  sprof_profile_release(profile);
  return true;
}

static void touch_record(void *context, const sprof_record *record) {
  (void)context;
  for (size_t i = 0; i < record->field_count; i++) {
    const sprof_name *name = record->fields[i].name;
    REQUIRE(!name || !name->text || !memchr(name->text, 0, name->size));
  }
}

static void note_fault(void *faulty, uint32_t severity, const sprof_error *finding) {
  require_printable(finding);
  *(bool *)faulty |= severity == SPROF_FINDING_FAULT;
}

bool exercise_inspector(const void *bytes, size_t size) {
  sprof_inspector *inspector;
  if (!succeeded(sprof_inspector_open_memory(bytes, size, "input", &read_options, &inspector)))
    return false;
  for (size_t i = 0; i < sprof_inspector_info(inspector)->section_count; i++)
    succeeded(sprof_inspector_decode(inspector, i, touch_record, NULL));
  bool faulty = false;
  REQUIRE_OK(sprof_inspector_check(inspector, note_fault, &faulty));
  sprof_inspector_free(inspector);
  REQUIRE(faulty || (exercise_whole(bytes, size) && exercise_module(bytes, size)));
  return !faulty;
}

static bool refreshes(const void *bytes, size_t size, bool has_contexts, bool has_program) {
  const char *text = stale_example_profile(has_contexts);
  sprof_reader *reader;
  sprof_profile *old;
  sprof_refresh *refresh;
  REQUIRE_OK(sprof_reader_open_memory(text, strlen(text), NULL, NULL, &reader));
  REQUIRE_OK(sprof_reader_load(reader, NULL, &old));
  sprof_error *error = stale_example_refresh(old, bytes, size, has_program, &refresh);
  bool is_accepted = !error;
  if (error) {
    require_printable(error);
  } else {
    REQUIRE(sprof_profile_total_samples(sprof_refresh_profile(refresh)) +
                sprof_refresh_total(refresh, SPROF_REPAIR_DROPPED)->samples ==
            sprof_profile_total_samples(old));
    sprof_output *output;
    REQUIRE_OK(sprof_output_open_memory(&output));
    REQUIRE_OK(sprof_profile_write(sprof_refresh_profile(refresh), output, NULL));
    sprof_output_free(output);
  }
  sprof_error_free(error);
  sprof_refresh_free(refresh);
  sprof_profile_release(old);
  sprof_reader_free(reader);
  return is_accepted;
}

bool exercise_patch(const void *bytes, size_t size) {
  return refreshes(bytes, size, false, false) && refreshes(bytes, size, false, true) &&
         refreshes(bytes, size, true, true);
}
