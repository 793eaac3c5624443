/* What every other header shares: the version, errors, names and the host's services.
 *
 * Conventions of the whole API:
 * - A call that can fail returns sprof_error *, NULL on success. Handles come back through
 *   out-parameters, which are NULL after a failure. A lookup miss is not an error.
 * - An options struct begins with its own size, and zero selects each default. A NULL options
 *   pointer selects them all.
 * - A flag bit that this version does not know is SPROF_ERROR_UNSUPPORTED, and so is a field past
 *   the end of its options that is not zero.
 * - A NULL path is SPROF_ERROR_ARGUMENT. An index or side out of range gives 0, NULL, an empty name
 *   or SPROF_NONE, or SPROF_ERROR_ARGUMENT from a call that can fail.
 * - Every free and release function accepts NULL.
 * - The library never prints or exits, and starts threads only when the host asks. */
#ifndef SAMPLEPROF_BASE_H
#define SAMPLEPROF_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SPROF_API extern "C" __attribute__((visibility("default")))
#else
#define SPROF_API __attribute__((visibility("default")))
#endif

#define SPROF_VERSION "0.2.0"

/* The index or id of something that is not there. */
#define SPROF_NONE UINT32_MAX

/* The version of the library that is running, which may be later than SPROF_VERSION. */
SPROF_API const char *sprof_version(void);

typedef struct sprof_error sprof_error;

/* Error codes. Later versions may add more. */
enum {
  SPROF_ERROR_NO_MEMORY = 1,
  SPROF_ERROR_IO = 2,           /* the system refused a read or a write */
  SPROF_ERROR_UNRECOGNIZED = 3, /* the input is not a sample profile */
  SPROF_ERROR_MALFORMED = 4,    /* the input is damaged or breaks its format's rules */
  SPROF_ERROR_UNSUPPORTED = 5,  /* a version, flag or conversion that the library lacks */
  SPROF_ERROR_LIMIT = 6,        /* one of the limits below */
  SPROF_ERROR_ARGUMENT = 7,     /* the caller's mistake */
  SPROF_ERROR_INCOMPATIBLE = 8, /* profiles of kinds that do not mix */
  SPROF_ERROR_LOSS = 9,         /* data that the result cannot hold */
  SPROF_ERROR_OVERFLOW = 10,    /* a count stopped at UINT64_MAX */
  SPROF_ERROR_CONFLICT = 11     /* one function with two CFG checksums */
};

/* Input past a limit is refused with SPROF_ERROR_LIMIT. */
enum {
  SPROF_MAX_INLINE_DEPTH = 1000,
  SPROF_MAX_CONTEXT_LENGTH = 65536,
  SPROF_MAX_NAME_SIZE = 16 * 1024 * 1024
};

/* Makes an error with a copy of `cause`, for callbacks and bindings. Never returns NULL.
 * Without a cause, the code is SPROF_ERROR_ARGUMENT. */
SPROF_API sprof_error *sprof_error_new(int32_t code, const char *cause);
SPROF_API void sprof_error_free(sprof_error *error);

SPROF_API int32_t sprof_error_code(const sprof_error *error);
/* The place and the cause on one line, with control bytes escaped. The error owns the text. */
SPROF_API const char *sprof_error_message(const sprof_error *error);
/* The parts of the message. An unknown path or section is NULL, an unknown line is 0 and an
 * unknown offset is UINT64_MAX. Offsets count from the start of the file, or from the start of
 * the inflated bytes of a compressed section. */
SPROF_API const char *sprof_error_cause(const sprof_error *error);
SPROF_API const char *sprof_error_path(const sprof_error *error);
SPROF_API const char *sprof_error_section(const sprof_error *error);
SPROF_API uint64_t sprof_error_offset(const sprof_error *error);
SPROF_API uint64_t sprof_error_line(const sprof_error *error);

/* What the calling program lends to a long operation. Callbacks run on the calling thread.
 * A host whose `size` is 0 is taken to have the fields up to `context`. */
typedef struct sprof_host {
  size_t size;    /* sizeof(sprof_host) */
  size_t threads; /* at most this many at once; 0 and 1 start none. Results never depend on it */
  /* Told of each loss that need not stop the work. `warning` is borrowed. Returning false stops
   * the operation, which then fails with that warning. */
  bool (*on_warning)(void *context, const sprof_error *warning);
  void (*on_progress)(void *context, const char *stage, uint64_t done, uint64_t total);
  void *context;
} sprof_host;

/* A function's name: `size` bytes at `text`, with no NUL promised after them. In an MD5 profile
 * `text` is NULL and only `guid` is known. `guid` is ignored when there is text. */
typedef struct sprof_name {
  const char *text;
  size_t size;
  uint64_t guid;
} sprof_name;

/* The name that borrows a C string. */
SPROF_API sprof_name sprof_name_of(const char *text);

/* A line counted from the function's first, or a probe id, and its discriminator. */
typedef struct sprof_location {
  uint32_t line;
  uint32_t discriminator;
} sprof_location;

#endif
