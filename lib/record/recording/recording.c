/* Keeping samples, making them weigh alike, and judging whether there are enough. */
#include "record/recording/recording.h"

#include "base/random.h"

#include <stdlib.h>

uint32_t sprof_bursts_add_mapping(sprof_burst_recording *recording, sprof_code_mapping mapping,
                                  sprof_span path, sprof_span build_id) {
  sprof_code_file file = {.build_id_size = (uint8_t)sprof_min(build_id.size, SPROF_BUILD_ID_SIZE)};
  memcpy(file.build_id, build_id.data, file.build_id_size);
  sprof_buffer key = {0};
  sprof_put(&key, &file, sizeof file);
  sprof_put(&key, path.data, path.size);
  mapping.file =
      key.failed ? SPROF_NONE : sprof_string_set_intern(&recording->files, sprof_buffer_span(&key));
  sprof_buffer_free(&key);
  if (mapping.file == SPROF_NONE || !SPROF_PUSH(recording->mappings, mapping))
    return SPROF_NONE;
  return (uint32_t)recording->mappings.count - 1;
}

const sprof_code_file *sprof_bursts_file(const sprof_burst_recording *recording, uint32_t id) {
  sprof_strings files = sprof_string_set_view(&recording->files);
  return (const sprof_code_file *)sprof_strings_at(&files, id).data;
}

static uint64_t size_in_file(const sprof_burst_sample *sample) {
  return sizeof(uint64_t) * (8 + sample->frame_count + 3 * (uint64_t)sample->branch_count);
}

bool sprof_bursts_add(sprof_burst_recording *recording, sprof_burst_sample sample,
                      const sprof_burst *burst) {
  size_t branches_size = burst->branch_count * sizeof *burst->branches;
  size_t frames_size = burst->frame_count * sizeof *burst->frames;
  if (!SPROF_RESERVE(recording->samples, 1U) ||
      !(sample.branches = sprof_allocate(branches_size + frames_size, 1)))
    return false;
  sample.ip = burst->end;
  sample.is_whole = burst->is_whole;
  sample.branch_count = burst->branch_count;
  sample.frame_count = burst->frame_count;
  sample.frames = (uint64_t *)(sample.branches + sample.branch_count);
  memcpy(sample.branches, burst->branches, branches_size);
  memcpy(sample.frames, burst->frames, frames_size);
  recording->samples.items[recording->samples.count++] = sample;
  recording->size += size_in_file(&sample);
  return true;
}

void sprof_bursts_thin(sprof_burst_recording *recording, uint64_t period) {
  size_t kept = 0;
  uint64_t passed = period / 2;
  for (size_t i = 0; i < recording->samples.count; i++) {
    sprof_burst_sample sample = recording->samples.items[i];
    passed += sprof_min(sample.period, period);
    if (passed >= period) {
      passed -= period;
      sample.period = sprof_max(sample.period, period);
      recording->samples.items[kept++] = sample;
    } else {
      recording->size -= size_in_file(&sample);
      free(sample.branches);
    }
  }
  recording->samples.count = kept;
}

static uint64_t time_sampled_within(const sprof_burst_recording *recording, uint64_t period) {
  uint64_t time = 0;
  for (size_t i = 0; i < recording->samples.count; i++) {
    if (recording->samples.items[i].period <= period)
      time += recording->samples.items[i].period;
  }
  return time;
}

uint64_t sprof_bursts_usual_period(const sprof_burst_recording *recording) {
  uint64_t all = time_sampled_within(recording, UINT64_MAX), low = 0, high = all;
  while (low < high) {
    uint64_t middle = low + (high - low) / 2;
    if (time_sampled_within(recording, middle) >= all - all / 4)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

enum { TALLY_COUNT = 1 << 22 }; /* so many that few branches share one */

typedef struct branch_tally {
  uint32_t last_sample;
  uint32_t sample_count;
} branch_tally;

/* A branch is the same in every process that has its file. */
static branch_tally *tally_of(branch_tally *tallies, const sprof_burst_recording *recording,
                              const sprof_burst_sample *sample, uint64_t source) {
  for (size_t i = 0; i < sample->mapping_count; i++) {
    const sprof_code_mapping *mapping = &recording->mappings.items[sample->mappings[i]];
    if (source >= mapping->start && source < mapping->end) {
      source += mapping->offset - mapping->start + sprof_random_at(0, mapping->file);
      break;
    }
  }
  return &tallies[source % TALLY_COUNT];
}

/* A compiler calls hot the code that makes up 99% of the counts, so that is what must be known. */
sprof_error *sprof_bursts_summarize(const sprof_burst_recording *recording,
                                    sprof_record_summary *summary) {
  enum { WELL_SEEN = 10, MIN_SAMPLES = 1000 };
  branch_tally *tallies = calloc(TALLY_COUNT, sizeof *tallies);
  if (!tallies)
    return sprof_no_memory();
  summary->samples = recording->samples.count;
  for (uint32_t i = 0; i < summary->samples; i++) {
    const sprof_burst_sample *sample = &recording->samples.items[i];
    summary->branches += sample->branch_count;
    summary->short_samples += !sample->is_whole;
    for (size_t j = 0; j < sample->branch_count; j++) {
      branch_tally *tally = tally_of(tallies, recording, sample, sample->branches[j].source);
      tally->sample_count += tally->last_sample != i + 1;
      tally->last_sample = i + 1;
    }
  }
  uint64_t covered = 0;
  for (size_t i = 0; i < summary->samples; i++) {
    const sprof_burst_sample *sample = &recording->samples.items[i];
    for (size_t j = 0; j < sample->branch_count; j++)
      covered += tally_of(tallies, recording, sample, sample->branches[j].source)->sample_count >=
                 WELL_SEEN;
  }
  free(tallies);
  summary->coverage = covered ? (double)covered / (double)summary->branches : 0;
  summary->is_enough = summary->coverage >= 0.99 && summary->samples >= MIN_SAMPLES;
  return NULL;
}

void sprof_bursts_free(sprof_burst_recording *recording) {
  for (size_t i = 0; i < recording->samples.count; i++)
    free(recording->samples.items[i].branches);
  free(recording->samples.items);
  free(recording->mappings.items);
  sprof_string_set_free(&recording->files);
}
