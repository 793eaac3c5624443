/* Only the calling thread changes its locale, and only for the call. */
#include "base/printf.h"

#include <locale.h>
#include <stdio.h>

size_t sprof_vsnprintf(char *out, size_t capacity, const char *format, va_list arguments) {
  /* glibc and musl hand out a static object. Should another fail, uselocale(0) changes nothing. */
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  locale_t before = uselocale(plain);
  int size = vsnprintf(out, capacity, format, arguments);
  uselocale(before);
  if (plain)
    freelocale(plain);
  return (size_t)size;
}
