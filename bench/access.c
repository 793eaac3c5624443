/* Times mmap against pread for the two ways in which a module load reads a file: small pieces all
 * over it, as through the index, and one long scan. Mapping and unmapping are part of the time. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PIECE = 200, CHUNK = 128 << 10, ROUNDS = 11 };

typedef struct pattern {
  size_t count;
  size_t size;
  size_t stride;
} pattern;

static double milliseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return ((double)time.tv_sec * 1e3) + ((double)time.tv_nsec / 1e6);
}

/* Reads a byte of each cache line. */
static void touch(const volatile uint8_t *bytes, size_t size) {
  for (size_t i = 0; i < size; i += 64)
    (void)bytes[i];
}

static double time_reads(int fd, size_t file_size, pattern reads, int mapped) {
  static uint8_t buffer[CHUNK];
  double start = milliseconds();
  uint8_t *bytes = mapped ? mmap(NULL, file_size, PROT_READ, MAP_PRIVATE, fd, 0) : buffer;
  for (size_t i = 0; i < reads.count; i++) {
    size_t offset = i * reads.stride;
    if (bytes == MAP_FAILED || (!mapped && pread(fd, buffer, reads.size, (off_t)offset) < 0)) {
      perror("access");
      exit(1);
    }
    touch(mapped ? bytes + offset : bytes, reads.size);
  }
  if (mapped)
    munmap(bytes, file_size);
  return milliseconds() - start;
}

static int compare_times(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_median(int fd, size_t file_size, pattern reads, int mapped) {
  double times[ROUNDS];
  for (size_t i = 0; i < ROUNDS; i++)
    times[i] = time_reads(fd, file_size, reads, mapped);
  qsort(times, ROUNDS, sizeof *times, compare_times);
  printf(" %.2f ms |", times[ROUNDS / 2]);
}

int main(int argc, char **argv) {
  puts("| File | 800 pieces, mmap | pread | 5,000 pieces, mmap | pread | Scan, mmap | pread |");
  puts("|---|--:|--:|--:|--:|--:|--:|");
  for (int i = 1; i < argc; i++) {
    int fd = open(argv[i], O_RDONLY);
    off_t end = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);
    if (end < (off_t)5000 * PIECE) {
      fprintf(stderr, "access: %s is not a readable file of a megabyte or more\n", argv[i]);
      return 1;
    }
    size_t size = (size_t)end;
    const pattern patterns[] = {
        {800, PIECE, size / 800}, {5000, PIECE, size / 5000}, {size / CHUNK, CHUNK, CHUNK}};
    printf("| %s |", argv[i]);
    for (size_t k = 0; k < sizeof patterns / sizeof *patterns; k++) {
      print_median(fd, size, patterns[k], 1);
      print_median(fd, size, patterns[k], 0);
    }
    putchar('\n');
    close(fd);
  }
  return 0;
}
