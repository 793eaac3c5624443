/* Only a running thread is stopped, but it may be running in the kernel. A call that would wait
 * then ends as if a signal had come. The kernel repeats most such calls. The others fail with
 * EINTR, or return the count of what they had moved, and are dealt with here. */
#include "record/program/calls.h"

#include "record/memory/memory.h"
#include "record/program/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

bool sprof_call_resume(pid_t tid, const sprof_system_call *call) {
  enum { FIRST_RESTART_CODE = 512, LAST_RESTART_CODE = 516 };
  /* close() has given up its descriptor even when it fails. */
  if (call->result == -EINTR && call->number != SYS_close) {
    sprof_cpu_restart_call(tid);
    return true;
  }
  return call->result <= -FIRST_RESTART_CODE && call->result >= -LAST_RESTART_CODE;
}

typedef enum file_kind { OTHER_FILE, PIPE_OR_DEVICE, STREAM_SOCKET, ENDLESS_DEVICE } file_kind;

static bool is_stream(const char *path) {
  char protocol[32] = "";
  getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
  return strstr(protocol, "TCP") || strstr(protocol, "STREAM");
}

static bool may_block(pid_t tid, int fd) {
  sprof_buffer text = {0};
  uint64_t flags =
      sprof_proc_field(sprof_proc_read(&text, sprof_proc("%d/fdinfo/%d", tid, fd)), "flags:", 8);
  sprof_buffer_free(&text);
  return !(flags & O_NONBLOCK);
}

static file_kind kind_of(pid_t tid, int fd) {
  enum { MEMORY_DEVICES = 1, ZERO = 5, URANDOM = 9 }; /* /dev/full and /dev/random are between */
  sprof_proc_path path = sprof_proc("%d/fd/%d", tid, fd);
  struct stat status;
  if (stat(path.text, &status) != 0)
    return OTHER_FILE;
  bool is_device = S_ISCHR(status.st_mode);
  if (is_device && major(status.st_rdev) == MEMORY_DEVICES)
    return minor(status.st_rdev) >= ZERO && minor(status.st_rdev) <= URANDOM ? ENDLESS_DEVICE
                                                                             : OTHER_FILE;
  if (S_ISSOCK(status.st_mode))
    return is_stream(path.text) && may_block(tid, fd) ? STREAM_SOCKET : OTHER_FILE;
  return (is_device || S_ISFIFO(status.st_mode)) && may_block(tid, fd) ? PIPE_OR_DEVICE
                                                                       : OTHER_FILE;
}

/* Whether the call moves all that it was asked to, unless it fails or a signal comes. */
static bool moves_all(pid_t tid, const sprof_system_call *call) {
  int fd = (int)call->arguments[0];
  uint64_t flags =
      call->arguments[call->number == SYS_sendmsg || call->number == SYS_recvmsg ? 2 : 3];
  switch (call->number) {
  case SYS_getrandom:
    return true;
  case SYS_read:
  case SYS_readv:
    return kind_of(tid, fd) == ENDLESS_DEVICE;
  case SYS_write:
  case SYS_writev:
    return kind_of(tid, fd) != OTHER_FILE;
  case SYS_sendfile:
    return kind_of(tid, fd) == STREAM_SOCKET;
  case SYS_sendto:
  case SYS_sendmsg:
    return !(flags & ~(uint64_t)(MSG_NOSIGNAL | MSG_MORE)) && kind_of(tid, fd) == STREAM_SOCKET;
  default:
    return (flags & ~(uint64_t)MSG_NOSIGNAL) == MSG_WAITALL && kind_of(tid, fd) == STREAM_SOCKET;
  }
}

/* Puts bytes on the thread's stack, and gives their address. */
static bool push(pid_t tid, sprof_system_call *rest, const void *bytes, size_t size,
                 uint64_t *address) {
  *address = rest->free_stack = (rest->free_stack - size) & ~UINT64_C(15);
  return sprof_memory_poke(tid, *address, bytes, size);
}

/* Replaces a list of buffers by the rest of the one that was cut, and puts the later ones in
 * `then`. The list is not copied, since the thread may have little stack. */
static bool skip_in_list(pid_t tid, sprof_call_rest *rest, uint64_t *address, uint64_t *count) {
  struct iovec list[IOV_MAX];
  if (*count > IOV_MAX || !sprof_memory_peek(tid, *address, list, *count * sizeof *list))
    return false;
  size_t first = 0, done = (size_t)rest->call.result;
  for (; first < *count && done >= list[first].iov_len; first++)
    done -= list[first].iov_len;
  if (first == *count || !moves_all(tid, &rest->call))
    return false;
  struct iovec cut = {(char *)list[first].iov_base + done, list[first].iov_len - done};
  rest->then[0] = *address + (first + 1) * sizeof *list;
  rest->then[1] = *count - (first + 1);
  rest->size = rest->then[1] ? cut.iov_len : 0;
  *count = 1;
  return push(tid, &rest->call, &cut, sizeof cut, address);
}

/* It has no control data, which went with the first byte. */
static bool push_message(pid_t tid, sprof_system_call *call, uint64_t list, uint64_t count,
                         uint64_t *address) {
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  struct msghdr message = {.msg_iov = (struct iovec *)list, .msg_iovlen = count};
  return push(tid, call, &message, sizeof message, address);
}

static bool skip_in_message(pid_t tid, sprof_call_rest *rest) {
  sprof_system_call *call = &rest->call;
  struct msghdr message;
  if (!sprof_memory_peek(tid, call->arguments[1], &message, sizeof message) ||
      (call->number == SYS_recvmsg && message.msg_control))
    return false;
  uint64_t list = (uintptr_t)message.msg_iov, count = message.msg_iovlen;
  if (!skip_in_list(tid, rest, &list, &count) ||
      (rest->size && !push_message(tid, call, rest->then[0], rest->then[1], &rest->then[0])))
    return false;
  rest->then[1] = call->arguments[2];
  return push_message(tid, call, list, count, &call->arguments[1]);
}

static bool skip_in_count(pid_t tid, sprof_system_call *rest, size_t argument) {
  enum { MAX_TRANSFER = 0x7ffff000 }; /* the kernel's */
  uint64_t wanted = sprof_min(rest->arguments[argument], MAX_TRANSFER);
  rest->arguments[argument] = wanted - (uint64_t)rest->result;
  return (uint64_t)rest->result < wanted && moves_all(tid, rest);
}

bool sprof_call_is_cut_short(pid_t tid, const sprof_system_call *call, sprof_call_rest *rest) {
  if (call->result <= 0)
    return false;
  *rest = (sprof_call_rest){.call = *call};
  uint64_t *arguments = rest->call.arguments;
  switch (call->number) {
  case SYS_getrandom:
    arguments[0] += (uint64_t)call->result;
    return skip_in_count(tid, &rest->call, 1);
  case SYS_read:
  case SYS_write:
  case SYS_sendto:
  case SYS_recvfrom:
    arguments[1] += (uint64_t)call->result;
    return skip_in_count(tid, &rest->call, 2);
  case SYS_sendfile:
    return skip_in_count(tid, &rest->call, 3);
  case SYS_readv:
  case SYS_writev:
    return skip_in_list(tid, rest, &arguments[1], &arguments[2]);
  case SYS_sendmsg:
  case SYS_recvmsg:
    return skip_in_message(tid, rest);
  default:
    return false;
  }
}
