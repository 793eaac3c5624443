/* What the reader of a recording hands on, whatever the format: mappings, and then samples. */
#ifndef SPROF_GENERATE_RECORDING_SINK_H
#define SPROF_GENERATE_RECORDING_SINK_H

#include "base/bytes.h"
#include "base/error.h"

/* As perf keeps one: cut or padded with zeros to 20 bytes. All zeros is none. */
typedef struct sprof_build_id {
  uint8_t bytes[20];
} sprof_build_id;

static inline sprof_build_id sprof_build_id_of(sprof_span bytes) {
  sprof_build_id id = {0};
  if (bytes.size)
    memcpy(id.bytes, bytes.data, sprof_min(bytes.size, sizeof id.bytes));
  return id;
}

static inline bool sprof_build_id_equal(sprof_build_id a, sprof_build_id b) {
  return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

static inline bool sprof_build_id_is_known(sprof_build_id id) {
  return !sprof_build_id_equal(id, (sprof_build_id){0});
}

/* The path of the kernel's mapping. The name of the symbol at its start may follow. */
#define SPROF_KERNEL_PATH "[kernel.kallsyms]"

/* An executable mapping, as the recording tells of it. */
typedef struct sprof_mapped_file {
  const char *path;
  sprof_build_id build_id;
  uint64_t start;
  uint64_t size;
  uint64_t offset;
  bool has_stacks; /* samples with both branches and call stacks may follow */
} sprof_mapped_file;

/* Addresses of a process that hold code of a binary that is being profiled. */
typedef struct sprof_mapping {
  uint64_t start;
  uint32_t size;
  uint32_t offset; /* of `start` in the binary's code */
  uint32_t binary; /* SPROF_NONE if it is not one of them */
} sprof_mapping;

/* All such mappings of a process at one time, ascending and apart. */
typedef struct sprof_layout {
  const sprof_mapping *mappings;
  size_t count;
} sprof_layout;

enum { SPROF_BRANCH_SIZE = 24 };

/* Numbers are little-endian and may be unaligned, so that perf's can be used where they lie. */
typedef struct sprof_sample {
  sprof_layout layout;
  sprof_layout kernel; /* tried if nothing of the sample is in `layout` */
  uint64_t weight;
  uint64_t address;
  const uint8_t *stack; /* 8 bytes to a frame, leaf first, among perf's marks of context */
  size_t depth;
  const uint8_t *branches; /* source, target and 8 spare bytes, newest first */
  size_t branch_count;
} sprof_sample;

/* What a recording held that never became a sprof_sample. */
typedef struct sprof_unread {
  uint64_t other_processes; /* samples that the choice of a pid left out */
  uint64_t incomplete;      /* samples of text that have a stack but no branches */
  uint64_t lost;            /* records that the kernel could not deliver */
} sprof_unread;

typedef struct sprof_sink {
  /* Finds the binary that a file is, and stores where all its code would lie, which may be more
   * than the mapping covers. */
  sprof_error *(*map)(void *context, const sprof_mapped_file *file, sprof_mapping *out);
  /* The build id of a path that was mapped without one has turned up. */
  sprof_error *(*verify)(void *context, const char *path, sprof_build_id id);
  /* Called on several threads, each with a `worker` of its own. False without memory. */
  bool (*sample)(void *context, uint32_t worker, const sprof_sample *sample);
  void *context;
  const sprof_host *host;
  uint64_t pid; /* the one process to take, or UINT64_MAX */
  /* Where the one binary that was named lies if it is not moved. Without one, `binary` is
   * SPROF_NONE; with one, map() may be called while samples are being counted. */
  sprof_mapping unmoved;
  sprof_unread *unread; /* the reader adds to it */
} sprof_sink;

#endif
