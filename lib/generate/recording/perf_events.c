/* From a perf_event_attr to the places of a sample's fields. */
#include "generate/recording/perf_events.h"

#include <linux/perf_event.h>
#include <stdlib.h>

/* The attr grows with each kernel, so its fields are read by offset. */
enum { SAMPLE_TYPE_AT = 24, READ_FORMAT_AT = 32, FLAGS_AT = 40, BRANCH_TYPE_AT = 72 };
enum { SAMPLE_ID_ALL = 1 << 18, BRANCH_HW_INDEX = 1 << 17, FORMAT_LOST = 1 << 4 };

static uint32_t size_of_fields(uint64_t present, uint64_t fields) {
  return 8 * (uint32_t)__builtin_popcountll(present & fields);
}

static void place_sample_fields(sprof_perf_event *event) {
  uint32_t identifier_at = 0, ignored;
  const struct {
    uint64_t bit;
    uint32_t *at;
  } order[] = {{PERF_SAMPLE_IDENTIFIER, &identifier_at},
               {PERF_SAMPLE_IP, &event->address_at},
               {PERF_SAMPLE_TID, &event->pid_at},
               {PERF_SAMPLE_TIME, &event->time_at},
               {PERF_SAMPLE_ADDR, &ignored},
               {PERF_SAMPLE_ID, &event->id_at},
               {PERF_SAMPLE_STREAM_ID, &ignored},
               {PERF_SAMPLE_CPU, &ignored},
               {PERF_SAMPLE_PERIOD, &ignored}};
  event->fixed_size = SPROF_RECORD_HEADER_SIZE;
  for (size_t i = 0; i < SPROF_COUNT_OF(order); i++) {
    if (event->sample_type & order[i].bit) {
      *order[i].at = event->fixed_size;
      event->fixed_size += 8;
    }
  }
  if (identifier_at)
    event->id_at = identifier_at;
}

static void place_trailing_fields(sprof_perf_event *event) {
  const uint64_t type = event->sample_type;
  const uint64_t from_id =
      PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
  if (type & PERF_SAMPLE_TIME)
    event->time_back = 8 + size_of_fields(type, from_id);
  if (type & PERF_SAMPLE_IDENTIFIER)
    event->id_back = 8;
  else if (type & PERF_SAMPLE_ID)
    event->id_back = size_of_fields(type, from_id);
}

static sprof_error *describe(sprof_span attr, sprof_perf_event *event) {
  if (attr.size < PERF_ATTR_SIZE_VER0)
    return sprof_fail(SPROF_ERROR_MALFORMED, "an event's description has only %zu bytes",
                      attr.size);
  event->sample_type = sprof_load64(attr.data + SAMPLE_TYPE_AT);
  event->read_format = sprof_load64(attr.data + READ_FORMAT_AT);
  place_sample_fields(event);
  if (sprof_load64(attr.data + FLAGS_AT) & SAMPLE_ID_ALL)
    place_trailing_fields(event);
  if (!(event->sample_type & PERF_SAMPLE_BRANCH_STACK))
    return NULL;
  uint64_t kinds = attr.size >= BRANCH_TYPE_AT + 8 ? sprof_load64(attr.data + BRANCH_TYPE_AT) : 0;
  event->branches_skip = kinds & BRANCH_HW_INDEX ? 16 : 8;
  if (!(kinds & PERF_SAMPLE_BRANCH_ANY))
    return sprof_fail(SPROF_ERROR_UNSUPPORTED,
                      "only some kinds of branch were recorded, so the code between them is not "
                      "known; record with `perf record -b`, and without --call-graph=lbr");
  return NULL;
}

sprof_error *sprof_perf_events_add(sprof_perf_events *events, sprof_span attr, sprof_span ids) {
  sprof_perf_event event = {0};
  SPROF_TRY(describe(attr, &event));
  if (!SPROF_PUSH(events->list, event))
    return sprof_no_memory();
  const sprof_perf_event *first = events->list.items;
  const uint64_t both = PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_CALLCHAIN;
  events->differ |= memcmp(first, &event, sizeof event) != 0;
  events->lack_times |= !event.time_back;
  events->has_stacks |= (event.sample_type & both) == both;
  if (events->differ &&
      (!event.id_at || event.id_at != first->id_at || event.id_back != first->id_back))
    return sprof_fail(SPROF_ERROR_MALFORMED,
                      "the events differ, and their records have no ids to tell them apart");
  for (size_t at = 0; at + 8 <= ids.size; at += 8) {
    sprof_slot *slot = sprof_table_get(&events->by_id, sprof_load64(ids.data + at), 0);
    if (!slot)
      return sprof_no_memory();
    slot->id = (uint32_t)events->list.count - 1;
  }
  return NULL;
}

void sprof_perf_events_free(sprof_perf_events *events) {
  free(events->list.items);
  sprof_table_free(&events->by_id);
}

const sprof_perf_event *sprof_perf_event_by_id(const sprof_perf_events *events,
                                               const uint8_t *record, bool is_sample) {
  const sprof_perf_event *first = events->list.items;
  size_t size = sprof_record_size(record);
  if (!is_sample && !first->id_back)
    return first;
  if (size < 8 + (size_t)(is_sample ? first->id_at : first->id_back))
    return NULL;
  uint64_t id = sprof_load64(record + (is_sample ? first->id_at : size - first->id_back));
  const sprof_slot *slot = sprof_table_find(&events->by_id, id, 0);
  if (slot)
    return &events->list.items[slot->id];
  return id ? NULL : first; /* perf gives the records that it makes up the id 0 */
}

/* The unread part of a sample. Once a field does not fit, `at` is NULL. */
typedef struct fields {
  const uint8_t *at;
  const uint8_t *end;
} fields;

/* Steps over `head` bytes that start with a count, and then over that many items. */
SPROF_INLINE const uint8_t *take_list(fields *in, size_t head, size_t item_size, size_t *count) {
  size_t left = in->at ? (size_t)(in->end - in->at) : 0;
  uint64_t stated = left < head ? UINT64_MAX : sprof_load64(in->at);
  if (stated > left || head + (stated * item_size) > left)
    return in->at = NULL;
  const uint8_t *items = in->at + head;
  in->at = items + (stated * item_size);
  *count = stated;
  return items;
}

static void skip(fields *in, size_t size) {
  in->at = in->at && size <= (size_t)(in->end - in->at) ? in->at + size : NULL;
}

static void skip_counter_values(fields *in, uint64_t format) {
  size_t times =
      size_of_fields(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
  size_t value = 8 + size_of_fields(format, PERF_FORMAT_ID | FORMAT_LOST), count;
  if (format & PERF_FORMAT_GROUP)
    take_list(in, 8 + times, value, &count);
  else
    skip(in, times + value);
}

bool sprof_perf_sample_parse(const sprof_perf_event *event, const uint8_t *record,
                             sprof_sample *out) {
  fields in = {record + event->fixed_size, record + sprof_record_size(record)};
  const uint64_t type = event->sample_type;
  out->address = event->address_at ? sprof_load64(record + event->address_at) : 0;
  out->stack = NULL;
  out->depth = out->branch_count = 0;
  if (type & PERF_SAMPLE_READ)
    skip_counter_values(&in, event->read_format);
  if (type & PERF_SAMPLE_CALLCHAIN)
    out->stack = take_list(&in, 8, 8, &out->depth);
  if (type & PERF_SAMPLE_RAW)
    skip(&in, in.at && in.end - in.at >= 4 ? 4 + (size_t)sprof_load32(in.at) : SIZE_MAX);
  if (type & PERF_SAMPLE_BRANCH_STACK)
    out->branches = take_list(&in, event->branches_skip, SPROF_BRANCH_SIZE, &out->branch_count);
  return in.at;
}
