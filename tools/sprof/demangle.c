/* Demangling through libiberty. */
#include "demangle.h"

#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* The C++ demangler takes stack in proportion to its input. Back-references can make the output,
 * and the time for it, exponential. A name past either limit is shown as it is. */
enum { MAX_MANGLED_SIZE = 8 * 1024, MAX_DEMANGLED_SIZE = 64 * 1024 };

static struct {
  char text[MAX_DEMANGLED_SIZE];
  size_t size;
  jmp_buf too_long;
} result;

static void append(const char *text, size_t size, void *context) {
  (void)context;
  if (size > sizeof result.text - result.size)
    longjmp(result.too_long, 1);
  memcpy(result.text + result.size, text, size);
  result.size += size;
}

static bool run_demanglers(const char *mangled, int options) {
  if (setjmp(result.too_long))
    return false;
  /* Rust's legacy names are valid C++ names too, so it goes first. */
  result.size = 0;
  if (rust_demangle_callback(mangled, options, append, NULL))
    return true;
  /* The limit on recursion would refuse every name of more than 1024 bytes. */
  result.size = 0;
  return cplus_demangle_v3_callback(mangled, options | DMGL_NO_RECURSE_LIMIT, append, NULL);
}

static sprof_name demangle_with(sprof_name name, int options) {
  if (!name.text || !name.size || name.size >= MAX_MANGLED_SIZE || name.text[0] != '_')
    return name;
  char mangled[MAX_MANGLED_SIZE];
  memcpy(mangled, name.text, name.size);
  mangled[name.size] = '\0';
  return run_demanglers(mangled, options) ? (sprof_name){result.text, result.size, 0} : name;
}

sprof_name demangle(sprof_name name) { return demangle_with(name, DMGL_PARAMS | DMGL_ANSI); }

static bool is_spelled(sprof_name name, const char *text) {
  return name.size == strlen(text) && memcmp(name.text, text, name.size) == 0;
}

bool demangles_to(sprof_name name, const char *text) {
  return name.text && (is_spelled(demangle_with(name, DMGL_NO_OPTS), text) ||
                       (strpbrk(text, "([") && is_spelled(demangle(name), text)));
}
