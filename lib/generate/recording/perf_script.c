/* The text of `perf script`:
 *
 *   PERF_RECORD_MMAP2 7/7: [0x400000(0x1000) @ 0 00:23 1 1]: r-xp /bin/app     a mapping
 *   3                                                   the weight of the next sample
 *             4005dc                                    its call stack, if it has one
 *             400634
 *    0x4005c8/0x4005dc/P/-/-/7  0x40062f/0x4005b0/P/-/-/6      its branches, or an ip and those
 *        4005dc                                         a timer's sample: an ip alone
 *
 * Samples have no pid here, so the latest mapping of the binary holds for all that follow. */
#include "base/buffer.h"
#include "generate/common/words.h"
#include "generate/recording/batches.h"
#include "generate/recording/recording.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#define MAPPING_MARK "PERF_RECORD_MMAP"

/* The most text without the end of a sample, and the greatest weight. Sums then cannot overflow. */
enum { MAX_SAMPLE_SIZE = 16 << 20 };
#define MAX_WEIGHT UINT32_MAX

typedef struct parser {
  sprof_buffer stack;
  sprof_buffer branches;
  bool are_frames; /* the addresses in `stack` */
  bool has_samples;
  SPROF_OWN_CACHE_LINES;
} parser;

typedef struct reader {
  const sprof_sink *sink;
  parser parsers[SPROF_MAX_THREADS];

  /* The scan's own. */
  sprof_feed *feed;
  sprof_mapping mapping;
  bool is_mapped;
  bool has_moved;

  /* Of the batches that have been counted. */
  uint64_t line_count;
  int64_t stack_fit;
  uint64_t damaged_count;
  uint64_t first_damaged;
} reader;

static const uint8_t *find(sprof_words in, const char *text) {
  return memmem(in.at, sprof_words_left(in), text, strlen(text));
}

static sprof_build_id parse_build_id(sprof_words in) {
  sprof_build_id id = {0};
  if (!sprof_take_text(&in, " <"))
    return id;
  for (size_t i = 0; i < sizeof id.bytes && sprof_words_left(in) >= 2; i++, in.at += 2) {
    uint64_t byte;
    if (!sprof_take_hex(&(sprof_words){in.at, in.at + 2}, &byte))
      break;
    id.bytes[i] = (uint8_t)byte;
  }
  return id;
}

/* `in` starts at the mark. */
static sprof_error *take_mapping(reader *self, sprof_words in) {
  char path[PATH_MAX];
  sprof_mapped_file file = {.path = path, .has_stacks = true};
  uint64_t pid = 0;
  in.at += strlen(MAPPING_MARK);
  sprof_take_text(&in, "2");
  sprof_skip_blanks(&in);
  bool is_kernel = sprof_take_text(&in, "-1");
  const uint8_t *open = is_kernel || sprof_take_decimal(&in, &pid) ? find(in, ": [") : NULL;
  in.at = open ? open + 3 : in.end;
  const uint8_t *close = find(in, "]: ");
  if (!close || !sprof_take_hex(&in, &file.start) || !sprof_take_text(&in, "(") ||
      !sprof_take_hex(&in, &file.size) || !sprof_take_text(&in, ") @ ") ||
      !sprof_take_hex(&in, &file.offset))
    return sprof_fail(SPROF_ERROR_MALFORMED,
                      "expected " MAPPING_MARK "2 PID/TID: [START(SIZE) @ OFFSET ...]: MODE PATH");
  file.build_id = parse_build_id(in);
  bool is_code = false;
  for (in.at = close + 3; in.at < in.end && !sprof_is_blank(*in.at); in.at++)
    is_code |= *in.at == 'x';
  sprof_skip_blanks(&in);
  const sprof_sink *sink = self->sink;
  if (!is_code || sprof_words_left(in) >= sizeof path ||
      (sink->pid != UINT64_MAX && !is_kernel && pid != sink->pid))
    return NULL;
  memcpy(path, in.at, sprof_words_left(in));
  path[sprof_words_left(in)] = 0;
  sprof_mapping code;
  SPROF_TRY(sink->map(sink->context, &file, &code));
  if (code.binary == SPROF_NONE)
    return NULL;
  self->has_moved |= self->is_mapped && code.start != self->mapping.start;
  self->is_mapped = true;
  self->mapping = code;
  return NULL;
}

/* Whether a line can be followed by more of its sample: it is a weight or a frame. */
static bool is_number(sprof_words line, uint64_t *out) {
  sprof_skip_blanks(&line);
  return sprof_take_hex(&line, out) && line.at == line.end;
}

/* The size of about a batch of whole samples at the start of the window; 0 if it has none. */
static size_t whole_samples(const sprof_feed *feed) {
  sprof_words text = sprof_words_of(feed->window);
  size_t size = 0;
  if (feed->window.size > SPROF_BATCH_SIZE) {
    const uint8_t *last = memrchr(text.at, '\n', SPROF_BATCH_SIZE);
    text.at = last ? last + 1 : text.at;
  }
  while (text.at < text.end && size < SPROF_BATCH_SIZE / 2) {
    uint64_t value;
    sprof_words line = sprof_take_line(&text);
    size_t end = (size_t)(text.at - feed->window.data);
    /* No stack is as long as a batch, so such a run of addresses is a timer's. */
    bool may_end =
        !is_number(line, &value) || (end > 2 * (size_t)SPROF_BATCH_SIZE && *line.at == ' ');
    if (may_end && text.at[-1] == '\n')
      size = end;
  }
  return text.at == text.end && !feed->is_stream ? feed->window.size : size;
}

/* Cuts `size` bytes into batches, with a new one wherever the binary moves. */
static sprof_error *cut(reader *self, sprof_batches *batches, size_t size) {
  sprof_feed *feed = self->feed;
  sprof_words text = {feed->window.data, feed->window.data + size};
  for (bool last = false; !last;) {
    sprof_batch batch = {.script.mapping = self->mapping};
    const uint8_t *mark = find(text, MAPPING_MARK);
    last = !mark;
    text.at = last ? text.end : mark;
    sprof_error *error = last ? NULL : take_mapping(self, sprof_take_line(&text));
    if (error)
      return sprof_error_at_offset(error, NULL, feed->offset + (size_t)(mark - feed->window.data));
    if ((last || self->mapping.start != batch.script.mapping.start) &&
        !sprof_batches_cut(batches, feed, (size_t)(text.at - feed->window.data), batch))
      return sprof_no_memory();
  }
  return NULL;
}

static sprof_error *scan(void *context, sprof_batches *batches, bool *done) {
  reader *self = context;
  sprof_feed *feed = self->feed;
  for (uint64_t end = feed->offset + SPROF_STEP_SIZE; feed->offset < end;) {
    if ((*done = !feed->window.size && !feed->is_stream))
      break;
    size_t size = whole_samples(feed);
    if ((size ? size : feed->window.size) > MAX_SAMPLE_SIZE)
      return sprof_error_at_offset(
          sprof_fail(SPROF_ERROR_LIMIT,
                     "no sample ends within %d MiB; print them with `perf script -F ip,brstack`",
                     MAX_SAMPLE_SIZE >> 20),
          NULL, feed->offset);
    SPROF_TRY(size ? cut(self, batches, size) : sprof_feed_more(feed));
  }
  return NULL;
}

/* Takes words SOURCE/TARGET[/...] while there are any, and returns how many. */
static size_t take_branches(sprof_words *line, uint8_t *out) {
  size_t count = 0;
  for (sprof_words in = *line; in.at < in.end; *line = in, count++, out += SPROF_BRANCH_SIZE) {
    uint64_t source, target;
    if (sprof_words_left(in) < 2 || in.at[1] != 'x' || !sprof_take_hex(&in, &source) ||
        !sprof_take_text(&in, "/") || !sprof_take_hex(&in, &target) ||
        (in.at < in.end && *in.at != '/' && !sprof_is_blank(*in.at)))
      break;
    sprof_store64(out, source);
    sprof_store64(out + 8, target);
    while (in.at < in.end && *in.at > ' ')
      in.at++;
    sprof_skip_blanks(&in);
  }
  return count;
}

/* Whether the last word of a line has lost the slash that follows the target of its first word, so
 * that the target may have lost digits. */
static bool ends_in_target(sprof_words line) {
  size_t slashes = 0, first_slashes = 0;
  for (; line.at < line.end; line.at++) {
    if (sprof_is_blank(*line.at)) {
      first_slashes = first_slashes ? first_slashes : slashes;
      slashes = 0;
    }
    slashes += *line.at == '/';
  }
  return first_slashes > 1 && slashes == 1;
}

static bool resembles_branches(sprof_words line) {
  return sprof_take_text(&line, "0x") || (find(line, "/0x") && !find(line, "PERF_RECORD_"));
}

static void note_damage(sprof_batch *batch) {
  if (!batch->script.damaged_count++)
    batch->script.first_damaged = batch->script.line_count;
}

static bool give(const reader *in, uint32_t worker, parser *self, const sprof_sample *sample) {
  self->has_samples = true;
  return !sample->weight || in->sink->sample(in->sink->context, worker, sample);
}

/* Disposes of addresses that no line of branches has claimed. perf starts frames with a tab, and
 * those are of no use. Each other address is a timer's sample. False without memory. */
static bool end_addresses(reader *in, uint32_t worker, sprof_batch *batch, sprof_sample *next) {
  parser *self = &in->parsers[worker];
  size_t size = self->stack.size;
  self->stack.size = 0;
  if (size && self->are_frames)
    batch->script.incomplete += next->weight;
  for (size_t at = 0; at < size; at += 8) {
    sprof_sample lone = {.layout = next->layout,
                         .weight = next->weight,
                         .address = sprof_load64(self->stack.data + at)};
    next->weight = 1;
    if (!self->are_frames && !give(in, worker, self, &lone))
      return false;
  }
  return !self->stack.failed;
}

static bool is_weight(sprof_words line, uint64_t *out) {
  return sprof_take_decimal(&line, out) && line.at == line.end;
}

/* Finds the branches of a line, and gives them the stack before them unless they have an ip. */
static bool take_sample(parser *self, sprof_batch *batch, sprof_words line, sprof_sample *sample) {
  enum { SHORTEST_WORD = 6 };
  sprof_skip_blanks(&line);
  sprof_words rest = line;
  bool has_address =
      sprof_take_hex(&rest, &sample->address) && rest.at < rest.end && sprof_is_blank(*rest.at);
  if (has_address) {
    sprof_skip_blanks(&rest);
    line = rest;
  }
  uint8_t *room = sprof_buffer_reserve(
      &self->branches, ((sprof_words_left(line) / SHORTEST_WORD) + 1) * SPROF_BRANCH_SIZE);
  if (!room)
    return false;
  bool is_cut = line.end == batch->bytes.data + batch->bytes.size && ends_in_target(line);
  sample->branches = room;
  sample->branch_count = take_branches(&line, room);
  sample->branch_count -= is_cut && line.at == line.end;
  if (is_cut || (sample->branch_count ? line.at != line.end : resembles_branches(line)))
    note_damage(batch);
  sample->stack = self->stack.data;
  sample->depth = sample->branch_count && !has_address ? self->stack.size / 8 : 0;
  self->stack.size -= 8 * sample->depth;
  sprof_mapping code = batch->script.mapping;
  if (sample->depth && sprof_load64(room + 8) - code.start < code.size)
    batch->script.stack_fit += sprof_load64(sample->stack) - code.start < code.size ? 1 : -1;
  return true;
}

static bool take_line(reader *in, uint32_t worker, sprof_batch *batch, sprof_words line,
                      sprof_sample *next) {
  parser *self = &in->parsers[worker];
  uint64_t value;
  if (is_weight(line, &value)) {
    bool ok = end_addresses(in, worker, batch, next);
    if (value > MAX_WEIGHT)
      note_damage(batch);
    next->weight = value > MAX_WEIGHT ? 0 : value;
    return ok;
  }
  if (is_number(line, &value)) {
    self->are_frames = *line.at == '\t';
    sprof_put_u64(&self->stack, value);
    return true;
  }
  bool ok = take_sample(self, batch, line, next) && end_addresses(in, worker, batch, next) &&
            (!next->branch_count || give(in, worker, self, next));
  next->weight = 1;
  return ok;
}

static sprof_error *count(void *context, sprof_batch *batch, uint32_t worker) {
  sprof_sample next = {.layout = {&batch->script.mapping, 1}, .weight = 1};
  for (sprof_words text = sprof_words_of(batch->bytes); text.at < text.end;) {
    batch->script.line_count++;
    if (!take_line(context, worker, batch, sprof_take_line(&text), &next))
      return sprof_no_memory();
  }
  return end_addresses(context, worker, batch, &next) ? NULL : sprof_no_memory();
}

static void collect(void *context, const sprof_batch *batch) {
  reader *self = context;
  if (!self->damaged_count)
    self->first_damaged = self->line_count + batch->script.first_damaged;
  self->damaged_count += batch->script.damaged_count;
  self->stack_fit += batch->script.stack_fit;
  self->line_count += batch->script.line_count;
  self->sink->unread->incomplete += batch->script.incomplete;
}

static sprof_error *warn(const reader *self, const char *label, sprof_error *warning) {
  return sprof_warn(self->sink->host, sprof_error_in_file(warning, label));
}

static sprof_error *check_end(const reader *self, const char *label) {
  bool has_samples = false;
  for (size_t i = 0; i < SPROF_COUNT_OF(self->parsers); i++)
    has_samples |= self->parsers[i].has_samples;
  if (!has_samples)
    return sprof_fail(SPROF_ERROR_UNRECOGNIZED,
                      "is not a recording: expected perf.data, unsymbolized counts, or branches "
                      "as `perf script -F ip,brstack --show-mmap-events` prints them");
  if (self->damaged_count)
    SPROF_TRY(warn(self, label,
                   sprof_error_at_line(sprof_fail(SPROF_ERROR_LOSS,
                                                  "a branch or weight is damaged, and the rest of "
                                                  "its sample is skipped (%" PRIu64 " in all)",
                                                  self->damaged_count),
                                       self->first_damaged)));
  if (self->stack_fit < 0)
    SPROF_TRY(warn(self, label,
                   sprof_fail(SPROF_ERROR_LOSS,
                              "most call stacks do not fit their branches, so callers are lost; "
                              "some versions of perf print them as file offsets: give perf.data")));
  if (self->has_moved)
    SPROF_TRY(warn(self, label,
                   sprof_fail(SPROF_ERROR_LOSS,
                              "the binary is mapped at several addresses, and text does not say "
                              "which process a sample is from; give perf.data to count them all")));
  return NULL;
}

sprof_error *sprof_perf_script_read(sprof_feed *feed, const char *label, const sprof_sink *sink) {
  static const sprof_batch_reader steps = {scan, NULL, count, collect};
  size_t start = sprof_min(feed->window.size, SPROF_BATCH_SIZE);
  if (!memchr(feed->window.data, '\n', start) && memchr(feed->window.data, '\r', start))
    return sprof_fail(SPROF_ERROR_UNRECOGNIZED, "its lines end in CR alone; save it with LF");
  reader self = {.sink = sink, .feed = feed, .mapping = sink->unmoved};
  sprof_error *error = sprof_batches_read(&steps, &self, feed, sink->host);
  if (!error)
    error = check_end(&self, label);
  for (size_t i = 0; i < SPROF_COUNT_OF(self.parsers); i++) {
    sprof_buffer_free(&self.parsers[i].stack);
    sprof_buffer_free(&self.parsers[i].branches);
  }
  return error;
}
