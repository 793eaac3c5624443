/* Reading and writing counters. */
#include "generate/count/unsymbolized.h"

#include "generate/common/words.h"

#include <inttypes.h>
#include <sampleprof/context.h>
#include <stdlib.h>

/* What the addresses of the text count from. */
static uint64_t base_of(const sprof_binary *binary, const sprof_settings *settings) {
  if (!settings->use_offset)
    return 0;
  return settings->first_segment_is_base ? binary->first_load : binary->base;
}

typedef struct reader {
  sprof_words text;
  uint64_t line_number;
  uint64_t base;
  sprof_binary *binary;
  sprof_counters *counters;
  sprof_path path;
  SPROF_ARRAY(sprof_context_frame) frames;
} reader;

/* The next line that is not blank, trimmed; or an empty one at the end. */
static sprof_words next_line(reader *in) {
  sprof_words line = {in->text.end, in->text.end};
  while (line.at == line.end && in->text.at < in->text.end) {
    line = sprof_take_line(&in->text);
    sprof_skip_blanks(&line);
    in->line_number++;
  }
  return line;
}

static bool is_number(sprof_words line, uint64_t *out) {
  return sprof_take_decimal(&line, out) && line.at == line.end;
}

static bool is_counter(sprof_words line, const char *between, sprof_counter *out) {
  return sprof_take_hex(&line, &out->from) && sprof_take_text(&line, between) &&
         sprof_take_hex(&line, &out->to) && sprof_take_text(&line, ":") &&
         is_number(line, &out->count);
}

static bool is_context(sprof_words line) {
  return sprof_words_left(line) >= 2 && *line.at == '[' && line.end[-1] == ']';
}

bool sprof_is_unsymbolized(sprof_span start) {
  reader in = {.text = sprof_words_of(start)};
  sprof_words first = next_line(&in), second = next_line(&in);
  uint64_t count;
  if (is_context(first))
    return is_number(second, &count);
  if (!is_number(first, &count))
    return false;
  return count ? is_counter(second, "-", &(sprof_counter){0}) : is_number(second, &count);
}

static sprof_error *read_calls(reader *in, sprof_words line) {
  do {
    uint64_t address;
    if (!sprof_take_text(&line, "0x") || !sprof_take_hex(&line, &address) ||
        (line.at < line.end && !sprof_take_text(&line, " @ ")))
      return sprof_fail(SPROF_ERROR_MALFORMED,
                        "the binary has pseudo probes, so a context is like [0x842 @ 0x7d4]; for "
                        "one of names, add --use-dwarf-correlation");
    if (!SPROF_PUSH(in->path, (sprof_edge){address + in->base, 0}))
      return sprof_no_memory();
  } while (line.at < line.end);
  return NULL;
}

static sprof_error *read_frames(reader *in, sprof_words line) {
  size_t size = sprof_words_left(line), count;
  if (size > 2 && line.at[0] == '0' && line.at[1] == 'x')
    return sprof_fail(SPROF_ERROR_MALFORMED,
                      "a context of addresses needs a binary with pseudo probes");
  if (!SPROF_RESERVE_EMPTY(in->frames, (size / strlen(" @ ")) + 1))
    return sprof_no_memory();
  sprof_context_frame *frames = in->frames.items;
  SPROF_TRY(sprof_context_parse((const char *)line.at, size, frames, in->frames.capacity, &count));
  for (size_t i = 0; i < count; i++) {
    sprof_span name = {(const uint8_t *)frames[i].name.text, frames[i].name.size};
    sprof_edge edge = {i ? sprof_site_of(frames[i - 1].site) : 0,
                       sprof_string_set_intern(&in->binary->names, name)};
    if (edge.name == SPROF_NONE || !SPROF_PUSH(in->path, edge))
      return sprof_no_memory();
  }
  return NULL;
}

static sprof_error *read_context(reader *in, sprof_words line, uint32_t *out) {
  line = (sprof_words){line.at + 1, line.end - 1};
  in->counters->has_contexts = true;
  in->path.count = 0;
  if (line.at < line.end)
    SPROF_TRY(in->binary->uses_probes ? read_calls(in, line) : read_frames(in, line));
  *out = sprof_trie_add(&in->counters->contexts, in->path.items, in->path.count);
  return in->counters->contexts.failed ? sprof_no_memory() : NULL;
}

static sprof_error *expected(sprof_words line, const char *what) {
  return sprof_fail(SPROF_ERROR_MALFORMED, "%sexpected %s",
                    line.at == line.end ? "the file is cut short: " : "", what);
}

static sprof_error *read_list(reader *in, sprof_words line, uint32_t context, bool are_ranges) {
  uint64_t count;
  if (!is_number(line, &count))
    return expected(line, are_ranges ? "the number of ranges" : "the number of branches");
  for (sprof_counter one = {.context = context}; count; count--) {
    line = next_line(in);
    if (!is_counter(line, are_ranges ? "-" : "->", &one))
      return expected(line, are_ranges ? "a range, as FIRST-LAST:COUNT"
                                       : "a branch, as SOURCE->TARGET:COUNT");
    one.from += in->base;
    one.to += in->base;
    if (are_ranges && (one.from > one.to || one.to == SPROF_NO_ADDRESS))
      return sprof_fail(SPROF_ERROR_MALFORMED, "a range ends before it starts");
    sprof_counter_list *list = are_ranges ? &in->counters->ranges : &in->counters->branches;
    if (!SPROF_PUSH(*list, one))
      return sprof_no_memory();
  }
  return NULL;
}

static sprof_error *read_all(reader *in) {
  for (sprof_words line = next_line(in); line.at < line.end; line = next_line(in)) {
    uint32_t context = SPROF_ROOT;
    if (is_context(line)) {
      SPROF_TRY(read_context(in, line, &context));
      line = next_line(in);
    }
    SPROF_TRY(read_list(in, line, context, true));
    SPROF_TRY(read_list(in, next_line(in), context, false));
  }
  return NULL;
}

sprof_error *sprof_unsymbolized_read(sprof_span text, sprof_binary *binary,
                                     const sprof_settings *settings, sprof_counters *counters) {
  reader in = {.text = sprof_words_of(text),
               .base = base_of(binary, settings),
               .binary = binary,
               .counters = counters};
  sprof_error *error = read_all(&in);
  free(in.path.items);
  free(in.frames.items);
  return sprof_error_at_line(error, in.line_number);
}

/* A context and its counters. */
typedef struct section {
  sprof_span title;
  size_t title_at;
  sprof_counter_run ranges;
  sprof_counter_run branches;
} section;

typedef struct writer {
  const sprof_counters *counters;
  const sprof_binary *binary;
  uint64_t base;
  SPROF_ARRAY(section) sections;
  sprof_buffer titles;
  sprof_buffer text;
  sprof_path path;
} writer;

static void put_title(writer *self) {
  const sprof_edge *edges = self->path.items;
  for (size_t i = 0; i < self->path.count; i++) {
    sprof_put_text(&self->titles, i ? " @ " : "");
    if (self->binary->uses_probes) {
      sprof_put_format(&self->titles, "0x%" PRIx64, edges[i].site - self->base);
      continue;
    }
    sprof_put_name(&self->titles, sprof_binary_name(self->binary, edges[i].name));
    if (i + 1 < self->path.count) {
      sprof_put_byte(&self->titles, ':');
      sprof_put_location(&self->titles, sprof_site_location(edges[i + 1].site));
    }
  }
}

static int by_title(const void *a, const void *b) {
  return sprof_span_compare(((const section *)a)->title, ((const section *)b)->title);
}

static bool find_sections(writer *self) {
  const sprof_counters *counters = self->counters;
  size_t range_at = 0, branch_at = 0;
  for (uint32_t context = 0; context < counters->contexts.nodes.count; context++) {
    section one = {.title_at = self->titles.size,
                   .ranges = sprof_counters_take(&counters->ranges, &range_at, context),
                   .branches = sprof_counters_take(&counters->branches, &branch_at, context)};
    if (counters->has_contexts && !one.ranges.count && !one.branches.count)
      continue;
    if (!sprof_trie_path(&counters->contexts, context, &self->path))
      return false;
    put_title(self);
    one.title.size = self->titles.size - one.title_at;
    if (!SPROF_PUSH(self->sections, one))
      return false;
  }
  if (!sprof_buffer_reserve(&self->titles, 1) || self->titles.failed)
    return false;
  for (size_t i = 0; i < self->sections.count; i++)
    self->sections.items[i].title.data = self->titles.data + self->sections.items[i].title_at;
  if (self->sections.count)
    qsort(self->sections.items, self->sections.count, sizeof(section), by_title);
  return true;
}

static void put_list(writer *self, sprof_counter_run run, const char *between) {
  const char *indent = self->counters->has_contexts ? "  " : "";
  sprof_put_format(&self->text, "%s%zu\n", indent, run.count);
  for (size_t i = 0; i < run.count; i++)
    sprof_put_format(&self->text, "%s%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n", indent,
                     run.items[i].from - self->base, between, run.items[i].to - self->base,
                     run.items[i].count);
}

static sprof_error *write_section(writer *self, const section *one, sprof_output *output) {
  self->text.size = 0;
  if (self->counters->has_contexts) {
    sprof_put_byte(&self->text, '[');
    sprof_put(&self->text, one->title.data, one->title.size);
    sprof_put_text(&self->text, "]\n");
  }
  put_list(self, one->ranges, "-");
  put_list(self, one->branches, "->");
  SPROF_TRY(sprof_buffer_error(&self->text));
  return sprof_output_write(output, self->text.data, self->text.size);
}

sprof_error *sprof_unsymbolized_write(const sprof_counters *counters, const sprof_binary *binary,
                                      const sprof_settings *settings, sprof_output *output) {
  writer self = {.counters = counters, .binary = binary, .base = base_of(binary, settings)};
  sprof_error *error = find_sections(&self) ? NULL : sprof_no_memory();
  for (size_t i = 0; !error && i < self.sections.count; i++)
    error = write_section(&self, &self.sections.items[i], output);
  free(self.sections.items);
  free(self.path.items);
  sprof_buffer_free(&self.titles);
  sprof_buffer_free(&self.text);
  return error;
}
