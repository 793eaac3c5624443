/* Reading the text format: cut it at headers into parts, which threads parse into drafts with one
 * table of names between them. */
#include "base/parallel.h"
#include "format/text_fields.h"
#include "model/combine/combine.h"
#include "reader/reader.h"
#include "reader/source/source.h"
#include "reader/text/parser.h"

#include <inttypes.h>
#include <stdlib.h>

/* Each header belongs to the stretch of this size that the newline before it is in. */
enum { PART_SIZE = 512 << 10 };

typedef struct job {
  sprof_reader *reader;
  sprof_span text;
  sprof_text_part *parts;
  size_t count;
  uint32_t threads;
  sprof_keeper *keepers;
  sprof_draft whole;
  sprof_skim *skims; /* or NULL */
  sprof_shared_set names;
  sprof_tally *tally; /* NULL for a small file */
} job;

static uint64_t line_of(const job *self, const uint8_t *place) {
  uint64_t line = 1;
  for (const uint8_t *at = self->text.data; at != place; at++)
    line += *at == '\n';
  return line;
}

static sprof_span text_of_part(const job *self, size_t item) {
  const uint8_t *end = self->text.data + self->text.size;
  const uint8_t *start = self->text.data + item * PART_SIZE;
  const uint8_t *limit = start + sprof_min(PART_SIZE, (size_t)(end - start));
  start = item ? sprof_next_header(start, limit, end) : start;
  if (!start)
    return sprof_between(limit, limit);
  const uint8_t *stop = sprof_next_header(limit, end, end);
  return sprof_between(start, stop ? stop : end);
}

/* Lets go of the text that the threads have most likely passed, a huge page at a time. */
static void drop_behind(const job *self, size_t item) {
  enum { STEP = (2 << 20) / PART_SIZE };
  size_t lag = STEP + (size_t)self->threads;
  if (item >= lag && (item - lag) % STEP == 0)
    sprof_source_drop(self->reader->source, (sprof_span){self->text.data + (item - lag) * PART_SIZE,
                                                         (size_t)STEP * PART_SIZE});
}

/* A thread whose skim has given up passes over the parts that are left, which ends the others. */
static sprof_error *parse_part(void *context, size_t item, uint32_t worker) {
  const job *self = context;
  if (sprof_keeper_gave_up(&self->keepers[worker]))
    return NULL;
  self->parts[item].text = text_of_part(self, item);
  SPROF_TRY(sprof_parse_text(&self->parts[item], &self->keepers[worker]));
  drop_behind(self, item);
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

/* The fault that one thread would have met first. It takes over `error`, which is that of the first
 * part that failed, or NULL. */
static sprof_error *first_fault(const job *self, sprof_error *error) {
  const uint8_t *first[2] = {NULL, NULL};
  for (size_t i = 0; i < self->count; i++) {
    const sprof_text_part *part = &self->parts[i];
    for (int kind = 0; kind < 2; kind++)
      first[kind] = first[kind] ? first[kind] : part->first_header[kind];
    if (first[0] && first[1]) {
      sprof_error_free(error);
      bool late = first[1] > first[0];
      return sprof_error_at_line(
          sprof_fail(SPROF_ERROR_MALFORMED, "%s (line %" PRIu64 ")",
                     late ? "a context header, in square brackets, in a flat profile"
                          : "a header without square brackets in a context-sensitive profile",
                     line_of(self, first[!late])),
          line_of(self, first[late]));
    }
    if (part->error_place)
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

/* The tally stands unless functions or names turned out to be the same. */
static sprof_error *keep_tally(const job *self, const sprof_part *part, sprof_profile *profile) {
  if (!self->tally || !part->marks_hold || sprof_profile_has_contexts(profile) ||
      profile->entry_count != part->profile->entry_count)
    return NULL;
  sprof_summary *summary;
  SPROF_TRY(sprof_tally_summary(self->tally, &summary));
  atomic_store(&profile->computed_summary, summary);
  profile->all_names_used = true;
  return NULL;
}

/* Lists the functions in the order of the text, in which repeats add up. */
static sprof_error *join_parts(job *self) {
  size_t count = 0;
  for (uint32_t i = 0; i < self->threads; i++)
    count += self->keepers[i].draft.store.entries.count;
  sprof_store *store = &self->whole.store;
  store->entries.items = count <= INT32_MAX ? sprof_allocate(count, sizeof(sprof_entry)) : NULL;
  if (!store->entries.items)
    return sprof_no_memory();
  store->entries.capacity = count;
  for (const sprof_text_part *part = self->parts; part < self->parts + self->count; part++)
    SPROF_TRY(sprof_draft_append(&self->whole, part->draft, part->first, part->end));
  for (uint32_t i = 0; i < self->threads; i++) {
    sprof_draft *draft = &self->keepers[i].draft;
    if (!sprof_pool_absorb(&store->pool, &draft->store.pool))
      return sprof_no_memory();
    sprof_draft_free(draft);
  }
  return NULL;
}

static sprof_error *combine_parts(job *self, sprof_profile **out) {
  SPROF_TRY(join_parts(self));
  sprof_profile view = {0};
  sprof_draft_view(&self->whole, &view);
  view.names = sprof_shared_set_finish(&self->names);
  bool has_guids = false;
  for (uint32_t i = 0; i < self->threads; i++)
    has_guids |= self->keepers[i].saw_number;
  if (has_guids)
    SPROF_TRY(sprof_names_restore_guids(&view.names, &self->whole.store.pool, &has_guids));
  sprof_part part = {.profile = &view,
                     .label = self->reader->label,
                     .marks_hold = !has_guids,
                     .spent = &self->names.strings};
  SPROF_TRY(sprof_combine(&part, 1, (sprof_rules){0}, &self->reader->host, out));
  return self->skims ? NULL : keep_tally(self, &part, *out);
}

static bool start(job *self, const sprof_symbols *symbols) {
  /* Names take up to a third of most texts, and unused room takes only address space. */
  bool fits = sprof_shared_set_start(&self->names, symbols ? 0 : self->text.size / 3);
  bool counts = symbols || self->count > 1;
  self->parts = sprof_allocate_zeroed(self->count, sizeof *self->parts);
  self->keepers = sprof_allocate_zeroed(self->threads, sizeof *self->keepers);
  self->skims = symbols ? sprof_allocate_zeroed(self->threads, sizeof *self->skims) : NULL;
  self->tally = counts ? sprof_tally_new(self->threads, 0) : NULL;
  if (!fits || !self->parts || !self->keepers || (symbols && !self->skims) ||
      (counts && !self->tally))
    return false;
  for (uint32_t i = 0; i < self->threads; i++) {
    sprof_keeper *keeper = &self->keepers[i];
    keeper->interner = sprof_interner_of(&self->names);
    keeper->tally = self->tally;
    keeper->worker = i;
    if (symbols) {
      keeper->skim = &self->skims[i];
      keeper->skim->symbols = symbols;
    }
  }
  return true;
}

static void stop(job *self) {
  for (uint32_t i = 0; i < self->threads; i++) {
    if (self->keepers)
      sprof_keeper_free(&self->keepers[i]);
    if (self->skims)
      free(self->skims[i].headers.items);
  }
  sprof_tally_free(self->tally);
  sprof_shared_set_free(&self->names);
  free(self->skims);
  sprof_draft_free(&self->whole);
  free(self->keepers);
  free(self->parts);
}

static sprof_error *read_parts(job *self, sprof_profile **out) {
  sprof_error *fault = sprof_parallel_for(self->threads, self->count, parse_part, self);
  sprof_error *error = self->skims ? sprof_skims_gather(self->skims, self->threads) : NULL;
  if (error || (self->skims && self->skims->gave_up)) {
    sprof_error_free(fault);
    return error;
  }
  SPROF_TRY(first_fault(self, fault));
  if (!self->reader->has_skipped)
    SPROF_TRY(warn_of_indent(self));
  SPROF_TRY(combine_parts(self, out));
  if (!self->skims)
    return NULL;
  SPROF_TRY(sprof_skim_complete(self->skims, self->tally, *out));
  self->reader->function_count = (*out)->stored_summary->function_count;
  return NULL;
}

sprof_error *sprof_read_text(sprof_reader *reader, sprof_span bytes, const sprof_symbols *symbols,
                             sprof_profile **out) {
  job self = {.reader = reader, .text = bytes, .count = bytes.size / PART_SIZE + 1};
  self.threads = (uint32_t)sprof_min(sprof_host_threads(&reader->host), self.count);
  sprof_profile *profile = NULL;
  sprof_error *error = start(&self, symbols) ? read_parts(&self, &profile) : sprof_no_memory();
  stop(&self);
  return sprof_profile_deliver(profile, error, out);
}
