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

size_t demangle_base_name(void *context, const char *mangled, size_t size, char *out,
                          size_t capacity) {
  (void)context;
  sprof_name base = demangle_with((sprof_name){mangled, size, 0}, DMGL_NO_OPTS);
  if (base.text == mangled || base.size > capacity)
    return 0;
  memcpy(out, base.text, base.size);
  return base.size;
}

static size_t skip_blanks(sprof_name name, size_t at) {
  while (at < name.size && name.text[at] == ' ')
    at++;
  return at;
}

/* Demanglers differ in their blanks, as in "char*" and "char *", and so do people. */
static bool same_but_for_blanks(sprof_name a, sprof_name b) {
  for (size_t i = 0, j = 0;; i++, j++) {
    i = skip_blanks(a, i);
    j = skip_blanks(b, j);
    if (i == a.size || j == b.size || a.text[i] != b.text[j])
      return i == a.size && j == b.size;
  }
}

bool demangles_to(void *context, const sprof_name *stored, const sprof_name *typed) {
  (void)context;
  if (!stored->text || !typed->text)
    return false;
  bool may_be_whole =
      memchr(typed->text, '(', typed->size) || memchr(typed->text, '[', typed->size);
  return same_but_for_blanks(demangle_with(*stored, DMGL_NO_OPTS), *typed) ||
         (may_be_whole && same_but_for_blanks(demangle(*stored), *typed));
}
