/* A recording as perf.data: the header, one event, the records, and the list of build ids.
 *
 * llvm-profgen keeps one load address for all processes, that of the latest mapping. So a sample's
 * mappings are repeated whenever the sample before it came from another process. */
#include "record/recording/recording.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
  HEADER_SIZE = 104,
  ATTRIBUTES_SIZE = PERF_ATTR_SIZE_VER5, /* old readers refuse later ones */
  SECTION_SIZE = 16,
  DATA_OFFSET = HEADER_SIZE + ATTRIBUTES_SIZE + SECTION_SIZE,
  FEATURE_BUILD_IDS = 2,
  FEATURE_BRANCH_STACK = 15,
  RECORD_FINISHED_ROUND = 68,
  MISC_BUILD_ID_SIZE = 1 << 15,
  ROUND_SIZE = 1 << 20
};

typedef struct perf_writer {
  const sprof_burst_recording *recording;
  sprof_buffer bytes;
  size_t record_start;
  uint64_t *announced; /* for each mapping, the number of the last run of samples that had it */
} perf_writer;

static void begin_record(perf_writer *writer, uint32_t type, uint16_t misc) {
  writer->record_start = writer->bytes.size;
  sprof_put(&writer->bytes, &(struct perf_event_header){type, misc, 0},
            sizeof(struct perf_event_header));
}

static void end_record(perf_writer *writer) {
  uint16_t size = (uint16_t)(writer->bytes.size - writer->record_start);
  if (!writer->bytes.failed)
    memcpy(writer->bytes.data + writer->record_start + offsetof(struct perf_event_header, size),
           &size, sizeof size);
}

static void put_padded(perf_writer *writer, const char *text) {
  sprof_put_text(&writer->bytes, text);
  sprof_put_repeat(&writer->bytes, 0, 8 - (writer->bytes.size - writer->record_start) % 8);
}

static void put_thread(perf_writer *writer, const sprof_burst_sample *sample) {
  sprof_put_u32(&writer->bytes, (uint32_t)sample->pid);
  sprof_put_u32(&writer->bytes, (uint32_t)sample->tid);
}

/* Ends a record that prepares for `sample` with its text, thread and time. */
static void end_side_record(perf_writer *writer, const char *text,
                            const sprof_burst_sample *sample) {
  put_padded(writer, text);
  put_thread(writer, sample);
  sprof_put_u64(&writer->bytes, sample->time);
  end_record(writer);
}

static void put_mapping(perf_writer *writer, const sprof_code_mapping *mapping,
                        const sprof_burst_sample *sample) {
  const sprof_code_file *file = sprof_bursts_file(writer->recording, mapping->file);
  begin_record(writer, PERF_RECORD_MMAP2,
               PERF_RECORD_MISC_USER | (file->build_id_size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
  put_thread(writer, sample);
  sprof_put_u64(&writer->bytes, mapping->start);
  sprof_put_u64(&writer->bytes, mapping->end - mapping->start);
  sprof_put_u64(&writer->bytes, mapping->offset);
  sprof_put_u32(&writer->bytes, file->build_id_size);
  sprof_put(&writer->bytes, file->build_id, sizeof file->build_id);
  sprof_put_u32(&writer->bytes, PROT_READ | PROT_EXEC);
  sprof_put_u32(&writer->bytes, MAP_PRIVATE);
  end_side_record(writer, file->path, sample);
}

static void put_sample(perf_writer *writer, const sprof_burst_sample *sample) {
  sprof_buffer *bytes = &writer->bytes;
  begin_record(writer, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
  sprof_put_u64(bytes, sample->ip);
  put_thread(writer, sample);
  sprof_put_u64(bytes, sample->time);
  sprof_put_u64(bytes, sample->period);
  if (writer->recording->has_stacks) {
    sprof_put_u64(bytes, 1 + sample->frame_count);
    sprof_put_u64(bytes, PERF_CONTEXT_USER);
    sprof_put(bytes, sample->frames, sample->frame_count * sizeof *sample->frames);
  }
  sprof_put_u64(bytes, sample->branch_count);
  for (size_t i = sample->branch_count; i--;) {
    struct perf_branch_entry entry = {.from = sample->branches[i].source,
                                      .to = sample->branches[i].target};
    sprof_put(bytes, &entry, sizeof entry);
  }
  end_record(writer);
}

/* Without an output, this only finds the size. */
static sprof_error *flush(perf_writer *writer, sprof_output *output, uint64_t *size) {
  SPROF_TRY(sprof_buffer_error(&writer->bytes));
  if (output)
    SPROF_TRY(sprof_output_write(output, writer->bytes.data, writer->bytes.size));
  *size += writer->bytes.size;
  writer->bytes.size = 0;
  return NULL;
}

static sprof_error *write_records(perf_writer *writer, sprof_output *output, uint64_t *size) {
  const sprof_burst_recording *recording = writer->recording;
  const sprof_burst_sample *samples = recording->samples.items;
  memset(writer->announced, 0, recording->mappings.count * sizeof *writer->announced);
  uint64_t run = 0;
  for (size_t i = 0; i < recording->samples.count; i++) {
    const sprof_burst_sample *sample = &samples[i];
    bool starts_run = !i || sample->layout != samples[i - 1].layout;
    run += starts_run;
    if (starts_run || sample->tid != samples[i - 1].tid) {
      begin_record(writer, PERF_RECORD_COMM, 0);
      put_thread(writer, sample);
      end_side_record(writer, sample->name, sample);
    }
    for (size_t j = 0; j < sample->mapping_count; j++) {
      if (writer->announced[sample->mappings[j]] != run)
        put_mapping(writer, &recording->mappings.items[sample->mappings[j]], sample);
      writer->announced[sample->mappings[j]] = run;
    }
    put_sample(writer, sample);
    if (writer->bytes.size < ROUND_SIZE)
      continue;
    begin_record(writer, RECORD_FINISHED_ROUND, 0);
    end_record(writer);
    SPROF_TRY(flush(writer, output, size));
  }
  /* Even with no samples there is this record, since no data at all marks an unfinished file. */
  begin_record(writer, RECORD_FINISHED_ROUND, 0);
  end_record(writer);
  return flush(writer, output, size);
}

static void put_section(sprof_buffer *bytes, uint64_t offset, uint64_t size) {
  sprof_put_u64(bytes, offset);
  sprof_put_u64(bytes, size);
}

static void put_header(perf_writer *writer, uint64_t data_size) {
  sprof_buffer *bytes = &writer->bytes;
  sprof_put_text(bytes, "PERFILE2");
  sprof_put_u64(bytes, HEADER_SIZE);
  sprof_put_u64(bytes, ATTRIBUTES_SIZE + SECTION_SIZE);
  put_section(bytes, HEADER_SIZE, ATTRIBUTES_SIZE + SECTION_SIZE);
  put_section(bytes, DATA_OFFSET, data_size);
  put_section(bytes, 0, 0);
  const uint64_t features[4] = {1 << FEATURE_BUILD_IDS | 1 << FEATURE_BRANCH_STACK};
  sprof_put(bytes, features, sizeof features);
  struct perf_event_attr event = {
      .type = PERF_TYPE_SOFTWARE,
      .size = ATTRIBUTES_SIZE,
      .config = PERF_COUNT_SW_TASK_CLOCK,
      .sample_period = 1,
      .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
                     PERF_SAMPLE_BRANCH_STACK |
                     (writer->recording->has_stacks ? PERF_SAMPLE_CALLCHAIN : 0),
      .exclude_kernel = 1,
      .exclude_hv = 1,
      .mmap = 1,
      .comm = 1,
      .sample_id_all = 1,
      .mmap2 = 1,
      .branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY};
  sprof_put(bytes, &event, ATTRIBUTES_SIZE);
  put_section(bytes, 0, 0);
}

static void put_build_ids(perf_writer *writer) {
  for (uint32_t id = 0; id < sprof_string_set_view(&writer->recording->files).count; id++) {
    const sprof_code_file *file = sprof_bursts_file(writer->recording, id);
    if (!file->build_id_size)
      continue;
    begin_record(writer, 0, PERF_RECORD_MISC_USER | MISC_BUILD_ID_SIZE);
    sprof_put_u32(&writer->bytes, UINT32_MAX); /* of this machine, and not of a guest */
    sprof_put(&writer->bytes, file->build_id, sizeof file->build_id);
    sprof_put_u32(&writer->bytes, file->build_id_size);
    put_padded(writer, file->path);
    end_record(writer);
  }
}

static sprof_error *write_file(perf_writer *writer, sprof_output *output, uint64_t *size) {
  uint64_t data_size = 0, ids_size = 0;
  SPROF_TRY(write_records(writer, NULL, &data_size));
  put_build_ids(writer);
  SPROF_TRY(flush(writer, NULL, &ids_size));

  put_header(writer, data_size);
  SPROF_TRY(flush(writer, output, size));
  SPROF_TRY(write_records(writer, output, size));
  uint64_t ids_offset = DATA_OFFSET + data_size + SECTION_SIZE + SECTION_SIZE;
  put_section(&writer->bytes, ids_offset, ids_size);
  put_section(&writer->bytes, ids_offset + ids_size, 0);
  put_build_ids(writer);
  return flush(writer, output, size);
}

sprof_error *sprof_bursts_write(const sprof_burst_recording *recording, sprof_output *output,
                                uint64_t *size) {
  perf_writer writer = {.recording = recording,
                        .announced = sprof_allocate(recording->mappings.count, sizeof(uint64_t))};
  sprof_error *error = writer.announced ? write_file(&writer, output, size) : sprof_no_memory();
  free(writer.announced);
  sprof_buffer_free(&writer.bytes);
  return error;
}
