/* Making errors, and passing warnings and progress to the host. */
#ifndef SPROF_BASE_ERROR_H
#define SPROF_BASE_ERROR_H

#include <sampleprof/base.h>
#include <stdarg.h>

#define SPROF_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define SPROF_ERROR_MAKER __attribute__((returns_nonnull, cold, warn_unused_result))

/* Returns the call's error from the enclosing function, if there is one. */
#define SPROF_TRY(call)                                                                            \
  do {                                                                                             \
    sprof_error *tried = (call);                                                                   \
    if (tried)                                                                                     \
      return tried;                                                                                \
  } while (0)

/* None of these fails: without memory they give the static out-of-memory error. */
SPROF_ERROR_MAKER sprof_error *sprof_no_memory(void);
SPROF_ERROR_MAKER sprof_error *sprof_fail(int32_t code, const char *format, ...) SPROF_PRINTF(2);
SPROF_ERROR_MAKER sprof_error *sprof_fail_va(int32_t code, const char *format, va_list arguments);
/* "PATH: cannot ACTION: <errno>". */
SPROF_ERROR_MAKER sprof_error *sprof_fail_errno(const char *path, const char *action);

/* Each adds a part of the place unless the error has it already, and passes NULL through.
 * `section` is static text, or NULL. */
sprof_error *sprof_error_in_file(sprof_error *error, const char *path);
sprof_error *sprof_error_at_line(sprof_error *error, uint64_t line);
sprof_error *sprof_error_at_offset(sprof_error *error, const char *section, uint64_t offset);

/* A caller's host, or NULL, as a struct of this version's size. Read a host in no other way. */
sprof_host sprof_host_copy(const sprof_host *host);
/* Gives `warning` to the host, which may be NULL. Frees it and returns NULL if the work may go on;
 * returns it if not. */
sprof_error *sprof_warn(const sprof_host *host, sprof_error *warning);
void sprof_progress(const sprof_host *host, const char *stage, uint64_t done, uint64_t total);
/* From 1 to SPROF_MAX_THREADS. */
uint32_t sprof_host_threads(const sprof_host *host);
enum { SPROF_MAX_THREADS = 64 };

/* Copies a caller's sized options, or NULL, into a struct of this version's size. */
sprof_error *sprof_options_copy(void *copy, size_t size, const void *options);
/* Refuses a caller's flags that are not among `known`. `what` names their kind, as "merge". */
sprof_error *sprof_check_flags(uint64_t flags, uint64_t known, const char *what);
/* Refuses a caller's NULL. Opening an input or an output does this already. */
static inline sprof_error *sprof_check_path(const char *path) {
  return path ? NULL : sprof_fail(SPROF_ERROR_ARGUMENT, "the path is NULL");
}

/* A name as C text for a message: a GUID in decimal, and a long name cut short. */
typedef struct sprof_label {
  char text[256];
} sprof_label;
sprof_label sprof_label_of(sprof_name name);

#endif
