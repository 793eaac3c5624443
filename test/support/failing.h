/* Allocations that fail on request. One file of a program includes this, and the program is linked
 * with --wrap for each of the functions below. */
#ifndef SPROF_TEST_FAILING_H
#define SPROF_TEST_FAILING_H

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Allocations are counted down, and the one that finds 0 fails. */
static atomic_long countdown = -1;
static bool stays_failed;
static atomic_bool refused;

/* Lets `allowed` allocations pass, or all for -1. The next fails, and `for_good` all after it. */
static inline void fail_allocation(long allowed, bool for_good) {
  refused = false;
  stays_failed = for_good;
  countdown = allowed;
}

static inline void stop_failing_allocations(void) {
  countdown = -1;
  stays_failed = false;
}

static inline bool allocation_has_failed(void) { return refused; }

static bool refuses(void) {
  if (!(stays_failed && refused) && countdown-- != 0)
    return false;
  refused = true;
  errno = ENOMEM;
  return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker's names */
#define WRAP(name, parameters, arguments)                                                          \
  void *__real_##name parameters;                                                                  \
  void *__wrap_##name parameters { return refuses() ? NULL : __real_##name arguments; }
WRAP(malloc, (size_t size), (size))
WRAP(calloc, (size_t count, size_t size), (count, size))
WRAP(realloc, (void *block, size_t size), (block, size))
WRAP(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(strdup, (const char *text), (text))
WRAP(strndup, (const char *text, size_t size), (text, size))
WRAP(libdeflate_alloc_compressor, (int level), (level))
WRAP(libdeflate_alloc_decompressor, (void), ())
WRAP(ZSTD_createCCtx, (void), ())
WRAP(ZSTD_createDCtx, (void), ())
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

#endif
