/* From the text of a regular expression to its steps. Jumps are relative, so the steps of a part
 * can be moved and copied as they are. */
#include "edit/pattern/pattern.h"

#include <stdlib.h>

enum { MAX_REPEATS = 255, UNBOUNDED = MAX_REPEATS + 1, MAX_NESTING = 255, MAX_STEPS = 1 << 22 };

/* A failed parser keeps its first error and is at the end of the text. */
typedef struct parser {
  sprof_pattern *out;
  const char *text;
  const char *at;
  uint32_t nesting;
  sprof_error *error;
} parser;

static void refuse(parser *in, const char *cause) {
  if (!in->error)
    in->error = sprof_fail(SPROF_ERROR_ARGUMENT, "the pattern '%s' is not valid at byte %td: %s",
                           sprof_label_of(sprof_name_of(in->text)).text, in->at - in->text, cause);
  in->at = "";
}

static void run_out_of_memory(parser *in) {
  in->error = in->error ? in->error : sprof_no_memory();
  in->at = "";
}

static bool sees(const parser *in, const char *text) {
  return strncmp(in->at, text, strlen(text)) == 0;
}

static bool take(parser *in, const char *text) {
  bool is_next = sees(in, text);
  in->at += is_next ? strlen(text) : 0;
  return is_next;
}

static bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

static void add_steps(parser *in, const sprof_step *steps, size_t count) {
  if (in->out->steps.count + count > MAX_STEPS)
    refuse(in, "it is too large, with its repetitions written out");
  else if (!SPROF_RESERVE(in->out->steps, count))
    run_out_of_memory(in);
  for (size_t i = 0; !in->error && i < count; i++)
    in->out->steps.items[in->out->steps.count++] = steps[i];
}

static void add_step(parser *in, sprof_step_kind kind, int32_t operand) {
  add_steps(in, &(sprof_step){kind, operand}, 1);
}

static void add_set(parser *in, sprof_byte_set set, bool inverted) {
  for (size_t i = 0; inverted && i < SPROF_COUNT_OF(set.bits); i++)
    set.bits[i] = ~set.bits[i];
  add_step(in, SPROF_STEP_SET, (int32_t)in->out->sets.count);
  if (!SPROF_PUSH(in->out->sets, set))
    run_out_of_memory(in);
}

static void add_range(sprof_byte_set *set, uint8_t first, uint8_t last) {
  for (size_t byte = first; byte <= last; byte++)
    sprof_bits_add(set->bits, byte);
}

static void parse_class(parser *in, sprof_byte_set *set) {
  static const struct {
    const char *name;
    const char *ranges; /* the first and the last byte of each */
  } classes[] = {{"alnum:]", "09AZaz"},   {"alpha:]", "AZaz"},
                 {"blank:]", "\t\t  "},   {"cntrl:]", "\1\37\177\177"},
                 {"digit:]", "09"},       {"graph:]", "!~"},
                 {"lower:]", "az"},       {"print:]", " ~"},
                 {"punct:]", "!/:@[`{~"}, {"space:]", "\t\r  "},
                 {"upper:]", "AZ"},       {"xdigit:]", "09AFaf"}};
  for (size_t i = 0; i < SPROF_COUNT_OF(classes); i++) {
    if (take(in, classes[i].name)) {
      for (const char *range = classes[i].ranges; *range; range += 2)
        add_range(set, (uint8_t)range[0], (uint8_t)range[1]);
      return;
    }
  }
  refuse(in, "there is no such character class");
}

static uint8_t parse_listed_byte(parser *in) {
  if (*in->at)
    return (uint8_t)*in->at++;
  refuse(in, "a [ is not closed");
  return 0;
}

/* What follows "[." or "[=". */
static uint8_t parse_element(parser *in, const char *closing) {
  uint8_t byte = parse_listed_byte(in);
  if (!take(in, closing))
    refuse(in, "a collating element must be a single character");
  return byte;
}

static uint8_t parse_range_end(parser *in) {
  return take(in, "[.") ? parse_element(in, ".]") : parse_listed_byte(in);
}

static void parse_range(parser *in, sprof_byte_set *set) {
  if (sees(in, "-"))
    refuse(in, "a - must be first or last in brackets, or part of a range");
  uint8_t first = parse_range_end(in);
  uint8_t last = !sees(in, "-]") && take(in, "-") ? parse_range_end(in) : first;
  /* To LLVM such a range means one thing where char is signed, and another where it is not. */
  if ((first ^ last) & 0x80)
    refuse(in, "a range cannot leave ASCII");
  if (first > last)
    refuse(in, "a range ends before it starts");
  add_range(set, first, last);
}

static void parse_brackets(parser *in) {
  sprof_byte_set set = {0};
  bool inverted = take(in, "^");
  if (sees(in, "]") || sees(in, "-"))
    sprof_bits_add(set.bits, parse_listed_byte(in));
  while (!in->error && !sees(in, "]") && !sees(in, "-]")) {
    if (take(in, "[:"))
      parse_class(in, &set);
    else if (take(in, "[="))
      sprof_bits_add(set.bits, parse_element(in, "=]"));
    else
      parse_range(in, &set);
  }
  if (take(in, "-"))
    sprof_bits_add(set.bits, '-');
  take(in, "]");
  add_set(in, set, inverted);
}

static bool sees_repetition(const parser *in) {
  return sees(in, "*") || sees(in, "+") || sees(in, "?") || (sees(in, "{") && is_digit(in->at[1]));
}

static void parse_literal(parser *in) {
  bool is_escaped = sees(in, "\\");
  if (is_escaped && !in->at[1]) {
    refuse(in, "it ends in a backslash");
  } else if (is_escaped && is_digit(in->at[1]) && in->at[1] != '0') {
    refuse(in, "back-references are not supported");
  } else {
    if (!in->out->false_friend && (is_escaped ? !!strchr("bBdDsSwW<>", in->at[1]) : sees(in, "{,")))
      in->out->false_friend = in->at;
    in->at += is_escaped;
    add_step(in, SPROF_STEP_BYTE, (uint8_t)*in->at++);
  }
}

static void parse_alternatives(parser *in);

/* NOLINTBEGIN(misc-no-recursion): no deeper than MAX_NESTING */
static void parse_group(parser *in) {
  if (++in->nesting > MAX_NESTING)
    refuse(in, "its parentheses are nested too deeply");
  if (*in->at && !sees(in, ")"))
    parse_alternatives(in);
  if (!take(in, ")"))
    refuse(in, "a ( is not closed");
  in->nesting--;
}

static void parse_atom(parser *in) {
  if (sees_repetition(in))
    refuse(in, "there is nothing to repeat");
  else if (take(in, "^"))
    add_step(in, SPROF_STEP_TEXT_START, 0);
  else if (take(in, "$"))
    add_step(in, SPROF_STEP_TEXT_END, 0);
  else if (take(in, "[[:<:]]"))
    add_step(in, SPROF_STEP_WORD_START, 0);
  else if (take(in, "[[:>:]]"))
    add_step(in, SPROF_STEP_WORD_END, 0);
  else if (take(in, "["))
    parse_brackets(in);
  else if (take(in, "."))
    add_set(in, (sprof_byte_set){0}, true);
  else if (take(in, "("))
    parse_group(in);
  else
    parse_literal(in);
}

static uint32_t parse_count(parser *in) {
  uint32_t count = 0;
  while (is_digit(*in->at) && count <= MAX_REPEATS)
    count = (count * 10) + (uint32_t)(*in->at++ - '0');
  if (count > MAX_REPEATS)
    refuse(in, "a count in braces is at most 255");
  return count;
}

typedef struct bounds {
  uint32_t least;
  uint32_t most;
} bounds;

static bounds parse_repetition(parser *in) {
  char sign = *in->at++;
  if (sign != '{')
    return (bounds){sign == '+', sign == '?' ? 1 : UNBOUNDED};
  bounds times = {.least = parse_count(in)};
  times.most = times.least;
  if (take(in, ","))
    times.most = is_digit(*in->at) ? parse_count(in) : UNBOUNDED;
  if (!take(in, "}") || times.most < times.least)
    refuse(in, "braces hold N, or N and a comma, or N,M with M at least N");
  return times;
}

/* Replaces the steps from `start` on by their repetition. */
static void repeat(parser *in, size_t start, bounds times) {
  size_t size = in->out->steps.count - start;
  sprof_step *part = sprof_allocate(size, sizeof *part);
  if (!part) {
    run_out_of_memory(in);
    return;
  }
  for (size_t i = 0; i < size; i++)
    part[i] = in->out->steps.items[start + i];
  in->out->steps.count = start;
  bool loops = times.most == UNBOUNDED;
  for (uint32_t i = 0; i < (loops ? sprof_max(times.least, 1) : times.most); i++) {
    if (i >= times.least)
      add_step(in, SPROF_STEP_FORK, (int32_t)size + 1 + loops);
    add_steps(in, part, size);
  }
  if (loops)
    add_step(in, SPROF_STEP_FORK, -(int32_t)size);
  free(part);
}

/* As in LLVM, a part that is repeated {0} times does not keep a sequence from being empty. */
static void parse_sequence(parser *in) {
  bool is_empty = true;
  while (*in->at && !sees(in, "|") && !sees(in, ")")) {
    size_t start = in->out->steps.count;
    bool can_repeat = !sees(in, "^");
    parse_atom(in);
    bounds times = {1, 1};
    if (can_repeat && sees_repetition(in)) {
      times = parse_repetition(in);
      repeat(in, start, times);
    }
    is_empty &= !times.most;
  }
  if (is_empty)
    refuse(in, "an alternative is empty");
}

/* Each sequence but the last is FORK to the next one, its steps, and JUMP past them all. Until that
 * end is known, each such jump holds the place of the one before. */
static void parse_alternatives(parser *in) {
  int32_t last_jump = -1;
  for (;;) {
    size_t start = in->out->steps.count;
    add_step(in, SPROF_STEP_JUMP, 1);
    parse_sequence(in);
    if (!take(in, "|"))
      break;
    add_step(in, SPROF_STEP_JUMP, last_jump);
    if (in->error)
      return;
    last_jump = (int32_t)in->out->steps.count - 1;
    in->out->steps.items[start] = (sprof_step){SPROF_STEP_FORK, last_jump + 1 - (int32_t)start};
  }
  while (last_jump >= 0) {
    sprof_step *jump = &in->out->steps.items[last_jump];
    int32_t earlier = jump->operand;
    jump->operand = (int32_t)in->out->steps.count - last_jump;
    last_jump = earlier;
  }
}
/* NOLINTEND(misc-no-recursion) */

sprof_error *sprof_pattern_compile(sprof_pattern *pattern, const char *text) {
  parser in = {.out = pattern, .text = text, .at = text};
  /* As in LLVM, text that starts with '?' is a name mangled for Windows, and literal. */
  if (sees(&in, "?"))
    while (*in.at)
      add_step(&in, SPROF_STEP_BYTE, (uint8_t)*in.at++);
  else
    parse_alternatives(&in);
  if (*in.at)
    refuse(&in, "a ) has no (");
  add_step(&in, SPROF_STEP_MATCH, 0);
  return in.error;
}

void sprof_pattern_free(sprof_pattern *pattern) {
  free(pattern->steps.items);
  free(pattern->sets.items);
}
