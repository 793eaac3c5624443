/* Reading /proc, whose files have no size and may vanish at any time. */
#include "record/program/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

uint64_t sprof_clock(clockid_t clock) {
  struct timespec time = {0};
  clock_gettime(clock, &time);
  return (uint64_t)time.tv_sec * SPROF_SECOND + (uint64_t)time.tv_nsec;
}

sprof_proc_path sprof_proc(const char *format, ...) {
  sprof_proc_path path = {"/proc/"};
  size_t used = strlen(path.text);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(path.text + used, sizeof path.text - used, format, arguments);
  va_end(arguments);
  return path;
}

char *sprof_proc_read(sprof_buffer *buffer, sprof_proc_path path) {
  enum { PIECE = 4096 };
  static char nothing[1];
  buffer->size = 0;
  int fd = open(path.text, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return nothing;
  uint8_t *end;
  for (ssize_t got;
       (end = sprof_buffer_reserve(buffer, PIECE)) && (got = read(fd, end, PIECE)) > 0;)
    sprof_buffer_commit(buffer, end + got);
  close(fd);
  sprof_put_byte(buffer, 0);
  return buffer->failed ? nothing : (char *)buffer->data;
}

static bool read_again(sprof_proc_line *line) {
  ssize_t size = pread(line->fd, line->text, sizeof line->text - 1, 0);
  line->text[size < 0 ? 0 : size] = 0;
  return size > 0;
}

/* The file of a thread that has ended stays unreadable, though a new thread may have its path. */
char *sprof_proc_line_read(sprof_proc_line *line, sprof_proc_path path) {
  if (strcmp(line->path.text, path.text) != 0 || !read_again(line)) {
    sprof_proc_line_close(line);
    line->path = path;
    line->fd = open(path.text, O_RDONLY | O_CLOEXEC);
    read_again(line);
  }
  return line->text;
}

void sprof_proc_line_close(sprof_proc_line *line) {
  if (*line->path.text && line->fd >= 0)
    close(line->fd);
  *line->path.text = 0;
}

uint64_t sprof_proc_field(const char *text, const char *label, int base) {
  const char *at = strstr(text, label);
  return at ? strtoull(at + strlen(label), NULL, base) : 0;
}
