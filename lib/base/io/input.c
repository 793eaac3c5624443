/* Mapping or reading an input. */
#include "base/io/input.h"

#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static sprof_error *read_all(int fd, size_t expected, sprof_content *out) {
  enum { LEAST_READ = 64 << 10 };
  sprof_buffer content = {0};
  for (size_t room = expected + LEAST_READ; sprof_buffer_reserve(&content, room); room = 1) {
    ssize_t got = read(fd, content.data + content.size, content.capacity - content.size);
    if (got == 0) {
      *out = (sprof_content){.bytes = sprof_buffer_span(&content), .block = content.data};
      return NULL;
    }
    if (got > 0)
      content.size += (size_t)got;
    else if (errno != EINTR)
      break;
  }
  sprof_error *error = content.failed ? sprof_no_memory() : sprof_fail_errno(NULL, "read");
  sprof_buffer_free(&content);
  return error;
}

sprof_error *sprof_input_open_fd(int fd, bool copy, sprof_content *out) {
  *out = (sprof_content){0};
  struct stat status;
  if (fstat(fd, &status))
    return sprof_fail_errno(NULL, "read");
  off_t start = S_ISREG(status.st_mode) ? lseek(fd, 0, SEEK_CUR) : -1;
  if (start < 0 || start >= status.st_size)
    return read_all(fd, 0, out);
  size_t size = (size_t)status.st_size;
  uint8_t *block = copy ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
  if (block == MAP_FAILED)
    return read_all(fd, size - (size_t)start, out);
  *out = (sprof_content){
      {block + start, size - (size_t)start}, block, size, status.st_dev, status.st_ino};
  return NULL;
}

sprof_error *sprof_input_open(const char *path, bool copy, sprof_content *out) {
  *out = (sprof_content){0};
  SPROF_TRY(sprof_check_path(path));
  if (strcmp(path, "-") == 0)
    return sprof_input_open_fd(STDIN_FILENO, copy, out);
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return sprof_fail_errno(NULL, "open");
  sprof_error *error = sprof_input_open_fd(fd, copy, out);
  close(fd);
  return error;
}

static bool is_file_of(const sprof_content *input, const struct stat *status) {
  return status->st_dev == input->device && status->st_ino == input->inode;
}

/* The first look keeps it from opening anything else, such as a pipe. */
int sprof_input_reopen(const sprof_content *input, const char *path) {
  struct stat status;
  if (!path || !input->mapped_size || input->bytes.data != input->block || stat(path, &status) ||
      !is_file_of(input, &status))
    return -1;
  int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
  if (fd < 0 || (fstat(fd, &status) == 0 && is_file_of(input, &status)))
    return fd;
  close(fd);
  return -1;
}

void sprof_input_close(sprof_content *input) {
  if (input->mapped_size)
    munmap(input->block, input->mapped_size);
  else
    free(input->block);
  *input = (sprof_content){0};
}
