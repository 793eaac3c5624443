/* Reading mappings, forks, execs and build ids, and replaying them in order. */
#include "generate/recording/perf_changes.h"

#include "generate/recording/perf_events.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Flags of a record. One bit means "data" in a mapping, "exec" in a COMM, and in a FORK that perf
 * made it up and the mappings follow. */
enum { FLAG_OF_TYPE = 0x2000, FLAG_HAS_BUILD_ID = 0x4000, FLAG_HAS_ID_SIZE = 0x8000 };

enum { MMAP_PATH_AT = 40, MMAP2_ID_AT = 40, MMAP2_PROTECTION_AT = 64, MMAP2_PATH_AT = 72 };
enum { BUILD_ID_AT = 12, BUILD_ID_PATH_AT = 36, LEAST_CHANGE_SIZE = 16 };

typedef struct sprof_perf_change {
  uint64_t time;
  uint64_t arrival;
  uint32_t type;
  uint32_t pid;
  uint32_t parent;
  uint32_t path; /* SPROF_NONE if the mapping is not executable */
  sprof_mapped_file file;
} change;

typedef struct sprof_perf_path {
  sprof_build_id id;
  bool ambiguous;  /* the recording has two ids for it */
  bool unverified; /* it was mapped before it had one */
} path_facts;

void sprof_perf_changes_free(sprof_perf_changes *changes) {
  free(changes->waiting.items);
  free(changes->facts.items);
  sprof_string_set_free(&changes->paths);
}

static sprof_error *too_short(const uint8_t *record) {
  return sprof_fail(SPROF_ERROR_MALFORMED, "a record of type %u has only %zu bytes",
                    sprof_record_type(record), sprof_record_size(record));
}

static const char *path_text(const sprof_perf_changes *changes, uint32_t path) {
  sprof_strings paths = sprof_string_set_view(&changes->paths);
  return (const char *)sprof_strings_at(&paths, path).data;
}

static sprof_error *take_path(sprof_perf_changes *changes, const uint8_t *record, size_t at,
                              uint32_t *out) {
  size_t size = sprof_record_size(record);
  if (size <= at)
    return too_short(record);
  sprof_span text = {record + at, strnlen((const char *)record + at, size - at)};
  if (!SPROF_RESERVE(changes->facts, 1U) ||
      (*out = sprof_string_set_intern(&changes->paths, text)) == SPROF_NONE)
    return sprof_no_memory();
  if (*out == changes->facts.count)
    changes->facts.items[changes->facts.count++] = (path_facts){0};
  return NULL;
}

sprof_error *sprof_perf_changes_add_build_id(sprof_perf_changes *changes, const uint8_t *record) {
  uint32_t path = 0;
  SPROF_TRY(take_path(changes, record, BUILD_ID_PATH_AT, &path));
  size_t size = sizeof(sprof_build_id);
  if (sprof_record_flags(record) & FLAG_HAS_ID_SIZE)
    size = record[BUILD_ID_AT + size];
  sprof_build_id id = sprof_build_id_of((sprof_span){record + BUILD_ID_AT, size});
  path_facts *facts = &changes->facts.items[path];
  facts->ambiguous |= sprof_build_id_is_known(facts->id) && !sprof_build_id_equal(facts->id, id);
  facts->id = id;
  return NULL;
}

static sprof_error *read_mapping(sprof_perf_changes *changes, const uint8_t *record, change *out) {
  bool is_second = out->type == PERF_RECORD_MMAP2;
  uint32_t flags = sprof_record_flags(record);
  size_t path_at = is_second ? MMAP2_PATH_AT : MMAP_PATH_AT;
  if (sprof_record_size(record) <= path_at)
    return too_short(record);
  out->file.start = sprof_load64(record + 16);
  out->file.size = sprof_load64(record + 24);
  out->file.offset = sprof_load64(record + 32);
  if (is_second && flags & FLAG_HAS_BUILD_ID)
    out->file.build_id =
        sprof_build_id_of((sprof_span){record + MMAP2_ID_AT + 4, record[MMAP2_ID_AT]});
  /* Some tools that write the format leave the protection 0. */
  uint32_t protection = is_second ? sprof_load32(record + MMAP2_PROTECTION_AT) : 0;
  bool is_code = !(flags & FLAG_OF_TYPE) && (!protection || protection & PROT_EXEC);
  return is_code ? take_path(changes, record, path_at, &out->path) : NULL;
}

sprof_error *sprof_perf_changes_add(sprof_perf_changes *changes, const uint8_t *record,
                                    uint64_t time) {
  if (sprof_record_size(record) < LEAST_CHANGE_SIZE)
    return too_short(record);
  change next = {.time = time,
                 .arrival = changes->arrivals++,
                 .type = sprof_record_type(record),
                 .pid = sprof_load32(record + 8),
                 .parent = sprof_load32(record + 12),
                 .path = SPROF_NONE};
  bool flagged = sprof_record_flags(record) & FLAG_OF_TYPE;
  if (next.type == PERF_RECORD_MMAP || next.type == PERF_RECORD_MMAP2)
    SPROF_TRY(read_mapping(changes, record, &next));
  else if (next.type == PERF_RECORD_COMM ? !flagged : flagged || next.pid == next.parent)
    return NULL;
  return SPROF_PUSH(changes->waiting, next) ? NULL : sprof_no_memory();
}

/* What the recording's list of build ids has on a mapped path. */
static path_facts *facts_of(sprof_perf_changes *changes, uint32_t path) {
  sprof_span kernel = {(const uint8_t *)SPROF_KERNEL_PATH, strlen(SPROF_KERNEL_PATH)};
  uint32_t listed = strncmp(path_text(changes, path), SPROF_KERNEL_PATH, kernel.size) == 0
                        ? sprof_string_set_find(&changes->paths, kernel)
                        : SPROF_NONE;
  return &changes->facts.items[listed == SPROF_NONE ? path : listed];
}

static sprof_error *apply(sprof_perf_changes *changes, change *one, const sprof_sink *sink,
                          sprof_processes *processes) {
  if (one->type == PERF_RECORD_COMM)
    return sprof_processes_exec(processes, one->pid, one->time);
  if (one->type == PERF_RECORD_FORK)
    return sprof_processes_fork(processes, one->pid, one->time, one->parent);
  sprof_mapping code = {.binary = SPROF_NONE};
  if (one->path != SPROF_NONE) {
    path_facts *facts = facts_of(changes, one->path);
    if (!sprof_build_id_is_known(one->file.build_id) && !facts->ambiguous)
      one->file.build_id = facts->id;
    facts->unverified |= !sprof_build_id_is_known(one->file.build_id);
    one->file.path = path_text(changes, one->path);
    SPROF_TRY(sink->map(sink->context, &one->file, &code));
  }
  return sprof_processes_map(processes, one->pid, one->time, one->file.start, one->file.size, code);
}

static int compare_changes(const void *a, const void *b) {
  const change *left = a, *right = b;
  if (left->time != right->time)
    return left->time < right->time ? -1 : 1;
  return left->arrival < right->arrival ? -1 : 1;
}

sprof_error *sprof_perf_changes_apply(sprof_perf_changes *changes, uint64_t time, bool has_stacks,
                                      const sprof_sink *sink, sprof_processes *processes) {
  change *all = changes->waiting.items;
  size_t due = 0;
  for (size_t i = 0; i < changes->waiting.count; i++) {
    if (all[i].time <= time) {
      change moved = all[i];
      all[i] = all[due];
      all[due++] = moved;
    }
  }
  if (!due)
    return NULL;
  qsort(all, due, sizeof *all, compare_changes);
  for (size_t i = 0; i < due; i++) {
    all[i].file.has_stacks = has_stacks;
    SPROF_TRY(apply(changes, &all[i], sink, processes));
  }
  changes->waiting.count -= due;
  memmove(all, all + due, changes->waiting.count * sizeof *all);
  return NULL;
}

sprof_error *sprof_perf_changes_verify(const sprof_perf_changes *changes, const sprof_sink *sink) {
  for (uint32_t path = 0; path < changes->facts.count; path++) {
    const path_facts *facts = &changes->facts.items[path];
    if (facts->unverified && sprof_build_id_is_known(facts->id))
      SPROF_TRY(sink->verify(sink->context, path_text(changes, path), facts->id));
  }
  return NULL;
}
