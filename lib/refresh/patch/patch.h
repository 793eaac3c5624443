/* The inside of a patch. Whatever has two sides is indexed by SPROF_OLD and SPROF_NEW.
 *
 *   file --> blocks: runs of removed and added lines, with unchanged lines between them
 *        +-> for each side, the lines whose text the diff shows, by number
 *
 * Lines count from 1, and 0 is no line. */
#ifndef SPROF_REFRESH_PATCH_PATCH_H
#define SPROF_REFRESH_PATCH_PATCH_H

#include "base/strings.h"

#include <sampleprof/diff.h>
#include <sampleprof/refresh.h>

/* Sums of line numbers stay far from overflow. */
enum { SPROF_MAX_SOURCE_LINE = 1 << 28 };

typedef struct sprof_patch_line {
  const char *text; /* without the sign and the line's end */
  uint32_t size;
  uint32_t number[2];
  uint32_t file;
  uint32_t place; /* its line in the diff */
} sprof_patch_line;

/* On a side where it has no lines, it stands before line `start`. */
typedef struct sprof_block {
  uint32_t start[2];
  uint32_t end[2];
} sprof_block;

typedef struct sprof_range {
  uint32_t first;
  uint32_t end;
} sprof_range;

typedef struct sprof_patch_file {
  const char *path[2]; /* without "." and "x/.."; NULL on a side that lacks the file */
  sprof_range blocks;
  sprof_range shown[2];
  uint32_t place;
} sprof_patch_file;

struct sprof_patch {
  const char *label;
  SPROF_ARRAY(sprof_patch_file) files;
  SPROF_ARRAY(sprof_block) blocks;
  SPROF_ARRAY(sprof_patch_line) lines;
  SPROF_ARRAY(uint32_t) shown[2]; /* indexes of lines */
  /* The line of the diff that first names a source file or folder without showing it; or 0. */
  uint32_t hidden_place;
  sprof_string_set hidden_names; /* the base names of such files */
  sprof_pool pool;
};

/* Whether the path ends as that of a file of code does. */
bool sprof_is_source_path(const char *path, size_t size);

/* Stores the path that a header line gives, unquoted and tidied, in `pool`. */
sprof_error *sprof_patch_path(sprof_span field, sprof_pool *pool, const char **out);

/* The position in `shown[side]` of the file's first line that is not above `number`. */
uint32_t sprof_patch_seek(const sprof_patch *patch, uint32_t file, int side, uint32_t number);

static inline const sprof_patch_line *sprof_patch_shown(const sprof_patch *patch, int side,
                                                        uint32_t position) {
  return &patch->lines.items[patch->shown[side].items[position]];
}

/* NULL if the diff does not show that line. */
const sprof_patch_line *sprof_patch_line_at(const sprof_patch *patch, uint32_t file, int side,
                                            uint32_t number);

/* The index of the file's first block that ends after that line, or the end of its blocks. */
uint32_t sprof_patch_block_from(const sprof_patch *patch, uint32_t file, int side, uint32_t number);

/* The number of an unchanged line on the other side, or 0 for a removed or added one. */
uint32_t sprof_patch_across(const sprof_patch *patch, uint32_t file, int side, uint32_t number);

#endif
