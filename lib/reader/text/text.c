/* Reading the text format: cut it at headers into a part for each thread, and combine their
 * drafts. */
#include "base/parallel.h"
#include "format/text_fields.h"
#include "model/combine/combine.h"
#include "reader/reader.h"
#include "reader/text/parser.h"

#include <inttypes.h>
#include <stdlib.h>

/* Each part has its own table of names, so more parts than this cost more than they save. */
enum { MAX_PARTS = 8, MIN_PART_SIZE = 256 << 10 };

typedef struct job {
  sprof_reader *reader;
  sprof_span text;
  sprof_text_part parts[MAX_PARTS];
  sprof_skim skims[MAX_PARTS];
  size_t count;
} job;

static uint64_t line_of(const job *self, const uint8_t *place) {
  uint64_t line = 1;
  for (const uint8_t *at = self->text.data; at != place; at++)
    line += *at == '\n';
  return line;
}

static void cut(job *self) {
  const uint8_t *start = self->text.data;
  const uint8_t *end = start + self->text.size;
  self->count = (size_t)sprof_min(sprof_min(sprof_host_threads(&self->reader->host), MAX_PARTS),
                                  self->text.size / MIN_PART_SIZE + 1);
  for (size_t i = 0; i < self->count; i++) {
    const uint8_t *aim = start + (size_t)(end - start) / (self->count - i);
    const uint8_t *newline = memchr(aim, '\n', (size_t)(end - aim));
    const uint8_t *stop = newline ? sprof_next_header(newline + 1, end) : end;
    self->parts[i].text = sprof_between(start, stop);
    self->parts[i].source = self->reader->source;
    start = stop;
  }
}

static sprof_error *parse_part(void *context, size_t item, uint32_t worker) {
  (void)worker;
  sprof_parse_text(&((job *)context)->parts[item]);
  return NULL;
}

/* A file whose very first line makes no sense is probably something else. */
static sprof_error *explain(const job *self, sprof_error *error, const uint8_t *place) {
  if (sprof_error_code(error) != SPROF_ERROR_MALFORMED)
    return error;
  sprof_span line = sprof_between(place, self->text.data + self->text.size);
  uint64_t hash;
  bool instrumentation = sprof_take_word(&line, ":");
  const uint8_t *newline = memchr(line.data, '\n', line.size);
  if (newline) {
    line = sprof_between(newline + 1, line.data + line.size);
    instrumentation |= sprof_take_word(&line, "# Func Hash:") ||
                       (sprof_take_number(&line, &hash) && sprof_take_word(&line, "\n"));
  }
  sprof_error *explained =
      instrumentation
          ? sprof_fail(SPROF_ERROR_UNRECOGNIZED, "this is an instrumentation profile, not a sample "
                                                 "profile; use llvm-profdata for it")
          : sprof_fail(SPROF_ERROR_UNRECOGNIZED, "not a sample profile in any known format: %s",
                       sprof_error_cause(error));
  sprof_error_free(error);
  return explained;
}

/* The fault that one thread would have met first. */
static sprof_error *first_fault(job *self) {
  const uint8_t *first[2] = {NULL, NULL};
  for (size_t i = 0; i < self->count; i++) {
    sprof_text_part *part = &self->parts[i];
    for (int kind = 0; kind < 2; kind++)
      first[kind] = first[kind] ? first[kind] : part->first_header[kind];
    if (first[0] && first[1]) {
      bool late = first[1] > first[0];
      return sprof_error_at_line(
          sprof_fail(SPROF_ERROR_MALFORMED, "%s (line %" PRIu64 ")",
                     late ? "a context header, in square brackets, in a flat profile"
                          : "a header without square brackets in a context-sensitive profile",
                     line_of(self, first[!late])),
          line_of(self, first[late]));
    }
    sprof_error *error = part->error;
    part->error = NULL;
    if (error)
      return sprof_error_at_line(first[0] || first[1] ? error
                                                      : explain(self, error, part->error_place),
                                 line_of(self, part->error_place));
  }
  if (!first[0] && !first[1])
    return sprof_fail(SPROF_ERROR_UNRECOGNIZED, "the file is empty but for comments and blanks");
  return NULL;
}

static sprof_error *warn_of_indent(const job *self) {
  for (size_t i = 0; i < self->count; i++)
    if (self->parts[i].odd_indent)
      return sprof_reader_warn(
          self->reader,
          sprof_error_at_line(sprof_fail(SPROF_ERROR_MALFORMED,
                                         "as in LLVM, this line counts as part of the inlinee "
                                         "above it, which is indented too far"),
                              line_of(self, self->parts[i].odd_indent)));
  return NULL;
}

/* Whether decimal names are GUIDs is decided for the whole file, so the parts' names are first
 * laid end to end if any could be one. */
static sprof_error *restore_guids(sprof_profile *views, size_t count, sprof_pool *pool) {
  bool any = false;
  for (size_t i = 0; i < count && !any; i++) {
    sprof_strings names = views[i].names;
    SPROF_TRY(sprof_names_restore_guids(&names, pool, &any));
  }
  if (!any)
    return NULL;
  sprof_string_set joined = {0};
  bool fits = true;
  for (size_t i = 0; i < count; i++)
    for (uint32_t id = 0; fits && id < views[i].names.count; id++)
      fits = sprof_string_set_append(&joined, sprof_strings_at(&views[i].names, id)) != SPROF_NONE;
  sprof_strings all;
  if (!sprof_string_set_settle(&joined, pool, &all) || !fits)
    return sprof_no_memory();
  SPROF_TRY(sprof_names_restore_guids(&all, pool, &any));
  for (size_t i = 0, first = 0; i < count; first += views[i++].names.count)
    views[i].names =
        (sprof_strings){all.bytes, all.starts + first, all.ends + first, views[i].names.count};
  return NULL;
}

static sprof_error *combine_parts(const job *self, sprof_profile **out) {
  sprof_profile views[MAX_PARTS] = {0};
  sprof_part parts[MAX_PARTS];
  for (size_t i = 0; i < self->count; i++) {
    sprof_draft_view(&self->parts[i].draft, &views[i]);
    parts[i] = (sprof_part){.profile = &views[i], .label = self->reader->label};
  }
  sprof_pool pool = {0};
  sprof_error *error = restore_guids(views, self->count, &pool);
  if (!error)
    error = sprof_combine(parts, self->count, (sprof_rules){0}, &self->reader->host, out);
  sprof_pool_free(&pool);
  return error;
}

static sprof_error *start_skims(job *self, const sprof_symbols *symbols) {
  sprof_tally *tally = sprof_tally_new((uint32_t)self->count, 0);
  for (uint32_t i = 0; i < self->count; i++) {
    self->skims[i] = (sprof_skim){.symbols = symbols, .tally = tally, .worker = i};
    self->parts[i].skim = &self->skims[i];
  }
  return tally ? NULL : sprof_no_memory();
}

static sprof_error *read_parts(job *self, const sprof_symbols *symbols, sprof_profile **out) {
  if (symbols)
    SPROF_TRY(start_skims(self, symbols));
  SPROF_TRY(sprof_parallel_for((uint32_t)self->count, self->count, parse_part, self));
  if (symbols)
    SPROF_TRY(sprof_skims_gather(self->skims, self->count));
  if (self->skims->gave_up)
    return NULL;
  SPROF_TRY(first_fault(self));
  if (!self->reader->has_skipped)
    SPROF_TRY(warn_of_indent(self));
  SPROF_TRY(combine_parts(self, out));
  if (!symbols)
    return NULL;
  SPROF_TRY(sprof_skim_complete(self->skims, *out));
  self->reader->function_count = (*out)->stored_summary->function_count;
  return NULL;
}

sprof_error *sprof_read_text(sprof_reader *reader, sprof_span bytes, const sprof_symbols *symbols,
                             sprof_profile **out) {
  job self = {.reader = reader, .text = bytes};
  cut(&self);
  sprof_profile *profile = NULL;
  sprof_error *error = read_parts(&self, symbols, &profile);
  sprof_tally_free(self.skims->tally);
  for (size_t i = 0; i < self.count; i++) {
    free(self.skims[i].headers.items);
    sprof_draft_free(&self.parts[i].draft);
    sprof_error_free(self.parts[i].error);
  }
  return sprof_profile_deliver(profile, error, out);
}
