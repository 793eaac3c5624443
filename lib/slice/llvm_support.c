/* Which files LLVM reads as this library does, and handing it the others in a form that it does. */
#include "format/extbinary.h"
#include "reader/reader.h"

#include <sampleprof/slice.h>

/* The checks below accept the text that llvm-profdata writes, with comments, empty lines and CRLF.
 * Everything else counts as irregular, since the two parsers differ on much of it. */

typedef struct text_state {
  bool has_contexts;
  bool has_names;
  size_t metadata_depth; /* of the latest metadata line, until another frame opens */
  bool after_attributes;
  bool is_untidy;
} text_state;

static sprof_span after(sprof_span text, size_t count) {
  return (sprof_span){text.data + count, text.size - count};
}

static bool skip(sprof_span *text, const char *prefix) {
  size_t size = strlen(prefix);
  bool found = text->size >= size && memcmp(text->data, prefix, size) == 0;
  if (found)
    *text = after(*text, size);
  return found;
}

static size_t count_digits(sprof_span text) {
  size_t count = 0;
  while (count < text.size && text.data[count] >= '0' && text.data[count] <= '9')
    count++;
  return count;
}

static bool skip_number(sprof_span *text, size_t max_digits) {
  size_t count = count_digits(*text);
  *text = after(*text, count);
  return count && count <= max_digits;
}

static bool is_count(sprof_span text) { return skip_number(&text, 20) && !text.size; }

static bool skip_location(sprof_span *text) {
  sprof_span start = *text;
  if (!skip_number(text, 5) || (start.size - text->size == 5 && memcmp(start.data, "65535", 5) > 0))
    return false;
  return !skip(text, ".") || skip_number(text, 10);
}

/* The text before the first `separator`, which leaves `*text` along with it. */
static sprof_span take_until(sprof_span *text, const char *separator) {
  const uint8_t *end = separator[1] ? memmem(text->data, text->size, separator, strlen(separator))
                                    : memchr(text->data, *separator, text->size);
  sprof_span taken = {text->data, end ? (size_t)(end - text->data) : text->size};
  *text = after(*text, taken.size + (end ? strlen(separator) : 0));
  return taken;
}

static bool drop_count(sprof_span *text) {
  const uint8_t *colon = memrchr(text->data, ':', text->size);
  if (!colon || !is_count(after(*text, (size_t)(colon - text->data) + 1)))
    return false;
  text->size = (size_t)(colon - text->data);
  return true;
}

static bool is_name(sprof_span name) {
  return name.size && !count_digits(name) && !memchr(name.data, ' ', name.size) &&
         !strchr("#:[", name.data[0]);
}

static bool is_context(sprof_span context) {
  if (!context.size || context.data[context.size - 1] != ']')
    return false;
  context.size--;
  for (;;) {
    size_t size = context.size;
    sprof_span frame = take_until(&context, " @ ");
    if (frame.size == size)
      return is_name(frame) && !memchr(frame.data, ':', frame.size);
    if (!is_name(take_until(&frame, ":")) || !skip_location(&frame) || frame.size)
      return false;
  }
}

static bool is_header(text_state *state, sprof_span line) {
  state->metadata_depth = 0;
  for (int i = 0; i < 2; i++)
    if (!drop_count(&line))
      return false;
  bool has_context = skip(&line, "[");
  *(has_context ? &state->has_contexts : &state->has_names) = true;
  return state->has_contexts != state->has_names &&
         (has_context ? is_context(line) : is_name(line));
}

/* Of a target that is repeated on one line, LLVM keeps only the last count. */
static bool are_targets(sprof_span text) {
  sprof_span names[256];
  for (size_t count = 0; text.size; count++) {
    sprof_span name = take_until(&text, " ");
    if (count == SPROF_COUNT_OF(names) || !drop_count(&name) || !is_name(name))
      return false;
    for (size_t i = 0; i < count; i++)
      if (sprof_span_equal(names[i], name))
        return false;
    names[count] = name;
  }
  return true;
}

/* In LLVM, any metadata line erases the attributes of the line before it. */
static bool is_metadata(text_state *state, sprof_span line, size_t depth) {
  if (state->after_attributes && state->metadata_depth == depth)
    return false;
  state->metadata_depth = depth;
  state->after_attributes = skip(&line, "Attributes: ");
  if (state->after_attributes || skip(&line, "CFGChecksum: "))
    return is_count(line);
  return depth == 1 && skip(&line, "Flat") && !line.size;
}

static bool is_regular_line(text_state *state, sprof_span line) {
  line.size -= line.size && line.data[line.size - 1] == '\r';
  size_t depth = 0;
  while (skip(&line, " "))
    depth++;
  if (!line.size || line.data[0] == '#')
    return true;
  /* LLVM ends a line of vtables with a space itself. */
  for (; line.size && strchr(" \t", line.data[line.size - 1]); line.size--)
    state->is_untidy |=
        line.data[line.size - 1] == '\t' || !memmem(line.data, line.size, ": vtables ", 10);
  if (!line.size)
    return true;
  if (memchr(line.data, '\t', line.size) || memchr(line.data, '\r', line.size))
    return false;
  if (!depth)
    return is_header(state, line);
  if (skip(&line, "!"))
    return is_metadata(state, line, depth);
  if (depth == state->metadata_depth || !skip_location(&line) || !skip(&line, ": "))
    return false;
  if (skip(&line, "vtables "))
    return are_targets(line);
  if (count_digits(line))
    return is_count(take_until(&line, " ")) && are_targets(line);
  state->metadata_depth = 0;
  return drop_count(&line) && is_name(line);
}

static uint32_t support_of_text(sprof_span text) {
  if (memchr(text.data, 0, text.size))
    return SPROF_LLVM_MAY_MISREAD;
  text_state state = {.is_untidy = skip(&text, "\xef\xbb\xbf")};
  while (text.size)
    if (!is_regular_line(&state, take_until(&text, "\n")))
      return SPROF_LLVM_MAY_MISREAD;
  return state.is_untidy ? SPROF_LLVM_NEEDS_TIDYING : SPROF_LLVM_READS_ALIKE;
}

static sprof_error *view_whole(sprof_reader *reader, sprof_span *out) {
  return sprof_error_in_file(
      sprof_source_view(reader->source, 0, sprof_source_size(reader->source), out), reader->label);
}

/* As sprof_reader_llvm_support(), once any compression of the whole file is taken off. */
static sprof_error *support_of_content(sprof_reader *reader, uint32_t *out) {
  /* Some writers put the stamp that LLVM reads on a later layout, which has another first tag. */
  static const char gcov_start[] = "adcg*704\0\0\0\0\0\0\0\xaa";
  *out = reader->format == SPROF_FORMAT_COMPACT ? SPROF_LLVM_CANNOT_READ : SPROF_LLVM_READS_ALIKE;
  if (reader->format != SPROF_FORMAT_TEXT && reader->format != SPROF_FORMAT_GCOV)
    return NULL;
  sprof_span bytes;
  SPROF_TRY(view_whole(reader, &bytes));
  if (reader->format == SPROF_FORMAT_TEXT)
    *out = support_of_text(bytes);
  if (reader->format == SPROF_FORMAT_GCOV &&
      (bytes.size < sizeof gcov_start ||
       memcmp(bytes.data, gcov_start, sizeof gcov_start - 1) != 0))
    *out = SPROF_LLVM_CANNOT_READ;
  return NULL;
}

/* Whether a section has `flag`. Type 0 stands for any. */
static bool has_flag(const sprof_reader *reader, uint64_t type, uint64_t flag) {
  for (size_t i = 0; i < reader->layout.section_count; i++)
    if ((!type || reader->layout.sections[i].type == type) &&
        reader->layout.sections[i].flags & flag)
      return true;
  return false;
}

sprof_error *sprof_reader_llvm_support(sprof_reader *reader, const sprof_profile *loaded,
                                       uint32_t *out) {
  *out = SPROF_LLVM_CANNOT_READ;
  if (sprof_source_compression(reader->source))
    return NULL;
  SPROF_TRY(support_of_content(reader, out));
  /* llvm-profdata turns GUIDs into such names, which then match no function. */
  if (*out == SPROF_LLVM_READS_ALIKE && loaded && loaded->flags & SPROF_PROFILE_MD5 &&
      !has_flag(reader, SPROF_SECTION_NAMES, SPROF_NAMES_MD5 | SPROF_NAMES_FIXED))
    *out = SPROF_LLVM_MAY_MISREAD;
  return NULL;
}

static sprof_error *convert_whole(sprof_reader *reader, const sprof_summary *summary,
                                  sprof_output *output) {
  sprof_profile *whole;
  SPROF_TRY(sprof_reader_load(reader, NULL, &whole));
  sprof_write_options options = {.size = sizeof options,
                                 .host = &reader->host,
                                 .flags =
                                     has_flag(reader, 0, SPROF_ANY_FLAT) ? SPROF_WRITE_SPLIT : 0,
                                 .summary = summary};
  /* LLVM loads all of raw binary, as it does of gcov. It takes GUIDs from extbinary alone. */
  if (!summary && !(whole->flags & SPROF_PROFILE_MD5))
    options.format = reader->format == SPROF_FORMAT_TEXT ? SPROF_FORMAT_TEXT : SPROF_FORMAT_RAW;
  sprof_error *error = sprof_profile_write(whole, output, &options);
  sprof_profile_release(whole);
  return error;
}

sprof_error *sprof_reader_write_whole(sprof_reader *reader, const sprof_summary *summary,
                                      sprof_output *output) {
  uint32_t support;
  SPROF_TRY(support_of_content(reader, &support));
  bool is_kept = support == SPROF_LLVM_READS_ALIKE ||
                 (support == SPROF_LLVM_MAY_MISREAD && !sprof_source_compression(reader->source));
  if (summary || !is_kept)
    return convert_whole(reader, summary, output);
  sprof_span bytes;
  SPROF_TRY(view_whole(reader, &bytes));
  return sprof_output_write(output, bytes.data, bytes.size);
}
