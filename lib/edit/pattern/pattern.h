/* Regular expressions in LLVM's dialect, which is POSIX's extended one on bytes, in any locale.
 *
 * A match takes time in proportion to the text. That rules out libc's matcher, which starts again
 * at each byte, and those that backtrack. TRE is linear, but misses matches such as "x(^|$)" and
 * cannot compile a choice of a few thousand names. */
#ifndef SPROF_EDIT_PATTERN_PATTERN_H
#define SPROF_EDIT_PATTERN_PATTERN_H

#include "base/strings.h"

/* Each step goes on to the next one, if it goes on at all, unless it says otherwise. */
typedef enum sprof_step_kind {
  SPROF_STEP_BYTE, /* takes the byte `operand` */
  SPROF_STEP_SET,  /* takes a byte of set number `operand` */
  SPROF_STEP_JUMP, /* goes `operand` steps on, or back */
  SPROF_STEP_FORK, /* goes both there and to the next */
  SPROF_STEP_TEXT_START,
  SPROF_STEP_TEXT_END,
  SPROF_STEP_WORD_START,
  SPROF_STEP_WORD_END,
  SPROF_STEP_MATCH
} sprof_step_kind;

typedef struct sprof_step {
  sprof_step_kind kind;
  int32_t operand;
} sprof_step;

typedef struct sprof_byte_set {
  uint64_t bits[4];
} sprof_byte_set;

/* A nondeterministic automaton that starts at step 0. Threads may share one. */
typedef struct sprof_pattern {
  SPROF_ARRAY(sprof_step) steps;
  SPROF_ARRAY(sprof_byte_set) sets;
  /* The first two bytes, such as "\w", that are literal here and an operator in other dialects. */
  const char *false_friend;
} sprof_pattern;

/* Fills a zeroed pattern, which is to be freed after a failure too. What LLVM refuses is refused,
 * and so are back-references and named collating elements. */
sprof_error *sprof_pattern_compile(sprof_pattern *pattern, const char *text);
void sprof_pattern_free(sprof_pattern *pattern);

enum { SPROF_END_OF_TEXT = 256 };

typedef struct sprof_moves {
  uint32_t by_byte[SPROF_END_OF_TEXT + 1];
} sprof_moves;

/* As much of one pattern's deterministic automaton as one thread has needed. Zeroed, it is ready.
 */
typedef struct sprof_matcher {
  sprof_string_set states;
  SPROF_ARRAY(sprof_moves) moves; /* by state */
  /* For working out a move. */
  sprof_buffer next_state;
  uint32_t *reached; /* steps, in order of arrival */
  bool *is_reached;  /* by step */
  SPROF_OWN_CACHE_LINES;
} sprof_matcher;

/* Sets `*found` to whether the pattern matches anywhere in the text. */
sprof_error *sprof_pattern_search(const sprof_pattern *pattern, sprof_matcher *matcher,
                                  sprof_span text, bool *found);
void sprof_matcher_free(sprof_matcher *matcher);

#endif
