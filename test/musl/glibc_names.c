/* Debian builds our dependencies against glibc. These are the few of its private functions that
 * they call, so that scripts/cross can link them with musl. Our own code is compiled against musl's
 * headers, and sees none of them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define FORWARD(call)                                                                              \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  int result = call;                                                                               \
  va_end(arguments);                                                                               \
  return result

int __printf_chk(int level, const char *format, ...) { FORWARD(vprintf(format, arguments)); }

int __fprintf_chk(FILE *stream, int level, const char *format, ...) {
  FORWARD(vfprintf(stream, format, arguments));
}

int __sprintf_chk(char *out, int level, size_t room, const char *format, ...) {
  FORWARD(vsprintf(out, format, arguments));
}

int __snprintf_chk(char *out, size_t size, int level, size_t room, const char *format, ...) {
  FORWARD(vsnprintf(out, size, format, arguments));
}

int __vsnprintf_chk(char *out, size_t size, int level, size_t room, const char *format,
                    va_list arguments) {
  return vsnprintf(out, size, format, arguments);
}

void *__memcpy_chk(void *out, const void *in, size_t size, size_t room) {
  return memcpy(out, in, size);
}

ssize_t __read_chk(int fd, void *out, size_t size, size_t room) { return read(fd, out, size); }
void __longjmp_chk(sigjmp_buf place, int value) { siglongjmp(place, value); }
void *rawmemchr(const void *bytes, int byte) { return memchr(bytes, byte, PTRDIFF_MAX); }
