/* The records of a perf.data file that `sprof record` wrote.
 *
 * Usage: build/bench/records walk FILE OUTPUT      steps from header to header, and counts them
 *        build/bench/records MEGABYTES FILE OUTPUT repeats the samples, ever later, to that size */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { DATA_AT = 40, FEATURES_AT = 72, FEATURES_SIZE = 32, SAMPLE_TIME_AT = 24 };
enum { FINISHED_ROUND = 68, ROUND_SIZE = 512 << 10 };

typedef struct recording {
  uint8_t *file;
  uint64_t start; /* of the records */
  uint64_t size;
} recording;

static struct perf_event_header header_at(recording in, uint64_t at) {
  struct perf_event_header header;
  memcpy(&header, in.file + in.start + at, sizeof header);
  return header;
}

static void walk(recording in, FILE *out) {
  size_t samples = 0;
  for (uint64_t at = 0; at < in.size; at += header_at(in, at).size)
    samples += header_at(in, at).type == PERF_RECORD_SAMPLE;
  fprintf(out, "%zu\n", samples);
}

/* The features are left out, as the mappings have the build ids. */
static void repeat(recording in, uint64_t wanted, FILE *out) {
  const struct perf_event_header round = {FINISHED_ROUND, 0, sizeof round};
  uint64_t size = 0, time = 0, rounds = 0;
  fseek(out, (long)in.start, SEEK_SET);
  for (uint64_t copy = 0; size < wanted; copy++) {
    for (uint64_t at = 0; at < in.size && size < wanted; at += header_at(in, at).size) {
      struct perf_event_header header = header_at(in, at);
      uint8_t *record = in.file + in.start + at;
      if (header.type == PERF_RECORD_SAMPLE && copy) {
        time++;
        memcpy(record + SAMPLE_TIME_AT, &time, sizeof time);
      } else if (header.type == PERF_RECORD_SAMPLE) {
        memcpy(&time, record + SAMPLE_TIME_AT, sizeof time);
      } else if (copy || header.type == FINISHED_ROUND) {
        continue;
      }
      size += fwrite(record, 1, header.size, out);
      for (; rounds < size / ROUND_SIZE; rounds++)
        size += fwrite(&round, 1, sizeof round, out);
      if (ferror(out))
        return;
    }
  }
  memcpy(in.file + DATA_AT + sizeof in.start, &size, sizeof size);
  memset(in.file + FEATURES_AT, 0, FEATURES_SIZE);
  fseek(out, 0, SEEK_SET);
  fwrite(in.file, 1, in.start, out);
}

int main(int argc, char **argv) {
  struct stat status;
  int fd = argc == 4 ? open(argv[2], O_RDONLY) : -1;
  FILE *out = fd < 0 || fstat(fd, &status) ? NULL : fopen(argv[3], "w");
  if (!out) {
    fputs("Usage: records walk|MEGABYTES FILE OUTPUT\n", stderr);
    return 1;
  }
  uint64_t wanted = strtoull(argv[1], NULL, 10) * 1000000;
  recording in = {.file = mmap(NULL, (size_t)status.st_size, PROT_READ | (wanted ? PROT_WRITE : 0),
                               MAP_PRIVATE, fd, 0)};
  if (in.file != MAP_FAILED) {
    memcpy(&in.start, in.file + DATA_AT, sizeof in.start);
    memcpy(&in.size, in.file + DATA_AT + sizeof in.start, sizeof in.size);
    wanted ? repeat(in, wanted, out) : walk(in, out);
  }
  int failed = in.file == MAP_FAILED || ferror(out);
  return fclose(out) || failed;
}
