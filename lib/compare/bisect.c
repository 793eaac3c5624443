/* The search for a minimal bad mix.
 *
 * Each thing that differs is an item: first the functions, then the other parts. A round halves its
 * way to the shortest prefix of `order` that is bad together with the culprits so far. The last
 * item of that prefix is one more culprit, and any others lie before it.
 *
 *   order:  [ cleared | suspects | not needed ]
 *           0         low        high
 *
 * The culprits are good with order[0..low), and bad with order[0..high). */
#include "base/random.h"
#include "base/strings.h"
#include "compare/hybrid_profile.h"

#include <assert.h>
#include <stdlib.h>

enum {
  PART_COUNT = 3,
  MAX_SKIPS = 16,     /* trials in a row that are skipped before the suspects are given up on */
  MAX_ATTEMPTS = 256, /* the same for mixes, of which some may have been tried before */
  MAX_UNDECIDED = 8   /* more suspects than this are not worth a trial each */
};

typedef struct search {
  sprof_judge_fn judge;
  void *context;
  uint32_t function_count;
  uint32_t parts[PART_COUNT]; /* the part of item `function_count` + i */
  uint32_t *order;
  uint32_t low;
  uint32_t high;
  uint32_t *culprits;
  uint32_t culprit_count;
  uint32_t *changes;      /* of the mix in hand */
  sprof_string_set tried; /* the ids of the trials so far */
  SPROF_ARRAY(uint32_t) verdicts;
  uint64_t draws;
} search;

static uint32_t draw_below(search *state, uint32_t limit) {
  return (uint32_t)(sprof_random_at(0, state->draws++) % limit);
}

static void swap(uint32_t *items, uint32_t a, uint32_t b) {
  uint32_t kept = items[a];
  items[a] = items[b];
  items[b] = kept;
}

/* The trial of the culprits with order[0..prefix). */
static sprof_trial make_trial(const search *state, uint32_t prefix, uint32_t stage) {
  sprof_trial trial = {
      .mix.changes = state->changes, .stage = stage, .culprit_count = state->culprit_count};
  for (uint32_t i = 0; i < prefix + state->culprit_count; i++) {
    uint32_t item = i < prefix ? state->order[i] : state->culprits[i - prefix];
    trial.id += sprof_random_at(0, item);
    if (item < state->function_count)
      state->changes[trial.mix.change_count++] = item;
    else
      trial.mix.parts |= state->parts[item - state->function_count];
  }
  if (stage == SPROF_STAGE_VERIFY)
    return trial;
  for (uint32_t left = state->high - state->low; left > 1; left -= left / 2)
    trial.trials_left++;
  trial.trials_left += SPROF_STAGE_SEARCH - stage;
  return trial;
}

static sprof_error *try_prefix(search *state, uint32_t prefix, uint32_t stage, uint32_t *verdict) {
  sprof_trial trial = make_trial(state, prefix, stage);
  uint32_t number = sprof_string_set_intern(
      &state->tried, (sprof_span){(const uint8_t *)&trial.id, sizeof trial.id});
  if (number == SPROF_NONE)
    return sprof_no_memory();
  if (number < state->verdicts.count) {
    *verdict = state->verdicts.items[number];
    return NULL;
  }
  *verdict = SPROF_NONE;
  SPROF_TRY(state->judge(state->context, &trial, verdict));
  if (*verdict > SPROF_VERDICT_SKIP)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the judge gave no verdict");
  return SPROF_PUSH(state->verdicts, *verdict) ? NULL : sprof_no_memory();
}

static sprof_error *confirm_ends(search *state) {
  static const char *const outcomes[] = {"passes", "fails", "is skipped"};
  uint32_t verdict = 0;
  SPROF_TRY(try_prefix(state, 0, SPROF_STAGE_GOOD_END, &verdict));
  if (verdict != SPROF_VERDICT_GOOD)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the test %s with the good profile, where it must pass",
                      outcomes[verdict]);
  SPROF_TRY(try_prefix(state, state->high, SPROF_STAGE_BAD_END, &verdict));
  if (verdict != SPROF_VERDICT_BAD)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the test %s with the bad profile, where it must fail",
                      outcomes[verdict]);
  return NULL;
}

/* Where the suspects that may be taken end. The other parts wait until every function is cleared.
 */
static uint32_t takeable_end(const search *state) {
  bool straddles = state->low < state->function_count && state->function_count < state->high;
  return straddles ? state->function_count : state->high;
}

static uint32_t halfway(const search *state) {
  uint32_t end = takeable_end(state);
  /* The likeliest functions come first, so once most are cleared the summary is a better guess. */
  if (end < state->high && state->low >= end - (end / 8))
    return end;
  return (uint32_t)sprof_min(state->low + ((state->high - state->low) / 2), end);
}

/* Reorders the suspects after a skip, and returns another prefix: the other half, then any. */
static uint32_t step_aside(search *state, uint32_t attempt) {
  uint32_t *suspects = state->order + state->low;
  uint32_t count = takeable_end(state) - state->low;
  if (attempt == 1) {
    for (uint32_t i = 0; i < count / 2; i++)
      swap(suspects, i, count - 1 - i);
    return state->low + count - (count / 2);
  }
  for (uint32_t i = count; i > 1; i--)
    swap(suspects, i - 1, draw_below(state, i));
  bool may_take_all = state->low + count < state->high;
  return state->low + 1 + draw_below(state, may_take_all ? count : count - 1);
}

/* Narrows two or more suspects, unless every mix of them is skipped. */
static sprof_error *narrow(search *state, bool *stuck) {
  assert(state->low + 1 < state->high);
  size_t trials_before = state->verdicts.count;
  for (uint32_t attempt = 0;
       attempt < MAX_ATTEMPTS && state->verdicts.count - trials_before < MAX_SKIPS; attempt++) {
    uint32_t prefix = attempt ? step_aside(state, attempt) : halfway(state);
    uint32_t verdict = 0;
    SPROF_TRY(try_prefix(state, prefix, SPROF_STAGE_SEARCH, &verdict));
    if (verdict != SPROF_VERDICT_SKIP) {
      *(verdict == SPROF_VERDICT_GOOD ? &state->low : &state->high) = prefix;
      return NULL;
    }
  }
  *stuck = true;
  return NULL;
}

/* Makes culprits of the suspects, and suspects of the cleared. */
static void accuse(search *state) {
  while (state->high > state->low)
    state->culprits[state->culprit_count++] = state->order[--state->high];
  state->low = 0;
}

/* Ends with culprits that are bad by themselves. */
static sprof_error *gather_culprits(search *state, bool *gave_up) {
  for (uint32_t verdict = SPROF_VERDICT_GOOD; verdict != SPROF_VERDICT_BAD;) {
    bool stuck = false;
    while (state->high - state->low > 1 && !stuck)
      SPROF_TRY(narrow(state, &stuck));
    *gave_up = state->high - state->low > MAX_UNDECIDED;
    if (*gave_up)
      state->low = 0;
    accuse(state);
    SPROF_TRY(try_prefix(state, 0, SPROF_STAGE_VERIFY, &verdict));
  }
  return NULL;
}

/* A skip, or a function that undoes another's harm, can leave a culprit that is not needed. */
static sprof_error *acquit(search *state, bool *is_minimal) {
  *is_minimal = true;
  for (uint32_t i = 0; i < state->culprit_count;) {
    uint32_t verdict = 0;
    swap(state->culprits, i, --state->culprit_count);
    SPROF_TRY(try_prefix(state, 0, SPROF_STAGE_VERIFY, &verdict));
    if (verdict == SPROF_VERDICT_BAD) {
      *is_minimal = true;
      i = 0;
    } else {
      *is_minimal &= verdict == SPROF_VERDICT_GOOD;
      swap(state->culprits, i++, state->culprit_count++);
    }
  }
  return NULL;
}

static int compare_items(const void *a, const void *b) {
  uint32_t left = *(const uint32_t *)a;
  uint32_t right = *(const uint32_t *)b;
  return (left > right) - (left < right);
}

static sprof_error *run(search *state, sprof_bisection **out) {
  bool gave_up = false;
  bool is_minimal = false;
  SPROF_TRY(confirm_ends(state));
  SPROF_TRY(gather_culprits(state, &gave_up));
  if (!gave_up)
    SPROF_TRY(acquit(state, &is_minimal));

  qsort(state->culprits, state->culprit_count, sizeof *state->culprits, compare_items);
  sprof_mix mix = make_trial(state, 0, SPROF_STAGE_VERIFY).mix;
  size_t size = mix.change_count * sizeof *mix.changes;
  *out = malloc(sizeof **out + size);
  if (!*out)
    return sprof_no_memory();
  mix.changes = memcpy(*out + 1, mix.changes, size);
  **out = (sprof_bisection){mix, is_minimal};
  return NULL;
}

sprof_error *sprof_diff_bisect(const sprof_diff *diff, sprof_judge_fn judge, void *context,
                               sprof_bisection **out) {
  *out = NULL;
  SPROF_TRY(sprof_hybrid_check_kinds(diff));
  uint32_t count = (uint32_t)sprof_diff_count(diff);
  search state = {.judge = judge, .context = context, .function_count = count};
  uint32_t parts = sprof_hybrid_differing_parts(diff);
  for (uint32_t bit = 0; bit < PART_COUNT; bit++)
    if (parts & 1U << bit)
      state.parts[count++ - state.function_count] = 1U << bit;
  if (!count)
    return sprof_fail(SPROF_ERROR_ARGUMENT, "the two profiles hold the same data");

  state.order = sprof_allocate(count, 3 * sizeof *state.order);
  if (!state.order)
    return sprof_no_memory();
  state.culprits = state.order + count;
  state.changes = state.culprits + count;
  for (; state.high < count; state.high++)
    state.order[state.high] = state.high;
  sprof_error *error = run(&state, out);
  free(state.order);
  free(state.verdicts.items);
  sprof_string_set_free(&state.tried);
  return error;
}

void sprof_bisection_free(sprof_bisection *bisection) { free(bisection); }
