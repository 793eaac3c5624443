/* Running a pattern's steps on all paths at once.
 *
 * A state is what the text so far leaves: one byte for the kind of its last character, then the
 * 32-bit numbers of the steps that wait for the next. A move from a state is worked out once, in
 * time that follows the pattern's size, and looked up from then on. */
#include "edit/pattern/pattern.h"

#include <assert.h>
#include <stdlib.h>

enum { TEXT_EDGE, WORD_CHARACTER, OTHER_CHARACTER };

/* Where a move leads. State number N is FIRST_STATE + N, and state 0 is the start of a text. */
enum { UNKNOWN, OUT_OF_MEMORY, MATCHED, FIRST_STATE };

/* States can multiply without end, so past either of these all are forgotten. */
enum { MAX_STATES = 4096, MAX_STATE_BYTES = 16 << 20 };

static uint8_t kind_of(uint32_t byte) {
  if (byte == SPROF_END_OF_TEXT)
    return TEXT_EDGE;
  bool is_word = (byte | 0x20) - 'a' < 26 || byte - '0' < 10 || byte == '_';
  return is_word ? WORD_CHARACTER : OTHER_CHARACTER;
}

static uint32_t enter_state(sprof_matcher *matcher, sprof_span state) {
  uint32_t id = sprof_string_set_intern(&matcher->states, state);
  if (id == SPROF_NONE ||
      (id == matcher->moves.count && !SPROF_PUSH(matcher->moves, (sprof_moves){{UNKNOWN}})))
    return OUT_OF_MEMORY;
  return FIRST_STATE + id;
}

static bool forget_states(sprof_matcher *matcher) {
  static const uint8_t start = TEXT_EDGE;
  sprof_string_set_free(&matcher->states);
  matcher->states = (sprof_string_set){0};
  matcher->moves.count = 0;
  return enter_state(matcher, (sprof_span){&start, 1}) == FIRST_STATE;
}

/* The place between two characters, and how many steps have been reached there. */
typedef struct gap {
  sprof_matcher *matcher;
  uint8_t before;
  uint8_t after;
  uint32_t count;
} gap;

static void reach(gap *here, uint32_t step) {
  if (!here->matcher->is_reached[step])
    here->matcher->reached[here->count++] = step;
  here->matcher->is_reached[step] = true;
}

static bool holds(const gap *here, sprof_step_kind kind) {
  if (kind == SPROF_STEP_TEXT_START || kind == SPROF_STEP_TEXT_END)
    return (kind == SPROF_STEP_TEXT_START ? here->before : here->after) == TEXT_EDGE;
  return (here->before == WORD_CHARACTER) == (kind == SPROF_STEP_WORD_END) &&
         (here->after == WORD_CHARACTER) == (kind == SPROF_STEP_WORD_START);
}

/* Adds the steps that follow without taking a byte, through anchors of these two kinds. */
static void spread(gap *here, const sprof_pattern *pattern, sprof_step_kind start,
                   sprof_step_kind end) {
  for (uint32_t i = 0; i < here->count; i++) {
    uint32_t at = here->matcher->reached[i];
    assert(at < pattern->steps.count);
    sprof_step step = pattern->steps.items[at];
    if (step.kind == SPROF_STEP_JUMP || step.kind == SPROF_STEP_FORK)
      reach(here, at + (uint32_t)step.operand);
    if (step.kind == SPROF_STEP_FORK ||
        ((step.kind == start || step.kind == end) && holds(here, step.kind)))
      reach(here, at + 1);
  }
}

static bool takes(const sprof_pattern *pattern, sprof_step step, uint32_t byte) {
  if (step.kind == SPROF_STEP_SET)
    return byte != SPROF_END_OF_TEXT &&
           sprof_bits_have(pattern->sets.items[step.operand].bits, byte);
  return step.kind == SPROF_STEP_BYTE && (uint32_t)step.operand == byte;
}

/* Fills `matcher->next_state`, and tells whether a match ends before `byte`. */
static bool advance(const sprof_pattern *pattern, sprof_matcher *matcher, sprof_span state,
                    uint32_t byte) {
  gap here = {.matcher = matcher, .before = state.data[0], .after = kind_of(byte)};
  reach(&here, 0); /* a match may start anywhere */
  for (size_t at = 1; at < state.size; at += sizeof(uint32_t))
    reach(&here, sprof_load32(state.data + at));
  /* LLVM tries the anchors in this order, so "$[[:>:]]" can match and "[[:>:]]$" cannot. */
  spread(&here, pattern, SPROF_STEP_TEXT_START, SPROF_STEP_TEXT_END);
  spread(&here, pattern, SPROF_STEP_WORD_START, SPROF_STEP_WORD_END);

  bool matched = matcher->is_reached[pattern->steps.count - 1];
  matcher->next_state.size = 0;
  sprof_put_byte(&matcher->next_state, here.after);
  for (uint32_t i = 0; i < here.count; i++) {
    uint32_t at = matcher->reached[i];
    matcher->is_reached[at] = false;
    if (takes(pattern, pattern->steps.items[at], byte))
      sprof_put_u32(&matcher->next_state, at + 1);
  }
  return matched;
}

static uint32_t learn_move(const sprof_pattern *pattern, sprof_matcher *matcher, uint32_t id,
                           uint32_t byte) {
  sprof_strings states = sprof_string_set_view(&matcher->states);
  if (advance(pattern, matcher, sprof_strings_at(&states, id), byte))
    return matcher->moves.items[id].by_byte[byte] = MATCHED;
  bool is_full = states.count == MAX_STATES || matcher->states.bytes.size > MAX_STATE_BYTES;
  if (matcher->next_state.failed || (is_full && !forget_states(matcher)))
    return OUT_OF_MEMORY;
  uint32_t next = enter_state(matcher, sprof_buffer_span(&matcher->next_state));
  if (!is_full)
    matcher->moves.items[id].by_byte[byte] = next;
  return next;
}

static bool prepare(const sprof_pattern *pattern, sprof_matcher *matcher) {
  matcher->reached = sprof_allocate(pattern->steps.count, sizeof *matcher->reached);
  matcher->is_reached = sprof_allocate_zeroed(pattern->steps.count, sizeof *matcher->is_reached);
  return matcher->reached && matcher->is_reached && forget_states(matcher);
}

sprof_error *sprof_pattern_search(const sprof_pattern *pattern, sprof_matcher *matcher,
                                  sprof_span text, bool *found) {
  uint32_t state = matcher->moves.count || prepare(pattern, matcher) ? FIRST_STATE : OUT_OF_MEMORY;
  for (size_t i = 0; i <= text.size && state >= FIRST_STATE; i++) {
    uint32_t id = state - FIRST_STATE, byte = i < text.size ? text.data[i] : SPROF_END_OF_TEXT;
    state = matcher->moves.items[id].by_byte[byte];
    if (SPROF_UNLIKELY(state == UNKNOWN))
      state = learn_move(pattern, matcher, id, byte);
  }
  *found = state == MATCHED;
  if (state != OUT_OF_MEMORY)
    return NULL;
  sprof_matcher_free(matcher);
  return sprof_no_memory();
}

void sprof_matcher_free(sprof_matcher *matcher) {
  sprof_string_set_free(&matcher->states);
  sprof_buffer_free(&matcher->next_state);
  free(matcher->moves.items);
  free(matcher->reached);
  free(matcher->is_reached);
  *matcher = (sprof_matcher){0};
}
