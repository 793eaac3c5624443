/* Lines of source, reduced to what comparing them needs. The text is read as C, C++ and Rust all
 * allow, one line at a time and without a parser. */
#ifndef SPROF_REFRESH_PATCH_ROWS_H
#define SPROF_REFRESH_PATCH_ROWS_H

#include "refresh/patch/patch.h"

enum {
  SPROF_ROW_EMPTY, /* blanks, comments or a directive */
  SPROF_ROW_BRACE, /* punctuation alone */
  SPROF_ROW_CODE,
  SPROF_ROW_UNSEEN /* unchanged, and not shown */
};

/* The directives of conditional compilation. */
enum { SPROF_ROW_IF = 1, SPROF_ROW_ELSE, SPROF_ROW_ENDIF };

/* What the first word of a row starts. */
enum { SPROF_ROW_LOOP = 1, SPROF_ROW_BRANCH };

typedef struct sprof_row {
  uint64_t hash;      /* of the text without blanks and comments */
  uint64_t tokens[2]; /* a Bloom filter */
  uint32_t number;
  uint32_t across; /* its number on the other side if the diff leaves it alone, or 0 */
  uint32_t pair;   /* the index of the row that it is aligned with, or SPROF_NONE */
  int32_t depth;   /* opening braces less closing ones */
  uint16_t indent;
  uint8_t kind;
  uint8_t directive; /* or 0 */
  uint8_t control;   /* or 0 */
  bool has_code;     /* in the new program, if its lines are known */
  bool is_closing;   /* it starts with a closing brace */
} sprof_row;

typedef SPROF_ARRAY(sprof_row) sprof_rows;

/* `*is_in_comment` carries a block comment from one line to the next. */
sprof_row sprof_row_of(const sprof_patch_line *line, int side, bool *is_in_comment);

/* Whether it has only blanks and comments. */
bool sprof_line_is_empty(const sprof_patch_line *line);

/* Reads a file's lines on one side, one after another. */
typedef struct sprof_row_reader {
  const sprof_patch *patch;
  uint32_t file;
  int side;
  uint32_t number; /* of the next */
  uint32_t position;
  bool is_in_comment;
} sprof_row_reader;

sprof_row_reader sprof_rows_from(const sprof_patch *patch, uint32_t file, int side,
                                 uint32_t number);
sprof_row sprof_row_next(sprof_row_reader *reader);

enum { SPROF_SAME_TEXT = 100, SPROF_LIKE_TEXT = 50 };

/* From 0 up to SPROF_SAME_TEXT, which only equal rows reach. */
uint32_t sprof_row_likeness(const sprof_row *a, const sprof_row *b);

/* The next identifier of a line from `*at` on, or an empty one. `*is_called` tells whether a
 * parenthesis follows it, perhaps after template arguments. */
sprof_name sprof_next_identifier(const sprof_patch_line *line, size_t *at, bool *is_called);
/* The first place at which a linkage name has the identifier, with the length that mangling puts
 * before it; or an empty name. */
sprof_name sprof_find_identifier(sprof_name name, sprof_name identifier);
/* The identifier by which the line names the function, or an empty one. */
sprof_name sprof_own_identifier(const sprof_patch_line *line, sprof_name function);
/* Whether the line may be the head of a definition, and is no statement or declaration. */
bool sprof_may_define(const sprof_patch_line *line);
/* The same for a line that the diff adds, by the lines below it too. */
bool sprof_may_be_new_head(const sprof_patch *patch, const sprof_patch_line *line);

uint64_t sprof_identifier_hash(sprof_name identifier);

#endif
