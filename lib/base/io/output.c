/* Writing to a descriptor or to memory. */
#include "base/io/output.h"

#include "base/array.h"
#include "base/escape.h"
#include "base/io/atomic_file.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

struct sprof_output {
  int fd; /* -1 for memory */
  bool owns_fd;
  bool terminal;
  bool committed;
  bool failed; /* a write did, so the content is not whole */
  uint64_t written;
  uint64_t allocated;
  sprof_atomic_file *file; /* for a regular file that was opened by path */
  sprof_buffer memory;
  char *label;
};

static sprof_error *new_output(const char *label, sprof_output **out) {
  size_t size = label ? strlen(label) + 1 : 0;
  *out = calloc(1, sizeof **out + size);
  if (!*out)
    return sprof_no_memory();
  (*out)->fd = -1;
  if (label)
    (*out)->label = memcpy(*out + 1, label, size);
  return NULL;
}

static void attach(sprof_output *output, int fd) {
  output->fd = fd;
  output->terminal = isatty(fd);
}

sprof_error *sprof_output_open_memory(sprof_output **out) { return new_output(NULL, out); }

sprof_error *sprof_output_open_fd(int fd, const char *label, sprof_output **out) {
  *out = NULL;
  if (fd < 0)
    return sprof_error_in_file(sprof_fail(SPROF_ERROR_ARGUMENT, "the descriptor is negative"),
                               label);
  SPROF_TRY(new_output(label, out));
  attach(*out, fd);
  return NULL;
}

static sprof_error *open_path(sprof_output *output, const char *path) {
  sprof_destination target;
  if (!sprof_destination_find(path, &target))
    return sprof_fail_errno(NULL, "create");
  output->owns_fd = true;
  if (target.kind == SPROF_TO_STREAM) {
    int fd = open(target.path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
      return sprof_fail_errno(NULL, "open for writing");
    attach(output, fd);
    return NULL;
  }
  output->file = calloc(1, sizeof *output->file);
  if (!output->file)
    return sprof_no_memory();
  output->file->target = target;
  SPROF_TRY(sprof_atomic_file_open(output->file));
  output->fd = output->file->fd;
  return NULL;
}

sprof_error *sprof_output_open(const char *path, sprof_output **out) {
  *out = NULL;
  SPROF_TRY(sprof_check_path(path));
  if (strcmp(path, "-") == 0)
    return sprof_output_open_fd(STDOUT_FILENO, "standard output", out);
  SPROF_TRY(new_output(path, out));
  sprof_error *error = open_path(*out, path);
  if (error) {
    sprof_output_free(*out);
    *out = NULL;
  }
  return sprof_error_in_file(error, path);
}

static bool write_all(int fd, const uint8_t *bytes, size_t size) {
  while (size) {
    ssize_t done = write(fd, bytes, size);
    if (done >= 0) {
      bytes += done;
      size -= (size_t)done;
    } else if (errno == EAGAIN) {
      (void)poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

/* A closed pipe must be an error, not the end of the host process. */
static sprof_error *write_to_fd(const sprof_output *output, const uint8_t *bytes, size_t size) {
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  sprof_error *error = NULL;
  if (!write_all(output->fd, bytes, size)) {
    error = sprof_fail_errno(output->label, "write");
    sigset_t pending;
    if (sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE))
      (void)sigwait(&broken_pipe, &(int){0});
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

static sprof_error *write_to_terminal(sprof_output *output, const uint8_t *bytes, size_t size) {
  sprof_buffer *shown = &output->memory;
  for (size_t i = 0; i < size;) {
    size_t length =
        bytes[i] == '\n' || bytes[i] == '\t' ? 1 : sprof_printable_length(bytes + i, size - i);
    if (length)
      sprof_put(shown, bytes + i, length);
    else
      sprof_put_format(shown, "\\x%02x", bytes[i]);
    i += length ? length : 1;
  }
  SPROF_TRY(sprof_buffer_error(shown));
  size = shown->size;
  shown->size = 0;
  return write_to_fd(output, shown->data, size);
}

/* Blocks that are allocated in one call are cheaper to fill. A refusal costs nothing: the write
 * will tell. */
void sprof_output_expect(sprof_output *output, uint64_t size) {
  enum { WORTH_ALLOCATING = 32 << 10 };
  if (!output->file || !output->file->is_nameable || size < WORTH_ALLOCATING ||
      output->written + size <= output->allocated)
    return;
  sprof_system_preallocate(output->fd, output->written, size);
  output->allocated = output->written + size;
}

static sprof_error *write_bytes(sprof_output *output, const void *bytes, size_t size) {
  if (output->fd < 0) {
    sprof_put(&output->memory, bytes, size);
    return sprof_buffer_error(&output->memory);
  }
  if (output->terminal)
    return write_to_terminal(output, bytes, size);
  sprof_output_expect(output, size);
  output->written += size;
  return write_to_fd(output, bytes, size);
}

sprof_error *sprof_output_write(sprof_output *output, const void *bytes, size_t size) {
  if (output->committed)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the output is already committed");
  sprof_error *error = write_bytes(output, bytes, size);
  output->failed |= error != NULL;
  return error;
}

const void *sprof_output_bytes(const sprof_output *output, size_t *size) {
  *size = output->memory.size;
  return output->memory.data ? (const void *)output->memory.data : "";
}

sprof_buffer sprof_output_take(sprof_output *output) {
  sprof_buffer taken = output->memory;
  output->memory = (sprof_buffer){0};
  return taken;
}

bool sprof_output_is_terminal(const sprof_output *output) { return output->terminal; }
const char *sprof_output_label(const sprof_output *output) { return output->label; }

void sprof_output_skip_sync(sprof_output *output) {
  if (output->file)
    output->file->skips_sync = true;
}

/* Says whether the system took all that was written. */
static bool close_own(sprof_output *output) {
  bool is_open = output->owns_fd && output->fd >= 0;
  output->owns_fd = false;
  return !is_open || close(output->fd) == 0;
}

sprof_error *sprof_output_commit(sprof_output *output) {
  if (output->committed)
    return NULL;
  output->committed = true;
  sprof_error *error = NULL;
  if (output->file && output->failed)
    error = sprof_fail(SPROF_ERROR_IO, "a write failed, so the file is left as it was");
  else if (output->file)
    error = sprof_atomic_file_commit(output->file, sprof_buffer_span(&output->memory));
  if (!close_own(output) && !error)
    error = sprof_fail_errno(NULL, "write");
  return sprof_error_in_file(error, output->label);
}

void sprof_output_free(sprof_output *output) {
  if (!output)
    return;
  close_own(output);
  free(output->file);
  sprof_buffer_free(&output->memory);
  free(output);
}
