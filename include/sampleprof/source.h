/* Where a binary's functions are in the source, in plain data. A profile counts lines from the
 * first of each function; this says which file and line that is.
 *
 * <sampleprof/debuginfo.h> reads it from DWARF, and a program may fill the structs itself. Whoever
 * does owns all that they point to. Those that come in arrays never change. */
#ifndef SAMPLEPROF_SOURCE_H
#define SAMPLEPROF_SOURCE_H

#include "base.h"

typedef struct sprof_source_file {
  const char *path;      /* joined to `directory` if it was relative, without "." and "x/.." */
  const char *directory; /* where the compiler ran, or "" */
  const uint8_t *md5;    /* 16 bytes, of the text that was compiled; NULL if it is not known */
} sprof_source_file;

enum { SPROF_SOURCE_LINE_INLINED = 1 /* `callee` is inlined here, and not called */ };

/* A location at which some copy of a function has code. There is one for its instructions, and one
 * for each function that is known to be inlined or called there. */
typedef struct sprof_source_line {
  sprof_location location; /* as a line-based profile has it: the offset is modulo 65536 */
  uint32_t file;           /* not the function's own where its body includes another */
  uint32_t line;           /* in that file; 0 for code that belongs to no one line */
  uint32_t callee;         /* the index of a function, or SPROF_NONE for instructions */
  uint32_t flags;
} sprof_source_line;

enum {
  SPROF_SOURCE_OUT_OF_LINE = 1, /* it has code of its own */
  SPROF_SOURCE_INLINED = 2      /* it has code inside another function */
};

/* All the copies that have one name, file and first line. */
typedef struct sprof_source_function {
  sprof_name name; /* the linkage name */
  uint32_t file;   /* SPROF_NONE if it is not known */
  uint32_t first_line;
  uint32_t flags;
  /* The next function of the same name, or SPROF_NONE. Static functions of different files may
   * share a name, and a profile then holds their sum. */
  uint32_t namesake;
  const sprof_source_line *lines; /* by location, without repeats */
  size_t line_count;
} sprof_source_function;

enum {
  SPROF_SOURCES_FS = 1,     /* the discriminators are flow-sensitive */
  SPROF_SOURCES_PROBES = 2, /* the binary has pseudo probes */
  /* Locations are probe ids. A block's probe has the line of the code that follows it. */
  SPROF_SOURCES_BY_PROBE = 4
};

/* One binary. */
typedef struct sprof_sources {
  const char *label; /* what to call it in messages, or NULL */
  const sprof_source_file *files;
  const sprof_source_function *functions;
  uint32_t file_count;
  uint32_t function_count;
  uint32_t flags;
  uint32_t reserved;
} sprof_sources;

#endif
