/* The records of perf.data.
 *
 * The scan looks only at record headers and times. A batch is counted once every change of mappings
 * before its newest sample has been seen, which perf's marks of finished rounds tell. */
#include "generate/recording/batches.h"
#include "generate/recording/perf_header.h"
#include "generate/recording/recording.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <zstd.h>

/* The records that perf itself adds. */
enum {
  RECORD_EVENT = 64,
  RECORD_TRACING_DATA = 66,
  RECORD_BUILD_ID = 67,
  RECORD_FINISHED_ROUND = 68,
  RECORD_HARDWARE_TRACE = 71,
  RECORD_COMPRESSED = 81,
  RECORD_COMPRESSED_2 = 83
};

/* How much of a stream is held back for want of a finished round. */
enum { MAX_HELD = 64 << 20 };

typedef struct reader {
  const sprof_sink *sink;
  sprof_perf_events events;
  sprof_processes processes; /* changes only between steps */
  bool unfinished;

  /* The scan's own. */
  sprof_feed *file;
  sprof_feed inflated; /* the records within compressed ones */
  ZSTD_DCtx *zstd;
  ZSTD_inBuffer compressed; /* lies in the window that `file` had, which stays until it is used */
  bool inflating;
  uint64_t payload; /* bytes of `file` that follow a record and are none */
  uint64_t position;
  sprof_perf_changes changes;
  uint64_t newest;       /* the greatest time so far */
  uint64_t round_newest; /* what that was at the last finished round */
  uint64_t settled;      /* no record to come is older */
  uint64_t presumed;     /* the same, without proof, for a stream that was held back too long */
  bool misordered;       /* and that proved wrong */
  bool has_samples;
  bool has_hardware_trace;
} reader;

bool sprof_is_perf_data(sprof_span start) {
  static const char *const magics[] = {"PERFILE2", "2ELIFREP", "PERFFILE", "ELIFFREP"};
  for (size_t i = 0; start.size >= 8 && i < SPROF_COUNT_OF(magics); i++)
    if (memcmp(start.data, magics[i], 8) == 0)
      return true;
  return false;
}

static const char *section_of(const reader *in, const sprof_feed *feed) {
  return feed == in->file ? NULL : "compressed records";
}

static sprof_error *take_change(reader *in, const uint8_t *record, uint64_t time) {
  if (!in->events.list.count)
    return sprof_fail(SPROF_ERROR_MALFORMED, "a record comes before any event is described");
  if (!in->events.lack_times) {
    const sprof_perf_event *event = sprof_perf_event_of(&in->events, record, false);
    size_t size = sprof_record_size(record);
    if (!event || size < SPROF_RECORD_HEADER_SIZE + (size_t)event->time_back)
      return sprof_fail(SPROF_ERROR_MALFORMED, "a record lacks the time or id of its event");
    time = sprof_load64(record + size - event->time_back);
  }
  in->newest = sprof_max(in->newest, time);
  in->misordered |= time < in->presumed;
  return sprof_perf_changes_add(&in->changes, record, time);
}

static sprof_error *take_event(reader *in, sprof_span body) {
  size_t size = body.size < 8 ? SIZE_MAX : sprof_load32(body.data + 4);
  if (size > body.size)
    return sprof_fail(SPROF_ERROR_MALFORMED, "an event's description is larger than its record");
  if (in->has_samples)
    return sprof_fail(SPROF_ERROR_MALFORMED, "an event is described after the first sample");
  return sprof_perf_events_add(&in->events, (sprof_span){body.data, size},
                               (sprof_span){body.data + size, body.size - size});
}

static sprof_error *take_compressed(reader *in, uint32_t type, sprof_span body) {
  if (type == RECORD_COMPRESSED_2) {
    if (body.size < 8 || sprof_load64(body.data) > body.size - 8)
      return sprof_fail(SPROF_ERROR_MALFORMED, "compressed data is larger than its record");
    body = (sprof_span){body.data + 8, sprof_load64(body.data)};
  }
  if (!in->zstd && !(in->zstd = ZSTD_createDCtx()))
    return sprof_no_memory();
  in->compressed = (ZSTD_inBuffer){body.data, body.size, 0};
  in->inflating = true;
  return NULL;
}

/* The number at an offset of a record's body, or 0 if it is too short. */
static uint64_t field(sprof_span body, size_t at) {
  return body.size < at + 8 ? 0 : sprof_load64(body.data + at);
}

static bool interrupts_records(uint32_t type) {
  return type == RECORD_TRACING_DATA || type == RECORD_HARDWARE_TRACE ||
         type == RECORD_COMPRESSED || type == RECORD_COMPRESSED_2;
}

static sprof_error *take_other(reader *in, const uint8_t *record, uint64_t position) {
  uint32_t type = sprof_record_type(record);
  sprof_span body = {record + SPROF_RECORD_HEADER_SIZE,
                     sprof_record_size(record) - SPROF_RECORD_HEADER_SIZE};
  if (in->inflating && interrupts_records(type))
    return sprof_fail(SPROF_ERROR_MALFORMED, "a record of type %u cannot be compressed", type);
  switch (type) {
  case PERF_RECORD_MMAP:
  case PERF_RECORD_MMAP2:
  case PERF_RECORD_COMM:
  case PERF_RECORD_FORK:
    return take_change(in, record, position);
  case PERF_RECORD_LOST:
    in->sink->unread->lost += field(body, 8);
    return NULL;
  case RECORD_EVENT:
    return take_event(in, body);
  case RECORD_BUILD_ID:
    return sprof_perf_changes_add_build_id(&in->changes, record);
  case RECORD_FINISHED_ROUND:
    in->settled = in->round_newest;
    in->round_newest = in->newest;
    return NULL;
  case RECORD_TRACING_DATA:
    in->payload = body.size < 4 ? 0 : sprof_load32(body.data);
    return NULL;
  case RECORD_HARDWARE_TRACE:
    in->payload = field(body, 0);
    in->has_hardware_trace = true;
    return NULL;
  case RECORD_COMPRESSED:
  case RECORD_COMPRESSED_2:
    return take_compressed(in, type, body);
  default:
    return NULL;
  }
}

SPROF_INLINE uint64_t time_of(const reader *in, const sprof_perf_event *event,
                              const uint8_t *sample, uint64_t position) {
  return in->events.lack_times ? position : sprof_load64(sample + event->time_at);
}

static sprof_error *bad_sample(const sprof_perf_event *event) {
  if (event && !event->pid_at)
    return sprof_fail(SPROF_ERROR_UNSUPPORTED, "a sample does not say which process it is from");
  return sprof_fail(SPROF_ERROR_MALFORMED, event ? "a sample is shorter than its fields"
                                                 : "a sample belongs to no described event");
}

/* Takes up to a batch of the whole records at the start of a feed's window. */
static sprof_error *walk(reader *in, sprof_feed *feed, sprof_batches *batches) {
  enum { RECORDS_AHEAD = 16 };
  const sprof_span window = feed->window;
  sprof_batch batch = {.data = {.offset = feed->offset,
                                .section = section_of(in, feed),
                                .position = in->position,
                                .oldest = UINT64_MAX}};
  size_t at = 0;
  for (bool stop = false;
       !stop && at < SPROF_BATCH_SIZE && window.size - at >= SPROF_RECORD_HEADER_SIZE;) {
    const uint8_t *record = window.data + at;
    size_t size = sprof_record_size(record);
    if (size > window.size - at)
      break;
    sprof_error *error = NULL;
    if (size < SPROF_RECORD_HEADER_SIZE) {
      error = sprof_fail(SPROF_ERROR_MALFORMED, "a record has a size of %zu bytes", size);
    } else if (SPROF_LIKELY(sprof_record_type(record) == PERF_RECORD_SAMPLE)) {
      /* Each header says where the next is, so the walk would wait for memory at every one. Most
       * samples have the same size, which makes a good guess. */
      sprof_prefetch(record + sprof_min(RECORDS_AHEAD * size, window.size - at));
      const sprof_perf_event *event = sprof_perf_event_of(&in->events, record, true);
      if (SPROF_LIKELY(event && event->pid_at && size >= event->fixed_size)) {
        uint64_t time = time_of(in, event, record, in->position + at);
        batch.data.oldest = sprof_min(batch.data.oldest, time);
        batch.data.newest = sprof_max(batch.data.newest, time);
        in->newest = sprof_max(in->newest, time);
        in->has_samples = true;
      } else {
        error = bad_sample(event);
      }
    } else {
      error = take_other(in, record, in->position + at);
      stop = interrupts_records(sprof_record_type(record));
    }
    if (SPROF_UNLIKELY(error))
      return sprof_error_at_offset(error, batch.data.section, feed->offset + at);
    at += size;
  }
  in->position += at;
  if (batch.data.oldest <= batch.data.newest)
    return sprof_batches_cut(batches, feed, at, batch) ? NULL : sprof_no_memory();
  if (at)
    sprof_feed_take(feed, at);
  return NULL;
}

static sprof_error *inflate_more(reader *in) {
  ZSTD_outBuffer out = {0};
  if (!(out.dst = sprof_feed_reserve(&in->inflated, &out.size)))
    return sprof_no_memory();
  size_t result = ZSTD_decompressStream(in->zstd, &out, &in->compressed);
  if (ZSTD_isError(result))
    return sprof_error_at_offset(sprof_fail(SPROF_ERROR_MALFORMED,
                                            "the compressed record that ends here is damaged: %s",
                                            ZSTD_getErrorName(result)),
                                 NULL, in->file->offset);
  in->inflated.window.size += out.pos;
  in->inflating = out.pos || in->compressed.pos < in->compressed.size;
  return NULL;
}

static sprof_error *scan(void *context, sprof_batches *batches, bool *done) {
  reader *in = context;
  sprof_feed *file = in->file;
  for (uint64_t end = in->position + SPROF_STEP_SIZE; !*done && in->position < end;) {
    uint64_t before = in->position;
    if (in->payload) {
      size_t size = sprof_min(in->payload, file->window.size);
      sprof_feed_take(file, size);
      in->payload -= size;
      in->position += size;
    } else {
      SPROF_TRY(walk(in, in->inflating ? &in->inflated : file, batches));
    }
    if (in->position > before)
      continue;
    if (in->inflating)
      SPROF_TRY(inflate_more(in));
    else if (file->is_stream)
      SPROF_TRY(sprof_feed_more(file));
    else
      *done = true;
  }
  return NULL;
}

static sprof_error *admit(void *context, const sprof_batches *waiting, bool done, size_t *ready) {
  reader *in = context;
  uint64_t settled = done || in->events.lack_times ? UINT64_MAX : in->settled;
  uint64_t oldest = sprof_min(sprof_max(settled, in->presumed), in->newest), held = 0;
  for (size_t i = waiting->count; i-- > 0;) {
    const sprof_batch *batch = &waiting->items[i];
    oldest = sprof_min(oldest, batch->data.oldest);
    held += batch->block ? batch->bytes.size : 0;
    if (held > MAX_HELD && batch->data.newest > settled)
      in->presumed = sprof_max(in->presumed, batch->data.newest);
  }
  settled = sprof_max(settled, in->presumed);
  for (*ready = 0; *ready < waiting->count && waiting->items[*ready].data.newest <= settled;)
    ++*ready;
  sprof_processes_forget(&in->processes, oldest);
  return sprof_perf_changes_apply(&in->changes, settled, in->events.has_stacks, in->sink,
                                  &in->processes);
}

static sprof_error *count(void *context, sprof_batch *batch, uint32_t worker) {
  const reader *in = context;
  const sprof_sink *sink = in->sink;
  sprof_sample sample = {
      .kernel = sprof_processes_find(&in->processes, SPROF_KERNEL_PID, batch->data.newest).layout,
      .weight = 1};
  sprof_era era = {.first = UINT64_MAX};
  uint32_t era_pid = 0;
  for (size_t at = 0; at < batch->bytes.size; at += sprof_record_size(batch->bytes.data + at)) {
    const uint8_t *record = batch->bytes.data + at;
    if (sprof_record_type(record) != PERF_RECORD_SAMPLE)
      continue;
    const sprof_perf_event *event = sprof_perf_event_of(&in->events, record, true);
    if (!sprof_perf_sample_parse(event, record, &sample))
      return sprof_error_at_offset(bad_sample(event), batch->data.section, batch->data.offset + at);
    uint32_t pid = sprof_load32(record + event->pid_at);
    if (sink->pid != UINT64_MAX && pid != sink->pid) {
      batch->data.other_processes++;
      continue;
    }
    uint64_t time = time_of(in, event, record, batch->data.position + at);
    if (pid != era_pid || time < era.first || time > era.last) {
      era = sprof_processes_find(&in->processes, era_pid = pid, time);
      sample.layout = era.layout;
    }
    if (!sink->sample(sink->context, worker, &sample))
      return sprof_no_memory();
  }
  return NULL;
}

static void collect(void *context, const sprof_batch *batch) {
  const reader *in = context;
  in->sink->unread->other_processes += batch->data.other_processes;
}

static sprof_error *warn(const reader *in, const char *label, const char *cause) {
  return sprof_warn(in->sink->host,
                    sprof_error_in_file(sprof_error_new(SPROF_ERROR_LOSS, cause), label));
}

static sprof_error *check_end(const reader *in, const char *label) {
  if (!in->unfinished && (in->file->window.size || in->payload || in->inflated.window.size))
    return sprof_error_at_offset(
        sprof_fail(SPROF_ERROR_MALFORMED, "the recording is cut short, within a record"), NULL,
        in->file->offset);
  if (!in->has_samples && in->has_hardware_trace)
    return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                      "holds a hardware trace; make samples of it with "
                      "`perf inject --itrace=i100usle --strip -i TRACE -o FILE`");
  if (!in->has_samples)
    return sprof_fail(SPROF_ERROR_MALFORMED,
                      "holds no samples; record for longer, or at a higher frequency");
  if (in->unfinished)
    SPROF_TRY(warn(in, label,
                   "perf did not finish this file, so its last samples and its list of build ids "
                   "are missing"));
  if (in->misordered)
    SPROF_TRY(warn(in, label,
                   "some mappings came long after their samples, which may have been missed; "
                   "read the recording from a file that is not compressed"));
  return sprof_perf_changes_verify(&in->changes, in->sink);
}

sprof_error *sprof_perf_data_read(sprof_feed *feed, const char *label, const sprof_sink *sink) {
  static const sprof_batch_reader steps = {scan, admit, count, collect};
  if (memcmp(feed->window.data, "PERFILE2", 8) != 0)
    return sprof_fail(SPROF_ERROR_UNSUPPORTED, "is perf.data from %s, which cannot be read",
                      feed->window.data[0] == 'P' ? "before Linux 3.4" : "a big-endian machine");
  reader in = {.sink = sink, .file = feed};
  sprof_error *error = sprof_perf_header_read(feed, &in.events, &in.changes, &in.unfinished);
  if (!error)
    error = sprof_batches_read(&steps, &in, feed, sink->host);
  if (!error)
    error = check_end(&in, label);
  sprof_perf_events_free(&in.events);
  sprof_perf_changes_free(&in.changes);
  sprof_processes_free(&in.processes);
  sprof_feed_close(&in.inflated);
  ZSTD_freeDCtx(in.zstd);
  return error;
}
