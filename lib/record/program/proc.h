/* Files under /proc, and the clock that goes with them. All times are in nanoseconds. */
#ifndef SPROF_RECORD_PROGRAM_PROC_H
#define SPROF_RECORD_PROGRAM_PROC_H

#include "base/buffer.h"

#include <sys/types.h>
#include <time.h>

#define SPROF_MICROSECOND UINT64_C(1000)
#define SPROF_MILLISECOND UINT64_C(1000000)
#define SPROF_SECOND UINT64_C(1000000000)

uint64_t sprof_clock(clockid_t clock);
static inline uint64_t sprof_now(void) { return sprof_clock(CLOCK_MONOTONIC); }

typedef struct sprof_proc_path {
  char text[96];
} sprof_proc_path;

/* The path "/proc/" and then as by printf. */
sprof_proc_path sprof_proc(const char *format, ...) SPROF_PRINTF(1);
/* The file's text, which replaces the content of `buffer`. It is empty if it cannot be read. */
char *sprof_proc_read(sprof_buffer *buffer, sprof_proc_path path);

/* A file of one line that stays open, since opening costs several times as much as reading. A
 * zeroed one is closed. */
typedef struct sprof_proc_line {
  sprof_proc_path path; /* empty while it is closed */
  int fd;
  char text[512];
} sprof_proc_line;

/* The start of the file at `path`, as it is now. It is empty if it cannot be read. */
char *sprof_proc_line_read(sprof_proc_line *line, sprof_proc_path path);
void sprof_proc_line_close(sprof_proc_line *line);

/* The number after `label` in a file's text, or 0. */
uint64_t sprof_proc_field(const char *text, const char *label, int base);

#endif
