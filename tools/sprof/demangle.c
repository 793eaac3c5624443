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

/* Past the template arguments or the tag in square brackets that start at `at`; 0 if none do. */
static size_t skip_brackets(sprof_name name, size_t at) {
  char open = name.text[at], close = open == '<' ? '>' : ']';
  if (open != '<' && (open != '[' || (at + 1 < name.size && name.text[at + 1] == ']')))
    return 0;
  for (size_t depth = 0; at < name.size; at++) {
    depth += name.text[at] == open;
    if (name.text[at] == close && !--depth)
      return at + 1;
  }
  return 0;
}

/* Whether `typed` is the rest of `whole` from `i` on, perhaps without what is in brackets.
 * Demanglers differ in their blanks, as in "char*" and "char *", and so do people. */
static bool reads_as(sprof_name whole, size_t i, sprof_name typed, size_t j) {
  for (;;) {
    i = skip_blanks(whole, i);
    j = skip_blanks(typed, j);
    if (i == whole.size)
      return j == typed.size;
    if (j < typed.size && whole.text[i] == typed.text[j]) {
      i++;
      j++;
    } else if (!(i = skip_brackets(whole, i))) {
      return false;
    }
  }
}

/* As in a debugger, outer scopes may be left out, unless `typed` starts with "::". So may the
 * return type that a template's name starts with. */
static bool is_short_for(sprof_name whole, sprof_name typed) {
  if (typed.size > 2 && memcmp(typed.text, "::", 2) == 0)
    return reads_as(whole, 0, typed, 2);
  int depth = 0;
  for (size_t at = 0; at < whole.size; at++) {
    bool follows_operator = at >= 9 && memcmp(whole.text + at - 9, "operator ", 9) == 0;
    bool starts_name = !at || whole.text[at - 1] == ':' || whole.text[at - 1] == ' ';
    if (!depth && starts_name && !follows_operator && reads_as(whole, at, typed, 0))
      return true;
    char here = whole.text[at];
    depth += (here == '<' || here == '(') - (here == '>' || here == ')');
  }
  return false;
}

bool demangles_to(void *context, const sprof_name *stored, const sprof_name *typed) {
  (void)context;
  if (!stored->text || !typed->text || !typed->size)
    return false;
  bool may_be_whole =
      memchr(typed->text, '(', typed->size) || memchr(typed->text, '[', typed->size);
  return is_short_for(demangle_with(*stored, DMGL_NO_OPTS), *typed) ||
         (may_be_whole && is_short_for(demangle(*stored), *typed));
}
