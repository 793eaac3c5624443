/* Carrying a profile over to a later version of its program: lines follow a diff, and names follow
 * the new program's. */
#ifndef SAMPLEPROF_REFRESH_H
#define SAMPLEPROF_REFRESH_H

#include "match.h"

/* A unified diff of source files, as git and `diff -ru` write one. It never changes. */
typedef struct sprof_patch sprof_patch;

/* Reads `path`, which may be compressed, or standard input for "-". */
SPROF_API sprof_error *sprof_patch_read(const char *path, sprof_patch **out);
/* `label` names the text in errors, and may be NULL. Nothing is borrowed. */
SPROF_API sprof_error *sprof_patch_parse(const char *text, size_t size, const char *label,
                                         sprof_patch **out);
SPROF_API void sprof_patch_free(sprof_patch *patch);
/* The files that it changes, adds, deletes or renames. */
SPROF_API size_t sprof_patch_file_count(const sprof_patch *patch);

/* Each part may be left out, but a patch needs `profiled`, and `name_class` needs `program`. */
typedef struct sprof_refresh_options {
  size_t size; /* sizeof(sprof_refresh_options) */
  const sprof_host *host;
  const sprof_sources *profiled; /* the binary that ran; it also spells the names behind GUIDs */
  const sprof_patch *patch;      /* from that binary's source to the new one */
  const sprof_program *program;  /* the new one */
  /* One number, not 0, for all names that mean the same function; or 0. See llvm_remapping.h. */
  uint64_t (*name_class)(void *context, const char *name, size_t size);
  void *name_class_context;
} sprof_refresh_options;

/* What became of a function. Later versions may add more. */
enum {
  SPROF_REPAIR_MOVED = 0,     /* some of its records have new lines */
  SPROF_REPAIR_RENAMED = 1,   /* to `new_name` */
  SPROF_REPAIR_DROPPED = 2,   /* some of its lines are deleted, or all of it is */
  SPROF_REPAIR_AMBIGUOUS = 3, /* this and the next three are left as they were */
  SPROF_REPAIR_CHECKSUM = 4,  /* its CFG has changed */
  SPROF_REPAIR_UNPLACED = 5,  /* the profiled binary or the patch does not say where it is */
  SPROF_REPAIR_ABSENT = 6,    /* the program lacks it */
  SPROF_REPAIR_SPLIT = 7      /* some of its records are those of a new function now */
};

/* Only the library makes these two structs; later versions may add fields at the end. */
typedef struct sprof_repair {
  sprof_name name;     /* the old one, spelled if the profiled binary has it */
  sprof_name new_name; /* or zeroed */
  uint64_t samples;    /* that it concerns, wherever the function is inlined as well */
  const char *detail;  /* for people, escaped for display */
  uint32_t kind;
  uint32_t reserved;
} sprof_repair;

typedef struct sprof_repair_total {
  uint64_t functions;
  uint64_t samples;
} sprof_repair_total;

typedef struct sprof_refresh sprof_refresh;

/* A patch that does not fit the profiled binary is SPROF_ERROR_INCOMPATIBLE. The result borrows
 * nothing. */
SPROF_API sprof_error *sprof_refresh_new(const sprof_profile *profile,
                                         const sprof_refresh_options *options, sprof_refresh **out);
SPROF_API void sprof_refresh_free(sprof_refresh *refresh);

/* The new profile. To keep it longer than `refresh`, retain it. */
SPROF_API const sprof_profile *sprof_refresh_profile(const sprof_refresh *refresh);
/* Repairs are numbered by samples, most first. NULL past the last. */
SPROF_API const sprof_repair *sprof_refresh_repair(const sprof_refresh *refresh, size_t index);
/* The sum of the repairs of one kind, and the word for it: "moved", "renamed" and so on. Both are
 * NULL past the last kind. */
SPROF_API const sprof_repair_total *sprof_refresh_total(const sprof_refresh *refresh,
                                                        uint32_t kind);
SPROF_API const char *sprof_repair_kind_name(uint32_t kind);

#endif
