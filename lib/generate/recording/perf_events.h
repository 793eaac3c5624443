/* The events of a perf.data file, which say how its records are laid out. */
#ifndef SPROF_GENERATE_RECORDING_PERF_EVENTS_H
#define SPROF_GENERATE_RECORDING_PERF_EVENTS_H

#include "generate/common/table.h"
#include "generate/recording/sink.h"

/* Every record starts with a 32-bit type, 16 bits of flags and its 16-bit size. */
enum { SPROF_RECORD_HEADER_SIZE = 8 };

static inline uint32_t sprof_record_type(const uint8_t *record) { return sprof_load32(record); }
static inline uint32_t sprof_record_flags(const uint8_t *record) {
  return sprof_load32(record + 4) & 0xffff;
}
static inline size_t sprof_record_size(const uint8_t *record) {
  return sprof_load32(record + 4) >> 16;
}

/* Offsets count from the start of a sample's record, and are 0 for a field that it lacks. */
typedef struct sprof_perf_event {
  uint64_t sample_type;
  uint64_t read_format;
  uint32_t address_at;
  uint32_t pid_at;
  uint32_t time_at;
  uint32_t id_at;
  uint32_t fixed_size;    /* up to the first field whose size varies */
  uint32_t branches_skip; /* from the number of branches to the first */
  /* The other records end with some of those fields. These count back from the end. */
  uint32_t time_back;
  uint32_t id_back;
} sprof_perf_event;

/* A zeroed set is empty. */
typedef struct sprof_perf_events {
  SPROF_ARRAY(sprof_perf_event) list;
  sprof_table by_id;
  bool differ;     /* so a record's id has to pick its event */
  bool lack_times; /* some record does, so the order of the file has to do */
  bool has_stacks; /* an event has both branches and call stacks */
} sprof_perf_events;

/* Adds a perf_event_attr and its ids. */
sprof_error *sprof_perf_events_add(sprof_perf_events *events, sprof_span attr, sprof_span ids);
void sprof_perf_events_free(sprof_perf_events *events);

/* The event of a whole record from the kernel, or NULL if it names none. */
const sprof_perf_event *sprof_perf_event_by_id(const sprof_perf_events *events,
                                               const uint8_t *record, bool is_sample);
SPROF_INLINE const sprof_perf_event *sprof_perf_event_of(const sprof_perf_events *events,
                                                         const uint8_t *record, bool is_sample) {
  return events->differ ? sprof_perf_event_by_id(events, record, is_sample) : events->list.items;
}

/* Finds the address, stack and branches of a record of at least the event's fixed size. False if
 * they do not fit in it. */
bool sprof_perf_sample_parse(const sprof_perf_event *event, const uint8_t *record,
                             sprof_sample *out);

#endif
