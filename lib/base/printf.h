/* printf that does not depend on the host's locale. */
#ifndef SPROF_BASE_PRINTF_H
#define SPROF_BASE_PRINTF_H

#include <stdarg.h>
#include <stddef.h>

/* vsnprintf() in the C locale. */
size_t sprof_vsnprintf(char *out, size_t capacity, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

#endif
